import functools

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from skeljax import preprocess
from skeljax.skeleton import load_layout

KINECT, COCO = load_layout("kinect_v1"), load_layout("coco")
RNG = np.random.default_rng(0)
CLIP = RNG.normal(size=(12, 2, 20, 3)).astype(np.float32)
KEYS = jax.random.split(jax.random.key(0), 8)


def bones(joints, layout=KINECT):
    return np.stack([joints[..., child, :] - joints[..., parent, :] for child, parent in layout.bones], -2)


@given(st.integers(1, 12), st.integers(1, 3))
def test_resample_interpolates_the_real_frames(length, stride):
    padded, times = CLIP.copy(), np.linspace(-0.1, 1.1, 9)
    padded[length:] = np.nan
    kept = sorted({*range(0, length, stride), length - 1})
    expected = np.apply_along_axis(lambda values: np.interp(times * (length - 1), kept, values), 0, CLIP[kept])
    np.testing.assert_allclose(preprocess.resample(padded, length, times, stride=stride), expected, atol=1e-5)


def test_random_resample_never_runs_backwards_and_crops_within_its_limit():
    ramp = np.linspace(0, 1, 40, dtype=np.float32).reshape(40, 1, 1, 1)
    draw = functools.partial(preprocess.random_resample, joints=ramp, length=40, count=16, crop=0.2)
    times = np.reshape(jax.jit(jax.vmap(draw))(jax.random.split(KEYS[0], 500)), (500, 16))
    assert (np.diff(times) >= 0).all()
    assert 0.19 < times[:, 0].max() <= 0.2
    assert 0.8 <= times[:, -1].min() < 0.81


def test_follow_motion_dwells_on_movement_and_leaves_a_still_clip_alone():
    late = np.clip(np.linspace(-1, 1, 33, dtype=np.float32), 0, 1).reshape(33, 1, 1, 1) * np.ones(3, np.float32)
    times = np.float32([0, 0.125, 0.25, 0.625, 1])
    moved = jax.vmap(lambda clip: preprocess.follow_motion(clip, 33, times, share=0.5))(np.stack([late, 0 * late]))
    np.testing.assert_allclose(moved, [[0, 0.25, 0.5, 0.75, 1], times], atol=1e-6)


def test_rotate_matches_scipy():
    angles = np.float32([2.0, -0.4, 0.7])
    expected = Rotation.from_euler("yxz", angles).apply(CLIP.reshape(-1, 3)).reshape(CLIP.shape)
    np.testing.assert_allclose(preprocess.rotate(CLIP, angles), expected, atol=1e-5)


def test_rebuild_scales_and_bends_bones_about_a_fixed_root():
    scales, bends = RNG.uniform(0.5, 2, 20), RNG.uniform(-0.2, 0.2, (20, 3))
    changed, before = np.asarray(preprocess.rebuild(CLIP, KINECT, scales, bends)), bones(CLIP)
    lengths = np.linalg.norm(before, axis=-1, keepdims=True)
    directions = before / lengths + bends[1:]
    expected = directions / np.linalg.norm(directions, axis=-1, keepdims=True) * lengths * scales[1:, None]
    np.testing.assert_allclose(bones(changed), expected, atol=1e-5)
    np.testing.assert_array_equal(changed[:, :, 0], CLIP[:, :, 0])


def test_random_rebuild_scales_both_sides_alike():
    changed = preprocess.random_rebuild(KEYS[0], CLIP, KINECT)
    ratios = np.linalg.norm(bones(changed), axis=-1)[0, 0] / np.linalg.norm(bones(CLIP), axis=-1)[0, 0]
    np.testing.assert_allclose(ratios[3:7], ratios[7:11], rtol=1e-4)
    assert ratios.std() > 0.01


def test_stretch_scales_axes_and_movement():
    changed = np.asarray(preprocess.stretch(CLIP, np.float32([1, 2, 3]), 0.5))
    np.testing.assert_allclose(changed.mean(0), CLIP.mean(0) * [1, 2, 3], atol=1e-5)
    np.testing.assert_allclose(changed.std(0), CLIP.std(0) * [0.5, 1, 1.5], rtol=1e-4)


def test_noise_is_centred_and_bounded():
    noise = jax.vmap(lambda key: preprocess.random_noise(key, CLIP, KINECT, size=0.1))(KEYS) - CLIP
    assert abs(noise.mean()) < 2e-3
    assert 0.1 < abs(noise).max() <= 0.5


def test_a_hidden_joint_lies_on_its_parent():
    expected = CLIP.copy()
    expected[:, :, 7] = CLIP[:, :, 6]
    np.testing.assert_array_equal(preprocess.hide_joints(CLIP, KINECT, np.arange(20) == 7), expected)


def test_mirror_swaps_sides():
    mirrored = preprocess.mirror(CLIP, KINECT)
    for joint, name in enumerate(KINECT.joints):
        other = name.replace("left", "right") if "left" in name else name.replace("right", "left")
        np.testing.assert_array_equal(mirrored[:, :, joint], CLIP[:, :, KINECT.joints.index(other)] * [-1, 1, 1])


def test_mix():
    np.testing.assert_allclose(preprocess.mix(CLIP, 5 * CLIP, 0.25), 2 * CLIP, rtol=1e-6)


@pytest.mark.parametrize(
    "change",
    [
        functools.partial(preprocess.random_resample, length=10, count=12),
        functools.partial(preprocess.random_rotate, yaw=0.0, pitch=0.0),
        functools.partial(preprocess.random_rebuild, layout=COCO),
        functools.partial(preprocess.random_noise, layout=COCO),
        functools.partial(preprocess.random_hide_joints, layout=COCO, rate=0.3),
        functools.partial(preprocess.random_stretch),
    ],
    ids=lambda change: change.func.__name__,
)
def test_random_changes_map_and_keep_flat_data_flat_and_absent_bodies_absent(change):
    clip = CLIP[:, :, :17] * np.float32([1, 1, 0])
    clip[:, 1] = 0
    changed = np.asarray(jax.jit(jax.vmap(change, (0, None)))(KEYS, clip))
    np.testing.assert_allclose(changed[3], jax.jit(change)(KEYS[3], clip), atol=1e-5)
    assert not changed[..., 2].any()
    assert not changed[:, :, 1].any()
    assert abs(changed[0] - changed[1]).max() > 1e-3
