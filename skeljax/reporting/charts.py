"""Figures of a run's history and scores."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from skeljax.reporting.style import BLUE, DPI, INK, MUTED, ORANGE, RULE, quiet, sheet, widest, write

MOST_CLASSES_WITH_COUNTS = 30
MOST_NAMES = 200
_CURVE_POINTS = 120
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
_BAR_ROWS, _BAR_PITCH, _BAR_LENGTH = 40, 0.22, 2.0


def learning_curves(history: Mapping[str, Any]) -> Figure:
    """Accuracy and loss by iteration, a row for each stage."""
    height = 2.9 * len(history)
    figure = Figure((10.5, height), DPI)
    margins = {"left": 0.05, "right": 1, "bottom": 0.4 / height, "top": 1 - 0.3 / height, "hspace": 0.4, "wspace": 0.14}
    rows = figure.subplots(len(history), 2, squeeze=False, gridspec_kw=margins)
    for (accuracy, loss), (stage, splits) in zip(rows, history.items(), strict=True):
        for axes, measure in ((accuracy, "accuracy"), (loss, "loss")):
            _curves(axes, splits, measure)
            title = f"{measure.capitalize()}: {stage}" if len(history) > 1 else measure.capitalize()
            write(axes, 0, 1.08, title, size=11, transform=axes.transAxes)
        accuracy.set_ylim(0, 1.02)
        accuracy.yaxis.set_major_formatter(PercentFormatter(1))
        loss.set_ylim(0, 1.05 * loss.get_ylim()[1])
        loss.legend(frameon=False, fontsize=9, labelcolor=INK, loc="lower right", bbox_to_anchor=(1, 0.98), ncols=2)
    return figure


def _curves(axes: Axes, splits: Mapping[str, Any], measure: str) -> None:
    for split, name, colour in (("train", "training", BLUE), ("validation", "validation", ORANGE)):
        if not len(splits.get(split, {}).get("step", ())):
            continue
        points = np.array([splits[split]["step"], splits[split][measure]], float)
        runs = np.array_split(points, min(points.shape[1], _CURVE_POINTS), axis=1)
        means = np.transpose([run.mean(axis=1) for run in runs])
        axes.plot(*points, color=colour, alpha=0.15, linewidth=0.6)
        axes.plot(*means, color=colour, linewidth=1.6, marker="o" if len(runs) < 30 else "", markersize=3, label=name)
    quiet(axes)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.set_xlabel("iteration", size=9, color=MUTED)


def accuracy_bars(title: str, groups: Mapping[str, Any]) -> Figure:
    """A bar for each group that has clips, in columns. Of very many groups, those that fare worst."""
    rows = [(name, group) for name, group in groups.items() if group["clips"]]
    if len(rows) > MOST_NAMES:
        title += f": the lowest {MOST_NAMES} of {len(rows)}"
        rows = sorted(rows, key=lambda row: row[1]["accuracy"])[:MOST_NAMES]
    columns = math.ceil(len(rows) / _BAR_ROWS)
    depth = math.ceil(len(rows) / columns)
    width = _BAR_LENGTH + 1.4 + widest(name for name, _ in rows)
    figure, axes = sheet(width * (columns - 1) + _BAR_LENGTH, 0.4 + _BAR_PITCH * depth)
    write(axes, 0, 0.1, title, size=11)
    tracks, bars = [], []
    for index, (name, group) in enumerate(rows):
        x, y = index // depth * width, 0.5 + index % depth * _BAR_PITCH
        tracks.append([(x, y), (x + _BAR_LENGTH, y)])
        bars.append([(x, y), (x + _BAR_LENGTH * group["accuracy"], y)])
        write(axes, x - 0.1, y, name, ha="right")
        write(axes, x + _BAR_LENGTH + 0.1, y, f"{group['accuracy']:.0%} of {group['clips']}", color=MUTED)
    for lines, colour in ((tracks, RULE), (bars, BLUE)):
        axes.add_collection(LineCollection(lines, colors=colour, linewidths=8, capstyle="butt"))
    return figure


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


def confusion_matrix(cells: Sequence[Sequence[int]], classes: Sequence[str]) -> Figure:
    """Right answers in blue and mistakes in orange. The figure grows with the classes, so names keep their size."""
    count, shaded = len(classes), shaded_cells(cells)
    side = min(max(0.135 * count, min(0.5 * count, 9)), 0.135 * MOST_NAMES)
    cell = side / count
    figure, axes = sheet(side, side)
    squares = [(_SQUARE + np.array([column, row])) * cell for row, column in shaded]
    fills = [to_rgba(BLUE if row == column else ORANGE, shade) for (row, column), (_, shade) in shaded.items()]
    axes.add_collection(PolyCollection(squares, facecolors=fills, linewidths=0))
    named = math.ceil(count / MOST_NAMES)
    rules = [*np.arange(0, count, 1 if count <= MOST_CLASSES_WITH_COUNTS else 5 * named) * cell, side]
    for draw in (axes.hlines, axes.vlines):
        draw(rules, 0, side, color=RULE, linewidth=0.6, clip_on=False)
    write(axes, 0, -0.2, "Rows are true classes, columns predicted ones", color=MUTED)
    size = 9 if count <= MOST_CLASSES_WITH_COUNTS else 7.5
    for index in range(0, count, named):
        write(axes, -0.08, (index + 0.5) * cell, classes[index], ha="right", size=size)
        write(axes, (index + 0.5) * cell, side + 0.08, classes[index], ha="right", size=size, rotation=90)
    if count <= MOST_CLASSES_WITH_COUNTS:
        for (row, column), (clips, shade) in shaded.items():
            colour = "white" if shade > 0.7 else INK
            x, y = (column + 0.5) * cell, (row + 0.5) * cell
            write(axes, x, y, str(clips), ha="center", size=8, color=colour)
    return figure
