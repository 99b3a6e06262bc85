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
    """When a clip's action happens, on the clock that was given, and how large it is.

    Attributes:
        start: When the first pose is left.
        end: When the last pose is reached.
        reach: The farthest that a joint goes from the first pose, in spreads of the body about its middle.
    """

    start: Any
    end: Any
    reach: Any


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
    >>> [int(moment) for moment in find_activity(joints, np.ones((30, 2)), np.arange(30))[:2]]
    [11, 17]
    """
    sightings, ever = xp.cumsum(seen, axis=0), seen.max(0)
    first = _mean(joints, seen * (sightings <= _AT_REST), xp)
    last = _mean(joints, seen * (sightings > seen.sum(0)[None] - _AT_REST), xp)
    spread = (_squared(first - _mean(first, ever, xp)[None]) * ever).sum() / xp.maximum(ever.sum(), 1)

    def away_from(pose: Any) -> tuple[Any, Any]:
        squares = (_squared(joints - pose[None]) * seen).max(1)
        squares = xp.minimum(squares, xp.concatenate([squares[1:], squares[-1:]]))  # one wild frame does not count
        return squares >= xp.minimum(SHARE_OF_REACH**2 * squares.max(), SHARE_OF_SPREAD**2 * spread), squares.max()

    (begun, reach), (unfinished, _) = away_from(first), away_from(last)
    start, end = xp.where(begun, clock, _FAR).min(), xp.where(unfinished, clock, -_FAR).max()
    return Activity(xp.minimum(start, end), xp.maximum(start, end), xp.sqrt(reach / xp.where(spread > 0, spread, 1)))


def active_frames(joints: Any, seen: Any, fps: float, xp: Any = np, least: float = LEAST_MARGIN) -> Any:
    """(frames,): true for the action that `find_activity` finds, and a margin of at least `least` seconds."""
    frames = xp.cumsum(xp.ones_like(seen[:, 0]))
    start, end, _ = find_activity(joints, seen, frames, xp)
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


def _mean(points: Any, weights: Any, xp: Any) -> Any:
    return (points * weights[..., None]).sum(0) / xp.maximum(weights.sum(0), 1)[..., None]


def _squared(vectors: Any) -> Any:
    return vectors[..., 0] ** 2 + vectors[..., 1] ** 2 + vectors[..., 2] ** 2
