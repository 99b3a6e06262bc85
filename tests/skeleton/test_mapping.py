import numpy as np
import pytest

from skeljax import SkeljaxError, load_layout
from skeljax.skeleton import builtin_layouts
from skeljax.skeleton.mapping import convert, convert_sparse
from skeljax.skeleton.sharing import common_layout

V1, V2, COCO, WORLD = map(load_layout, ("kinect_v1", "kinect_v2", "coco", "mediapipe_world"))


def pose(layout):
    return np.random.default_rng(0).normal(size=(len(layout.joints), 3)).astype(np.float32)


def test_joints_go_by_name():
    np.testing.assert_array_equal(convert(pose(V2), V2, V1), pose(V2)[:20])


def test_the_trunk_is_derived_where_it_is_absent():
    target, source = common_layout(WORLD, V1), dict(zip(WORLD.joints, pose(WORLD), strict=True))
    mapped = dict(zip(target.joints, convert(pose(WORLD), WORLD, target), strict=True))
    pelvis, neck = ((source[f"left_{name}"] + source[f"right_{name}"]) / 2 for name in ("hip", "shoulder"))
    np.testing.assert_allclose(
        [mapped[n] for n in ("pelvis", "neck", "spine")], [pelvis, neck, (pelvis + neck) / 2], 1e-5
    )


def test_a_mapping_that_does_not_exist_names_both_layouts_and_what_is_missing():
    with pytest.raises(SkeljaxError, match=r"coco cannot stand in for kinect_v1: it lacks depth.*left_hand"):
        convert(pose(COCO), COCO, V1)


@pytest.mark.parametrize("name", [name for name, known in builtin_layouts().items() if "left_hip" in known.joints])
def test_ntu_and_any_camera_both_give_their_common_layout(name):
    camera = builtin_layouts()[name]
    common = common_layout(V2, camera)
    assert {"head", "left_wrist", "right_ankle"} <= set(common.joints)
    assert convert(pose(camera), camera, common).shape == (len(common.joints), 3)
    assert convert(pose(V2), V2, common)[:, 2].any() == (camera.dimensions == 3)


def test_a_missing_joint_spoils_only_what_comes_from_it():
    joints, target = pose(WORLD), common_layout(WORLD, V1)
    joints[WORLD.joints.index("left_hip")] = np.nan
    missing = np.isnan(convert_sparse(joints, WORLD, target)).all(-1)
    assert set(np.array(target.joints)[missing]) == {"left_hip", "pelvis", "spine"}
