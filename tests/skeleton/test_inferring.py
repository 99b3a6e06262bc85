import dataclasses
import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from skeljax import SkeljaxError, load_layout
from skeljax.data.synthetic import perform
from skeljax.formats.values import from_array
from skeljax.skeleton import Layout, builtin_layouts
from skeljax.skeleton.inferring import layout_of_file
from skeljax.skeleton.naming import joint_key, joint_names

V2 = load_layout("kinect_v2")


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("LSHO LELB LWRA LASI LKNE LANK LTOE", "shoulder elbow wrist hip knee ankle foot"),
        ("LeftShoulder LeftArm LeftForeArm LeftHand LeftHandIndex1", "clavicle shoulder elbow wrist index_1"),
        ("LShoulder LUArm LFArm LHand LThigh LShin LFoot LToe", "clavicle shoulder elbow wrist hip knee ankle foot"),
        ("L.Shoulder L.Elbow L.Forearm L.Wrist L.ASIS", "shoulder elbow forearm wrist hip"),
        ("WristLeft HandLeft HandTipLeft AnkleLeft FootLeft", "wrist hand hand_tip ankle foot"),
        ("Lshoulder LEFT_THUMB_TIP left_forefinger2 left_hand_20", "shoulder thumb_4 index_2 pinky_4"),
    ],
)
def test_other_tools_names(theirs, ours):
    assert joint_names(theirs.split()) == tuple(f"left_{name}" for name in ours.split())


def test_any_names_stay_distinct():
    rng, words = np.random.default_rng(0), ["L", "r", "Left", "Hip", "arm", "foot", "1", "_", ":", " ", "é", "joint"]
    for _ in range(300):
        names = list({"".join(rng.choice(words, rng.integers(0, 4))) for _ in range(8)})
        assert len(layout_of_file(names).layout.joints) == len(names)
    with pytest.raises(SkeljaxError, match="two joints are named 'a'"):
        layout_of_file(["a", "a"])


@pytest.mark.parametrize("name", sorted(builtin_layouts().keys() - {"mediapipe_world", "mediapipe_image"}))
def test_a_builtin_layout_is_known_by_its_names_in_any_order(name):
    builtin = load_layout(name)
    names = [joint.upper() for joint in np.random.default_rng(0).permutation(builtin.joints)]
    layout, order = layout_of_file(names, channels=builtin.channels)
    assert (layout, [names[place].lower() for place in order]) == (builtin, list(builtin.joints))
    assert len(set(map(joint_key, builtin.joints))) == len(names)


@pytest.mark.parametrize(
    ("hips", "name"), [(0, "mediapipe_world"), (0.5, "mediapipe_image"), (300, "mediapipe_pixels")]
)
def test_mediapipes_systems_are_told_by_the_hips(hips, name):
    layout = layout_of_file(load_layout("mediapipe_image").joints, np.full((3, 33, 3), hips)).layout
    assert (layout.name, layout.fractions) == (name, name == "mediapipe_image")


def test_bones_are_the_distances_that_stay_constant():
    rng, parents = np.random.default_rng(0), [-1, 0, 0, 1, 3, 2, 1]
    poses = np.zeros((50, len(parents), 3))
    for joint, parent in list(enumerate(parents))[1:]:
        poses[:, joint] = poses[:, parent] + Rotation.random(50, rng=rng).apply([rng.uniform(1, 2), 0, 0])
    poses[rng.random(poses.shape[:2]) < 0.1] = np.nan
    layout = layout_of_file(list("abcdefg"), poses).layout
    assert set(map(frozenset, layout.bones)) == {frozenset(bone) for bone in list(enumerate(parents))[1:]}


def test_a_hierarchy_is_kept_and_two_hands_are_not_joined_by_a_bone():
    assert layout_of_file(["Head", "Hips", "Tail"], parents=[2, -1, 1]).layout.parents == (2, -1, 1)
    hands = layout_of_file(["LWrist", "LThumb1", "RWrist", "RThumb1"]).layout
    assert set(hands.bones) == {(1, 0), (3, 2)}


@pytest.mark.parametrize("posture", ["standing", "head away", "head near", "across"])
@pytest.mark.parametrize("system", ["sensor", "floor, y up", "floor, z up"])
def test_the_up_axis_is_found_and_no_one_is_stood_up(posture, system):
    angles = {"standing": [0, 0, 0], "head away": [90, 0, 0], "head near": [-90, 0, 0], "across": [0, 0, 90]}[posture]
    poses = perform(23, 1)[:, 0, :21]
    poses = (
        Rotation.from_euler("xyz", angles, degrees=True).apply((poses - poses[0, 0]).reshape(-1, 3)).reshape(-1, 21, 3)
    )
    poses += [1, -0.3, 3] if system == "sensor" else [1, -poses[..., 1].min(), 2]
    values = poses[..., [0, 2, 1]] * [1, -1, 1] if system == "floor, z up" else poses
    layout, order = layout_of_file(V2.joints[:21], values)
    np.testing.assert_allclose(from_array(values[:, order], layout).joints[:, 0], poses, atol=1e-5)


def test_layouts_survive_json_and_older_ones_gain_their_fields():
    for layout in builtin_layouts().values():
        assert Layout.from_dict(json.loads(json.dumps(dataclasses.asdict(layout)))) == layout
    image = load_layout("mediapipe_image")
    older = {key: getattr(image, key) for key in ("name", "joints", "parents", "channels", "scale", "offset")}
    assert Layout.from_dict(older) == image
    assert not Layout.from_dict(older | {"name": "mediapipe_world", "channels": "xyz"}).centred  # of --as_layout
