"""Videos with skeletons and captions drawn in."""

import contextlib
from collections.abc import Hashable, Iterator, Mapping
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from jaxtyping import Float
from PIL import Image, ImageDraw

from skeljax import fonts
from skeljax.files import SIGNATURE, printable, whole_file
from skeljax.skeleton import Layout

People = Mapping[Hashable, Float[np.ndarray, "joints 2"]]  # in fractions of the picture; NaN for a joint not seen
Captions = Mapping[Hashable, str]  # by person; the key None is for the whole picture

SHORTEST_SIDE, LONGEST_SIDE = 640, 1280  # the limits on the longer side of what is written, in pixels
_BACKGROUND, _INK, _TEXT = "#323f4b", "#12181f", "#ffffff"
_SIDE_COLOURS = {"left": "#4da3ff", "right": "#ff9142", "centre": "#ffffff"}
_TICK = Fraction(1, 90_000)


class Film:
    """Draws frames and encodes them as H.264. `writing_film` makes one."""

    def __init__(
        self, container: av.container.OutputContainer, layout: Layout, size: tuple[int, int], fps: float
    ) -> None:
        zoom = np.clip(max(size), SHORTEST_SIDE, LONGEST_SIDE) / max(size)
        width, height = (2 * max(1, round(side * zoom / 2)) for side in size)  # H.264 needs even sides
        self._size, self._unit = (width, height), max(width, height) / 320
        self._container, self._layout, self._last_tick = container, layout, -1
        self._bones = [*layout.bones, *_cross_bars(layout)]
        rate = Fraction(fps).limit_denominator(1001)
        self._stream = container.add_stream("libx264", rate, {"preset": "veryfast", "crf": "21"}, time_base=_TICK)
        encoder = self._stream.cctx
        encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = width, height, "yuv420p", _TICK

    def add(self, seconds: float, picture: Image.Image | None, people: People, captions: Captions) -> None:
        """Adds a frame.

        Args:
            seconds: When it is shown.
            picture: What lies behind the skeletons, or None for a plain background.
            people: Their joints.
            captions: Each is written over its person. The rest, for no one or for someone unseen, go at the top.
        """
        if picture is None:
            canvas = Image.new("RGB", self._size, _BACKGROUND)
        else:
            canvas = picture.resize(self._size, Image.Resampling.BILINEAR)
        pen, placed = ImageDraw.Draw(canvas), {}
        for person, joints in people.items():
            points = (joints * self._size).clip(-4 * LONGEST_SIDE, 4 * LONGEST_SIDE)
            if len(seen := points[~np.isnan(points[:, 0])]):
                self._draw_skeleton(pen, points)
                placed[person] = seen[:, 0].mean(), seen[:, 1].min() - 14 * self._unit
        lines = [text for person, text in captions.items() if person not in placed]
        for row, text in enumerate(lines):
            self._write(pen, text, 0, (2 + 14 * row) * self._unit)
        for person in placed.keys() & captions.keys():
            x, y = placed[person]
            self._write(pen, captions[person], x, max(y, (2 + 14 * len(lines)) * self._unit))
        frame = av.VideoFrame.from_image(canvas)
        self._last_tick = max(round(seconds / _TICK), self._last_tick + 1)
        frame.pts, frame.time_base = self._last_tick, _TICK
        self._container.mux(self._stream.encode(frame))

    def finish(self) -> None:
        """Writes the frames that the encoder still holds."""
        self._container.mux(self._stream.encode())

    def _draw_skeleton(self, pen: ImageDraw.ImageDraw, points: Float[np.ndarray, "joints 2"]) -> None:
        seen = ~np.isnan(points[:, 0])
        bones = [(child, parent) for child, parent in self._bones if seen[child] and seen[parent]]
        for bone in bones:  # a dark edge, so that they show on any picture
            pen.line(points[list(bone)].ravel().tolist(), _INK, round(2 * self._unit))
        for bone in bones:
            pen.line(points[list(bone)].ravel().tolist(), _SIDE_COLOURS[self._layout.side(bone[0])], round(self._unit))
        for joint in np.flatnonzero(seen).tolist():
            corners = [*(points[joint] - self._unit), *(points[joint] + self._unit)]
            pen.ellipse(corners, _SIDE_COLOURS[self._layout.side(joint)])

    def _write(self, pen: ImageDraw.ImageDraw, text: str, middle: float, top: float) -> None:
        """Text on a dark plate, moved as far as it must be to lie in the picture."""
        text, font, margin = printable(text)[:120], fonts.font(round(9 * self._unit)), 2 * self._unit
        width, height = font.getlength(text) + 2 * margin, 13 * self._unit
        left = max(margin, min(middle - width / 2, self._size[0] - width - margin))
        top = min(top, self._size[1] - height)
        pen.rounded_rectangle([left, top, left + width, top + height], margin, _INK)
        pen.text((left + margin, top + height / 2), text, _TEXT, font, "lm")


@contextlib.contextmanager
def writing_film(path: Path, layout: Layout, size: tuple[int, int], fps: float) -> Iterator[Film]:
    """An MP4 file that browsers play. It appears when the block ends well.

    Args:
        path: Where to write.
        layout: The joints of its people.
        size: The width and height of its pictures, which are scaled to lie within the limits.
        fps: About how many frames come in a second.
    """
    with (
        whole_file(path) as draft,
        av.open(f"file:{draft}", "w", "mp4", container_options={"movflags": "faststart"}) as container,
    ):
        container.metadata["comment"] = SIGNATURE
        film = Film(container, layout, size, fps)
        yield film
        film.finish()


def _cross_bars(layout: Layout) -> list[tuple[int, int]]:
    """From shoulder to shoulder and from hip to hip, where a layout has no pelvis and so no trunk to see."""
    pairs = [(f"left_{part}", f"right_{part}") for part in ("shoulder", "hip") if "pelvis" not in layout.joints]
    index = layout.joints.index
    return [(index(left), index(right)) for left, right in pairs if {left, right} <= set(layout.joints)]
