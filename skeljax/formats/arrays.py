"""Files of arrays: `.npy` with any labels beside it, `.npz`, MATLAB's `.mat`, and HDF5."""

import contextlib
import dataclasses
import itertools
import re
from collections.abc import Callable, Iterator

import numpy as np

from skeljax.errors import SkeljaxError, Skipped, naming, readable
from skeljax.extras import require_modules
from skeljax.formats.contents import from_arrays, from_key
from skeljax.formats.corpora import KINETICS_IMAGE, ntu_info
from skeljax.formats.files import File, Files
from skeljax.formats.handle import Handle, Parsed
from skeljax.formats.hdf5 import open_hdf5
from skeljax.formats.labels import split_named, texts
from skeljax.formats.matlab import is_hdf5, load_matlab
from skeljax.formats.named import from_named_joints
from skeljax.formats.stored import Arrays, Stored, open_npy, open_npz, read_npy_header
from skeljax.formats.unpickling import as_array, load_pickle
from skeljax.limits import MAX_LABEL_BYTES, check_size
from skeljax.skeleton import builtin_layouts
from skeljax.skeleton.recording import Recording


def parse_npy(handle: Handle) -> Parsed:
    """One clip, or a data set whose labels lie beside it, as ST-GCN's `train_data.npy` has `train_label.pkl`."""
    try:
        arrays, split = {"joints": open_npy(handle.open)}, split_named(handle.file.name)
    except SkeljaxError:
        check_size(handle.file.size)  # only a data set may be larger
        raise
    if labels := handle.file.labels:
        with naming(labels.name):
            arrays |= {key: Stored.of(array) for key, array in _read_labels(labels, handle.files).items()}
    if "names" in arrays:
        handle = _as_stgcn(handle, arrays)
        split = "test" if split == "validation" else split  # ST-GCN tests on what it calls val
    return from_key("joints", arrays, handle, split)


def parse_npz(handle: Handle) -> Parsed:
    """One clip, or a data set, as CTR-GCN's with its `x_train`, `y_train`, `x_test` and `y_test`."""
    return _while_open(handle, open_npz)


def parse_hdf5(handle: Handle) -> Parsed:
    """One clip, a data set, or SLEAP's tracks."""
    return _while_open(handle, open_hdf5)


def parse_mat(handle: Handle) -> Parsed:
    """One clip or a data set, in any of MATLAB's versions."""
    if is_hdf5(handle.files.read(handle.file, 128)):
        require_modules("h5py", extra="formats", purpose="reading MATLAB 7.3 files")
        return parse_hdf5(handle)
    check_size(handle.file.size)
    return from_arrays({name: Stored.of(array) for name, array in load_matlab(handle.read()).items()}, handle)


def _while_open(handle: Handle, opener: Callable[..., contextlib.AbstractContextManager[Arrays]]) -> Parsed:
    """A data set is read as its clips are asked for, so its file stays open until the last."""
    with contextlib.ExitStack() as stack:
        arrays = stack.enter_context(opener(stack.enter_context(handle.open())))
        if any(key.startswith("df_with_missing/") for key in arrays):
            raise SkeljaxError("DeepLabCut's .h5 names its columns in a pickle; use the .csv that it writes too")
        is_sleap = {"tracks", "node_names", "point_scores"} <= arrays.keys()
        parsed = _sleap(arrays, handle) if is_sleap else from_arrays(arrays, handle)
        return parsed if isinstance(parsed, Recording) else _then_close(parsed, stack.pop_all())


def _then_close(clips: Iterator[Recording | Skipped], stack: contextlib.ExitStack) -> Iterator[Recording | Skipped]:
    with stack:
        yield from clips


def _sleap(arrays: Arrays, handle: Handle) -> Recording:
    """Its analysis file has (tracks, 2, nodes, frames) in pixels, and no score for a point that a person placed."""
    values = np.concatenate([arrays["tracks"].read(), arrays["point_scores"].read()[:, None]], 1).transpose(3, 0, 2, 1)
    recording = from_named_joints(texts(arrays["node_names"].read()), values, "xyc", handle.options)
    ids = np.broadcast_to(np.arange(values.shape[1]), values.shape[:2])
    return dataclasses.replace(recording, ids=ids, read_as="SLEAP: tracks and point_scores")


def _read_labels(file: File, files: Files) -> dict[str, np.ndarray]:
    """`labels`, and `names` where there are such."""
    check_size(file.size, MAX_LABEL_BYTES)
    if file.suffix in (".txt", ".csv"):
        return {"labels": _label_lines(files.read(file).decode("utf-8-sig", "replace"))}
    with readable("file of labels"), files.open(file) as stream:
        if file.suffix == ".npy" and not read_npy_header(stream)[2].hasobject:
            return {"labels": open_npy(lambda: files.open(file)).read()}
        contents = load_pickle(stream)
        if isinstance(contents, list | tuple) and len(contents) == 2 and as_array(contents[0]).ndim:
            return {"names": as_array(contents[0]), "labels": as_array(contents[1])}
        return {"labels": as_array(contents)}


def _label_lines(text: str) -> np.ndarray:
    lines = list(filter(None, (line.strip(' \t"') for line in text.splitlines())))
    labels = as_array(lines[1:] if lines and lines[0].lower() in ("label", "labels", "class") else lines)
    with contextlib.suppress(ValueError):
        return labels.astype(float)  # `np.savetxt` writes 1 as 1.000e+00
    return labels


def _has_depth(clips: Stored) -> bool:
    """Whether the first clip's third channel cannot be a score, as it is for OpenPose's 25 joints."""
    return any(clip[2].min() < 0 or clip[2].max() > 1.5 for clip in itertools.islice(clips.along(0), 1))


def _as_stgcn(handle: Handle, arrays: Arrays) -> Handle:
    """ST-GCN has NTU's joints, or those of Kinetics-skeleton: fractions of the image from its middle, and a score."""
    if re.search("bone|motion", handle.file.name):
        raise SkeljaxError("it holds bones or motions, which are made from the joints; use the file of joints")
    shape, layout, options = arrays["joints"].shape, handle.layout, handle.options
    if len(shape) != 5 or options.layout is not None:
        return handle
    is_ntu = any(map(ntu_info, texts(arrays["names"].read()[:1])))
    if (shape[1], shape[3]) == (3, 25) and (is_ntu or (layout is None and _has_depth(arrays["joints"]))):
        layout = builtin_layouts()["kinect_v2"]
    elif (shape[1], shape[3]) == (3, 18) and (layout is None or len(layout.joints) != 18):
        layout = builtin_layouts()["openpose_18"]
    if layout == builtin_layouts()["openpose_18"]:
        options = dataclasses.replace(options, image_size=options.image_size or KINETICS_IMAGE)
    return dataclasses.replace(handle, layout=layout, options=options)
