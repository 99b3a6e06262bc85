"""Stick figures in pictures: a strip of moments for the report, and a GIF for checking a layout."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from jaxtyping import Float, Int
from PIL import Image

from skeljax.files import SIGNATURE, whole_file
from skeljax.reporting.axes import Axes, Axis
from skeljax.reporting.sheet import CENTRE, RIGHT, Sheet
from skeljax.reporting.style import MUTED, RULE, SIDE_COLOURS, tint
from skeljax.skeleton import Clip
from skeljax.skeleton.clip import BYSTANDER

_MOMENTS, _MOMENT_WIDTH, _MOMENT_HEIGHT = 7, 1.2, 1.5
_FAINT = {side: tint(colour, 0.25) for side, colour in SIDE_COLOURS.items()}
_ANIMATED_SECONDS, _ANIMATED_FPS, _ANIMATED_DPI, _VIEW = 15, 15, 90, 3.5


def _draw_bones(sheet: Sheet, points: Float[np.ndarray, "bodies joints 2"], clip: Clip, frame: int) -> None:
    """Draws a frame of a clip at `points`: no one who is away; bystanders and filled-in joints faintly."""
    for body in np.flatnonzero(clip.present[frame])[::-1]:
        sure = ((clip.confidence[frame, body] > 0) & (clip.roles[body] != BYSTANDER)).tolist()
        for child, parent in clip.layout.bones:
            colours = SIDE_COLOURS if sure[child] and sure[parent] else _FAINT
            sheet.line(points[body, [child, parent]], colours[clip.layout.side(child)], 1.8)


def pose_strips(clips: Sequence[Clip]) -> Sheet:
    """Evenly spaced moments of each clip as its camera saw them, a row a clip, all at one scale."""
    strips, moments, sheet = [], list(map(_moments, clips)), Sheet()
    for clip, frames in zip(clips, moments, strict=True):
        # With y up and z away, x runs to the camera's left; on a sheet, y runs down.
        points = -clip.joints[frames, ..., :2]
        points[..., 0] -= (points[..., 0].min((1, 2), keepdims=True) + points[..., 0].max((1, 2), keepdims=True)) / 2
        points[..., 1] -= points[..., 1].max()
        strips.append(points)
    extent = np.max([np.ptp(points, axis=(0, 1, 2)) for points in strips], axis=0)
    scale = 0.88 / (float(np.max(extent / (_MOMENT_WIDTH, _MOMENT_HEIGHT))) or 1)
    pitch = float(extent[1]) * scale + 0.5
    for row, (clip, points) in enumerate(zip(clips, strips, strict=True)):
        floor = (row + 1) * pitch - 0.3
        for moment, frame in enumerate(moments[row]):
            left = moment * _MOMENT_WIDTH
            _draw_bones(sheet, points[moment] * scale + (left + _MOMENT_WIDTH / 2, floor), clip, frame)
            sheet.write(
                left + _MOMENT_WIDTH / 2, floor + 0.16, f"{frame / clip.fps:.1f} s", CENTRE, size=8, colour=MUTED
            )
            sheet.line([(left, floor + 0.4 - pitch), (left, floor)], RULE, 0.7)
        if clip.info.view:
            sheet.write(-0.1, (row + 0.45) * pitch, f"view {clip.info.view}", RIGHT)
    sheet.write(0, -0.1, clips[0].info.label, size=11)
    return sheet


def _moments(clip: Clip) -> Int[np.ndarray, " moments"]:
    present = np.flatnonzero(clip.present[:, 0])
    return present[np.linspace(0, len(present) - 1, _MOMENTS).round().astype(int)]


def write_animation(path: str | Path, clip: Clip) -> None:
    """Writes a GIF of a clip's first 15 seconds, from the front and, for 3D data, from the side."""
    step = math.ceil(clip.fps / _ANIMATED_FPS)
    frames = _frames(clip, range(0, min(len(clip.joints), math.ceil(_ANIMATED_SECONDS * clip.fps)), step))
    first = next(frames).quantize(64, Image.Quantize.MAXCOVERAGE)
    rest = (frame.quantize(palette=first, dither=Image.Dither.NONE) for frame in frames)
    milliseconds = round(min(step / clip.fps, _ANIMATED_SECONDS) * 1000, -1)
    options = {"duration": milliseconds, "loop": 0, "optimize": False, "comment": SIGNATURE}
    with whole_file(Path(path)) as draft:
        first.save(draft, "GIF", save_all=True, append_images=rest, **options)


def _frames(clip: Clip, shown: range) -> Iterator[Image.Image]:
    views = {across: _view(clip.joints[shown], across) for across in (0, 2)[: clip.layout.dimensions - 1]}
    for frame in shown:
        sheet, pose = Sheet(_ANIMATED_DPI), clip.joints[frame]
        for across, axes in views.items():
            axes.draw(sheet, "From the side" if across else "As the camera sees it")
            _draw_bones(sheet, axes.place(pose[..., across], pose[..., 1]), clip, frame)
        sheet.write(0.05, 0.12, f"{frame / clip.fps:.1f} of {len(clip.joints) / clip.fps:.1f} s", colour=MUTED)
        for index, (side, colour) in enumerate(SIDE_COLOURS.items()):
            sheet.write(index * 0.9, _VIEW + 0.65, f"■ {side}", colour=colour)
        yield sheet.image()


def _view(joints: Float[np.ndarray, "frames bodies joints 3"], across: int) -> Axes:
    """Axes of one scale that hold the whole motion, with x (0) or z (2) across."""
    low, high = joints.min((0, 1, 2)).astype(float), joints.max((0, 1, 2)).astype(float)
    reach = 0.58 * (np.max(high - low) or 1)
    first, last = (low + high) / 2 - reach, (low + high) / 2 + reach
    x, z = Axis(last[0], first[0], "x, to the camera's left"), Axis(first[2], last[2], "z, away from the camera")
    return Axes(_VIEW + 1 if across else 0, 0, _VIEW, _VIEW, z if across else x, Axis(first[1], last[1], "y, up"))
