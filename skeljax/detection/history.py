"""The last few seconds of one person."""

import numpy as np
from jaxtyping import Float

from skeljax.detection.events import Moment
from skeljax.skeleton import Layout

MOST_FPS = 120  # a faster stream is thinned, which bounds the memory


class Track:
    """Poses by their time, so that what is read from it depends on neither the frame rate nor lost frames."""

    def __init__(self, layout: Layout, seconds: float) -> None:
        self._layout, self._capacity, self._count = layout, int(seconds * MOST_FPS) + 2, 0
        self._times = np.empty(2 * self._capacity)
        self._frames = np.empty(2 * self._capacity, int)
        self._poses = np.empty((2 * self._capacity, len(layout.joints), 3), np.float32)

    @property
    def pose(self) -> Float[np.ndarray, "joints 3"]:
        return self._poses[self._count - 1]

    @property
    def last_seen(self) -> float:
        return float(self._times[self._count - 1])

    def add(self, moment: Moment, pose: Float[np.ndarray, "joints 3"]) -> None:
        """A joint that is NaN stays where it was beside its neighbour."""
        pose = self._mended(pose) if np.isnan(pose).any() else pose
        if self._count > 1 and moment.seconds - self._times[self._count - 2] < 2 / MOST_FPS - 1e-6:
            self._count -= 1
        if self._count == len(self._times):
            for values in (self._times, self._frames, self._poses):
                values[: self._capacity] = values[self._capacity :]
            self._count = self._capacity
        self._frames[self._count], self._times[self._count], self._poses[self._count] = *moment, pose
        self._count += 1

    def at(self, times: Float[np.ndarray, " times"]) -> Float[np.ndarray, "times joints 3"]:
        """Poses between the frames, and the first or the last one beyond them."""
        places = np.interp(times, self._times[: self._count], np.arange(self._count))
        before = places.astype(int)
        poses, share = self._poses[before], (places - before).astype(np.float32)[:, None, None]
        return poses + share * (self._poses[np.minimum(before + 1, self._count - 1)] - poses)

    def moment(self, seconds: float) -> Moment:
        """The first frame at or after this time."""
        index = int(self._times[: self._count].searchsorted(seconds - 1e-6))
        frame = self._frames[index] if index < self._count else self._frames[self._count - 1] + 1
        return Moment(int(frame), seconds)

    def _mended(self, pose: Float[np.ndarray, "joints 3"]) -> Float[np.ndarray, "joints 3"]:
        pose, before = pose.copy(), self.pose if self._count else np.zeros_like(pose)
        for joint, neighbour in self._layout.outwards_from(np.flatnonzero(~np.isnan(pose[:, 0])).tolist()):
            pose[joint] = pose[neighbour] + before[joint] - before[neighbour]
        return pose
