import functools

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from skeljax.preprocess import anatomy
from skeljax.preprocess.normalize import normalize_clip
from skeljax.skeleton import Layout, load_layout
from skeljax.skeleton.layout import builtin_layouts

NAMES = ("pelvis", "neck", "left_shoulder", "right_shoulder", "left_hip", "right_hip", "left_ankle", "right_ankle")
STICK = Layout("stick", NAMES, (-1, 0, 1, 1, 0, 0, 4, 5))
STANDING = np.float32([[0, 0], [0, 0.6], [-0.2, 0.5], [0.2, 0.5], [-0.1, 0], [0.1, 0], [-0.1, -0.9], [0.1, -0.9]])
STANDING = np.pad(STANDING, [(0, 0), (0, 1)])
RAMP = np.linspace(0, 1, 8, dtype=np.float32)
normalized = jax.jit(functools.partial(normalize_clip, layout=STICK))


def turn(joints, axes, *degrees):
    return np.float32(joints @ Rotation.from_euler(axes, degrees, degrees=True).as_matrix().T)


def pair():
    noise = np.random.default_rng(0).normal(0, 0.005, (8, 2, 8, 3))
    return np.float32(np.stack([STANDING, STANDING + np.float32([1, 0, 0.5])]) + noise)


@given(st.floats(-180, 180), st.floats(-5, 5), st.sampled_from([0.01, 1, 1000]))
def test_heading_place_and_unit_do_not_matter(heading, shift, scale):
    moved = (turn(pair(), "yx", heading, 0) + np.float32(shift)) * np.float32(scale)
    np.testing.assert_allclose(normalized(moved), normalized(pair()), atol=1e-3)


def test_a_tilted_camera_is_levelled():
    np.testing.assert_allclose(normalized(turn(pair(), "yx", 40, 30)), normalized(pair()), atol=0.01)


def test_shape_and_relative_position_are_kept():
    def distances(joints):
        points = np.reshape(joints, (-1, 3))
        apart = np.linalg.norm(points[:, None] - points, axis=-1)
        return apart / apart.max()

    np.testing.assert_allclose(distances(normalized(pair())), distances(pair()), atol=1e-5)


def test_falling_lying_and_travel_survive():
    fall = np.stack([turn(STANDING, "xy", 90 * share, 0) for share in RAMP])[:, None]
    heights = np.ptp(normalized(fall)[:, 0, :, 1], axis=1)
    assert heights[-1] < 0.3 * heights[0]
    assert np.ptp(normalized(fall[[-1] * 8])[..., 1]) < 1e-3
    walk = STANDING + RAMP[:, None, None, None] * np.float32([0, 0, 1])
    assert normalized(walk)[-1, 0, 0, 2] > 0.2
    assert normalized(walk[::-1])[-1, 0, 0, 2] < -0.2


def test_an_absent_body_changes_nothing():
    alone = pair() * np.float32([1, 0])[:, None, None]
    np.testing.assert_allclose(normalized(alone)[:, :1], normalized(alone[:, :1]), atol=1e-5)
    assert not normalized(alone)[:, 1].any()


def test_flat_data_is_not_turned_and_it_maps():
    flat = Layout("flat", NAMES, STICK.parents, "xy")
    clips = np.stack([STANDING, turn(STANDING, "zy", 20, 0)])[:, None, None]
    result = jax.vmap(functools.partial(normalize_clip, layout=flat))(clips)
    np.testing.assert_allclose(result / result[0, 0, 0, 1, 1] * 0.6, clips, atol=1e-5)


@pytest.mark.parametrize("name", ["kinect_v1", "kinect_v2", "coco", "mediapipe_world", "human36m"])
def test_sides_are_found_from_the_tree_alone(name):
    named = load_layout(name)
    unnamed = Layout("unnamed", tuple(f"j{joint}" for joint in range(len(named.joints))), named.parents)
    np.testing.assert_array_equal(anatomy.opposites(unnamed), anatomy.opposites(named))


@pytest.mark.parametrize("name", [name for name, layout in builtin_layouts().items() if "left_ankle" in layout.joints])
def test_landmarks_include_both_hands_and_feet(name):
    layout = load_layout(name)
    names = {layout.joints[joint].replace("wrist", "hand") for joint in anatomy.landmarks(layout)}
    assert len(names) == 6
    assert {"left_hand", "right_hand", "left_ankle", "right_ankle"} <= names
