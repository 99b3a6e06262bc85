"""From one person's class probabilities, moment by moment, to events that do not flicker."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from skeljax.detection.timing import HOP

CONVINCING = 0.2  # seconds at or above the threshold that an event needs
PATIENCE = 0.4  # seconds that an action may falter for and still go on
HOLD = 0.8  # of its threshold: the probability at which an action that has begun goes on


class Moment(NamedTuple):
    frame: int
    seconds: float


class Event(NamedTuple):
    """An action that a detector found.

    Attributes:
        label: Its class.
        probability: The highest that the class has reached during it.
        body: The id under which its person was first seen, or else a number.
        start: Its first frame, counted from 0.
        start_seconds: The same in seconds.
        announced_seconds: When it was known to have begun.
        end: The frame after its last. None until the action is over.
        end_seconds: The same in seconds.
    """

    label: str
    probability: float
    body: Hashable
    start: int
    start_seconds: float
    announced_seconds: float
    end: int | None = None
    end_seconds: float | None = None

    def to_timeline(self) -> tuple[float, float | None, str, float]:
        """As the segment metrics and the timeline take it."""
        return self.start_seconds, self.end_seconds, self.label, self.announced_seconds

    def to_json(self) -> dict[str, Any]:
        known = {name: value for name, value in self._asdict().items() if value is not None}
        return {name: round(value, 4) if isinstance(value, float) else value for name, value in known.items()}


@dataclass
class _Stretch:
    """A stretch of moments in which one class holds."""

    start: Moment
    end: Moment
    total: float = 0.0  # of its probabilities
    moments: int = 0
    convincing: int = 0  # moments at or above the class's threshold
    faltered: int = 0  # moments since it last held

    @property
    def probability(self) -> float:
        """The mean, rounded so that it is the same whether the network ran on one moment or on a batch."""
        return round(self.total / self.moments, 3)


class Hysteresis:
    """An event begins once its class has held for long enough, and convincingly. One is open at a time."""

    def __init__(
        self,
        body: Hashable,
        classes: Sequence[str],
        thresholds: Float[np.ndarray, " classes"],
        least_seconds: Sequence[float],
        hop: float = HOP,
    ) -> None:
        self._body, self._classes, self._thresholds, self._least_seconds = body, classes, thresholds, least_seconds
        self._hop = hop
        self._convincing, self._patience = (math.ceil(seconds / hop - 1e-6) for seconds in (CONVINCING, PATIENCE))
        self._stretches: dict[int, _Stretch] = {}
        self._open: tuple[int, Event] | None = None

    def step(self, begin: Moment, end: Moment, chances: Float[np.ndarray, " classes"], now: float) -> list[Event]:
        """Takes the probabilities of the stretch from `begin` to `end`, and gives the events that begin or close."""
        for stretch in self._stretches.values():
            stretch.faltered += 1
        leader = int(np.argmax(chances / self._thresholds))
        if chances[leader] >= HOLD * self._thresholds[leader]:
            stretch = self._stretches.setdefault(leader, _Stretch(begin, end))
            stretch.end, stretch.faltered = end, 0
            stretch.moments += 1
            stretch.total += float(chances[leader])
            stretch.convincing += bool(chances[leader] >= self._thresholds[leader])
        events = self.close(now) if self._open and self._stretches[self._open[0]].faltered >= self._patience else []
        self._stretches = {index: each for index, each in self._stretches.items() if each.faltered < self._patience}
        if not self._open and (held := next(filter(self._has_held, self._stretches), None)) is not None:
            stretch = self._stretches[held]
            self._open = held, Event(self._classes[held], stretch.probability, self._body, *stretch.start, now)
            events.append(self._open[1])
        return events

    def close(self, now: float) -> list[Event]:
        if self._open is None:
            return []
        (index, event), self._open = self._open, None
        stretch = self._stretches.pop(index)
        self._stretches = {
            index: other for index, other in self._stretches.items() if other.end.seconds > stretch.end.seconds
        }
        for other in self._stretches.values():  # what comes next must not reach back into this event
            other.start = max(other.start, stretch.end)
        end = max(stretch.end.frame, event.start + 1)
        return [event._replace(end=end, end_seconds=stretch.end.seconds, probability=stretch.probability)]

    def _has_held(self, index: int) -> bool:
        stretch = self._stretches[index]
        return stretch.convincing >= self._convincing and stretch.moments * self._hop >= self._least_seconds[index]
