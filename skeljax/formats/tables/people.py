"""Which rows of a table show the same person, judged by where the joints are."""

import numpy as np
from jaxtyping import Bool, Float, Int

from skeljax.formats.tables.table import Poses

MOST_TURNS = 8  # people whose rows can be told apart without ids
_JOINTS = 8  # enough to tell where a body is
_FAR = 0.15  # of a body's size: no one moves so far from one frame to the next
_CLOSER = 0.3  # a person's own last pose is at most this part as far away as someone else's
_RETURNS, _AMONG = 16, 20  # so many returns in so many rows are no chance, as fewer are among single poses


class Distances:
    """How far apart the poses of a table are."""

    def __init__(self, poses: Poses) -> None:
        values, axes = poses.values[:, 0], [at for at, name in enumerate(poses.layout.channels) if name != "c"]
        sample = values[:: max(len(values) // 16, 1)][..., axes]
        seen = np.flatnonzero((np.abs(sample) > 0).any((0, 2)))
        picked = seen[:: max(len(seen) // _JOINTS, 1)]
        points = values[:, picked[:, None], axes].reshape(len(values), -1)
        self._seen = (points != 0) & (np.abs(points) < 1e15)
        self._points, self._axes = np.where(self._seen, points, 0), len(axes)
        sample = np.where((sample != 0) & (np.abs(sample) < 1e15), sample, np.nan)
        sizes = np.fmax.reduce(np.fmax.reduce(sample, 1) - np.fmin.reduce(sample, 1), 1)
        sizes = np.sort(sizes[sizes > 0])
        self._far = _FAR * sizes[len(sizes) // 2] if len(sizes) else np.inf
        self.steps = np.append(np.nan, self.between(slice(1, None), slice(-1)))  # from the pose before

    @property
    def jumps(self) -> Bool[np.ndarray, " poses"]:
        """Whether a pose is too far from the one before to be the same person's next."""
        return self.steps > self._far

    def between(self, some: np.ndarray | slice, others: np.ndarray | slice) -> Float[np.ndarray, " pairs"]:
        """The root mean square distance of the joints that both poses of a pair have; NaN where there are none."""
        shared = (self._seen[some] & self._seen[others]).astype(np.float32)
        offsets = (self._points[some] - self._points[others]) * shared
        counts = np.einsum("ij->i", shared)
        return np.sqrt(np.einsum("ij,ij->i", offsets, offsets) * self._axes / np.where(counts, counts, np.nan))

    def are_ids(self, codes: Int[np.ndarray, " poses"]) -> bool:
        """Whether, where a column changes, it mostly returns to an earlier value and the pose returns with it."""
        changes = np.flatnonzero(np.diff(codes)) + 1
        before = last_equals(codes)[changes]
        returns, before = changes[before >= 0], before[before >= 0]
        if len(returns) < max(2, len(changes) / 2):
            return False
        return bool(np.mean(self.between(returns, before) < _CLOSER * self.steps[returns]) > 0.5)

    def last_poses(self) -> Int[np.ndarray, " poses"]:
        """For each pose the same person's last one: the one before, unless people take turns. -1 for a newcomer."""
        jumps, last = np.flatnonzero(self.jumps), np.arange(len(self.steps)) - 1
        least = min(_RETURNS, max(len(last) // 2, 4))
        if len(jumps) < least:
            return last
        lags = np.zeros(len(jumps), int)
        for lag in range(2, MOST_TURNS + 1):
            open_ = np.flatnonzero((lags == 0) & (jumps >= lag))
            rows = jumps[open_]
            lags[open_[self.between(rows, rows - lag) < np.fmin(_CLOSER * self.steps[rows], self._far / 2)]] = lag
        returns, lags = jumps[lags > 0], lags[lags > 0]
        if len(returns) < least:
            return last
        spans = returns[least - 1 :] - returns[: 1 - least]
        in_turns = np.convolve(spans < least * _AMONG / _RETURNS, np.ones(least)) > 0
        returns, sources = returns[in_turns], (returns - lags)[in_turns]
        last[sources[self.jumps[sources]]] = -1
        last[returns] = sources
        return last


def last_equals(codes: Int[np.ndarray, " rows"]) -> Int[np.ndarray, " rows"]:
    """For each row the last one before it with the same code, or -1.

    >>> last_equals(np.array([7, 8, 7, 7, 8])).tolist()
    [-1, -1, 0, 2, 1]
    """
    order, last = np.argsort(codes, kind="stable"), np.full(len(codes), -1)
    is_same = np.diff(codes[order]) == 0
    last[order[1:][is_same]] = order[:-1][is_same]
    return last


def frames_by_turns(last: Int[np.ndarray, " poses"], ticks: Bool[np.ndarray, " poses"]) -> Int[np.ndarray, " frames"]:
    """The first pose of each frame. A frame ends where the clock ticks, or where one of its people comes again.

    >>> frames_by_turns(np.array([-1, -1, 0, 1, 2]), np.zeros(5, bool)).tolist()
    [0, 2, 4]
    """
    last = np.where(ticks, len(last), last)
    if (last[1:] >= np.arange(len(last) - 1)).all():
        return np.arange(len(last))
    starts = [0]
    for pose, before in enumerate(last[1:].tolist(), 1):
        if before >= starts[-1]:
            starts.append(pose)
    return np.array(starts)
