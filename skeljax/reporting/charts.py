"""Figures of a run's history and scores."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from skeljax.reporting.axes import Axes, Axis
from skeljax.reporting.sheet import CENTRE, RIGHT, Sheet, widest
from skeljax.reporting.style import BLUE, INK, MUTED, ORANGE, RULE, WHITE, tint

MOST_CLASSES_WITH_COUNTS = 30
MOST_NAMES = 200
_CURVE_POINTS = 120
_CURVES = {"train": ("training", BLUE), "validation": ("validation", ORANGE)}
_BAR_ROWS, _BAR_PITCH, _BAR_LENGTH = 40, 0.22, 2.0


def learning_curves(history: Mapping[str, Any]) -> Sheet:
    """Accuracy and loss by iteration, side by side, with a row for each stage of a run's history.json."""
    sheet = Sheet()
    for row, (stage, sides) in enumerate(history.items()):
        curves = {side: sides[side] for side in _CURVES if len(sides[side]["step"])}
        steps = Axis(0, max(curves["train"]["step"][-1], 1), "iteration", ",.0f", least_step=1)
        highest = max(max(curve["loss"]) for curve in curves.values()) or 1
        for column, (measure, y) in enumerate({"accuracy": Axis(0, 1, "", ".0%"), "loss": Axis(0, highest)}.items()):
            axes = Axes(column * 4.4, row * 3.1, 3.5, 2.1, steps, y)
            axes.draw(sheet, measure.capitalize() + (f": {stage}" if len(history) > 1 else ""))
            _draw_curves(sheet, axes, {side: (curve["step"], curve[measure]) for side, curve in curves.items()})
    return sheet


def _draw_curves(sheet: Sheet, axes: Axes, curves: Mapping[str, tuple[Sequence[int], Sequence[float]]]) -> None:
    """Each curve faintly, and over it the means of neighbouring points."""
    for index, (side, curve) in enumerate(curves.items()):
        (name, colour), points = _CURVES[side], axes.place(*curve)
        means = [part.mean(0) for part in np.array_split(points, min(len(points), _CURVE_POINTS))]
        sheet.line(points, tint(colour, 0.2), 0.5)
        sheet.line(means, colour, 1.5)
        for point in means if len(means) < 30 else ():
            sheet.dot(point, colour, 4)
        sheet.write(axes.left + index * axes.width, axes.top + axes.height + 0.35, f"● {name}", index, colour=colour)


def accuracy_bars(title: str, groups: Mapping[str, Any]) -> Sheet:
    """A bar for each group's {"clips", "accuracy"}, in columns. Of very many groups, those that fare worst."""
    rows = [(name, group) for name, group in groups.items() if group["clips"]]
    if len(rows) > MOST_NAMES:
        title += f": the lowest {MOST_NAMES} of {len(rows)}"
        rows = sorted(rows, key=lambda row: row[1]["accuracy"])[:MOST_NAMES]
    depth = math.ceil(len(rows) / math.ceil(len(rows) / _BAR_ROWS))
    width = _BAR_LENGTH + 1.4 + widest(name for name, _ in rows)
    sheet = Sheet()
    sheet.write(0, 0.1, title, size=11)
    for index, (name, group) in enumerate(rows):
        x, y = index // depth * width, 0.5 + index % depth * _BAR_PITCH
        sheet.box(x, y - 0.055, _BAR_LENGTH, 0.11, RULE)
        if group["accuracy"]:
            sheet.box(x, y - 0.055, _BAR_LENGTH * group["accuracy"], 0.11, BLUE)
        sheet.write(x - 0.1, y, name, RIGHT)
        sheet.write(x + _BAR_LENGTH + 0.1, y, f"{group['accuracy']:.0%} of {group['clips']}", colour=MUTED)
    return sheet


def shaded_cells(cells: Sequence[Sequence[int]]) -> dict[tuple[int, int], tuple[int, float]]:
    """The clips and the darkness of each [true, predicted, clips] of a confusion matrix, by its row and column.

    The darkness is the root of the cell's share of its row, so that rare mistakes still show.

    >>> shaded_cells([[0, 0, 16], [0, 1, 9]])
    {(0, 0): (16, 0.8), (0, 1): (9, 0.6)}
    """
    rows: Counter[int] = Counter()
    for true, _, clips in cells:
        rows[true] += clips
    return {(true, predicted): (clips, math.sqrt(clips / rows[true])) for true, predicted, clips in cells}


def confusion_matrix(cells: Sequence[Sequence[int]], classes: Sequence[str]) -> Sheet:
    """Right answers in blue and mistakes in orange. The figure grows with the classes, so names keep their size."""
    count, sheet = len(classes), Sheet()
    side = min(max(0.135 * count, min(0.4 * count, 9)), 0.135 * MOST_NAMES)
    cell, named, roomy = side / count, math.ceil(count / MOST_NAMES), count <= MOST_CLASSES_WITH_COUNTS
    for at in [*np.arange(0, count, 1 if roomy else 5 * named) * cell, side]:
        sheet.line([(0, at), (side, at)], RULE, 0.5)
        sheet.line([(at, 0), (at, side)], RULE, 0.5)
    for (row, column), (clips, shade) in shaded_cells(cells).items():
        sheet.box(column * cell, row * cell, cell, cell, tint(BLUE if row == column else ORANGE, shade))
        if roomy:
            colour = WHITE if shade > 0.7 else INK
            sheet.write((column + 0.5) * cell, (row + 0.5) * cell, str(clips), CENTRE, size=8, colour=colour)
    sheet.write(0, -0.2, "Rows are true classes, columns predicted ones", colour=MUTED)
    for index in range(0, count, named):
        sheet.write(-0.08, (index + 0.5) * cell, classes[index], RIGHT, size=9 if roomy else 7.5)
        sheet.write((index + 0.5) * cell, side + 0.08, classes[index], RIGHT, size=9 if roomy else 7.5, up=True)
    return sheet
