"""Where in a clip something happens, so that standing about before and after it can be left out.

What decides it has no branch on the data and takes NumPy or `jax.numpy` as `xp`, so an exported model trims by it too.
"""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from skeljax.data.dataset import Dataset

SHARE_OF_REACH = 0.2  # an action has begun once a joint has gone this share of the farthest that any goes,
SHARE_OF_SPREAD = 0.35  # or this share of the body's spread about its middle, which is about 17 cm for an adult
MARGIN = 0.25  # of an action's length is kept on each side of it,
LEAST_MARGIN = 0.25  # and at least so many seconds
JUMP = 0.125  # seconds. A change of pose that takes less is a tracker's jump, and no action
_AT_REST = 3  # a joint's place at rest is the mean of so many sightings
_FAR = 1e9


class Activity(NamedTuple):
    """When a clip's action happens, on the clock that was given.

    Attributes:
        start: When the first pose is left.
        end: When the last pose is reached.
    """

    start: Any
    end: Any


def find_activity(joints: Any, seen: Any, clock: Any, xp: Any = np) -> Activity:
    """Finds the action by the distance from the first pose and from the last.

    Unlike speed, that does not depend on the frame rate, and jitter and swaying add little to it. Where no one
    moves, jitter is all there is, and the action is nearly the whole clip.

    Args:
        joints: (frames, joints, 3), of everyone who takes part, with no NaN.
        seen: (frames, joints): 1 for a joint that was seen, and 0 for one to ignore.
        clock: (frames,), the time of each frame in any unit.
        xp: The array library of `joints`.

    >>> joints = np.zeros((30, 2, 3))
    >>> joints[:, 1, 0], joints[:, 1, 1] = 1, np.clip(np.arange(30) - 10, 0, 9)
    >>> [int(moment) for moment in find_activity(joints, np.ones((30, 2)), np.arange(30))]
    [11, 17]
    """
    sightings, ever = xp.cumsum(seen, axis=0), seen.max(0)
    # The first pose and the last are found together, and so are the distances from them.
    at_rest = seen[None] * xp.stack([sightings <= _AT_REST, sightings > sightings[-1:] - _AT_REST])
    sums = (at_rest.transpose(2, 0, 1) @ joints.transpose(1, 0, 2)).transpose(1, 0, 2)
    poses = sums / xp.maximum(at_rest.sum(1), 1)[..., None]
    count = xp.maximum(ever.sum(), 1)
    spread = _squared(poses[0] - (ever @ poses[0] / count)[None]) @ ever / count
    squares = (_squared(joints[None] - poses[:, None]) * seen[None]).max(2)
    following = xp.concatenate([squares[:, 1:], squares[:, -1:]], 1)
    squares = xp.minimum(squares, following)  # one wild frame does not count
    reach = squares.max(1, keepdims=True)
    away = squares >= xp.minimum(SHARE_OF_REACH**2 * reach, SHARE_OF_SPREAD**2 * spread)
    start, end = xp.where(away[0], clock, _FAR).min(), xp.where(away[1], clock, -_FAR).max()
    return Activity(xp.minimum(start, end), xp.maximum(start, end))


def active_frames(joints: Any, seen: Any, fps: float, xp: Any = np, least: float = LEAST_MARGIN) -> Any:
    """(frames,): true for the action that `find_activity` finds, and a margin of at least `least` seconds."""
    frames = xp.cumsum(xp.ones_like(seen[:, 0]))
    start, end = find_activity(joints, seen, frames, xp)
    margin = xp.where(end - start < JUMP * fps, _FAR, xp.maximum(MARGIN * (end - start), least * fps))
    return (frames >= start - margin) & (frames <= end + margin)


def trimmed(dataset: Dataset, bodies: int, least: float = LEAST_MARGIN) -> Dataset:
    """The same clips, each cut to the `active_frames` of its actor and, if `bodies` is 2, its partner."""
    extents = dataset.extents.copy()
    for index, (_, frames, slots, fps, *_) in enumerate(extents.tolist()):
        whole = dataset.frames_at(extents[index, ...], np.arange(frames), bodies)
        seen = np.sign(whole.confidence).reshape(frames, -1)
        kept = active_frames(whole.joints.reshape(frames, -1, 3), seen, fps, least=least)
        if (present := whole.present[kept, 0]).any():  # or else only the partner moves, while the actor is away
            extents["offset"][index] += kept.argmax() * slots
            extents["frames"][index], extents["away"][index] = len(present), np.count_nonzero(~present)
    return dataclasses.replace(dataset, extents=extents)


def _squared(vectors: Any) -> Any:
    squares = vectors * vectors
    return squares[..., 0] + squares[..., 1] + squares[..., 2]
