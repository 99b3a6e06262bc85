"""The last few seconds of one person in a stream."""

import math

import numpy as np
from jaxtyping import Bool, Float, Int

from skeljax.cleaning.mending import Poses, carry, interpolate, nearest_sightings
from skeljax.skeleton import Layout

Times = Float[np.ndarray, " times"]
_ROUNDING = 1e-6  # seconds


class History:
    """Poses by their time, so that what is read from them depends on neither the frame rate nor lost frames.

    A frame is *settled* once no later one can change how it is mended: at once, unless one of its joints is in a gap
    that may yet prove short. Only settled frames are judged, so frames give the same events however they are pushed.
    """

    def __init__(self, layout: Layout, longest_step: float, first_seen: float) -> None:
        self.first_seen = self.last_seen = first_seen
        self.gone_at = math.inf  # when the person was known to have left
        self.layout, self._longest = layout, longest_step
        self._times, self._frames = np.empty(0), np.empty(0, int)
        self._seen = np.empty((0, len(layout.joints), 3), np.float32)  # with NaN, for each of `_times`
        self._poses = self._seen  # mended, for the settled ones
        self._settled_at = np.empty(0)

    def extend(self, times: Times, frames: Int[np.ndarray, " times"], poses: Poses) -> None:
        """Takes the person's next frames: their times, their numbers in the stream, and poses with NaN in them."""
        self._times, self._frames = np.append(self._times, times), np.append(self._frames, frames)
        self._seen, self.last_seen = np.concatenate([self._seen, poses]), float(times[-1])
        if len(self._poses) + len(times) == len(self._times) and not np.isnan(poses).any():
            self._poses, self._settled_at = np.concatenate([self._poses, poses]), np.append(self._settled_at, times)
            return
        start = self._first_needed()
        recent, frames_here = self._times[start:], np.arange(len(self._times) - start)[:, None]
        last_sighting = nearest_sightings(~np.isnan(self._seen[start:, :, 0]))[0]
        may_return = (last_sighting >= 0) & (recent[:, None] - recent[last_sighting] <= self._longest)
        frontier = start + np.where(may_return, last_sighting, frames_here).min(1)  # the last settled, at each frame
        self._settle(recent[frontier.searchsorted(np.arange(len(self._poses), frontier[-1] + 1))])

    def leave(self, now: float) -> None:
        """Notes that the person has left, which settles their last frames."""
        self.gone_at = now
        self._settle(np.full(len(self._times) - len(self._poses), now))

    def forget_before(self, seconds: float) -> None:
        """Drops the frames that nothing at or after this time depends on."""
        count = min(int(self._times.searchsorted(seconds)) - 1, self._first_needed())
        if count > 0:
            self._times, self._frames, self._seen = self._times[count:], self._frames[count:], self._seen[count:]
            self._poses, self._settled_at = self._poses[count:], self._settled_at[count:]

    def known_at(self, times: Times) -> Times:
        """When the pose at each of these times was settled, and infinity where it is not yet."""
        frames = self._times[: len(self._poses)].searchsorted(times - _ROUNDING)
        return np.append(self._settled_at, self.gone_at)[frames]

    def poses_at(self, times: Float[np.ndarray, "*times"]) -> Float[np.ndarray, "*times joints 3"]:
        """Settled poses, between the frames, and the first or the last one beyond them."""
        # Settled poses have no gaps, so whole frames are blended. That is several times as fast as `interpolate`.
        place = np.interp(times, self._times[: len(self._poses)], np.arange(len(self._poses)))
        before = place.astype(int)
        start, poses = self._poses.take(before, 0), self._poses.take(before + 1, 0, mode="clip")
        poses -= start
        poses *= (place - before).astype(np.float32)[..., None, None]
        poses += start
        return poses

    def present_at(self, times: Float[np.ndarray, "*times"]) -> Bool[np.ndarray, "*times"]:
        """Whether each time lies from the person's first frame to their last."""
        return (times >= self.first_seen - _ROUNDING) & (times <= self.last_seen + _ROUNDING)

    def frames_at(self, times: Times) -> Int[np.ndarray, " times"]:
        """The number of the person's first frame at or after each time, or of the one after their last."""
        return np.append(self._frames, self._frames[-1] + 1)[self._times.searchsorted(times - _ROUNDING)]

    def _first_needed(self) -> int:
        """The earliest frame on which the mending of the unsettled ones can depend."""
        if not len(self._poses):
            return 0
        return max(int(self._times.searchsorted(self._times[len(self._poses) - 1] - self._longest)) - 1, 0)

    def _settle(self, when: Times) -> None:
        if not len(when):
            return
        start, done = self._first_needed(), len(self._poses)
        times = self._times[done : done + len(when)]
        bridged = interpolate(self._times[start:], self._seen[start:], times, self._longest)
        self._poses = np.concatenate([self._poses, carry(bridged, self.layout, self._poses[-1] if done else None)])
        self._settled_at = np.append(self._settled_at, when)
