"""Found against true segments of long recordings."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from skeljax.reporting.axes import Axes, Axis, ticks
from skeljax.reporting.sheet import CENTRE, RIGHT, Sheet, widest
from skeljax.reporting.style import BLUE, HUES, INK, MUTED, ORANGE, RULE, tint

MOST_TIMELINES = 40
_WIDTH, _LANE = 9.0, 0.2
_PALETTE = [tint(hue, *shade) for shade in ((1,), (0.55,), (0.6, "#000000")) for hue in HUES]

Timeline = Mapping[str, Any]


def label_colours(timelines: Sequence[Timeline]) -> dict[str, str]:
    """A colour for each label that occurs. Beyond thirty labels the colours repeat."""
    labels = sorted({segment[2] for timeline in timelines for segment in (*timeline["true"], *timeline["found"])})
    return dict(zip(labels, itertools.cycle(_PALETTE)))


def duration(timelines: Sequence[Timeline]) -> float:
    """The seconds that the shared time axis spans."""
    return max((timeline["seconds"] for timeline in timelines), default=0) or 1


def write_seconds(sheet: Sheet, y: float, width: float, seconds: float) -> None:
    """Numbers an axis of time that spans `width` inches from the sheet's 0."""
    for tick in ticks(0, seconds, 10):
        sheet.write(tick * width / seconds, y, f"{tick:g} s", CENTRE, colour=MUTED)


def write_timeline(path: str | Path, timelines: Sequence[Timeline]) -> None:
    """Draws recordings into a PNG file, with a lane of true segments over one of found segments.

    Args:
        path: The file to write.
        timelines: Each is {"name", "seconds", "true": [[start, end, label]], "found": [[start, end, label,
            announced]]}, with its times in seconds.
    """
    shown, sheet = timelines[:MOST_TIMELINES], Sheet()
    colours, scale = label_colours(shown), _WIDTH / duration(shown)
    lanes = ("true", "found") if any(timeline["true"] for timeline in shown) else ("found",)
    pitch = _LANE * (len(lanes) + 1)
    if len(shown) < len(timelines):
        sheet.write(0, -0.2, f"The first {len(shown)} of {len(timelines)} recordings", colour=MUTED)
    for row, timeline in enumerate(shown):
        sheet.write(-0.12, row * pitch + _LANE * len(lanes) / 2, timeline["name"], RIGHT)
        for index, lane in enumerate(lanes):
            y = row * pitch + index * _LANE
            sheet.write(_WIDTH + 0.08, y + _LANE / 2, lane, size=8, colour=MUTED)
            sheet.box(0, y, timeline["seconds"] * scale, _LANE * 0.88, RULE)
            for start, end, label, *_ in timeline[lane]:
                sheet.box(start * scale, y, (end - start) * scale, _LANE * 0.88, colours[label])
        for *_, announced in timeline["found"]:
            sheet.dot((announced * scale, y + _LANE * 1.1), INK)
    write_seconds(sheet, pitch * len(shown) + 0.05, _WIDTH, duration(shown))
    _legend(sheet, colours, pitch * len(shown) + 0.45)
    sheet.save(path)


def tradeoff(detection: Mapping[str, Any]) -> Sheet:
    """Recall against false alarms as one threshold for all classes moves, from the `detection` of a run's metrics."""
    points, sheet = [*detection["curve"], detection], Sheet()
    alarms, recalls = ([point[key] for point in points] for key in ("false_alarms_per_hour", "recall"))
    across, up = Axis(0, 1.1 * max(alarms) or 1, "false alarms an hour"), Axis(0, 1, "actions found", ".0%")
    axes = Axes(0, 0, 4.2, 2.6, across, up)
    axes.draw(sheet)
    *places, own = axes.place(alarms, recalls)
    sheet.line(places, BLUE, 1.5)
    numbered: list[np.ndarray] = []
    for point, place in zip(detection["curve"][::-1], places[::-1], strict=True):
        sheet.dot(place, BLUE, 4.5)
        if all(np.any(np.abs(place - other) > (0.35, 0.18)) for other in numbered):
            numbered.append(place)
            sheet.write(place[0] + 0.07, place[1] + 0.12, f"{point['threshold']:g}", size=8, colour=MUTED)
    sheet.dot(own, ORANGE, 8)
    sheet.write(0, -0.2, "● one threshold for all", colour=BLUE)
    sheet.write(axes.width, -0.2, "● the run's own thresholds", RIGHT, colour=ORANGE)
    return sheet


def _legend(sheet: Sheet, colours: Mapping[str, str], top: float) -> None:
    entries = [("•", INK, "announced"), *(("■", colour, label) for label, colour in colours.items())]
    columns = max(2, int(_WIDTH / (0.5 + widest(label for *_, label in entries))))
    for index, (mark, colour, label) in enumerate(entries):
        x, y = index % columns * _WIDTH / columns, top + index // columns * 0.22
        sheet.write(x, y, mark, colour=colour)
        sheet.write(x + 0.18, y, label)
