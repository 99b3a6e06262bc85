"""The chart of benchmark_jit.py: for each case, the steady time of a clip above and the first call below."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullLocator

from skeljax.reporting.style import BLUE, INK, MUTED, ORANGE, RULE
from timing import duration

Rows = Sequence[dict[str, Any]]

_WAYS = {
    "eager": (ORANGE, "s"),
    "jit": (BLUE, "s"),
    "vmap": (ORANGE, "o"),
    "jit+vmap": (BLUE, "o"),
    "sharded": ("#2f855a", "D"),
}
_PARTS = {"tracing": "#a9c4e4", "compiling": INK, "running": "#cbd2d9"}


def draw(rows: Rows, title: str, file: str) -> None:
    """Writes the chart of the rows that benchmark_jit.py measured."""
    cases = list(dict.fromkeys(row["case"] for row in rows))
    figure = Figure((max(7, 3.1 * len(cases)), 5.6), dpi=110, layout="constrained")
    grid = figure.subplots(2, len(cases), squeeze=False, height_ratios=(2, 1))
    for case, (above, below) in zip(cases, grid.T, strict=True):
        above.set_title(case, size=11)
        _steady_calls(above, [row for row in rows if row["case"] == case])
        _first_calls(below, [row for row in rows if row["case"] == case])
    grid[0, 0].set_ylabel("Steady time for each clip")
    (lines, ways), (bars, parts) = (axes.get_legend_handles_labels() for axes in grid[:, 0])
    figure.legend(lines + bars, ways + parts, loc="outside lower center", ncols=8, frameon=False, fontsize=9)
    figure.suptitle(title, size=9, color=MUTED)
    figure.savefig(file)


def _steady_calls(axes: Axes, rows: Rows) -> None:
    """A mark for each way and batch size, on a bar between the quartiles."""
    for way in dict.fromkeys(row["way"] for row in rows):
        own, (colour, marker) = [row for row in rows if row["way"] == way], _WAYS[way]
        sizes, *times = (_column(own, key) for key in ("batch_size", "steady_call", "lower_quartile", "upper_quartile"))
        median, lower, upper = times / sizes
        line = "-" if len(own) > 1 else ""
        axes.loglog(sizes, median, line, color=colour, marker=marker, markersize=5, label=way)
        axes.vlines(sizes, lower, upper, colour)
        if not line:  # to compare the others with
            axes.axhline(median[0], color=colour, linewidth=0.8, linestyle=":")
    sizes = sorted({row["batch_size"] for row in rows})
    axes.set(xticks=sizes, xticklabels=sizes, xlabel="Clips in a batch")
    axes.set_ylim(10 ** np.floor(np.log10(axes.get_ylim()[0])), 10 ** np.ceil(np.log10(axes.get_ylim()[1])))
    axes.yaxis.set_major_formatter(EngFormatter("s"))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_minor_locator(NullLocator())
    axes.grid(color=RULE)
    _without_frame(axes)


def _first_calls(axes: Axes, rows: Rows) -> None:
    """A bar for each way, at its largest batch."""
    rows = list({row["way"]: row for row in rows}.values())
    ends = [
        _column(rows, "tracing"),
        _column(rows, "tracing") + _column(rows, "compiling"),
        _column(rows, "first_call"),
    ]
    for (part, colour), start, end in zip(_PARTS.items(), [0, *ends], ends, strict=False):
        bars = axes.barh([row["way"] for row in rows], end - start, 0.6, start, color=colour, label=part)
    axes.bar_label(bars, [duration(total) for total in ends[-1]], padding=3, size=8)
    axes.set(xlim=(0, 1.3 * ends[-1].max()), xticks=[], xlabel="The first call")
    axes.invert_yaxis()
    _without_frame(axes)


def _without_frame(axes: Axes) -> None:
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=9)


def _column(rows: Rows, key: str) -> np.ndarray:
    return np.array([row[key] for row in rows])
