"""What all figures share: colours, quiet axes, and a way to draw users' names as plain text."""

import functools
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from unicodedata import east_asian_width

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skeljax.files import SIGNATURE, whole_file

INK, MUTED, RULE, BLUE, ORANGE = "#1f2933", "#66727f", "#e3e7eb", "#2b6cb0", "#d9661f"
DPI = 130
_FONT = "DejaVu Sans"  # comes with matplotlib
_LONGEST_NAME = 56


def quiet(axes: Axes) -> None:
    """Takes the frame off a plot and leaves a faint grid."""
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=9, labelcolor=MUTED)
    axes.grid(color=RULE, linewidth=0.8)
    axes.set_axisbelow(True)


def sheet(width: float, height: float) -> tuple[Figure, Axes]:
    """A blank figure to draw on in inches, from the top left. Plain text costs a fraction of what ticks do."""
    figure = Figure((width, height), DPI)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    return figure, axes


def write(axes: Axes, x: float, y: float, text: str, **style: Any) -> None:
    """Draws text as it is, never as mathematics."""
    shown = _drawable(text)
    families = list(dict.fromkeys([_FONT, *filter(None, map(_font_with, shown))]))
    defaults: dict[str, Any] = {"size": 9, "color": INK, "va": "center_baseline", "rotation_mode": "anchor"}
    axes.text(x, y, shown, family=families, parse_math=False, usetex=False, **(defaults | style))


def widest(names: Iterable[str]) -> float:
    """About the inches that `write` needs for the longest of these."""
    wide = (sum(1.7 if east_asian_width(character) in "WF" else 1 for character in _drawable(name)) for name in names)
    return 0.075 * max(wide)


def save(figure: Figure, path: str | Path) -> None:
    """Writes a PNG that takes in whatever text lies beyond the figure's edge."""
    bounds = figure.get_tightbbox().padded(0.2)
    with whole_file(Path(path)) as partial:
        figure.savefig(
            partial, format="png", dpi="figure", bbox_inches=bounds, facecolor="white", metadata={"Comment": SIGNATURE}
        )


def _drawable(text: str) -> str:
    """A character that no installed font has becomes its escape, and a very long name loses its middle."""
    text = "".join(character if _font_with(character) else ascii(character)[1:-1] for character in text)
    return text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 13]}…{text[-12:]}"


@functools.cache
def _font_with(character: str) -> str | None:
    regular = {font.name for font in font_manager.fontManager.ttflist if (font.style, font.weight) == ("normal", 400)}
    families = [_FONT, *sorted(name for name in regular if "Last" not in name)]  # Last Resort draws only boxes
    return next((family for family in families if ord(character) in _characters(family)), None)


@functools.cache
def _characters(family: str) -> frozenset[int]:
    path = font_manager.findfont(font_manager.FontProperties(family=[family]))
    return frozenset(font_manager.get_font(path).get_charmap())
