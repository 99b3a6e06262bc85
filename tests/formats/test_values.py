"""What a file's numbers mean: missing joints, confidence, depth and fractions; and frames as JSON gives them."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skeljax.errors import SkeljaxError
from skeljax.formats.frames import from_frames
from skeljax.formats.options import ReadOptions
from skeljax.formats.values import from_array, numeric
from skeljax.skeleton import load_layout
from tests.formats.writers import following_advice, parse
from tests.people import KINECT, noise, person, save

JOINTS = person(12)
SIZE = ReadOptions(image_size="1280x720")


def missing(recording):
    return np.argwhere(np.isnan(recording.joints[:, 0, :, 0])).tolist()


def scored(points, seed=0):
    return np.concatenate([points, np.random.default_rng(seed).uniform(0.5, 1, (*points.shape[:-1], 1))], -1)


@pytest.mark.parametrize("centre", [0, 1], ids=["root", "spine"])
def test_the_joint_that_the_data_are_centred_on_is_not_missing(centre):
    centred = JOINTS - JOINTS[:, [centre]]
    centred[3], centred[5, 7] = 0, 0
    assert missing(from_array(centred, KINECT)) == [*([3, joint] for joint in range(25)), [5, 7]]


def test_a_frame_alone_keeps_its_root_at_the_origin():
    assert not missing(from_frames({"bodies": [{"joints": (JOINTS[0] - JOINTS[0, 0]).tolist()}]}, KINECT))


def test_a_root_that_is_never_seen_is_missing():
    body, face = JOINTS.copy(), 4 * noise(2, 17, 2)  # the second lies at the image's corner
    body[:, 0] = face[:, 0] = 0
    assert missing(from_array(body, KINECT)) == [[frame, 0] for frame in range(12)]
    assert missing(from_array(face, "coco")) == [[0, 0], [1, 0]]


def test_minus_one_marks_a_lost_joint_only_in_every_coordinate():
    joints = JOINTS.copy()
    joints[2, 4], joints[3, 5, :2], joints[4, 6, 1] = -1, -1, np.inf
    assert missing(from_array(joints, KINECT)) == [[2, 4], [4, 6]]


def test_the_images_size_scales_fractions_and_nothing_else():
    fractions = noise(3, 17, 2) / 64
    assert_allclose(from_array(fractions, "coco", options=SIZE).joints[:, 0, :, :2], fractions * [-1280, -720])
    assert_allclose(from_array(fractions * 500, "coco", options=SIZE).joints[:, 0, :, :2], fractions * -500)
    assert_array_equal(from_array(JOINTS, KINECT, options=SIZE).joints[:, 0], JOINTS)


@pytest.mark.parametrize("unit", [10, 1 / 64], ids=["pixels", "fractions"])
def test_a_confidence_is_not_taken_for_a_depth(tmp_path, unit):
    values = scored(noise(12, 25, 2) * unit)
    (recording,) = following_advice(save(tmp_path / "a.npy", values), "--layout=openpose_body25", layout="kinect_v2")
    assert_allclose(recording.confidence[:, 0], values[..., 2], rtol=1e-6)


@pytest.mark.parametrize("distance", [0, -3], ids=["far", "centred"])
def test_a_depth_is_not_taken_for_a_confidence(tmp_path, distance):
    values = JOINTS[:, :17] + np.random.default_rng(0).normal([0, 0, distance], 0.1, (17, 3))
    (recording,) = following_advice(save(tmp_path / "a.npy", values), "--layout=human36m", layout="coco")
    assert_allclose(recording.joints[:, 0, :, 2], values[..., 2], rtol=1e-6)


def test_a_confidence_that_is_always_zero_is_none():
    assert from_array(scored(noise(3, 17, 2)) * [1, 1, 0], "coco").confidence is None
    hand = [{"x": x, "y": y, "z": z, "visibility": 0.0} for x, y, z in noise(21, 3).tolist()]
    assert from_frames([hand], load_layout("mediapipe_hand")).confidence is None


@given(
    st.recursive(
        st.none() | st.integers(-9, 9) | st.sampled_from([0.5, "1", {"1": 2}]), lambda x: st.lists(x, max_size=2)
    )
)
def test_nested_lists_become_what_numpy_makes_of_them(items):
    for lists in ([items], [items, items], [[1, 2], items], [[items, [1]], [[2], [3]]]):
        try:
            expected = np.array(lists, float)
        except (ValueError, TypeError):
            with pytest.raises(SkeljaxError):
                numeric(lists)
        else:
            assert_array_equal(numeric(lists), expected, strict=True)


@pytest.mark.parametrize("key", ["visibility", "score", "confidence"])
def test_joints_as_objects_keep_their_confidence(key):
    joints = [{"x": x, "y": y, "z": z, key: 0.25} for x, y, z in JOINTS[0].tolist()]
    recording = from_frames({"bodies": [{"joints": [*joints[:24], None]}]}, KINECT)
    assert_array_equal(recording.joints[0, 0, :24], JOINTS[0, :24])
    assert_array_equal(from_frames({"landmarks": joints}, KINECT).joints[0, 0], JOINTS[0])
    assert (missing(recording), recording.confidence[0, 0, 0]) == ([[0, 24]], 0.25)


def test_frames_keep_their_ids_and_stamps_as_given():
    body = JOINTS[0].tolist()
    frames = [
        {"timestamp": 5000, "bodies": [{"id": "ann", "joints": body}, {"joints": body, "confidence": [0.5] * 25}]},
        {"timestamp": 4000, "bodies": []},
        {"timestamp": 5066, "bodies": [{"id": 2**60 + 1, "joints": body}]},
    ]
    recording = from_frames(frames, KINECT)
    assert (recording.ids[0].tolist(), recording.ids[2, 0]) == (["ann", None], 2**60 + 1)
    assert (recording.times.tolist(), recording.confidence[0, :, 0].tolist()) == ([5000, 4000, 5066], [1, 0.5])
    assert np.isnan(recording.joints).all((2, 3)).tolist() == [[False, False], [True, True], [False, True]]


@pytest.mark.parametrize(("key", "step"), [("time", 0.04), ("time", 40), ("timestamp_usec", 40_000), ("t", 40)])
def test_a_files_stamps_become_seconds(key, step):
    lines = [
        json.dumps({key: step * index, "bodies": [{"joints": pose}]}) for index, pose in enumerate(JOINTS.tolist())
    ]
    (recording,) = parse("a.jsonl", "\n".join(lines), layout="kinect_v2")
    assert_allclose(recording.times, np.arange(12) * 0.04)


_JSON = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(max_size=2) | st.just(JOINTS[0].tolist()),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["bodies", "joints", "id", "time", "x", "y", "z", "confidence"]), inner)
    ),
    max_leaves=6,
)


@given(junk=_JSON)
def test_any_json_is_a_frame_or_is_refused(junk):
    body = {"joints": JOINTS[0].tolist()}
    bodies = [junk, {"joints": junk}, {"joints": [junk] * 25}, {**body, "id": junk}, {**body, "confidence": junk}]
    for frame in (junk, {"bodies": junk}, {"time": junk, **body}, *({"bodies": [body, other]} for other in bodies)):
        try:
            assert from_frames([frame], KINECT).joints.shape[2:] == (25, 3)
        except SkeljaxError as error:
            assert "\n" not in str(error)
