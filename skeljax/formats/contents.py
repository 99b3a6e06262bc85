"""A file's named arrays as one recording, or as a data set: the joints, and what lies beside them."""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping

import numpy as np

from skeljax.errors import SkeljaxError, Skipped
from skeljax.formats.axes import Axes, arrange, axes_of, check_one_clip
from skeljax.formats.clock import is_time_name, to_seconds
from skeljax.formats.data_sets import clip_infos, read_clips
from skeljax.formats.handle import Handle, Parsed
from skeljax.formats.labels import label_names, label_texts, split_named, texts
from skeljax.formats.options import ReadOptions
from skeljax.formats.stored import Arrays, Stored
from skeljax.limits import FASTEST, MAX_CLIPS, SLOWEST, check_count
from skeljax.skeleton import ClipInfo, builtin_layouts
from skeljax.skeleton.clip import merge
from skeljax.skeleton.recording import Recording, Segment

CONFIDENCE_KEYS = (
    *("confidence", "confidences", "conf", "score", "scores", "visibility"),
    *("keypoint_score", "keypoint_scores"),
)
STATED_KEYS = ("fps", "label", "layout", "image_size")
_LABEL_KEYS = ("labels", "label", "y")


def from_arrays(arrays: Arrays, handle: Handle) -> Parsed:
    """What a file of named arrays holds: one array of joints, or one for each side of a split."""
    candidates = [key for key, array in arrays.items() if _may_be_joints(key, array)]
    candidates = [key for key in candidates if len(arrays[key].shape) > 2] or candidates
    sides = [key for key in candidates if _labels_of(key, arrays)]
    if handle.options.array_key is None and len(sides) > 1 and any(map(split_named, sides)):
        return itertools.chain.from_iterable(_side(key, arrays, handle) for key in sides)
    return from_key(choose_key(candidates, arrays, handle.options), arrays, handle)


def from_key(key: str, arrays: Arrays, handle: Handle, split: str = "") -> Parsed:
    """The array `key` as a recording, or as a data set if it has an axis of clips, which are then all in `split`."""
    handle, array, labels = as_stated(arrays, handle), arrays[key], _labels_of(key, arrays)
    check_count(array.shape[0] if labels else 0, MAX_CLIPS, "labels")
    names = label_texts(labels.read(), array.shape[0]) if labels else []
    axes = axes_of(array.shape, handle.layout, handle.options, len(names) or None)
    confidence = _confidence_of(array, axes, arrays)
    if "clips" in axes:
        infos = clip_infos(key, array.shape[axes.index("clips")], names, arrays, handle.file.name, split)
        options = dataclasses.replace(handle.options, fps=_stated_fps(arrays) or handle.options.fps)
        return read_clips(array, confidence, axes, infos, dataclasses.replace(handle, options=options))
    values = array.read()
    if not handle.options.axes:
        check_one_clip(values)
    recording = arrange(values, axes, handle.layout, handle.options, confidence.read() if confidence else None)
    recording = _with_times(with_stated(recording, arrays), arrays, handle.options)
    return _with_frame_labels(recording, names) if len(names) == len(recording.joints) > 1 else recording


def choose_key(candidates: list[str], named: Mapping[str, object], options: ReadOptions) -> str:
    """The key of the joints among `named`: the one in the options, or the only one of the `candidates`."""
    if options.array_key in named:
        return str(options.array_key)
    if len(candidates) == 1 and (options.array_key is None or "layout" in named):
        return candidates[0]
    if not candidates:
        raise SkeljaxError("the file holds no array of numbers that could be joints")
    flags = " or ".join(f"--array_key={key:.60}" for key in candidates[:8])
    raise SkeljaxError(f"say which array holds the joints: give {flags}")


def as_stated(arrays: Arrays, handle: Handle) -> Handle:
    """The handle with the built-in layout and the image's size that the keys `layout` and `image_size` state.

    A file that states its layout is in the usual order, whatever the options say of other files.
    """
    layout, options = builtin_layouts().get(str(_scalar(arrays, "layout"))), handle.options
    if layout:
        options = ReadOptions(fps=options.fps, image_size=options.image_size, time_unit=options.time_unit)
    if "image_size" in arrays and arrays["image_size"].size == 2 and layout:
        options = dataclasses.replace(options, image_size="x".join(texts(arrays["image_size"].read())))
    return dataclasses.replace(handle, layout=layout, options=options) if layout else handle


def with_stated(recording: Recording, arrays: Arrays) -> Recording:
    """The recording with the rate and the label that the keys `fps` and `label` state."""
    fps, label = _stated_fps(arrays), _scalar(arrays, "label")
    if fps is None and label is None:
        return recording
    info = ClipInfo(label="" if label is None else texts(np.array(label))[0])
    return dataclasses.replace(recording, fps=fps or recording.fps, info=merge(recording.info, info))


def _stated_fps(arrays: Arrays) -> float | None:
    fps = _scalar(arrays, "fps")
    if fps is not None and not (isinstance(fps, int | float) and SLOWEST <= fps <= FASTEST):
        raise SkeljaxError(f"its fps, {fps!r:.20}, is not a frame rate")
    return None if fps is None else float(fps)


def _scalar(arrays: Arrays, key: str) -> str | float | None:
    if key not in arrays or arrays[key].size != 1 or arrays[key].dtype.kind not in "fiuSU":
        return None
    value = arrays[key].read()
    return texts(value)[0] if value.dtype.kind in "SU" else value.item()


def _may_be_joints(key: str, array: Stored) -> bool:
    is_table = len(array.shape) > 1 and array.size > 1 and array.dtype.kind in "fiu"
    return is_table and key.lower() not in (*CONFIDENCE_KEYS, *STATED_KEYS, "labels") and not is_time_name(key)


def _labels_of(key: str, arrays: Arrays) -> Stored | None:
    """The array beside `key` that has a label for each of its clips, or for each of its frames."""
    names = label_names(key) if len(arrays) > 1 else []
    if not split_named(key):
        names = [name for name in (*names, *_LABEL_KEYS) if name in arrays and arrays[name].size > 1]
    for labels in (arrays[name] for name in names if name in arrays and name != key):
        fits = any(count in arrays[key].shape for count in (labels.shape[0], labels.size)) if labels.shape else False
        if fits and len(labels.shape) < 3 and labels.dtype.kind in "fiubSU":
            return labels
    return None


def _confidence_of(array: Stored, axes: Axes, arrays: Arrays) -> Stored | None:
    """A score for each frame or body, and not for each joint, is none."""
    sizes = [(axis, size) for axis, size in zip(axes, array.shape, strict=False) if axis != "channels"]
    for stated in (other for key, other in arrays.items() if key.lower() in CONFIDENCE_KEYS and other is not array):
        if len(stated.shape) == len(sizes) and all(
            size == other or (axis == "values" and other > 2 and size // other in (2, 3))
            for (axis, size), other in zip(sizes, stated.shape, strict=True)
        ):
            return stated
    return None


def _with_times(recording: Recording, arrays: Arrays, options: ReadOptions) -> Recording:
    keys = [key for key in arrays if key == options.time_column or is_time_name(key)]
    keys = [key for key in keys if arrays[key].size == len(recording.joints) and arrays[key].dtype.kind in "fiuU"]
    if not keys or options.time_column == "none":
        return recording
    key = options.time_column if options.time_column in keys else keys[0]
    stamps = arrays[str(key)].read().ravel()
    if "written_by" in arrays and stamps.dtype.kind == "f" and len(stamps) > 1 and (np.diff(stamps) > 0).all():
        return dataclasses.replace(recording, times=stamps, fps=1 / float(np.median(np.diff(stamps))))  # by `poses`
    return dataclasses.replace(recording, times=to_seconds(stamps, str(key), options.time_unit, options.fps))


def _with_frame_labels(recording: Recording, labels: list[str]) -> Recording:
    runs = [(label, len(list(run))) for label, run in itertools.groupby(labels)]
    if len(runs) == 1:
        return dataclasses.replace(recording, info=ClipInfo(label=labels[0]))
    ends = itertools.accumulate(length for _, length in runs)
    spans = [(end - length, end, label) for (label, length), end in zip(runs, ends, strict=True) if label]
    return dataclasses.replace(recording, segments=tuple(Segment(a, b, ClipInfo(label=label)) for a, b, label in spans))


def _side(key: str, arrays: Arrays, handle: Handle) -> Iterator[Recording | Skipped]:
    """CTR-GCN's `x_train` and `x_test` hold two bodies of a Kinect v2 in each row."""
    layout = handle.layout or builtin_layouts()["kinect_v2"]
    if arrays[key].shape[2:] == (150,) and (len(layout.joints), layout.channels) == (25, "xyz"):
        handle = dataclasses.replace(handle, layout=layout, options=dataclasses.replace(handle.options, bodies=2))
    parsed = from_key(key, arrays, handle, split_named(key) or "train")
    if isinstance(parsed, Recording):
        raise SkeljaxError(f"{key} holds one clip, not a data set; give --array_key={key} to read it alone")
    return parsed
