"""Pickles: the data sets of pyskl and MMAction2, one of their annotations, or plain arrays."""

import dataclasses
import logging
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from skeljax.errors import SkeljaxError, Skipped, readable
from skeljax.formats.contents import from_arrays
from skeljax.formats.corpora import ntu_info
from skeljax.formats.handle import Handle, Parsed
from skeljax.formats.stored import Stored
from skeljax.formats.unpickling import as_array, load_pickle, unwrapped
from skeljax.formats.values import from_array, require_layout
from skeljax.limits import MAX_CLIPS, check_count
from skeljax.names import SPLITS
from skeljax.skeleton import ClipInfo, load_layout
from skeljax.skeleton.clip import merge
from skeljax.skeleton.recording import Recording

logger = logging.getLogger(__name__)


def parse_pickle(handle: Handle) -> Parsed:
    """The clips of a list of annotations, the clip of one annotation, or what arrays hold as in a `.npz` file."""
    with readable("pickle"), handle.open() as stream:
        contents = load_pickle(stream)
        named = contents if isinstance(contents, dict) else {}
        if "keypoint" in named:
            return _recording(named, ClipInfo(), handle)
        annotations = named.get("annotations", contents)
        if isinstance(annotations, list) and any(isinstance(item, dict) for item in annotations):
            check_count(len(annotations), MAX_CLIPS, "clips")
            return _clips(annotations, _splits(named.get("split") or {}, handle.options.pickle_split), handle)
        arrays = {str(key): Stored.of(as_array(value)) for key, value in (named or {"joints": contents}).items()}
    if not any(len(array.shape) > 1 for array in arrays.values()):
        raise SkeljaxError("the pickle holds neither pyskl's annotations nor an array of joints")
    return from_arrays(arrays, handle)


def _clips(annotations: list[Any], splits: dict[str, str], handle: Handle) -> Iterator[Recording | Skipped]:
    for index, annotation in enumerate(annotations):
        name = f"annotation {index}"
        try:
            with readable("annotation"):
                name = _name(annotation) or name
                recording = _recording(annotation, ClipInfo(name, split=splits.get(name, "")), handle)
            yield recording
        except SkeljaxError as error:
            yield Skipped(name, str(error))


def _name(annotation: dict[str, Any]) -> str:
    stated = annotation.get("frame_dir") or annotation.get("filename")
    return stated if isinstance(stated, str) else ""


def _recording(annotation: dict[str, Any], info: ClipInfo, handle: Handle) -> Recording:
    keypoints, scores = unwrapped(annotation.get("keypoint")), unwrapped(annotation.get("keypoint_score"))
    if not isinstance(keypoints, np.ndarray) or keypoints.ndim != 4:
        raise SkeljaxError("its keypoint is not an array of (bodies, frames, joints, channels)")
    layout, ntu = handle.layout, ntu_info(_name(annotation))
    if handle.options.layout is None and keypoints.shape[2:] == (25, 3) and ntu:
        layout = load_layout("kinect_v2")
    elif handle.options.layout is None and keypoints.shape[2:] == (17, 2) and scores is not None:
        layout = load_layout("coco")
    confidence = None if scores is None else as_array(scores).swapaxes(0, 1)
    layout = require_layout(layout, keypoints.shape[2])
    recording = from_array(keypoints.swapaxes(0, 1), layout, options=handle.options, confidence=confidence)
    label = unwrapped(annotation.get("label", ""))
    if not isinstance(label, str | int):
        raise SkeljaxError("its label is neither a whole number nor text")
    info = merge(ntu or info, dataclasses.replace(info, label="" if label == -1 else str(label)))
    return dataclasses.replace(recording, info=info, corpus="ntu" if ntu else "", read_as="pyskl pickle: keypoint")


def _splits(lists: dict[str, list[str]], chosen: str | None) -> dict[str, str]:
    """The side of each clip, from lists named as `xsub_train`, `train1` or `train`."""
    families: dict[str, dict[str, list[str]]] = {}
    for key, names in lists.items():
        if side := re.search("|".join(sorted(SPLITS, reverse=True)), key):
            families.setdefault(key.replace(side[0], "").strip("_-"), {})[SPLITS[side[0]]] = names
    if chosen is not None and chosen not in families:
        flags = " or ".join(f"--pickle_split={family}" for family in families if family)
        raise SkeljaxError(f"it has no split {chosen!r}; " + (f"give {flags}" if flags else "leave out --pickle_split"))
    if chosen is None and len(families) != 1:
        if families:
            logger.info("The pickle has the splits %s; to use one, give --pickle_split", ", ".join(families))
        return {}
    sides = families[next(iter(families)) if chosen is None else chosen]
    if "test" not in sides:  # pyskl tests on what it calls val
        sides["test"] = sides.pop("validation", [])
    return {name: side for side in ("train", "validation", "test") for name in sides.get(side, [])}
