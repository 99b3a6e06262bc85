"""From one person's class probabilities, moment by moment, to events that do not flicker."""

from collections import deque
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

HOP = 0.1  # seconds between moments
SMOOTHING = 3  # moments whose mean probability decides
PATIENCE = 4  # moments that an action may falter for and still go on
HOLD = 0.6  # of its threshold: the probability at which an action that has begun goes on


class Moment(NamedTuple):
    frame: int
    seconds: float


class Event(NamedTuple):
    """An action. Frames count from 0 and the end is excluded. Until the action is over, its end is None."""

    label: str
    probability: float
    body: Hashable
    start: int
    start_seconds: float
    announced_seconds: float  # when it was known to have begun
    end: int | None = None
    end_seconds: float | None = None

    def to_json(self) -> dict[str, Any]:
        known = {name: value for name, value in self._asdict().items() if value is not None}
        return {name: round(value, 4) if isinstance(value, float) else value for name, value in known.items()}


class Segmenter:
    def __init__(self, body: Hashable, classes: Sequence[str], thresholds: Float[np.ndarray, " classes"]) -> None:
        self._body, self._classes, self._thresholds = body, classes, thresholds
        self._recent: deque[tuple[Moment, Float[np.ndarray, " classes"]]] = deque(maxlen=SMOOTHING + PATIENCE)
        self._event: Event | None = None
        self._class, self._total, self._moments, self._faltered = 0, 0.0, 0, 0
        self._end = Moment(-1, -np.inf)  # of the latest event, so far

    def step(self, begin: Moment, end: Moment, chances: Float[np.ndarray, " classes"], now: float) -> list[Event]:
        """Takes the probabilities of the stretch from `begin` to `end`, and gives the events that begin or close."""
        self._recent.append((begin, chances))
        smooth = sum(chances for _, chances in list(self._recent)[-SMOOTHING:]) / np.float64(SMOOTHING)
        events = []
        if self._event:
            if self._holds(chances, self._class):
                self._total, self._moments = self._total + chances[self._class], self._moments + 1
                self._end, self._faltered = end, 0
            else:
                self._faltered += 1
            if self._faltered >= PATIENCE:
                events += self.close()
        best = int(np.argmax(np.where(smooth >= self._thresholds, smooth, -1)))
        if not self._event and smooth[best] >= self._thresholds[best] and self._holds(chances, best):
            events.append(self._open(best, end, float(smooth[best]), now))
        return events

    def close(self) -> list[Event]:
        event, self._event = self._event, None
        if event is None:
            return []
        end, probability = max(self._end.frame, event.start + 1), float(self._total / self._moments)
        return [event._replace(end=end, end_seconds=self._end.seconds, probability=probability)]

    def _open(self, index: int, end: Moment, probability: float, now: float) -> Event:
        start = self._recent[-1][0]
        for begin, chances in reversed(self._recent):  # back to where it first held, but not into the event before
            if not self._holds(chances, index) or begin.seconds < self._end.seconds - HOP / 2:
                break
            start = begin
        self._event = Event(self._classes[index], probability, self._body, *start, now)
        self._class, self._total, self._moments, self._faltered, self._end = index, probability, 1, 0, end
        return self._event

    def _holds(self, chances: Float[np.ndarray, " classes"], index: int) -> bool:
        return chances[index] >= HOLD * self._thresholds[index] and chances[index] >= chances.max() / 2
