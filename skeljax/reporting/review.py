"""What a report shows of single clips: a typical one of each class, what decides it, and the mistakes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from skeljax.reporting.occlusion import part_names
from skeljax.skeleton import Clip

LEAST_LOSS = float(np.log(2))  # something decides only if the class's odds are halved without it,
SHARE_OF_LARGEST = 0.5  # and it is named if its loss is at least this share of the largest
_MOST_NAMED = 3


class Portrait(NamedTuple):
    """A typical clip of a class, and what the model relies on in such clips.

    Attributes:
        clip: The typical clip, as far as the model reads it.
        parts: (bodies, parts): the mean of `Losses.parts`, or None if the model gets no clip of the class right.
        moments: (MOMENTS,), likewise.
    """

    clip: Clip
    parts: np.ndarray | None = None
    moments: np.ndarray | None = None

    def deciding_parts(self) -> list[str]:
        """The names of the parts that decide, the strongest first."""
        if self.parts is None:
            return []
        names = [
            owner + name for owner in ("", "partner's ")[: len(self.parts)] for name in part_names(self.clip.layout)
        ]
        strengths = relative(self.parts).ravel()
        strongest = np.argsort(-strengths, stable=True)[:_MOST_NAMED]
        return [names[part] for part in strongest if strengths[part] >= SHARE_OF_LARGEST]

    def deciding_moments(self) -> list[int]:
        """The positions of the moments that decide, in order of time."""
        return [] if self.moments is None else np.flatnonzero(relative(self.moments) >= SHARE_OF_LARGEST).tolist()


class Mistake(NamedTuple):
    """A clip, and the class that the model took it for with this probability."""

    clip: Clip
    predicted: str
    probability: float


class Doubt(NamedTuple):
    """A clip whose label is probably wrong: a row of doubts.csv."""

    name: str
    label: str
    predicted: str
    probability: float
    label_probability: float


class Review(NamedTuple):
    """All of it, for one report.

    Attributes:
        portraits: By class.
        surest: The mistakes that the model was surest of, in that order.
        confused: An example of each of the commonest confusions, in that order.
        doubts: The likeliest first.
    """

    portraits: Mapping[str, Portrait] = {}
    surest: Sequence[Mistake] = ()
    confused: Sequence[Mistake] = ()
    doubts: Sequence[Doubt] = ()


def relative(losses: np.ndarray) -> np.ndarray:
    """Losses as shares of the largest, from 0 to 1. They are all 0 if even that one is too small to count.

    >>> relative(np.array([4.0, 1.0, -1.0])).tolist(), relative(np.array([0.2, 0.1])).tolist()
    ([1.0, 0.25, 0.0], [0.0, 0.0])
    """
    return np.maximum(losses, 0) / losses.max() if losses.max() >= LEAST_LOSS else np.zeros_like(losses)
