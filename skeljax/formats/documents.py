"""Clips saved as JSON: nested lists, frames as a live stream gives them, NW-UCLA's files and pose estimators'."""

import contextlib
import dataclasses
import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from skeljax.errors import SkeljaxError, naming, readable
from skeljax.formats.clock import is_time_name, to_seconds
from skeljax.formats.contents import CONFIDENCE_KEYS, STATED_KEYS, as_stated, choose_key, from_key, with_stated
from skeljax.formats.corpora import UCLA_FPS, ucla_info
from skeljax.formats.estimators import estimator_of
from skeljax.formats.frames import from_frames, stamps_of
from skeljax.formats.handle import Handle, Parsed
from skeljax.formats.stored import Stored
from skeljax.formats.unpickling import as_array
from skeljax.formats.values import from_array, numeric
from skeljax.limits import MAX_JSON_VALUES, check_count, check_shape, count_lines
from skeljax.skeleton.recording import Recording


def parse_json(handle: Handle) -> Parsed:
    """What a JSON file holds, by its keys."""
    document = load_json(handle.read())
    if read := estimator_of(document):
        with estimators_file():
            return read(document, handle)
    if not isinstance(document, dict):
        return _from_list(document, {}, handle)
    label = document.get("label")
    ucla = ucla_info(f"{document.get('file_name')}", label) if isinstance(label, int) else None
    if ucla and "skeletons" in document:
        recording = from_array(document["skeletons"], "kinect_v1", handle.options.fps or UCLA_FPS)
        return dataclasses.replace(recording, info=ucla, corpus="nw-ucla", read_as="NW-UCLA JSON: skeletons and label")
    nested = [key for key, value in document.items() if _is_nested(value) and key.lower() not in CONFIDENCE_KEYS]
    frames = document.pop(choose_key([key for key in nested if key != "labels"], document, handle.options))
    return _from_list(frames, _stated(document), handle)


def parse_json_lines(handle: Handle) -> Parsed:
    """A frame on each line."""
    data, frames = handle.read(), []
    _check_values(data)
    check_shape(count_lines(data))
    try:
        for number, line in enumerate(data.splitlines(), 1):  # noqa: B007 (a fault names it)
            if line.strip():
                frames.append(json.loads(line))
    except (ValueError, RecursionError):
        with naming(f"line {number}"), readable("line of JSON"):
            raise
    if read := estimator_of(frames):
        with estimators_file():
            return read(frames, handle)
    return _from_list(frames, {}, handle)


def load_json(data: bytes) -> Any:
    """A JSON document, if it is within the limit. A fault names its line."""
    _check_values(data)
    with readable("JSON file"):
        return json.loads(data)


@contextlib.contextmanager
def estimators_file() -> Iterator[None]:
    """Words what goes wrong in a document that began as an estimator's and does not go on so."""
    with readable("file of a pose estimator"):
        try:
            yield
        except KeyError as error:
            raise SkeljaxError(f"an entry lacks the key {error}, which its pose estimator always writes") from None


def _check_values(data: bytes) -> None:
    if len(data) > MAX_JSON_VALUES:
        check_count(sum(map(data.count, b",[{")), MAX_JSON_VALUES, "JSON values")


def _is_nested(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, list | dict) for item in value)


def _stated(document: dict[str, Any]) -> dict[str, Stored]:
    """The entries beside the joints that say something about them, as arrays."""
    arrays = {}
    for key, value in document.items():
        if key.lower() in (*CONFIDENCE_KEYS, *STATED_KEYS, "labels") or is_time_name(key):
            with contextlib.suppress(SkeljaxError):
                arrays[key] = Stored.of(numeric(value) if _is_nested(value) else as_array(value))
    return arrays


def _from_list(frames: Any, stated: dict[str, Stored], handle: Handle) -> Parsed:
    if not isinstance(frames, list):
        raise SkeljaxError("expected a list of frames")
    check_shape(len(frames))
    try:
        array: np.ndarray = numeric(frames)
    except SkeljaxError:
        return with_stated(_from_frames(frames, as_stated(stated, handle)), stated)
    return from_key("joints", stated | {"joints": Stored.of(array)}, handle)


def _from_frames(frames: list[Any], handle: Handle) -> Recording:
    recording, options = from_frames(frames, handle.layout, handle.options), handle.options
    key, stamps = stamps_of(frames, options)
    times = to_seconds(stamps, key, options.time_unit, options.fps, default_unit="s")
    return dataclasses.replace(recording, times=times)
