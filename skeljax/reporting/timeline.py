"""Found against true segments of long recordings."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from skeljax.reporting.style import BLUE, DPI, INK, MUTED, ORANGE, RULE, quiet, save, sheet, widest, write

MOST_TIMELINES = 40
_WIDTH, _LANE = 9.0, 0.2
_MUTED_HUES = "#4c78b0 #e0904f #5ba36f #c8595c #8676b5 #8f735d #dc97c3 #3f4c5a #d2bd62 #6bb8cc"
_PALETTE = [*_MUTED_HUES.split(), *(to_hex(colormaps["tab20b"](index)) for index in range(20))]

Timeline = Mapping[str, Any]


def label_colours(timelines: Sequence[Timeline]) -> dict[str, str]:
    """A colour for each label that occurs. Beyond thirty labels the colours repeat."""
    labels = sorted({segment[2] for timeline in timelines for segment in (*timeline["true"], *timeline["found"])})
    return dict(zip(labels, itertools.cycle(_PALETTE)))


def duration(timelines: Sequence[Timeline]) -> float:
    """The seconds that the shared time axis spans."""
    return max((timeline["seconds"] for timeline in timelines), default=0) or 1


def write_timeline(path: str | Path, timelines: Sequence[Timeline]) -> None:
    """Draws each {"name", "seconds", "true": [[start, end, label]], "found": [[start, end, label, announced]]}."""
    shown = timelines[:MOST_TIMELINES]
    colours, scale = label_colours(shown), _WIDTH / duration(shown)
    lanes = ("true", "found") if any(timeline["true"] for timeline in shown) else ("found",)
    pitch = _LANE * (len(lanes) + 1)
    bottom = pitch * len(shown)
    figure, axes = sheet(_WIDTH, bottom + 0.5)
    if len(shown) < len(timelines):
        write(axes, 0, -0.2, f"The first {len(shown)} of {len(timelines)} recordings", color=MUTED)
    for row, timeline in enumerate(shown):
        write(axes, -0.12, row * pitch + _LANE * len(lanes) / 2, timeline["name"], ha="right")
        for index, lane in enumerate(lanes):
            y = row * pitch + index * _LANE
            write(axes, _WIDTH + 0.08, y + _LANE / 2, lane, size=8, color=MUTED)
            spans = [
                (0, timeline["seconds"], RULE),
                *((start, end, colours[label]) for start, end, label, *_ in timeline[lane]),
            ]
            boxes = [(start * scale, (end - start) * scale) for start, end, _ in spans]
            axes.broken_barh(boxes, (y, _LANE * 0.88), facecolors=[colour for *_, colour in spans], linewidth=0)
        announced = [segment[3] * scale for segment in timeline["found"]]
        axes.plot(announced, [y + _LANE * 1.1] * len(announced), "^", color=INK, markersize=3, clip_on=False)
    for tick in MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(0, duration(shown)):
        if tick <= duration(shown):
            write(axes, tick * scale, bottom + 0.05, f"{tick:g} s", ha="center", color=MUTED)
    _legend(axes, colours, bottom + 0.45)
    save(figure, path)


def tradeoff(detection: Mapping[str, Any]) -> Figure:
    """Recall against false alarms as one threshold for all classes moves, from the `detection` of a run's metrics."""
    figure = Figure((6.4, 3.6), DPI)
    axes, points = figure.add_subplot(), detection["curve"]
    places = [(point["false_alarms_per_hour"], point["recall"]) for point in points]
    axes.plot(*zip(*places, strict=True), color=BLUE, marker="o", markersize=3.5, label="one threshold for all")
    own = detection["false_alarms_per_hour"], detection["recall"]
    axes.plot(*own, "o", color=ORANGE, markersize=8, clip_on=False, label="the run's own thresholds")
    widest_alarms, labelled = max(alarms for alarms, _ in [*places, own]) or 1, list[tuple[float, float]]()
    for point, (alarms, recall) in reversed(list(zip(points, places, strict=True))):
        if all(abs(alarms - x) > 0.08 * widest_alarms or abs(recall - y) > 0.07 for x, y in labelled):
            labelled.append((alarms, recall))
            axes.annotate(
                f"{point['threshold']:g}", (alarms, recall), (5, -11), textcoords="offset points", size=8, color=MUTED
            )
    quiet(axes)
    axes.set(xlim=(-0.02 * widest_alarms, 1.1 * widest_alarms), ylim=(0, 1.04))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlabel("false alarms an hour", size=9, color=MUTED)
    axes.set_ylabel("actions found", size=9, color=MUTED)
    axes.legend(frameon=False, fontsize=9, labelcolor=INK, loc="lower right")
    return figure


def _legend(axes: Axes, colours: Mapping[str, str], top: float) -> None:
    entries = [("▲", INK, "announced"), *(("■", colour, label) for label, colour in colours.items())]
    columns = max(2, int(_WIDTH / (0.5 + widest(label for *_, label in entries))))
    for index, (mark, colour, label) in enumerate(entries):
        x, y = index % columns * _WIDTH / columns, top + index // columns * 0.22
        write(axes, x, y, mark, color=colour)
        write(axes, x + 0.18, y, label)
