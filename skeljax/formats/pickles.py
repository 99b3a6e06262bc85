"""The pickles of pyskl and MMAction2, each a whole data set. No code that a file names is run."""

import dataclasses
import logging
import math
import pickle
import pickletools
import re
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from skeljax.errors import SkeljaxError, Skipped, readable
from skeljax.formats.corpora import ntu_info
from skeljax.formats.handle import Handle
from skeljax.formats.options import ReadOptions
from skeljax.formats.values import from_array, require_layout
from skeljax.names import SPLITS
from skeljax.skeleton import ClipInfo, Layout, load_layout
from skeljax.skeleton.clip import merge
from skeljax.skeleton.recording import Recording

logger = logging.getLogger(__name__)


def parse_pickle(handle: Handle) -> Iterator[Recording | Skipped]:
    layout, options = handle.layout, handle.options
    with readable("pyskl pickle"), handle.open() as stream:
        _check_claims(stream)
        contents = _Unpickler(stream, encoding="latin1").load()
        annotations = contents.get("annotations") if isinstance(contents, dict) else contents
        if not isinstance(annotations, list) or not annotations:
            raise SkeljaxError("not a pyskl pickle: it has no list of annotations")
        splits = _splits(contents.get("split") or {}, options.pickle_split) if isinstance(contents, dict) else {}
    for index, annotation in enumerate(annotations):
        name = f"annotation {index}"
        try:
            with readable("annotation"):
                stated = annotation.get("frame_dir") or annotation.get("filename")
                name = stated if isinstance(stated, str) else name
                recording = _recording(annotation, ClipInfo(name, split=splits.get(name, "")), layout, options)
            yield recording
        except SkeljaxError as error:
            yield Skipped(name, str(error))


def _check_claims(stream: IO[bytes]) -> None:
    """Unpickling would first make room for any length or memo index that a damaged file claims."""
    for count, (opcode, argument, _) in enumerate(pickletools.genops(stream)):
        if opcode.name in ("PUT", "LONG_BINPUT") and int(argument or 0) > count:
            raise ValueError("a memo index is out of range")
    stream.seek(0)


def _recording(annotation: dict[str, Any], info: ClipInfo, layout: Layout | None, options: ReadOptions) -> Recording:
    keypoints, ntu = _unwrapped(annotation.get("keypoint")), ntu_info(info.name)
    if not isinstance(keypoints, np.ndarray) or keypoints.ndim != 4:
        raise SkeljaxError("its keypoint is not an array of (bodies, frames, joints, channels)")
    keypoints = np.swapaxes(keypoints, 0, 1)
    if options.layout is None and keypoints.shape[2:] == (25, 3) and ntu:
        layout = load_layout("kinect_v2")
    elif options.layout is None and keypoints.shape[2:] == (17, 2) and "keypoint_score" in annotation:
        layout = load_layout("coco")
    recording = from_array(keypoints, require_layout(layout, keypoints.shape[2]), options=options)
    label = _unwrapped(annotation.get("label", ""))
    if not isinstance(label, str | int | np.integer):
        raise SkeljaxError("its label is neither a whole number nor text")
    info = merge(ntu or info, dataclasses.replace(info, label=str(label)))
    return dataclasses.replace(recording, info=info, corpus="ntu" if ntu else "", read_as="pyskl pickle: keypoint")


def _splits(lists: dict[str, list[str]], chosen: str | None) -> dict[str, str]:
    """The side of each clip, from lists named as `xsub_train`, `train1` or `train`."""
    families: dict[str, dict[str, list[str]]] = {}
    for key, names in lists.items():
        if side := re.search("|".join(sorted(SPLITS, reverse=True)), key):
            families.setdefault(key.replace(side[0], "").strip("_-"), {})[SPLITS[side[0]]] = names
    if chosen is not None and chosen not in families:
        raise SkeljaxError(f"it has no split {chosen!r}; --pickle_split is one of {', '.join(map(repr, families))}")
    if chosen is None and len(families) != 1:
        if families:
            logger.info("The pickle has the splits %s; --pickle_split makes one the given split", ", ".join(families))
        return {}
    sides = families[next(iter(families)) if chosen is None else chosen]
    if "test" not in sides:  # pyskl tests on what it calls val
        sides["test"] = sides.pop("validation", [])
    return {name: side for side in ("train", "validation", "test") for name in sides.get(side, [])}


class _Dtype:
    """Stands in for `np.dtype`, whose own unpickling would let a file make pointers out of bytes."""

    def __init__(self, code: str, *_: object) -> None:
        self.code, self.order = code, "="

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.order = state[1]

    def array(self, data: bytes | str, shape: tuple[int, ...], order: str = "C") -> np.ndarray | None:
        """None for anything but numbers and text."""
        if not re.fullmatch(r"[<>=|][fiubU]\d{1,4}", self.order + self.code):
            return None
        buffer = data.encode("latin1") if isinstance(data, str) else data
        values = np.frombuffer(buffer, self.order + self.code, math.prod(shape))
        return values.reshape(shape, order="F" if order == "F" else "C")


class _Array:
    """Stands in for an array, which a pickle first makes empty and then fills."""

    def __init__(self, *_: object) -> None:
        self.values: np.ndarray | None = None

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, dtype, fortran, data = state[-4:]
        self.values = dtype.array(data, shape, "F" if fortran else "C")


def _unwrapped(value: Any) -> Any:
    value = value.values if isinstance(value, _Array) else value
    return value.item() if isinstance(value, np.ndarray) and value.shape in ((), (1,)) else value


def _from_buffer(data: bytes, dtype: _Dtype, shape: tuple[int, ...], order: str, axes: Any = None) -> np.ndarray | None:
    values = dtype.array(data, shape, order)
    return values if axes is None or values is None else values.transpose(axes)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        # New functions each time, since a pickle can set attributes on what it is given.
        allowed: dict[str, Any] = {
            "numpy.dtype": lambda *arguments: _Dtype(*arguments),
            "numpy.ndarray": None,
            "numpy.core.multiarray._reconstruct": lambda *_: _Array(),
            "numpy.core.multiarray.scalar": lambda dtype, data: _unwrapped(dtype.array(data, ())),
            "numpy.core.numeric._frombuffer": lambda *arguments: _from_buffer(*arguments),
            "_codecs.encode": lambda text, _: text.encode("latin1"),
            "__builtin__.bytes": lambda: b"",
            "collections.OrderedDict": lambda: {},
        }
        if (full_name := f"{module.replace('._core', '.core')}.{name}") not in allowed:
            raise SkeljaxError(f"the pickle asks for {full_name[:60]!r}; only lists, dicts and arrays are loaded")
        return allowed[full_name]
