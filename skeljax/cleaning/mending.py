"""Filling in what was not seen of one person: the same for a file and for a live stream."""

import functools
import itertools

import numpy as np
from jaxtyping import Bool, Float, Int

from skeljax.skeleton import Layout
from skeljax.skeleton.recording import Recording

LONGEST_GAP = 0.8  # seconds. A shorter gap is interpolated; what happened in a longer one is not known
_LEAST_CONFIDENCE = 1e-3  # of a guess that is kept, since 0 is for what was filled in
_TIMES_AT_ONCE = 2**15

Poses = Float[np.ndarray, "frames joints 3"]


def longest_step(fps: float) -> float:
    """The most seconds between two sightings at this frame rate for which the gap is still short."""
    return LONGEST_GAP + 1 / fps + 1e-4  # so that rounding never decides on a gap of just this length


def sure_joints(
    recording: Recording,
) -> tuple[Float[np.ndarray, "frames slots joints 3"], Float[np.ndarray, "frames slots joints"]]:
    """The recording's joints with NaN for those below the layout's `min_confidence`, and the confidence, 0 at NaN."""
    joints = np.asarray(recording.joints, np.float32)
    seen = joints[..., 0] == joints[..., 0]
    if recording.confidence is None:
        return joints, seen.astype(np.float32)
    if (unsure := recording.confidence < recording.layout.min_confidence).any():
        joints, seen = np.where(unsure[..., None], np.float32(np.nan), joints), seen & ~unsure
    return joints, np.maximum(recording.confidence, _LEAST_CONFIDENCE, dtype=np.float32) * seen


def interpolate(
    times: Float[np.ndarray, " frames"],
    values: Float[np.ndarray, "frames joints channels"],
    at: Float[np.ndarray, " count"],
    longest: float = np.inf,
) -> Float[np.ndarray, "count joints channels"]:
    """Each joint's values at other times, on a straight line between the frames that have the joint.

    Args:
        times: Of the frames, never decreasing.
        values: NaN where a frame lacks a joint.
        at: The times wanted. Before a joint's first frame and after its last, it is held.
        longest: If given, the result is NaN between frames that are further apart, and where it would be held.

    >>> values = np.array([0, np.nan, 4]).reshape(3, 1, 1)
    >>> interpolate(np.arange(3.0), values, np.array([0.5, 1, 9]), longest=2).ravel().tolist()
    [1.0, 2.0, nan]
    """
    seen = values[..., 0] == values[..., 0]
    complete = seen.all()
    if complete and len(at) == len(times) and (at == times).all():
        return values
    earlier, later = nearest_sightings(seen[:, :1] if complete else seen)
    joints, last, result = np.arange(values.shape[1]), len(times) - 1, []
    for part in (at[start : start + _TIMES_AT_ONCE] for start in range(0, len(at), _TIMES_AT_ONCE)):
        frames = times.searchsorted(part, "right")[:, None] - 1
        before = np.where(frames < 0, -1, earlier[frames[:, 0]])
        after = np.where(frames == last, last + 1, later[np.minimum(frames[:, 0] + 1, last)])
        held = (before < 0) | (after > last)
        before, after = np.where(before < 0, after, before).clip(max=last), np.where(after > last, before, after)
        elapsed, span = part[:, None] - times[before], times[after] - times[before]
        start, end = values[before, joints].astype(float), values[after, joints]
        line = (end - start) / np.where(span > 0, span, np.inf)[..., None] * elapsed[..., None] + start
        if longest < np.inf:
            line = np.where(((held | (span > longest)) & (elapsed != 0))[..., None], np.nan, line)
        result.append(line.astype(values.dtype))
    return np.concatenate(result)


def nearest_sightings(
    seen: Bool[np.ndarray, "frames joints"],
) -> tuple[Int[np.ndarray, "frames joints"], Int[np.ndarray, "frames joints"]]:
    """For each joint in each frame: the last frame so far that has it, or -1; and the next, or the count of frames."""
    frames = np.arange(len(seen), dtype=np.int32)[:, None]
    earlier = np.maximum.accumulate(np.where(seen, frames, -1))
    return earlier, np.minimum.accumulate(np.where(seen, frames, len(seen))[::-1])[::-1]


def mend(times: Float[np.ndarray, " frames"], poses: Poses, layout: Layout, longest: float) -> Poses:
    """All of one person's frames with a position for every joint.

    A joint is interpolated across a short gap. In a long one, and before and after it is ever seen, it moves with
    the nearest joint that is known, so it adds no movement of its own. One that is never seen lies on that joint.

    Args:
        times: Of the frames, each of which has some joint.
        poses: NaN for a joint that is not seen.
        layout: Its bones say which joint is nearest.
        longest: The most time between two sightings for which the gap is short.

    >>> arm = Layout("arm", ("elbow", "wrist"), (-1, 0))
    >>> poses = np.array([[0, 1], [0, np.nan], [0, 3], [5, np.nan]])[..., None] * np.ones(3)
    >>> mend(np.arange(4.0), poses, arm, longest=2)[:, 1, 0].tolist()
    [1.0, 2.0, 3.0, 8.0]
    """
    if not np.isnan(poses[..., 0]).any():
        return poses
    mended = carry(interpolate(times, poses, times, longest), layout)
    mended[~np.logical_or.accumulate(poses[..., 0] == poses[..., 0])] = np.nan
    return carry(mended[::-1], layout)[::-1]  # backwards from each joint's first sighting


def carry(poses: Poses, layout: Layout, before: Float[np.ndarray, "joints 3"] | None = None) -> Poses:
    """The poses with each joint that is NaN moved on from the frame before, as the nearest known joint moved.

    `before` is the whole pose that precedes the first frame. Without it, a lost joint starts on its neighbour.
    """
    known = poses[..., 0] == poses[..., 0]
    carried = np.concatenate([np.zeros_like(poses[:1]) if before is None else before[None], poses])
    changes = np.flatnonzero((known[1:] != known[:-1]).any(1)) + 1
    for start, end in itertools.pairwise([0, *changes.tolist(), len(poses)]):
        if not known[start].all():
            lost, neighbours = _nearest_known(layout, known[start].tobytes())
            offsets = carried[start, lost] - carried[start, neighbours]
            carried[start + 1 : end + 1, lost] = carried[start + 1 : end + 1, neighbours] + offsets
    return carried[1:]


@functools.lru_cache(maxsize=1024)
def _nearest_known(layout: Layout, mask: bytes) -> tuple[Int[np.ndarray, " lost"], Int[np.ndarray, " lost"]]:
    """The joints that a mask of known ones lacks, and for each the nearest known joint along the bones."""
    known, nearest = np.frombuffer(mask, bool), np.arange(len(mask))
    for joint, neighbour in layout.outwards_from(np.flatnonzero(known).tolist()):
        nearest[joint] = nearest[neighbour]
    return np.flatnonzero(~known), nearest[~known]
