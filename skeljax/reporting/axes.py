"""A grid with numbered axes on a sheet."""

import math
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike

from skeljax.reporting.sheet import CENTRE, RIGHT, Sheet
from skeljax.reporting.style import MUTED, RULE


def ticks(first: float, last: float, most: int = 6, least_step: float = 0) -> list[float]:
    """The multiples of a round step from one value to another, with at most `most` steps between the two.

    >>> ticks(0, 47), ticks(0.25, -0.1), ticks(0, 2, least_step=1)
    ([0, 10, 20, 30, 40], [-0.1, 0.0, 0.1, 0.2], [0, 1, 2])
    """
    low, high = sorted((first, last))
    rough = max((high - low) / most, least_step)
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    return [step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


@dataclass(frozen=True)
class Axis:
    """The values at an axis's left or lower end and at its other end, its name, and the format of its numbers."""

    first: float
    last: float
    name: str = ""
    numbers: str = ",g"
    least_step: float = 0

    def marks(self) -> list[tuple[float, str]]:
        """The round values on the axis, each with its text."""
        values = ticks(self.first, self.last, least_step=self.least_step)
        return [(value, format(value, self.numbers)) for value in values]

    def share(self, values: ArrayLike) -> Float[np.ndarray, "..."]:
        """How far along the axis these values lie, from 0 to 1."""
        return (np.asarray(values, float) - self.first) / (self.last - self.first)


@dataclass(frozen=True)
class Axes:
    """A rectangle on a sheet, in inches, and the values that it spans."""

    left: float
    top: float
    width: float
    height: float
    x: Axis
    y: Axis

    def place(self, x: ArrayLike, y: ArrayLike) -> Float[np.ndarray, "... 2"]:
        """Where these values lie on the sheet."""
        across, up = self.x.share(x), self.y.share(y)
        return np.stack([self.left + self.width * across, self.top + self.height * (1 - up)], -1)

    def draw(self, sheet: Sheet, title: str = "") -> None:
        """Draws the grid, the numbers, the axes' names and a title."""
        for value, text in self.x.marks():
            sheet.line(ends := self.place([value] * 2, [self.y.first, self.y.last]), RULE, 0.7)
            sheet.write(ends[0, 0], ends[0, 1] + 0.14, text, CENTRE, colour=MUTED)
        for value, text in self.y.marks():
            sheet.line(ends := self.place([self.x.first, self.x.last], [value] * 2), RULE, 0.7)
            sheet.write(ends[0, 0] - 0.07, ends[0, 1], text, RIGHT, colour=MUTED)
        sheet.write(self.left + self.width / 2, self.top + self.height + 0.35, self.x.name, CENTRE, colour=MUTED)
        sheet.write(self.left - 0.6, self.top + self.height / 2, self.y.name, CENTRE, colour=MUTED, up=True)
        sheet.write(self.left, self.top - 0.2, title, size=11)
