"""Synthetic footage: a drawn figure that BlazePose takes for a person, and videos as cameras write them."""

import functools
from fractions import Fraction

import av
import numpy as np
from PIL import Image, ImageDraw

SKIN, HAIR, SHIRT, TROUSERS = "#dba584", "#3b2a1e", "#2f6db5", "#33343c"
# MediaPipe's numbers for the figure's joints, and their places in heights of the figure from its hips.
PLACES = {
    0: (0, -0.40),
    **{11: (0.11, -0.29), 13: (0.17, -0.13), 15: (0.20, 0.02), 23: (0.06, 0), 25: (0.08, 0.23), 27: (0.09, 0.45)},
    **{12: (-0.11, -0.29), 14: (-0.17, -0.13), 16: (-0.20, 0.02), 24: (-0.06, 0), 26: (-0.08, 0.23), 28: (-0.09, 0.45)},
}


def joints_of(x, y, height, turn=0.0):
    """Where the joints of `PLACES` lie, in pixels, with the hips at (x, y) and a lean of `turn` degrees."""
    cos, sin = np.cos(np.radians(turn)), np.sin(np.radians(turn))
    return np.array(list(PLACES.values())) @ [[cos, sin], [-sin, cos]] * height + (x, y)


def room(*figures, size=(320, 240)):
    """A picture of figures, each given as to `joints_of`."""
    picture = Image.new("RGB", size, "#d9d5cc")
    ImageDraw.Draw(picture).rectangle([0, 0.7 * size[1], *size], "#9a8f7d")
    for x, y, height, *turn in figures:
        side = round(1.2 * height)
        figure = _figure().resize((side, side), Image.Resampling.BOX).rotate(-sum(turn), Image.Resampling.BILINEAR)
        picture.paste(figure, (round(x - side / 2), round(y - side / 2)), figure)
    return picture


@functools.cache
def _figure(height=400):
    picture = Image.new("RGBA", (round(1.2 * height),) * 2)
    pen = ImageDraw.Draw(picture)

    def at(*points):
        return [tuple((np.array(PLACES.get(point, point)) + 0.6) * height) for point in points]

    def oval(x, y, across, down, colour):
        pen.ellipse(at((x - across, y - down), (x + across, y + down)), colour)

    for side, (shoulder, elbow, wrist, hip, knee, ankle) in (
        (1, (11, 13, 15, 23, 25, 27)),
        (-1, (12, 14, 16, 24, 26, 28)),
    ):
        pen.line(at(hip, knee, ankle), TROUSERS, round(0.085 * height), "curve")
        oval(side * 0.105, 0.475, 0.05, 0.025, "#15151a")
        pen.line(at(shoulder, elbow, wrist), SKIN, round(0.045 * height), "curve")
        pen.line(at(shoulder, elbow), SHIRT, round(0.06 * height))
        oval(side * 0.205, 0.04, 0.025, 0.04, SKIN)
    pen.line(at(0, (0, -0.3)), SKIN, round(0.055 * height))
    pen.polygon(
        at((-0.135, -0.3), (0, -0.325), (0.135, -0.3), (0.1, -0.12), (0.105, 0.02), (-0.105, 0.02), (-0.1, -0.12)),
        SHIRT,
    )
    oval(0, -0.43, 0.057, 0.06, HAIR)
    oval(0, -0.405, 0.05, 0.063, SKIN)
    for side in (1, -1):
        oval(side * 0.021, -0.418, 0.009, 0.005, HAIR)
        oval(side * 0.021, -0.432, 0.013, 0.002, HAIR)
    oval(0, -0.395, 0.007, 0.005, "#b57c5c")
    oval(0, -0.372, 0.017, 0.004, "#9c4a42")
    return picture


def write_video(path, pictures, times=None, *, codec="libx264", pixels="yuv420p", prepare=None, **container_options):
    """Encodes pictures, by default 30 a second. `prepare` may change the stream before the first frame."""
    with av.open(str(path), "w", container_options=container_options) as container:
        options = {"libx264": {"preset": "ultrafast"}, "libx265": {"x265-params": "log-level=none"}}.get(codec)
        stream = container.add_stream(codec, 30, options)
        tick = Fraction(1, 30 if times is None else 3000)
        encoder = stream.cctx
        encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = *pictures[0].size, pixels, tick
        if prepare:
            prepare(stream)
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_image(picture)
            frame.pts, frame.time_base = index if times is None else round(times[index] / tick), tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
