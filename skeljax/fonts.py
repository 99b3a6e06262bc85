"""Fonts for drawing users' names into pictures, in any script for which the machine has one."""

import functools
import itertools
from importlib.util import find_spec
from pathlib import Path

from PIL import ImageFont

# It comes with matplotlib, which takes half a second to import and is needed only to look for other fonts.
_USUAL = Path(find_spec("matplotlib").origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"  # type: ignore[union-attr, arg-type]


@functools.cache
def font(pixels: int, path: Path = _USUAL) -> ImageFont.FreeTypeFont:
    """The font in this file, by default DejaVu Sans, at a height of so many pixels."""
    return ImageFont.truetype(path, pixels)


def in_fonts(text: str, pixels: int) -> list[tuple[str, ImageFont.FreeTypeFont]]:
    r"""The text in pieces, each with a font that has its characters. One that no font has becomes its escape.

    >>> [(piece, face.getname()[0]) for piece, face in in_fonts("wave\n", 12)]
    [('wave\\n', 'DejaVu Sans')]
    """
    text = "".join(character if _file_with(character) else ascii(character)[1:-1] for character in text)
    return [("".join(piece), font(pixels, path)) for path, piece in itertools.groupby(text, _file_with)]


@functools.cache
def _file_with(character: str) -> Path | None:
    if character.isascii():
        return _USUAL if character.isprintable() else None
    from matplotlib.font_manager import fontManager

    regular = (entry for entry in fontManager.ttflist if (entry.style, entry.weight) == ("normal", 400))
    others = sorted(Path(entry.fname) for entry in regular if "Last" not in entry.name)  # Last Resort draws only boxes
    return next((path for path in (_USUAL, *others) if ord(character) in _characters(path)), None)


@functools.cache
def _characters(path: Path) -> frozenset[int]:
    from matplotlib.font_manager import get_font

    return frozenset(get_font(str(path)).get_charmap())
