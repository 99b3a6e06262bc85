"""The raw form in which every reader ends, before cleaning."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from numpy.typing import ArrayLike

from skeljax.data.limits import check_shape
from skeljax.data.options import DEFAULT_FPS, DEFAULT_OPTIONS, ReadOptions
from skeljax.errors import SkeljaxError
from skeljax.skeleton import ClipInfo, Layout, builtin_layouts, load_layout


class Segment(NamedTuple):
    """Frames `start` to `end` (excluded; None is the last) of a file, counted from 0."""

    start: int
    end: int | None
    info: ClipInfo
    where: str = ""  # the line that states it


@dataclass(frozen=True, eq=False)
class Recording:
    """One frame for each of a file's frames, on the axes of a `Clip`, with NaN for what was not seen.

    A slot is a place in the file: the same body may lie in another slot in the next frame.
    """

    joints: Float[np.ndarray, "frames slots joints 3"]
    layout: Layout
    fps: float = DEFAULT_FPS
    ids: Int[np.ndarray, "frames slots"] | None = None  # arbitrary where a slot is empty
    times: Float[np.ndarray, " frames"] | None = None  # in seconds, never decreasing
    info: ClipInfo = ClipInfo()  # noqa: RUF009 (it is frozen)
    corpus: str = ""  # the public data set whose file this is
    segments: tuple[Segment, ...] = ()  # where a table's label changes from row to row
    reading: str = ""  # how the file's columns or axes were understood


def from_array(
    array: ArrayLike, layout: str | Layout, fps: float | None = None, options: ReadOptions = DEFAULT_OPTIONS
) -> Recording:
    """An array of (frames, joints, channels) or (frames, bodies, joints, channels), in the layout's own units."""
    values, layout = numeric(array), load_layout(layout)
    if values.ndim not in (3, 4) or values.shape[-2] != len(layout.joints):
        raise SkeljaxError(
            f"the shape {values.shape} is not (frames, [bodies,] {len(layout.joints)} joints, channels), "
            f"as layout {layout.name} needs; check --layout, or give --axes"
        )
    if values.shape[-1] not in channel_counts(layout, options):
        raise SkeljaxError(
            f"{values.shape[-1]} values a joint do not fit the channels {layout.channels} of layout {layout.name}; "
            "check --layout, or give --values_per_joint or --axes"
        )
    values = values[:, None] if values.ndim == 3 else values
    check_shape(*values.shape[:3])
    return Recording(layout.positions(values) * image_scale(layout, options), layout, fps or options.fps or DEFAULT_FPS)


def numeric(array: ArrayLike) -> np.ndarray:
    """Real numbers as an array. None is a value that is missing."""
    try:
        values = np.asarray(array, float if isinstance(array, list | tuple) else None)
    except (ValueError, TypeError, OverflowError):
        raise SkeljaxError("the joints are not a regular array of numbers") from None
    if values.dtype.kind not in "fiu":
        raise SkeljaxError(f"the joints are of type {values.dtype.name}, not numbers")
    return values


def channel_counts(layout: Layout, options: ReadOptions) -> list[int]:
    """How many values a joint may have. A confidence that comes last may be left out."""
    least = len(layout.channels.removesuffix("c"))
    stated = options.values_per_joint or 0
    return [count for count in dict.fromkeys((stated, len(layout.channels), least)) if count >= least]


def require_layout(layout: Layout | None, *joint_counts: float) -> Layout:
    """A count of joints does not tell their order, so without a layout this names those that might fit."""
    if layout is not None:
        return layout
    fitting = [name for name, known in builtin_layouts().items() if len(known.joints) in joint_counts]
    names = ", ".join(fitting or builtin_layouts())
    raise SkeljaxError(f"the file does not state its joints; give --layout as one of {names}, or as a JSON file")


def image_scale(layout: Layout, options: ReadOptions) -> Float[np.ndarray, "*axes"]:
    """From fractions of the image to pixels. MediaPipe gives depth on the scale of the width."""
    if options.image_size is not None:
        width, height = map(int, options.image_size.split("x"))
        return np.array([width, height, width], np.float32)
    if layout.name == "mediapipe_image":
        raise SkeljaxError("mediapipe_image is in fractions of the image; give its size, as in --image_size=1280x720")
    return np.ones((), np.float32)
