"""Clips saved as arrays: `.npy`, `.npz` and MATLAB's `.mat`."""

import contextlib
import dataclasses
import io
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np

from skeljax.errors import SkeljaxError, readable
from skeljax.formats.flat import unflatten
from skeljax.formats.matlab import load_matlab
from skeljax.formats.options import ReadOptions
from skeljax.formats.values import from_array, numeric, require_layout
from skeljax.limits import FASTEST, SLOWEST, check_size
from skeljax.skeleton import ClipInfo, Layout
from skeljax.skeleton.recording import Recording

_AXES = ("frames", "bodies", "joints", "channels")


def parse_npy(data: bytes, layout: Layout | None, options: ReadOptions) -> Recording:
    with readable(".npy file of numbers"):
        array = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    return arrange(array, layout, options)


def parse_npz(data: bytes, layout: Layout | None, options: ReadOptions) -> Recording:
    arrays = {}
    with readable(".npz file"), zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            # Arrays of Python objects would need unpickling, and are passed over.
            with contextlib.suppress(ValueError), archive.open(name) as member:
                arrays[name.removesuffix(".npy")] = np.lib.format.read_array(member, allow_pickle=False)
    return _from_named(arrays, layout, options)


def parse_mat(data: bytes, layout: Layout | None, options: ReadOptions) -> Recording:
    return _from_named(load_matlab(data), layout, options)


def arrange(array: Any, layout: Layout | None, options: ReadOptions) -> Recording:
    """An array with the axes that the options state, or with a frame in each row."""
    array, axes = numeric(array), options.axes
    reading = f"array of ({', '.join(axes) or 'frames, [bodies,] joints, channels'})"
    if axes:
        if array.ndim == len(axes) - 1 and axes[-1] == "frames":  # MATLAB drops a last axis of length 1
            array = array[..., None]
        if array.ndim != len(axes):
            raise SkeljaxError(f"the shape {array.shape} does not have the {len(axes)} axes of --axes")
        array = array.transpose([axes.index(axis) for axis in _AXES if axis in axes])
    elif array.ndim == 2:
        array, reading = unflatten(array[:, options.leading_columns or 0 :], layout, options)
    recording = from_array(array, require_layout(layout, *array.shape[-2:-1]), options=options)
    return dataclasses.replace(recording, read_as=reading)


def choose_key(candidates: list[str], named: Mapping[str, Any], options: ReadOptions) -> str:
    """The key of the joints: the one in the options, or the only one that could hold them."""
    if options.array_key in named:
        return str(options.array_key)
    if options.array_key is None and len(candidates) == 1:
        return candidates[0]
    if not candidates:
        raise SkeljaxError("the file holds no array of numbers that could be joints")
    raise SkeljaxError(
        f"say which array holds the joints: --array_key is one of {', '.join(map(repr, candidates[:8]))}"
    )


def with_stated(recording: Recording, named: Mapping[str, Any]) -> Recording:
    """Takes the rate and the label from the keys `fps` and `label`, where there are such."""
    fps, label = (_scalar(named.get(key)) for key in ("fps", "label"))
    if fps is not None and not (isinstance(fps, int | float) and SLOWEST <= fps <= FASTEST):
        raise SkeljaxError(f"its fps, {fps!r:.20}, is not a frame rate")
    info = ClipInfo(label="" if label is None else str(label).strip().removesuffix(".0"))
    return dataclasses.replace(recording, fps=float(fps or recording.fps), info=info)


def _from_named(arrays: Mapping[str, Any], layout: Layout | None, options: ReadOptions) -> Recording:
    tables = [key for key, array in arrays.items() if np.ndim(array) >= 2 and np.size(array) > 1]
    key = choose_key([key for key in tables if arrays[key].ndim > 2] or tables, arrays, options)
    return with_stated(arrange(arrays[key], layout, options), arrays)


def _scalar(value: Any) -> str | float | None:
    value = value.item() if isinstance(value, np.ndarray) and value.size == 1 else value
    return value if isinstance(value, str | int | float) else None
