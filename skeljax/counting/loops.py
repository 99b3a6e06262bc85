"""Loops: the stretches of a path in which the pose leaves some place and comes back to it."""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy.spatial.distance import cdist

from skeljax.counting.path import PosePath

LONGEST = 20.0  # seconds
FEWEST_STEPS = 4
SMALLEST = 0.02  # body sizes
RETURNS = (0.5, 0.25)  # a loop closes within these shares of its reach: a movement in parts closes only at the second
CLEAR = 2.5  # a loop reaches this many times as far as the jitter in it
LEAPT = 0.7  # a loop that covers this share of its length in leaps is a fault of tracking
SEEN = 1 / 3  # the least share of a loop in which the person is really seen
WALKING = 0.25  # body sizes a second: someone who covers ground faster is only going somewhere
SHAPE_POINTS = 12
_STARTS_AT_ONCE = 512


class Loops(NamedTuple):
    """Loops in the order of their ends. They may overlap, and each field has a row for each."""

    start: Int[np.ndarray, " loops"]
    end: Int[np.ndarray, " loops"]  # its last point
    reach: Float[np.ndarray, " loops"]  # the furthest that it gets from its start
    gap: Float[np.ndarray, " loops"]  # between its end and its start
    suddenness: Float[np.ndarray, " loops"]  # about 1 for a movement, and more where the tracking jumps
    shape: Float[np.ndarray, "loops values"]  # of length 1, and the same wherever it lies, at any size or pace

    def at(self, rows: Any) -> "Loops":
        """The loops that a slice, a mask or an array of indices selects."""
        return Loops(*(values[rows] for values in self))


def find_loops(path: PosePath) -> Loops:
    """The first return to each point of the path, but for jitter, leaps, walking, and what was hardly seen."""
    blocks = [_returns(path, first) for first in range(0, len(path.points), _STARTS_AT_ONCE)]
    end, start, reach, gap = np.unique(np.concatenate(blocks), axis=0).T
    start, end = start.astype(int), end.astype(int)
    real = reach > CLEAR * _total(path.jitter, start, end) / (end - start)
    real &= _total(path.seen, start, end) > SEEN * (end - start)
    real &= np.linalg.norm(path.ground[end] - path.ground[start], axis=1) < WALKING * (end - start) / path.rate
    leapt = _total(path.leaps, (start - 2).clip(0), (end + 2).clip(max=len(path.leaps) - 1))
    real &= leapt < LEAPT * (path.travelled[end] - path.travelled[start])
    start, end, reach, gap = start[real], end[real], reach[real], gap[real]
    steps = np.diff(path.travelled, append=path.travelled[-1])
    longest_step = np.maximum.reduceat(steps, np.column_stack([start, end]).ravel())[::2]
    return Loops(start, end, reach, gap, longest_step / reach * np.sqrt(end - start), _shapes(path, start, end))


def likeness(some: Loops, others: Loops) -> Float[np.ndarray, "some others"]:
    """How alike each pair is in shape and, less so, in size: 1 at most, and 0 for two that overlap."""
    ratio = (some.reach[:, None] / others.reach).astype(np.float32)
    alike = some.shape @ others.shape.T * np.sqrt(np.sqrt(2 * ratio / (1 + ratio**2)))
    shared = np.minimum(some.end[:, None], others.end) - np.maximum(some.start[:, None], others.start)
    return alike * (4 * shared <= np.minimum((some.end - some.start)[:, None], others.end - others.start))


def _returns(path: PosePath, first: int) -> Float[np.ndarray, "loops 4"]:
    """The end, start, reach and gap of the loops that start in one block of points."""
    starts = np.arange(first, min(first + _STARTS_AT_ONCE, len(path.points)))
    rows, lags = starts - first, np.arange(min(len(path.points), round(LONGEST * path.rate)))
    distances = np.full((len(rows), len(rows) + len(lags)), np.nan, np.float32)
    ahead = path.points[first : first + distances.shape[1]]
    distances[:, : len(ahead)] = cdist(path.points[starts], ahead)
    away = distances[rows[:, None], rows[:, None] + lags]  # from each start, at each lag
    furthest, found = np.fmax.accumulate(away, axis=1), []
    for share in RETURNS:
        back = (away < share * furthest) & (furthest > SMALLEST)
        first_back = back.argmax(1)
        reach = furthest[rows, first_back]
        after = lags >= first_back[:, None]
        gone_again = np.logical_or.accumulate(after & ~(away < (share + 0.1) * reach[:, None]), axis=1)
        near = np.where(after & ~gone_again, away, np.inf)
        length = (near <= (near.min(1) + 0.05 * reach)[:, None]).argmax(1)  # as near as it gets, without the rest
        sets_off = away[rows, np.minimum(length // 4 + 1, lags[-1])] > 0.05 * reach
        loops = np.column_stack([starts + length, starts, reach, away[rows, length]])
        found.append(loops[back.any(1) & (length >= FEWEST_STEPS) & sets_off])
    return np.concatenate(found)


def _total(
    values: Float[np.ndarray, " points"], start: Int[np.ndarray, " loops"], end: Int[np.ndarray, " loops"]
) -> Float[np.ndarray, " loops"]:
    totals = values.cumsum(dtype=float)
    return totals[end] - totals[start]


def _shapes(
    path: PosePath, start: Int[np.ndarray, " loops"], end: Int[np.ndarray, " loops"]
) -> Float[np.ndarray, "loops values"]:
    """Poses spaced by distance, and only a little by time, so that pace and pauses hardly change them."""
    indices = np.arange(len(path.points))
    progress = path.travelled + 0.3 * indices * path.travelled[-1] / len(indices)
    places = np.interp(np.linspace(progress[start], progress[end], SHAPE_POINTS, axis=1), progress, indices)
    poses = np.stack([np.interp(places, indices, axis).astype(np.float32) for axis in path.points.T], axis=2)
    shapes = (poses - poses.mean(1, keepdims=True)).reshape(len(start), SHAPE_POINTS * path.points.shape[1])
    return shapes / np.linalg.norm(shapes, axis=1, keepdims=True)
