"""A sheet of paper to draw on, with Pillow, which imports and draws in a fraction of the time that matplotlib takes."""

import functools
import io
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, PngImagePlugin

from skeljax.files import SIGNATURE, whole_file
from skeljax.fonts import in_fonts
from skeljax.reporting.style import INK, WHITE

DPI = 130
LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0  # the place along a text that is put at the given point
_MARGIN = 0.1  # inches
_LONGEST_NAME = 56
_MOST_SMOOTHED = 3_000_000  # pixels. Pillow's edges are jagged, so shapes are drawn at twice the size and then reduced


class Sheet:
    """Places are in inches, rightwards and downwards, and sizes in points. The picture takes in all that is drawn."""

    def __init__(self, dpi: int = DPI) -> None:
        self._dpi = dpi
        self._shapes: list[tuple[str, np.ndarray, str, float]] = []
        self._texts: list[tuple[np.ndarray, Image.Image, str]] = []

    def line(self, points: ArrayLike, colour: str, width: float = 1.0) -> None:
        """Draws a line through (points, 2)."""
        self._shapes.append(("line", np.asarray(points, float), colour, width))

    def box(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        """Fills a rectangle from its top left corner."""
        self._shapes.append(("rectangle", np.array([(x, y), (x + width, y + height)]), colour, 0))

    def dot(self, point: ArrayLike, colour: str, size: float = 3.0) -> None:
        """Fills a circle of this diameter."""
        self._shapes.append(("ellipse", np.add(point, np.array([[-1], [1]]) * size / 144), colour, 0))

    def write(
        self,
        x: float,
        y: float,
        text: str,
        align: float = LEFT,
        *,
        size: float = 9,
        colour: str = INK,
        up: bool = False,
    ) -> None:
        """Writes one line of text with its middle height at the point. With `up`, it reads upwards."""
        letters = _lettering(text, round(size * self._dpi / 72))
        letters = letters.transpose(Image.Transpose.ROTATE_90) if up else letters
        shares = np.array([[0], [1]]) - ((0.5, 1 - align) if up else (align, 0.5))  # of its size, to its two corners
        self._texts.append(((x, y) + shares * letters.size / self._dpi, letters, colour))

    def image(self) -> Image.Image:
        """All that was drawn, on white, with the text over the shapes."""
        places = np.concatenate([shape[1] for shape in self._shapes] + [text[0] for text in self._texts])
        origin = places.min(0) - _MARGIN
        width, height = np.ceil((places.max(0) + _MARGIN - origin) * self._dpi).astype(int).tolist()
        zoom = 2 if width * height <= _MOST_SMOOTHED else 1
        image = Image.new("RGB", (zoom * width, zoom * height), WHITE)
        draw = ImageDraw.Draw(image)
        for kind, points, colour, weight in self._shapes:
            style: dict[str, Any] = {"width": math.ceil(weight * zoom * self._dpi / 72)} if kind == "line" else {}
            getattr(draw, kind)(((points - origin) * zoom * self._dpi).ravel().tolist(), fill=colour, **style)
        image = image.reduce(zoom) if zoom > 1 else image
        for corners, letters, colour in self._texts:
            image.paste(colour, tuple(np.rint((corners[0] - origin) * self._dpi).astype(int).tolist()), letters)
        return image

    @functools.cached_property
    def png(self) -> bytes:
        """The finished picture as a PNG file."""
        signature, file = PngImagePlugin.PngInfo(), io.BytesIO()
        signature.add_text("Comment", SIGNATURE)
        self.image().save(file, "PNG", pnginfo=signature, compress_level=3)
        return file.getvalue()

    def save(self, path: str | Path) -> None:
        """Writes `png` to a path."""
        with whole_file(Path(path)) as draft:
            draft.write_bytes(self.png)


def widest(names: Iterable[str]) -> float:
    """The inches that `Sheet.write` needs for the longest of these, at its usual size."""
    return max(_lettering(name, round(9 * DPI / 72)).width for name in names) / DPI


@functools.lru_cache(maxsize=1024)
def _lettering(text: str, pixels: int) -> Image.Image:
    """A mask of the text. A very long one loses its middle."""
    text = text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 13]}…{text[-12:]}"
    pieces = in_fonts(text, pixels)
    starts = np.cumsum([0, *(face.getlength(piece) for piece, face in pieces)])
    mask = Image.new("L", (math.ceil(starts[-1]) + 1, round(1.5 * pixels)))
    for (piece, face), start in zip(pieces, starts, strict=False):
        ImageDraw.Draw(mask).text((start, round(1.1 * pixels)), piece, 255, face, anchor="ls")
    return mask
