import numpy as np
import pytest

from skeljax import SkeljaxError, load_layout
from skeljax.skeleton import builtin_layouts
from skeljax.skeleton.mapping import convert, convert_confidence
from skeljax.skeleton.sharing import common_layout, model_layout, shared_layout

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
    confidence, target = np.ones(len(WORLD.joints)), common_layout(WORLD, V1)
    confidence[WORLD.joints.index("left_hip")] = 0
    missing = convert_confidence(confidence, WORLD, target) == 0
    assert set(np.array(target.joints)[missing]) == {"left_hip", "pelvis", "spine"}


def same_person(layout, **places):
    """One pose in any layout, with some joints in a place of this sensor's own."""
    points = {name: np.random.default_rng(list(name.encode())).normal(size=3) for name in layout.joints}
    return np.array([places.get(name, points[name]) for name in layout.joints], np.float32)


@pytest.mark.parametrize("other", ["kinect_v1", "azure_kinect", "openpose_body25", "human36m", "mediapipe_world"])
def test_no_shared_joint_tells_the_sensor(other):
    other = load_layout(other)
    shared = shared_layout([V2, other])
    quirks = dict.fromkeys(["pelvis", "spine", "neck", "head", "left_hand", "right_foot"], (7, 7, 7))
    own = same_person(other, **quirks)
    own[:, other.dimensions :] = 0
    if other.centred:
        own -= (own[other.joints.index("left_hip")] + own[other.joints.index("right_hip")]) / 2
    np.testing.assert_allclose(convert(own, other, shared), convert(same_person(V2), V2, shared), atol=1e-6)
    assert {"left_wrist", "right_ankle", "neck"} <= set(shared.joints)


def test_training_for_world_landmarks_has_no_travel():
    target = model_layout(V2, WORLD)
    np.testing.assert_allclose(convert(pose(V2) + 3, V2, target), convert(pose(V2), V2, target), atol=1e-5)


def test_training_for_a_camera_derives_the_neck_as_that_camera_does():
    target, source = model_layout(V2, "openpose_18"), dict(zip(V2.joints, pose(V2), strict=True))
    neck = convert(pose(V2), V2, target)[target.joints.index("neck")]
    np.testing.assert_allclose(neck[:2], (source["left_shoulder"] + source["right_shoulder"])[:2] / 2, 1e-6)


@pytest.mark.parametrize(("name", "chin"), [("mediapipe_holistic", "face_152"), ("coco_wholebody", "face_8")])
def test_a_model_gets_both_hands_and_few_points_of_the_face(name, chin):
    data = load_layout(name)
    layout = model_layout(data)
    assert {"left_pinky_4", "right_thumb_1", "left_brow"} <= set(layout.joints)
    assert len(layout.joints) <= 80
    mapped = convert(pose(data), data, layout)
    np.testing.assert_array_equal(mapped[layout.joints.index("chin")], pose(data)[data.joints.index(chin)])
