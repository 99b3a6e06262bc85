import functools

import jax
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from skeljax.preprocess.streams import STREAMS, bone_stream, joint_stream, motion_stream
from skeljax.skeleton import load_layout

LAYOUT = load_layout("kinect_v1")
CLIP = np.random.default_rng(0).normal(size=(8, 2, 20, 3)).astype(np.float32)


def test_the_joint_stream_has_poses_and_distances_to_the_first_body():
    stream = np.asarray(joint_stream(CLIP, LAYOUT))
    poses = CLIP - CLIP[:, :, [12, 16]].mean(2, keepdims=True)
    np.testing.assert_allclose(stream[..., 3:63], poses.reshape(8, 2, -1), atol=1e-5)
    to_head = np.linalg.norm(CLIP - CLIP[:, :1, 3:4], axis=-1)
    np.testing.assert_allclose(stream[..., 83:103], 2 * np.log(to_head + 0.2), atol=1e-4)
    change = 2 * np.gradient(to_head, axis=0)[1:-1]  # over a quarter of the clip
    np.testing.assert_allclose(stream[1:-1, :, 203:223], 2 * change / np.sqrt(abs(change) + 0.1), atol=1e-3)


def test_the_bone_stream_has_directions_and_angles():
    stream = np.asarray(bone_stream(CLIP, LAYOUT))
    upper, lower = (CLIP[0, 1, joint] - CLIP[0, 1, joint - 1] for joint in (5, 6))
    upper, lower = upper / np.linalg.norm(upper), lower / np.linalg.norm(lower)
    np.testing.assert_allclose(stream[0, 1, [18, 19, 20, 66]], [*lower, upper @ lower], atol=1e-3)


def test_the_motion_stream_is_zero_at_rest_and_follows_travel():
    still = CLIP[[0] * 8]
    np.testing.assert_allclose(motion_stream(still, LAYOUT), 0, atol=1e-4)
    stream = motion_stream(still + np.arange(8).reshape(8, 1, 1, 1) * np.float32([0, 0, -0.1]), LAYOUT)
    right = (CLIP[0, 0, [8, 16]] - CLIP[0, 0, [4, 12]]).mean(0) * [1, 0, 1]
    right /= np.linalg.norm(right)
    expected = np.stack([right, [0, 1, 0], np.cross(right, [0, 1, 0])]) @ [0, 0, -1]
    velocity = np.reshape(stream[..., :60], (-1, 3))
    np.testing.assert_allclose(velocity / np.linalg.norm(velocity, axis=1, keepdims=True) - expected, 0, atol=1e-3)


def test_the_motion_stream_is_the_same_from_any_heading():
    turned = np.float32(CLIP @ Rotation.from_euler("y", 2).as_matrix())
    np.testing.assert_allclose(motion_stream(turned, LAYOUT), motion_stream(CLIP, LAYOUT), atol=1e-4)


def test_chosen_joints_are_described_as_among_all():
    chosen = np.array([6, 13])
    np.testing.assert_allclose(
        bone_stream(CLIP, LAYOUT, chosen)[..., :8],
        bone_stream(CLIP, LAYOUT)[..., [18, 19, 20, 39, 40, 41, 66, 73]],
        atol=1e-6,
    )


@pytest.mark.parametrize("name", STREAMS)
def test_streams_map_and_give_zeros_for_an_absent_body(name):
    clips = np.stack([CLIP, CLIP * np.float32([1, 0])[:, None, None]])
    streams = np.asarray(jax.jit(jax.vmap(functools.partial(STREAMS[name], layout=LAYOUT)))(clips))
    np.testing.assert_allclose(streams[0, :, 0], streams[1, :, 0], atol=1e-5)
    assert streams[0, :, 1].any()
    assert not streams[1, :, 1].any()
