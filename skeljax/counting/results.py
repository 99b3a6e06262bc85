"""What counting gives."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int


class Repetition(NamedTuple):
    """Frames are the file's own, from 0, and the end is excluded. Seconds count from its first frame."""

    start: int
    end: int
    start_seconds: float
    end_seconds: float

    @property
    def duration_seconds(self) -> float:
        """How long it took."""
        return self.end_seconds - self.start_seconds


class ExerciseSet(NamedTuple):
    """Repetitions of one movement with no long rest between them. Only a run gives a label and its probability."""

    repetitions: tuple[Repetition, ...]
    label: str | None = None
    probability: float | None = None


@dataclass(frozen=True)
class Count:
    """The repetitions of one person in one recording.

    Attributes:
        file: Its path, or the empty string for an array.
        sets: In order of time.
        seconds: The time of each value of `movement`.
        movement: How far the pose has gone in the direction that is repeated, in body sizes; NaN while no one is seen.
        slots: Which of the file's bodies this person is in each of its frames, or -1.
        others: The count of everyone else who repeats something.
    """

    file: str
    sets: tuple[ExerciseSet, ...]
    seconds: Float[np.ndarray, " frames"] = field(repr=False, compare=False)
    movement: Float[np.ndarray, " frames"] = field(repr=False, compare=False)
    slots: Int[np.ndarray, " recorded"] = field(repr=False, compare=False)
    others: tuple["Count", ...] = ()

    @property
    def repetitions(self) -> list[Repetition]:
        """Those of all sets."""
        return [repetition for group in self.sets for repetition in group.repetitions]

    @property
    def count(self) -> int:
        """How many repetitions there are in all."""
        return len(self.repetitions)

    def to_json(self) -> dict[str, Any]:
        """As `skeljax count --json` prints it."""
        repetitions = [
            _rounded(repetition._asdict() | {"duration_seconds": repetition.duration_seconds, "set": number})
            for number, group in enumerate(self.sets)
            for repetition in group.repetitions
        ]
        sets, others = [_set_to_json(group) for group in self.sets], [other.to_json() for other in self.others]
        return {"file": self.file, "count": self.count, "repetitions": repetitions, "sets": sets, "others": others}


def _set_to_json(group: ExerciseSet) -> dict[str, Any]:
    first, last = group.repetitions[0], group.repetitions[-1]
    span = first._replace(end=last.end, end_seconds=last.end_seconds)._asdict()
    named = {} if group.label is None else {"label": group.label, "probability": group.probability}
    return _rounded({"count": len(group.repetitions)} | named | span)


def _rounded(values: dict[str, Any]) -> dict[str, Any]:
    return {name: round(value, 4) if isinstance(value, float) else value for name, value in values.items()}
