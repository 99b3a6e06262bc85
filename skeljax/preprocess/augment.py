"""Changes to one clip that keep its class. Each `random_` function draws the arguments of a deterministic one."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PRNGKeyArray

from skeljax.preprocess import anatomy
from skeljax.preprocess.geometry import Joints, bone_vectors, lengths_to_sum, norm, transform, unit
from skeljax.preprocess.normalize import present
from skeljax.skeleton import Layout

_SPANS = 16  # few enough for movement to outweigh jitter


def resample(
    joints: Joints, length: Int[ArrayLike, ""], times: Float[ArrayLike, " count"], *, stride: Int[ArrayLike, ""] = 1
) -> Float[Array, "count bodies joints 3"]:
    """The poses at `times`, from 0 (the first frame) to 1 (the last real one), interpolated linearly.

    Only every `stride`-th frame and the last are read, as if the frame rate were lower.

    >>> resample(jnp.arange(8.0).reshape(8, 1, 1, 1), 5, jnp.array([0, 0.625, 1])).ravel().tolist()
    [0.0, 2.5, 4.0]
    """
    last = jnp.asarray(length) - 1
    position = jnp.clip(times, 0, 1) * last
    before = jnp.floor(position / stride).astype(jnp.int32) * stride
    after = jnp.minimum(before + stride, last)
    share = (position - before) / jnp.maximum(after - before, 1)
    start, end = (jnp.take(joints, frames, axis=0, mode="clip") for frames in (before, after))
    return start + (end - start) * share[:, None, None, None]


def follow_motion(
    joints: Joints, length: Int[ArrayLike, ""], times: Float[ArrayLike, " count"], *, share: float
) -> Float[Array, " count"]:
    """Times for `resample`, moved from pauses towards movement.

    They are read on a clock that runs by the distance the joints travel for its `share` (below 1), and else by frames.
    """
    poses = resample(joints, length, np.linspace(0, 1, _SPANS + 1, dtype=np.float32))
    travel = lengths_to_sum(poses[1:] - poses[:-1]).reshape(_SPANS, -1).sum(1) + 1e-12
    spans = share * travel / travel.sum() + (1 - share) / _SPANS
    starts = spans @ np.triu(np.ones((_SPANS, _SPANS), np.float32), 1)
    return jnp.clip((jnp.asarray(times)[:, None] - starts[None]) / spans[None], 0, 1).mean(1)


def random_resample(
    key: PRNGKeyArray,
    joints: Joints,
    length: Int[ArrayLike, ""],
    *,
    count: int,
    crop: float = 0.15,
    warp: float = 0.5,
    half_rate: float = 0.25,
    follow: float = 0.0,
) -> Float[Array, "count bodies joints 3"]:
    """Cuts up to `crop` from each end, varies the pace by two waves of height `warp`, and may halve the frame rate.

    `follow` is the `share` of `follow_motion`.
    """
    start, end, slow, fast, chance = jax.random.uniform(key, (5,))
    even = np.linspace(0, 1, count, dtype=np.float32)
    waves = (2 * slow - 1) * np.sin(np.pi * even) + (fast - 0.5) * np.sin(2 * np.pi * even)
    times = crop * start + (even + warp / np.pi * waves) * (1 - crop * (start + end))
    times = follow_motion(joints, length, times, share=follow) if follow else times
    return resample(joints, length, times, stride=1 + (chance < half_rate))


def rotate(joints: Joints, angles: Float[ArrayLike, "3"]) -> Joints:
    """Turns about the origin by yaw (about y), then pitch (x), then roll (z), in radians."""
    cos, sin = jnp.cos(angles), jnp.sin(angles)
    yaw = jnp.array([[cos[0], 0, sin[0]], [0, 1, 0], [-sin[0], 0, cos[0]]])
    pitch = jnp.array([[1, 0, 0], [0, cos[1], -sin[1]], [0, sin[1], cos[1]]])
    roll = jnp.array([[cos[2], -sin[2], 0], [sin[2], cos[2], 0], [0, 0, 1]])
    return transform(joints, transform(transform(yaw.T, pitch), roll).T)


def random_rotate(
    key: PRNGKeyArray, joints: Joints, *, yaw: float = 0.6, pitch: float = 0.2, roll: float = 0.12
) -> Joints:
    """Another viewpoint, with each angle uniform within its limit. For 2D data, give a yaw and pitch of 0."""
    return rotate(joints, _signed(key, 3) * np.array([yaw, pitch, roll], np.float32))


def rebuild(
    joints: Joints, layout: Layout, scales: Float[ArrayLike, " joints"], bends: Float[ArrayLike, "joints 3"]
) -> Joints:
    """Multiplies each bone's length by its scale and leans its direction towards its bend. The root stays."""
    bones = bone_vectors(joints, layout)
    lengths = norm(bones, 0)
    changed = unit(bones + lengths * jnp.asarray(bends)[None, None]) * lengths * jnp.asarray(scales)[:, None]
    return joints + jnp.einsum("jk,fbkc->fbjc", anatomy.chains(layout).astype(np.float32), changed - bones)


def random_rebuild(
    key: PRNGKeyArray, joints: Joints, layout: Layout, *, scale: float = 0.1, bend: float = 0.18
) -> Joints:
    """Another build and posture. Left and right bones are scaled alike, and 2D bones stay in their plane."""
    count = len(layout.joints)
    drawn = _signed(key, count, 4)
    scales = 1 + scale * drawn[np.minimum(np.arange(count), anatomy.opposites(layout)), 3]
    return rebuild(joints, layout, scales, bend * drawn[:, :3] * _axes(layout))


def stretch(joints: Joints, axes: Float[ArrayLike, "3"], motion: Float[ArrayLike, ""]) -> Joints:
    """Scales the three axes, and every joint's movement about its mean position."""
    mean = joints.mean(0, keepdims=True)
    return (mean + (joints - mean) * motion) * axes


def random_stretch(key: PRNGKeyArray, joints: Joints, *, axes: float = 0.15, motion: float = 0.3) -> Joints:
    """Other proportions, and a larger or smaller performance."""
    drawn = _signed(key, 4)
    return stretch(joints, 1 + axes * drawn[:3], 1 + motion * drawn[3])


def random_noise(key: PRNGKeyArray, joints: Joints, layout: Layout, *, size: float = 0.04) -> Joints:
    """A tracker's jitter: uniform noise of a random level up to `size`, with a twentieth of it five times as large."""
    words = jax.random.bits(key, (joints.size // 3 + 1,), jnp.uint32)  # slow to draw, so each gives four numbers
    drawn = (jax.lax.bitcast_convert_type(words, jnp.int8) + 0.5) / 128
    level, noise = size * jnp.abs(drawn[0, 0]), drawn[1:].reshape(*joints.shape[:-1], 4)
    jitter = noise[..., :3] * jnp.where(noise[..., 3:] > 0.9, 5 * level, level) * _axes(layout)
    return joints + jitter * present(joints)[:, None, None]


def hide_joints(joints: Joints, layout: Layout, hidden: Bool[ArrayLike, " joints"]) -> Joints:
    """Moves each hidden joint onto its parent."""
    return jnp.where(jnp.asarray(hidden)[:, None], joints[:, :, anatomy.parents(layout)], joints)


def random_hide_joints(key: PRNGKeyArray, joints: Joints, layout: Layout, *, rate: float = 0.02) -> Joints:
    """Joints that the tracker never found, each with the probability `rate`."""
    return hide_joints(joints, layout, jax.random.bernoulli(key, rate, (len(layout.joints),)))


def mirror(joints: Joints, layout: Layout) -> Joints:
    """The same action with the other side of the body. That may be another class, so it has no random form."""
    return joints[:, :, anatomy.opposites(layout)] * np.array([-1, 1, 1], np.float32)


def mix(first: Float[Array, "*shape"], second: Float[Array, "*shape"], share: Float[ArrayLike, ""]) -> Array:
    """Mixup (Zhang and others, 2018): `share` of the second and the rest of the first. Labels must be mixed alike."""
    return first + (second - first) * share


def _signed(key: PRNGKeyArray, *shape: int) -> Array:
    return jax.random.uniform(key, shape, minval=-1)


def _axes(layout: Layout) -> Float[np.ndarray, "3"]:
    return np.array([1, 1, layout.dimensions == 3], np.float32)
