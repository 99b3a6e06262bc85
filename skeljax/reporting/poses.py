"""Stick figures: a strip of moments for the report, and an animation for checking a layout."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from jaxtyping import Float, Int
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from PIL import Image

from skeljax.files import SIGNATURE, whole_file
from skeljax.reporting.style import BLUE, INK, MUTED, ORANGE, RULE, quiet, sheet, write
from skeljax.skeleton import Clip, Layout
from skeljax.skeleton.clip import BYSTANDER

_SIDE_COLOURS = {"left": BLUE, "right": ORANGE, "centre": INK}
_MOMENTS, _MOMENT_WIDTH, _MOMENT_HEIGHT = 7, 1.4, 1.6
_FAINT = 0.25
_ANIMATED_SECONDS, _ANIMATED_FPS = 15, 15


class _Sticks(LineCollection):
    """The bones of some bodies, coloured by side."""

    def __init__(self, axes: Axes, layout: Layout) -> None:
        self._bones = np.array(layout.bones or [(0, 0)])
        self._colours = to_rgba_array([_SIDE_COLOURS[layout.side(child)] for child, _ in self._bones])
        super().__init__([], linewidths=1.8, capstyle="round")
        axes.add_collection(self, autolim=False)

    def show(
        self, points: Float[np.ndarray, "*bodies joints 2"], clip: Clip, frames: int | Int[np.ndarray, " frames"]
    ) -> None:
        """Draws these frames of a clip at `points`: no one who is away; bystanders and filled-in joints faintly."""
        sure = (clip.confidence[frames] > 0)[..., self._bones].all(-1) & (np.array(clip.roles) != BYSTANDER)[:, None]
        drawn = np.broadcast_to(clip.present[frames][..., None], sure.shape)
        colours = np.broadcast_to(self._colours, (*sure.shape, 4)).copy()
        colours[~sure, 3] = _FAINT
        self.set_segments(list(points[..., self._bones, :][drawn]))
        self.set_color(colours[drawn])


def pose_strips(clips: Sequence[Clip]) -> Figure:
    """Evenly spaced moments of each clip as its camera saw them, a row a clip, all at one scale."""
    strips, moments = [], list(map(_moments, clips))
    for clip, frames in zip(clips, moments, strict=True):
        # With y up and z away, x runs to the camera's left; on a sheet, y runs down.
        points = -clip.joints[frames, ..., :2]
        points[..., 0] -= (points[..., 0].min((1, 2), keepdims=True) + points[..., 0].max((1, 2), keepdims=True)) / 2
        points[..., 1] -= points[..., 1].max()
        strips.append(points)
    extent = np.max([np.ptp(points, axis=(0, 1, 2)) for points in strips], axis=0)
    scale = 0.88 / (float(np.max(extent / (_MOMENT_WIDTH, _MOMENT_HEIGHT))) or 1)
    pitch = float(extent[1]) * scale + 0.5
    figure, axes = sheet(_MOMENTS * _MOMENT_WIDTH, len(clips) * pitch)
    for row, (clip, points) in enumerate(zip(clips, strips, strict=True)):
        floor = (row + 1) * pitch - 0.3
        places = np.array([((moment + 0.5) * _MOMENT_WIDTH, floor) for moment in range(_MOMENTS)])
        _Sticks(axes, clip.layout).show(points * scale + places[:, None, None], clip, moments[row])
        for (x, _), seconds in zip(places, moments[row] / clip.fps, strict=True):
            write(axes, x, floor + 0.16, f"{seconds:.1f} s", ha="center", size=8, color=MUTED)
        axes.vlines(places[1:, 0] - _MOMENT_WIDTH / 2, floor + 0.4 - pitch, floor, color=RULE, linewidth=0.8)
        if clip.info.view:
            write(axes, -0.1, (row + 0.45) * pitch, f"view {clip.info.view}", ha="right")
    write(axes, 0, -0.1, clips[0].info.label, size=11)
    return figure


def _moments(clip: Clip) -> Int[np.ndarray, " moments"]:
    present = np.flatnonzero(clip.present[:, 0])
    return present[np.linspace(0, len(present) - 1, _MOMENTS).round().astype(int)]


def write_animation(path: str | Path, clip: Clip) -> None:
    """A GIF of a clip's first 15 seconds, from the front and, for 3D data, from the side."""
    step = math.ceil(clip.fps / _ANIMATED_FPS)
    frames = _frames(clip, range(0, min(len(clip.joints), math.ceil(_ANIMATED_SECONDS * clip.fps)), step))
    first = next(frames).quantize(64, Image.Quantize.MAXCOVERAGE)
    rest = (frame.quantize(palette=first, dither=Image.Dither.NONE) for frame in frames)
    milliseconds = round(min(step / clip.fps, _ANIMATED_SECONDS) * 1000, -1)
    options = {"duration": milliseconds, "loop": 0, "optimize": False, "comment": SIGNATURE}
    with whole_file(Path(path)) as partial:
        first.save(partial, "GIF", save_all=True, append_images=rest, **options)


def _frames(clip: Clip, shown: range) -> Iterator[Image.Image]:
    """The axes are drawn once, and each frame's bones over a copy of them."""
    horizontals = (0, 2)[: clip.layout.dimensions - 1]
    figure = Figure((4.2 * len(horizontals), 4.9), dpi=90, layout="constrained")
    panels = figure.subplots(1, len(horizontals), squeeze=False)[0]
    for axes, horizontal in zip(panels, horizontals, strict=True):
        _frame_view(axes, clip.joints[shown], horizontal)
    handles = [Line2D([], [], color=colour, linewidth=3, label=side) for side, colour in _SIDE_COLOURS.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)
    sticks = [_Sticks(axes, clip.layout) for axes in panels]
    clock = panels[0].text(0.02, 0.96, "", transform=panels[0].transAxes, size=9, color=MUTED)
    for frame in shown:
        canvas.restore_region(background)
        clock.set_text(f"{frame / clip.fps:.1f} of {len(clip.joints) / clip.fps:.1f} s")
        figure.draw_artist(clock)
        for bones, horizontal in zip(sticks, horizontals, strict=True):
            bones.show(clip.joints[frame][..., [horizontal, 1]], clip, frame)
            figure.draw_artist(bones)
        yield Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _frame_view(axes: Axes, joints: Float[np.ndarray, "frames bodies joints 3"], horizontal: int) -> None:
    """Labelled axes of one scale that hold the whole motion, with x (0) or z (2) across."""
    low, high = joints.min((0, 1, 2)).astype(float), joints.max((0, 1, 2)).astype(float)
    centre, reach = (low + high) / 2, 0.58 * (np.max(high - low) or 1) * np.array([-1, 1])
    across = centre[horizontal] + (reach if horizontal else -reach)
    axes.set(xlim=across, ylim=centre[1] + reach, aspect="equal")
    axes.set_title("From the side" if horizontal else "As the camera sees it", size=11, color=INK)
    axes.set_xlabel("z, away from the camera" if horizontal else "x, to the camera's left", size=9, color=MUTED)
    axes.set_ylabel("y, up", size=9, color=MUTED)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    quiet(axes)
