"""Which axis of an array is which, and one clip's array as a recording."""

import dataclasses

import numpy as np
from jaxtyping import Real

from skeljax.errors import SkeljaxError
from skeljax.formats.channels import some_frames
from skeljax.formats.flat import unflatten
from skeljax.formats.options import AXES, ReadOptions
from skeljax.formats.values import channel_counts, from_array, numeric, require_layout
from skeljax.limits import MAX_BODIES
from skeljax.skeleton import Layout, builtin_layouts, load_layout
from skeljax.skeleton.recording import Recording

Axes = tuple[str, ...]

STGCN_AXES = ("clips", "channels", "frames", "joints", "bodies")
# The tutorials for MediaPipe Holistic save a frame as one row: the pose with visibilities, the other points without.
HOLISTIC_ROWS = {1662: "mediapipe_holistic", 258: "mediapipe_pose_hands"}
_POSE = 33
_FEW_BODIES = 4  # a longer axis is more likely one of frames
_MOST_CHANNELS = 8  # a position, a confidence and a quaternion


def axes_of(shape: tuple[int, ...], layout: Layout | None, options: ReadOptions, labels: int | None = None) -> Axes:
    """The name of each axis: as `--axes` says, or as the count of `labels` for the array shows, or the usual ones.

    An array that does not fit them is refused, with the `--axes` that would fit.

    >>> axes_of((6, 20, 34), load_layout("coco"), ReadOptions(), labels=6)
    ('clips', 'frames', 'values')
    """
    if stated := _stated_axes(shape, options):
        return stated
    is_labelled = shape[:1] == (labels,)
    likely = _likely_axes(shape, layout, options, is_labelled)
    if is_labelled and len(shape) == 5:
        return likely or STGCN_AXES
    if is_labelled and "clips" in likely:
        return likely
    usual = {2: ("frames", "values"), 3: ("frames", *AXES[3:5]), 4: AXES[1:5]}.get(len(shape), ())
    if likely and (not usual or usual[-2:] != likely[-2:]) and len(shape) > 2:
        raise SkeljaxError(f"the shape {shape} is not (frames, [bodies,] joints, channels); {_advice(likely)}")
    if len(shape) == 4 and shape[0] > 1 and shape[1] > MAX_BODIES:
        raise _many_clips(shape)
    if not usual:
        raise SkeljaxError(f"the shape {shape} is not (frames, [bodies,] joints, channels); check --layout and --axes")
    return usual


def arrange(
    array: np.ndarray, axes: Axes, layout: Layout | None, options: ReadOptions, confidence: np.ndarray | None = None
) -> Recording:
    """One clip as a recording.

    Args:
        array: Its values. Axes of length 1 at the end may be left out, as MATLAB does.
        axes: The name of each axis, without `clips`.
        layout: Which joints these are.
        options: How to read them.
        confidence: With the same axes, but for `channels`, and with `joints` for `values`.
    """
    values, reading = _in_order(numeric(array), axes), f"array of ({', '.join(axes)})"
    if "values" in axes:
        values, layout, reading = _split_values(values, layout, options)
    if confidence is not None:
        confidence = _in_order(numeric(confidence), tuple(axis for axis in axes if axis != "channels"))
    recording = from_array(values, require_layout(layout, values.shape[-2]), options=options, confidence=confidence)
    return dataclasses.replace(recording, read_as=reading)


def check_one_clip(array: np.ndarray) -> None:
    """Refuses (clips, frames, joints, channels), which has as many axes as one clip with several bodies.

    Along an axis of frames a pose changes little, and along an axis of bodies it leaps from place to place.
    """
    if array.ndim != 4 or array.shape[1] <= _FEW_BODIES or not array.size or len(array) < 2:
        return
    if array.shape[1] <= MAX_BODIES:
        poses = array[..., :2]
        over_bodies = _usual_change(some_frames(poses)[:, :-1], some_frames(poses)[:, 1:])
        over_frames = _usual_change(some_frames(poses[:-1]), some_frames(poses[1:]))
        is_crowd = over_bodies > 0.2 and (array.shape[1] <= 2 * _FEW_BODIES or not over_frames > over_bodies / 2)
        if is_crowd or np.isnan(over_bodies):
            return
    raise _many_clips(array.shape)


def _many_clips(shape: tuple[int, ...]) -> SkeljaxError:
    return SkeljaxError(
        f"the shape {shape} looks like {shape[0]} clips, not like one clip of {shape[1]} bodies; "
        "give --axes=clips,frames,joints,channels (or, if they are bodies, --axes=frames,bodies,joints,channels)"
    )


def _usual_change(before: np.ndarray, after: np.ndarray) -> float:
    """The median move from one pose to the other, as a share of the pose's size. NaN if no pair is seen."""
    with np.errstate(all="ignore"):
        before, after = (np.where(poses == 0, np.nan, poses.astype(float)) for poses in (before, after))
        sizes = np.fmax.reduce(np.fmax.reduce(before, -2) - np.fmin.reduce(before, -2), -1)
        moves = np.abs(after - before).sum(-1) / sizes[..., None]
    return float(np.median(moves[np.isfinite(moves)])) if np.isfinite(moves).any() else np.nan


def _stated_axes(shape: tuple[int, ...], options: ReadOptions) -> Axes:
    """A run that was trained on a data set in one array keeps its `--axes`, and is then given single clips."""
    axes, one_clip = options.axes, tuple(axis for axis in options.axes if axis != "clips")
    if not axes or (axes[-1] == "values" and len(shape) > 2 and shape[-1] <= _FEW_BODIES):
        return ()
    for fitting in (axes, one_clip):
        if len(shape) == len(fitting):
            return fitting
    if len(shape) == len(axes) - 1 and axes[-1] in ("frames", "bodies"):  # MATLAB drops a last axis of length 1
        return axes
    raise SkeljaxError(f"the shape {shape} does not have the {len(axes)} axes of --axes")


def _likely_axes(shape: tuple[int, ...], layout: Layout | None, options: ReadOptions, is_labelled: bool) -> Axes:
    """The axes that the sizes suggest, or none."""
    counts = {len(known.joints) for known in ([layout] if layout else builtin_layouts().values())}
    widths = channel_counts(layout, options) if layout else (2, 3, 4)
    free, last = list(range(is_labelled, len(shape))), len(shape) - 1
    joints = [axis for axis in free if shape[axis] in counts][-1:]
    channels = [axis for axis in free if shape[axis] in widths and [axis] != joints]
    if len(shape) == 5 and not joints:
        return ()
    if joints == [last - 1] and shape[last] <= _MOST_CHANNELS and (len(shape) < 5 or shape[1] != 3 or shape[last] > 2):
        named = {last - 1: "joints", last: "channels"} if last in channels or not channels else {}
    elif shape and shape[last] > _MOST_CHANNELS and not (joints and channels):
        named = {last: "values"}
    else:
        named = {}
    if not named and joints and channels:
        channel = min(channels, key=lambda axis: (len(shape) == 5 and axis == 0, shape[axis] != 3))
        named = {joints[0]: "joints", channel: "channels"}
    rest = [axis for axis in range(len(shape)) if axis not in named]
    if not named or not 0 < len(rest) <= 3:
        return ()
    if len(rest) == 3 or (len(rest) == 2 and min(shape[axis] for axis in rest[is_labelled:]) > _FEW_BODIES):
        named[rest.pop(0)] = "clips"
    named |= dict(zip(sorted(rest, key=shape.__getitem__, reverse=True), ("frames", "bodies"), strict=False))
    return tuple(named[axis] for axis in range(len(shape)))


def _advice(axes: Axes) -> str:
    return f"give --axes={','.join(axes)} if those are its axes"


def _in_order(array: np.ndarray, axes: Axes) -> np.ndarray:
    if array.ndim > len(axes):
        raise SkeljaxError(f"the shape {array.shape} does not have the axes {', '.join(axes)}")
    array = array.reshape(array.shape + (1,) * (len(axes) - array.ndim))
    return array.transpose([axes.index(axis) for axis in AXES if axis in axes])


def _split_values(
    values: Real[np.ndarray, "frames *bodies values"], layout: Layout | None, options: ReadOptions
) -> tuple[Real[np.ndarray, "count bodies joints channels"], Layout | None, str]:
    """Rows as joints and their channels, with the layout if their width tells it, and what they hold, in words."""
    if not values.size:
        raise SkeljaxError("the array is empty")
    values = values[..., options.leading_columns or 0 :]
    bodies, width = values.shape[1] if values.ndim == 3 else 1, values.shape[-1]
    if width in HOLISTIC_ROWS and not (layout and width % len(layout.joints) == 0):
        rows, others = values.reshape(len(values), bodies, width), (width - 4 * _POSE) // 3
        points = np.ones((len(rows), bodies, _POSE + others, 4), np.float32)
        points[:, :, :_POSE] = rows[..., : 4 * _POSE].reshape(len(rows), bodies, _POSE, 4)
        for axis in range(3):
            points[:, :, _POSE:, axis] = rows[..., 4 * _POSE + axis :: 3]
        return points, load_layout(HOLISTIC_ROWS[width]), "MediaPipe Holistic: a frame a row"
    options = dataclasses.replace(options, bodies=bodies) if values.ndim == 3 else options
    joints, reading = unflatten(values.reshape(len(values), -1), layout, options)
    return joints, layout, reading
