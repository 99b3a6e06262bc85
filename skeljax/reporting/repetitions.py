"""A picture of each recording's movement, with its repetitions marked."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from skeljax.counting.results import Count
from skeljax.reporting.sheet import CENTRE, RIGHT, Sheet, widest
from skeljax.reporting.style import BLUE, INK, MUTED, ORANGE, tint
from skeljax.reporting.timeline import MOST_TIMELINES, write_seconds

_WIDTH, _HEIGHT, _PITCH = 10.0, 0.9, 2.0  # inches
_NUMBERED = 1, 2, 5, 10, 20, 50, 100, 200, 500
_LEAST_RANGE = 0.1  # body sizes, so that stillness looks still


def write_repetitions(path: str | Path, counts: Sequence[Count]) -> None:
    """Draws a row for each count into a PNG file, each on its own axis of time."""
    shown, sheet = counts[:MOST_TIMELINES], Sheet()
    if len(shown) < len(counts):
        sheet.write(0, -0.3, f"The first {len(shown)} of {len(counts)} recordings", colour=MUTED)
    for row, counted in enumerate(shown):
        sheet.write(0, row * _PITCH, counted.file, size=10)
        sheet.write(_WIDTH, row * _PITCH, f"count: {counted.count}", RIGHT, size=10)
        _draw(sheet, counted, row * _PITCH + 0.55)
    sheet.save(path)


def _draw(sheet: Sheet, counted: Count, top: float) -> None:
    duration = max([counted.seconds[-1], 1, *(repetition.end_seconds for repetition in counted.repetitions)])
    scale, low = _WIDTH / duration, np.nanmin(counted.movement)
    heights = (counted.movement - low) / max(np.nanmax(counted.movement) - low, _LEAST_RANGE)
    points = np.stack([counted.seconds * scale, top + _HEIGHT * (0.95 - 0.9 * heights)], 1)
    _mark_sets(sheet, counted, top, scale)
    for seen in np.ma.clump_unmasked(np.ma.masked_invalid(heights)):
        sheet.line(points[seen], INK)
    write_seconds(sheet, top + _HEIGHT + 0.15, _WIDTH, duration)


def _mark_sets(sheet: Sheet, counted: Count, top: float, scale: float) -> None:
    """Where room is short, only every second, fifth or tenth repetition is numbered, and so on."""
    name_end = -np.inf
    for index, group in enumerate(counted.sets):
        colour = (BLUE, ORANGE)[index % 2]
        boxes = [(one.start_seconds * scale, one.duration_seconds * scale) for one in group.repetitions]
        if (group.label or len(counted.sets) > 1) and boxes[0][0] > name_end:
            name = f"{group.label or f'set {index + 1}'}: {len(boxes)}"
            sheet.write(boxes[0][0], top - 0.3, name, colour=colour)
            name_end = boxes[0][0] + widest([name])
        room = np.median([width for _, width in boxes]) / widest([str(len(boxes))])
        every = next((step for step in _NUMBERED if step * room >= 1), len(boxes) + 1)
        for number, (left, width) in enumerate(boxes, 1):
            sheet.box(left, top, width, _HEIGHT, tint(colour, 0.15 if number % 2 else 0.28))
            if number % every == 0:
                sheet.write(left + width / 2, top - 0.1, str(number), CENTRE, size=7, colour=colour)
