"""From the numbers that a file holds to a `Recording`."""

import numpy as np
from jaxtyping import Float, Real
from numpy.typing import ArrayLike

from skeljax.errors import SkeljaxError
from skeljax.formats.options import DEFAULT_OPTIONS, ReadOptions
from skeljax.limits import check_shape
from skeljax.skeleton import Layout, builtin_layouts, load_layout
from skeljax.skeleton.clip import DEFAULT_FPS
from skeljax.skeleton.recording import Recording

_FARTHEST = 1e15  # trackers mark a lost joint with the largest float, and squares of such numbers overflow


def from_array(
    array: ArrayLike,
    layout: str | Layout,
    fps: float | None = None,
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    confidence: ArrayLike | None = None,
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
    joints, channel = to_positions(values, layout) * image_scale(layout, options), layout.channels.find("c")
    if confidence is None and 0 <= channel < values.shape[-1]:
        confidence = values[..., channel]
    sureness = None if confidence is None else _confidence(numeric(confidence), joints.shape[:3])
    return Recording(joints, layout, fps or options.fps or DEFAULT_FPS, confidence=sureness)


def to_positions(
    values: Real[np.ndarray, "*shape joints channels"], layout: Layout
) -> Float[np.ndarray, "*shape joints 3"]:
    """A file's values as float32 positions on the axes of a `Clip`. A joint that is missing becomes NaN.

    Missing means all zeros, not finite or huge.
    """
    positions = np.zeros((*values.shape[:-1], 3), np.float32)
    given, finite = np.zeros(values.shape[:-1], bool), np.ones(values.shape[:-1], bool)
    with np.errstate(over="ignore", invalid="ignore"):
        for axis, channel in enumerate("xyz"[: layout.dimensions]):  # NumPy is slow to reduce an axis of length 3
            value = values[..., layout.channels.index(channel)].astype(np.float32)
            positions[..., axis] = position = value * layout.scale[axis] + layout.offset[axis]
            given |= value != 0
            finite &= np.abs(position) < _FARTHEST
    positions[~(given & finite)] = np.nan
    return positions


def _confidence(stated: np.ndarray, shape: tuple[int, ...]) -> Float[np.ndarray, "frames slots joints"]:
    if stated.shape not in (shape, (shape[0], shape[2]) if shape[1] == 1 else shape):
        raise SkeljaxError(f"the confidence is {stated.shape}, and the joints need {shape}")
    return np.fmax(np.fmin(stated.reshape(shape), 1), 0).astype(np.float32)  # NaN, for not stated, becomes 1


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
