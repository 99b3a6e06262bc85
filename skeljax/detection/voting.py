"""From the detector's verdicts to events: every moment of an action votes on when it began and when it will end."""

from collections import deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np
from jaxtyping import Float

from skeljax.detection.events import Event, Moment
from skeljax.detection.history import History
from skeljax.detection.timing import HOP

FAINT = 0.2  # the least probability at which a class holds
PATIENCE = 3  # moments for which an action may falter and still go on
_START_VOTES = 10  # only the first moments of an action vote on its start
_FADE = 0.8  # of the votes on its end, with each moment
_OVERHANG = 0.5  # seconds by which an event may reach past the moments in which its class held


@dataclass
class _Candidate:
    """A stretch of moments in which one class holds. It does not depend on the thresholds."""

    label: int
    recent: deque[float]  # the class's probabilities in as many moments as its short actions last
    start: Moment
    start_votes: np.ndarray = field(default_factory=lambda: np.zeros(2))  # their weighted sum, and their weight
    end_votes: np.ndarray = field(default_factory=lambda: np.zeros(2))
    first: float = 0.0  # the first and the last moment in which it held
    last: float = 0.0
    moments: int = 0
    faltered: int = 0
    score: float = 0.0  # the highest mean of `recent`
    announced: Event | None = None

    @property
    def end(self) -> float:
        return float(np.clip(self.end_votes[0] / self.end_votes[1], self.last - _OVERHANG, self.last + _OVERHANG))


class Voting:
    """One person's events. One begins when its class has been likely enough for long enough, on average.

    Args:
        body: The person's name in the events.
        history: Gives the frame at a time.
        classes: The labels.
        thresholds: The mean probability that each class needs.
        least_seconds: Over how long that mean is taken.
    """

    def __init__(
        self,
        body: Hashable,
        history: History,
        classes: Sequence[str],
        thresholds: Float[np.ndarray, " classes"],
        least_seconds: Sequence[float],
    ) -> None:
        self._body, self._history, self._classes, self._thresholds = body, history, classes, thresholds
        self._lengths = [max(round(seconds / HOP), 2) for seconds in least_seconds]
        self._candidates: dict[int, _Candidate] = {}
        self._free_from = history.first_seen  # the end of the last event

    def step(self, begin: Moment, end: Moment, verdict: Float[np.ndarray, " values"], now: float) -> list[Event]:
        """Takes a moment's probabilities, followed by the seconds since its action began and until it ends."""
        leader = int(verdict[:-2].argmax())
        if not self._candidates and verdict[leader] < FAINT:
            return []
        time, (since, until), events = (begin.seconds + end.seconds) / 2, verdict[-2:].tolist(), []
        holds = verdict[leader] >= FAINT
        for label, candidate in list(self._candidates.items()):
            candidate.faltered += 1
            if candidate.faltered > PATIENCE or (holds and self._is_another(candidate, label == leader, time - since)):
                events += self._end(self._candidates.pop(label))
            else:
                candidate.recent.append(float(verdict[label]))
        if holds:
            if leader not in self._candidates:
                recent = deque([float(verdict[leader])], self._lengths[leader])
                self._candidates[leader] = _Candidate(leader, recent, begin, first=time)
            events += self._vote(self._candidates[leader], time, since, until, now)
        return events

    def close(self, now: float) -> list[Event]:
        """The event that was going on when the person left."""
        candidates, self._candidates = self._candidates.values(), {}
        return [event for candidate in candidates for event in self._end(candidate)]

    @staticmethod
    def _is_another(candidate: _Candidate, same_class: bool, voted_start: float) -> bool:
        """Whether a moment belongs to an action that began as the candidate ended."""
        margin = min(candidate.end - candidate.start.seconds, 1.0) / 2
        can_end = candidate.moments > 1 and (same_class or candidate.announced is not None)
        return can_end and voted_start > candidate.end - margin

    def _vote(self, candidate: _Candidate, time: float, since: float, until: float, now: float) -> list[Event]:
        chance = candidate.recent[-1]
        candidate.last, candidate.faltered, candidate.moments = time, 0, candidate.moments + 1
        candidate.end_votes = _FADE * candidate.end_votes + chance**4 / (until + 2 * HOP) * np.array([time + until, 1])
        if candidate.announced is None and candidate.moments <= _START_VOTES:
            candidate.start_votes += chance**4 / (since + 2 * HOP) * np.array([time - since, 1])
            voted = candidate.start_votes[0] / candidate.start_votes[1]
            candidate.start = self._moment(min(max(voted, candidate.first - 2 * _OVERHANG), time))
        candidate.score = round(max(candidate.score, sum(candidate.recent) / self._lengths[candidate.label]), 3)
        if candidate.announced or candidate.score < self._thresholds[candidate.label]:
            return []
        events = [event for other in self._candidates.values() if other.announced for event in self._end(other)]
        self._candidates = {candidate.label: candidate}
        start = (
            candidate.start if candidate.start.seconds >= self._free_from else self._moment(min(self._free_from, time))
        )
        candidate.announced = Event(self._classes[candidate.label], candidate.score, self._body, *start, now)
        return [*events, candidate.announced]

    def _end(self, candidate: _Candidate) -> list[Event]:
        if (event := candidate.announced) is None:
            return []
        end = self._moment(max(min(candidate.end, self._history.last_seen), event.start_seconds + HOP))
        self._free_from = end.seconds
        return [
            event._replace(probability=candidate.score, end=max(end.frame, event.start + 1), end_seconds=end.seconds)
        ]

    def _moment(self, seconds: float) -> Moment:
        """Rounded, so that it is the same whether the network ran on one moment or on many."""
        seconds = round(float(seconds), 2)
        return Moment(int(self._history.frames_at(np.array([seconds]))[0]), seconds)
