"""From the numbers that a file holds to a `Recording`."""

import contextlib
import functools
import itertools
from typing import Any

import numpy as np
from jaxtyping import Bool, Float, Real
from numpy.typing import ArrayLike

from skeljax.errors import SkeljaxError
from skeljax.formats.channels import check_channels, image_scale, layout_flags, some_frames
from skeljax.formats.options import DEFAULT_OPTIONS, ReadOptions
from skeljax.limits import check_shape
from skeljax.skeleton import Layout, builtin_layouts, load_layout
from skeljax.skeleton.clip import DEFAULT_FPS
from skeljax.skeleton.recording import Recording

_FARTHEST = 1e15  # trackers mark a lost joint with the largest float, and squares of such numbers overflow
# How far from the origin the neighbours of a joint that lies there may be, as a share of the body's extent.
_ROOT_REACH, _OTHER_REACH = 0.75, 0.35


def from_array(
    array: ArrayLike,
    layout: str | Layout,
    fps: float | None = None,
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    confidence: ArrayLike | None = None,
) -> Recording:
    """Numbers in a layout's own units and channels, as a recording.

    Args:
        array: (frames, joints, channels) or (frames, bodies, joints, channels).
        layout: A layout, or its name or file.
        fps: The rate that the file states, which comes before that of `options`.
        options: The rate, the image's size, and how many values a joint has.
        confidence: Like `array` without its last axis, where the source gives it apart from the positions.

    >>> recording = from_array([[[640, 360, 0.9]] * 16 + [[0, 0, 0.2]]], "coco")
    >>> recording.joints[0, 0, -2:].tolist()
    [[-640.0, -360.0, 0.0], [nan, nan, nan]]
    """
    values, layout = numeric(array), load_layout(layout)
    if values.ndim not in (3, 4) or values.shape[-2] != len(layout.joints):
        fitting = layout_flags(
            known for known in builtin_layouts().values() if (len(known.joints),) == values.shape[-2:-1]
        )
        raise SkeljaxError(
            f"the shape {values.shape} is not (frames, [bodies,] {len(layout.joints)} joints, channels), "
            f"as layout {layout.name} needs; " + (f"give {fitting}" if fitting else "check --layout, or give --axes")
        )
    if (count := values.shape[-1]) not in channel_counts(layout, options):
        remedy = (
            f", or give --values_per_joint={count} if those channels come first" if count > len(layout.channels) else ""
        )
        raise SkeljaxError(
            f"each joint has {count} values, but layout {layout.name} has the channels {layout.channels}; "
            f"check --layout{remedy}"
        )
    values = values[:, None] if values.ndim == 3 else values
    check_shape(*values.shape[:3])
    check_channels(values, layout, options)
    joints, channel = to_positions(values, layout), layout.channels.find("c")
    if (scale := image_scale(layout, options, values)).ndim:
        joints *= scale
    if confidence is None and 0 <= channel < count:
        confidence = values[..., channel]
    sureness = None if confidence is None else _confidence(numeric(confidence), joints.shape[:3])
    return Recording(joints, layout, fps or options.fps or DEFAULT_FPS, confidence=sureness)


def to_positions(
    values: Real[np.ndarray, "*frames joints channels"], layout: Layout
) -> Float[np.ndarray, "*frames joints 3"]:
    """A file's values as float32 positions on the axes of a `Clip`, with NaN for a joint that is missing.

    Missing means not finite, huge, all -1 or all zeros. But where the data are centred on a joint, its zeros are its
    position: it has them in every frame, and its neighbours lie around the origin.

    >>> arm = Layout("arm", ("shoulder", "elbow", "wrist", "hand"), (-1, 0, 1, 2), "xy")
    >>> to_positions(np.array([[[0, 0], [-3, 1], [-6, 2], [-1, -1]]]), arm)[0, :, 0].tolist()
    [0.0, -3.0, -6.0, nan]
    """
    columns = [layout.channels.index(axis) for axis in "xyz"[: layout.dimensions]]
    with np.errstate(over="ignore", invalid="ignore"):
        positions = _coordinates(values, columns)
        missing = _marked_missing(positions, layout)
        if layout.scale != (1, 1, 1) or any(layout.offset):
            rows = positions.reshape(-1, 3 * positions.shape[-2])  # NumPy is slow along an axis of length 3
            scale, offset = _for_each_joint(layout.scale[: len(columns)], layout.offset[: len(columns)], rows.shape[1])
            rows *= scale
            rows += offset
        if not -_FARTHEST < positions.min(initial=0) <= positions.max(initial=0) < _FARTHEST:
            finite = np.abs(positions) < _FARTHEST
            missing |= ~(finite[..., 0] & finite[..., 1] & finite[..., 2])
    positions[missing] = np.nan
    return positions


def numeric(array: Any) -> np.ndarray:
    """Real numbers as an array. None is a value that is missing.

    >>> numeric([[1, None]]).tolist()
    [[1.0, nan]]
    """
    try:
        values = _from_lists(array) if isinstance(array, list | tuple) else np.asarray(array)
    except (ValueError, TypeError, OverflowError):
        raise SkeljaxError("the joints are not a regular array of numbers") from None
    if values.dtype.kind not in "fiu":
        raise SkeljaxError(f"the joints are of type {values.dtype.name}, not numbers")
    return values


def channel_counts(layout: Layout, options: ReadOptions) -> list[int]:
    """How many values a joint may have. A confidence that comes last may be left out.

    >>> channel_counts(load_layout("coco"), ReadOptions(values_per_joint=8))
    [8, 3, 2]
    """
    least = len(layout.channels.removesuffix("c"))
    stated = options.values_per_joint or 0
    return [count for count in dict.fromkeys((stated, len(layout.channels), least)) if count >= least]


def require_layout(layout: Layout | None, *joint_counts: float) -> Layout:
    """`layout`, or an error that names the layouts with one of `joint_counts`: a count does not tell their order."""
    if layout is not None:
        return layout
    fitting = layout_flags(known for known in builtin_layouts().values() if len(known.joints) in joint_counts)
    remedy = (
        f"{fitting}, or a layout file" if fitting else f"--layout as a file, or one of {', '.join(builtin_layouts())}"
    )
    raise SkeljaxError(f"the file does not state its joints; give {remedy}")


def _from_lists(lists: Any) -> np.ndarray:
    """As `np.array`, which takes twice as long over many short lists."""
    shape, rows = [len(lists)], [lists]
    with contextlib.suppress(IndexError):
        while type(rows[0][0]) is list:
            rows = list(itertools.chain.from_iterable(rows))
            if set(map(type, rows)) != {list} or len(set(map(len, rows))) > 1:
                return np.array(lists, float)
            shape.append(len(rows[0]))
        if type(rows[0][0]) in (float, int):
            return np.fromiter(itertools.chain.from_iterable(rows), float, len(rows) * shape[-1]).reshape(shape)
    return np.array(lists, float)


def _coordinates(
    values: Real[np.ndarray, "*frames joints channels"], columns: list[int]
) -> Float[np.ndarray, "*frames joints 3"]:
    if columns == [0, 1, 2] and values.shape[-1] == 3:
        return values.astype(np.float32, order="C")
    coordinates = np.zeros((*values.shape[:-1], 3), np.float32)
    for axis, column in enumerate(columns):
        coordinates[..., axis] = values[..., column]
    return coordinates


@functools.lru_cache(maxsize=32)
def _for_each_joint(scale: tuple[float, ...], offset: tuple[float, ...], width: int) -> tuple[np.ndarray, np.ndarray]:
    return np.resize(np.array([*scale, 1][:3], np.float32), width), np.resize(
        np.array([*offset, 0][:3], np.float32), width
    )


def _marked_missing(
    points: Float[np.ndarray, "*frames joints 3"], layout: Layout
) -> Bool[np.ndarray, "*frames joints"]:
    x = points[..., 0].copy()
    missing = (x == 0) | (x == -1)
    if missing.any():
        missing &= points[..., 1] == x
        if layout.dimensions == 3:
            missing &= points[..., 2] == x
        if not layout.centred and missing.ndim > 1:
            frames = points.reshape(len(points), -1, *points.shape[-2:])
            marks = missing.reshape(frames.shape[:3])
            for slot in range(marks.shape[1]):
                _keep_origin(frames[:, slot], marks[:, slot], layout)
    return missing


def _keep_origin(
    points: Float[np.ndarray, "frames joints 3"], missing: Bool[np.ndarray, "frames joints"], layout: Layout
) -> None:
    """Unmarks the joint, if any, on which the data are centred: the root, or the only one that is always zeros."""
    if np.count_nonzero(missing) in (0, missing.size):
        return
    frames = np.flatnonzero(~(missing | np.isnan(points[..., 0])).all(1))
    always = np.flatnonzero(missing[frames].all(0)).tolist() if len(frames) else []
    if layout.root in always:
        joint, reach = layout.root, _ROOT_REACH
    elif len(always) == 1 and len(frames) > 1:
        joint, reach = always[0], _OTHER_REACH
    else:
        return
    some = some_frames(frames)
    poses = np.where(missing[some, :, None], np.nan, points[some])
    lowest, highest = np.fmin.reduce(poses, 1, initial=0), np.fmax.reduce(poses, 1, initial=0)
    neighbours = [other for other in layout.neighbours(joint) if other not in layout.loose]
    nearest = np.fmin.reduce(np.linalg.norm(poses[:, neighbours], axis=-1), 1, initial=np.inf)
    is_near = nearest < reach * (highest - lowest).max(1)
    is_corner = (layout.dimensions == 2 or layout.fractions) and not lowest[:, :2].any()  # of an image
    if is_near.mean() >= 0.5 and not is_corner and not points[frames, joint].any():
        missing[frames, joint] = False


def _confidence(stated: np.ndarray, shape: tuple[int, ...]) -> Float[np.ndarray, "frames slots joints"] | None:
    """A source that writes 0 for every joint of every frame has no confidence."""
    if stated.shape not in (shape, (shape[0], shape[2]) if shape[1] == 1 else shape):
        raise SkeljaxError(f"the confidence has the shape {stated.shape}, but the joints need {shape}")
    if len(stated) > 1 and np.fmax.reduce(stated, None) == 0:
        return None
    return np.fmax(np.fmin(stated.reshape(shape), 1), 0).astype(np.float32)  # NaN, for not stated, becomes 1
