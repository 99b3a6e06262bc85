"""Fonts for drawing users' names into pictures, in any script for which the machine has one."""

import functools
import itertools
from importlib.util import find_spec
from pathlib import Path

from PIL import ImageFont

# The usual font comes with matplotlib, which takes half a second to import and is needed only to find others.
_MATPLOTLIB = Path(find_spec("matplotlib").origin).parent  # type: ignore[union-attr, arg-type]
_USUAL = _MATPLOTLIB / "mpl-data/fonts/ttf/DejaVuSans.ttf"
_OWN_SIGNS = "●■•…"  # which our pictures use, and the usual font has
_PLAIN = ("Regular", "Book", "Normal", "Roman")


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
    if character.isascii() or character in _OWN_SIGNS:
        return _USUAL if character.isprintable() else None
    return next((path for path in _installed() if ord(character) in _characters(path)), None)


@functools.cache
def _installed() -> list[Path]:
    from matplotlib.font_manager import findSystemFonts

    return [_USUAL, *sorted(Path(name) for name in findSystemFonts() if "LastResort" not in name)]  # it draws boxes


@functools.cache
def _characters(path: Path) -> frozenset[int]:
    """Those of a plain, upright font that can be drawn at any size, and none for any other file."""
    from matplotlib.ft2font import FT2Font

    try:
        face = FT2Font(str(path))
    except (OSError, RuntimeError):
        return frozenset()
    return frozenset(face.get_charmap() if face.scalable and face.style_name in _PLAIN else ())
