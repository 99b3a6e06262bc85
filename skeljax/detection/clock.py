"""The time and the number of each frame of a live stream."""

import math

from skeljax.errors import SkeljaxError
from skeljax.limits import FASTEST

RESTART = 2.0  # seconds: a step further back than this is a clock that began again, or mends a time that was wrong
_PATIENCE = 5  # odd steps in a row after which the clock is taken to be at fault


class UnusableClockError(SkeljaxError):
    """The stream's times have been no use from its start, so there is no point in going on."""


class Clock:
    """Counts frames, gives a time to those that have none, and refuses times that no camera's frames have."""

    def __init__(self, fps: float, longest_step: float) -> None:
        self.frame, self.seconds = -1, -math.inf
        self._fps, self._longest_step = fps, longest_step
        self._last_given = -math.inf
        self._odd_steps, self._has_run = 0, False

    def time_of_next(self, time: float | None, has_people: bool) -> float:
        """The seconds of the next frame, whose own `time` may be None. It is not counted yet."""
        if time is None:
            paced = (self.frame + 1) / self._fps
            return paced if paced > self.seconds else self.seconds + 1 / self._fps
        if not abs(time) < 1e15:
            raise SkeljaxError(f"the time is {time}; give it as a number of seconds")
        if 0 < self.seconds - time <= RESTART:
            raise SkeljaxError(f"the time goes back from {self.seconds} to {time} seconds")
        step, self._last_given = time - self._last_given, time
        if has_people and 0 <= step < math.inf:
            self._check(step)
        return time

    def leaps_to(self, seconds: float) -> bool:
        """Whether this time lies before the latest frame's, or a long gap after it."""
        return self.seconds > -math.inf and not 0 <= seconds - self.seconds <= self._longest_step

    def _check(self, step: float) -> None:
        stands_still = step < 1 / FASTEST
        if not stands_still and step <= self._longest_step:
            self._odd_steps, self._has_run = 0, True
            return
        self._odd_steps += 1
        error = SkeljaxError if self._has_run else UnusableClockError
        if self._odd_steps >= _PATIENCE and stands_still:
            raise error(
                "frames share one time, as from a clock that stands still or counts whole seconds; "
                "give seconds with their fractions, or leave the time out and give --fps"
            )
        if self._odd_steps >= _PATIENCE and not self._has_run:
            raise error(
                f"frames are {step:g} s apart; give the time in seconds, or under a key that names its unit, "
                "such as time_ms. For a camera that slow, give its --fps"
            )
