"""A picture of each recording's movement, with its repetitions marked."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from skeljax.counting.results import Count
from skeljax.reporting.style import BLUE, INK, MUTED, ORANGE, save, sheet, widest, write
from skeljax.reporting.timeline import MOST_TIMELINES

_WIDTH, _HEIGHT, _PITCH = 10.0, 0.9, 2.0  # inches
_NUMBERED = 1, 2, 5, 10, 20, 50, 100, 200, 500
_LEAST_RANGE = 0.1  # body sizes, so that stillness looks still


def write_repetitions(path: str | Path, counts: Sequence[Count]) -> None:
    """Draws a row for each count into a PNG file, each on its own axis of time."""
    shown = counts[:MOST_TIMELINES]
    figure, axes = sheet(_WIDTH, _PITCH * len(shown) - 0.3)
    if len(shown) < len(counts):
        write(axes, 0, -0.3, f"The first {len(shown)} of {len(counts)} recordings", color=MUTED)
    for row, counted in enumerate(shown):
        write(axes, 0, row * _PITCH, counted.file, size=10)
        write(axes, _WIDTH, row * _PITCH, f"count: {counted.count}", size=10, ha="right", weight="bold")
        _draw(axes, counted, row * _PITCH + 0.55)
    save(figure, path)


def _draw(axes: Axes, counted: Count, top: float) -> None:
    duration = max([counted.seconds[-1], 1, *(repetition.end_seconds for repetition in counted.repetitions)])
    scale, low = _WIDTH / duration, np.nanmin(counted.movement)
    heights = (counted.movement - low) / max(np.nanmax(counted.movement) - low, _LEAST_RANGE)
    axes.plot(counted.seconds * scale, top + _HEIGHT * (0.95 - 0.9 * heights), color=INK, linewidth=1)
    _mark_sets(axes, counted, top, scale)
    for tick in MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(0, duration):
        if tick <= duration:
            write(axes, tick * scale, top + _HEIGHT + 0.15, f"{tick:g} s", ha="center", color=MUTED)


def _mark_sets(axes: Axes, counted: Count, top: float, scale: float) -> None:
    """Where room is short, only every second, fifth or tenth repetition is numbered, and so on."""
    name_end = -np.inf
    for index, group in enumerate(counted.sets):
        colour = (BLUE, ORANGE)[index % 2]
        boxes = [(one.start_seconds * scale, one.duration_seconds * scale) for one in group.repetitions]
        axes.broken_barh(boxes, (top, _HEIGHT), facecolors=[(colour, 0.15), (colour, 0.28)], linewidth=0)
        if (group.label or len(counted.sets) > 1) and boxes[0][0] > name_end:
            name = f"{group.label or f'set {index + 1}'}: {len(boxes)}"
            write(axes, boxes[0][0], top - 0.3, name, color=colour)
            name_end = boxes[0][0] + widest([name])
        room = np.median([width for _, width in boxes]) / widest([str(len(boxes))])
        every = next((step for step in _NUMBERED if step * room >= 1), len(boxes) + 1)
        for number in range(every, len(boxes) + 1, every):
            left, width = boxes[number - 1]
            write(axes, left + width / 2, top - 0.1, str(number), size=7, ha="center", color=colour)
