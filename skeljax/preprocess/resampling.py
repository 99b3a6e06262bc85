"""Reading a padded clip at other times: between its frames, where it moves, or at a random pace."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from skeljax.preprocess.checks import check_count, check_shape, checked_clip, in_type_of
from skeljax.preprocess.fusion import once
from skeljax.preprocess.geometry import lengths_to_sum
from skeljax.preprocess.padding import Length

Padded = Float[ArrayLike, "frames bodies joints channels"]
Poses = Float[Array, "count bodies joints channels"]

_SPANS = 16  # few enough for movement to outweigh jitter


def resample(
    joints: Padded, length: Length, times: Float[ArrayLike, " count"], *, stride: Int[ArrayLike, ""] = 1
) -> Poses:
    """The poses at some times, interpolated linearly.

    Args:
        joints: (frames, bodies, joints, channels). The padding is never read.
        length: How many of its frames are real.
        times: (count,), from 0 (the first frame) to 1 (the last real one).
        stride: Only every `stride`-th frame and the last are read, as if the frame rate were lower.

    Returns:
        (count, bodies, joints, channels).

    >>> resample(jnp.arange(8.0).reshape(8, 1, 1, 1), 5, jnp.array([0, 0.625, 1])).ravel().tolist()
    [0.0, 2.5, 4.0]
    """
    clip = checked_clip("resample", joints, length=length, channels="channels")
    check_shape("resample's times", times, "count")
    check_shape("resample's stride", stride)
    last = jnp.asarray(length, jnp.int32) - 1
    position = once(jnp.clip(jnp.asarray(times, clip.dtype), 0, 1) * last)
    before = jnp.floor(position / stride).astype(jnp.int32) * stride
    after = jnp.minimum(before + stride, last)
    share = (position - before) / jnp.maximum(after - before, 1)
    start, end = (jnp.take(clip, frames, axis=0, mode="clip") for frames in (before, after))
    return in_type_of(joints, once(start + (end - start) * share[:, None, None, None]))


def follow_motion(
    joints: Padded, length: Length, times: Float[ArrayLike, " count"], *, share: Float[ArrayLike, ""]
) -> Float[Array, " count"]:
    """Times for `resample`, moved from pauses towards movement.

    Args:
        joints: (frames, bodies, joints, channels). The padding is never read.
        length: How many of its frames are real.
        times: (count,), from 0 to 1, on a clock that runs partly by the distance the joints travel.
        share: How much of that clock runs by distance, from 0 to below 1. The rest runs by frames.

    Returns:
        (count,): the same moments on the clip's own clock.

    >>> waits_then_moves = jnp.array([0.0, 0.0, 1.0]).reshape(3, 1, 1, 1)
    >>> round(follow_motion(waits_then_moves, 3, jnp.array([0.25]), share=0.5).item(), 3)
    0.5
    """
    clip = checked_clip("follow_motion", joints, length=length, channels="channels")
    check_shape("follow_motion's times", times, "count")
    check_shape("follow_motion's share", share)
    poses = resample(clip, length, np.linspace(0, 1, _SPANS + 1, dtype=np.float32))
    travel = lengths_to_sum(poses[1:] - poses[:-1]).reshape(_SPANS, -1).sum(1) + 1e-12
    spans = share * travel / travel.sum() + (1 - share) / _SPANS
    starts = spans @ np.triu(np.ones((_SPANS, _SPANS), np.float32), 1)
    passed = (jnp.asarray(times, clip.dtype)[:, None] - starts[None]) / spans[None]
    return in_type_of(joints, jnp.clip(passed, 0, 1).mean(1))


def random_resample(
    key: PRNGKeyArray,
    joints: Padded,
    length: Length,
    *,
    count: int,
    crop: float = 0.15,
    warp: float = 0.5,
    half_rate: float = 0.25,
    follow: float = 0.0,
) -> Poses:
    """The clip cut at its ends, at an uneven pace, and perhaps at half its frame rate.

    Args:
        key: Decides the draw.
        joints: (frames, bodies, joints, channels). The padding is never read.
        length: How many of its frames are real.
        count: How many poses to give.
        crop: The most that is cut from each end, as a share of the clip.
        warp: The height of the two waves by which the pace varies.
        half_rate: The probability that every other frame is left unread.
        follow: The `share` of `follow_motion`.

    Returns:
        (count, bodies, joints, channels).

    >>> random_resample(jax.random.key(0), jnp.ones((300, 2, 25, 3)), 71, count=16).shape
    (16, 2, 25, 3)
    """
    clip = checked_clip("random_resample", joints, length=length, channels="channels")
    check_count("random_resample", count)
    start, end, slow, fast, chance = once(jax.random.uniform(key, (5,), jnp.float32))
    even = np.linspace(0, 1, count, dtype=np.float32)
    waves = (2 * slow - 1) * np.sin(np.pi * even) + (fast - 0.5) * np.sin(2 * np.pi * even)
    times = crop * start + (even + warp / np.pi * waves) * (1 - crop * (start + end))
    times = follow_motion(clip, length, times, share=follow) if follow else times
    return in_type_of(joints, resample(clip, length, times, stride=1 + (chance < half_rate)))
