"""Clips saved as JSON: nested lists, NW-UCLA's files, and frames as a live stream gives them."""

import dataclasses
import json
from typing import Any

from skeljax.errors import SkeljaxError, naming, readable
from skeljax.formats.arrays import arrange, choose_key, with_stated
from skeljax.formats.clock import to_seconds
from skeljax.formats.corpora import ucla_info
from skeljax.formats.frames import from_frames, stamps_of
from skeljax.formats.options import ReadOptions
from skeljax.formats.values import from_array, numeric
from skeljax.limits import MAX_JSON_VALUES, check_count, check_shape, count_lines
from skeljax.skeleton import Layout
from skeljax.skeleton.recording import Recording


def parse_json(data: bytes, layout: Layout | None, options: ReadOptions) -> Recording:
    _check_values(data)
    with readable("JSON file"):
        document = json.loads(data)
    if not isinstance(document, dict):
        return _from_list(document, layout, options)
    label = document.get("label")
    if (
        "skeletons" in document
        and isinstance(label, int)
        and (info := ucla_info(f"{document.get('file_name')}", label))
    ):
        recording = from_array(document["skeletons"], "kinect_v1", options.fps)
        return dataclasses.replace(recording, info=info, corpus="nw-ucla", read_as="NW-UCLA JSON: skeletons and label")
    nested = [key for key, value in document.items() if isinstance(value, list) and _any_of(value, list | dict)]
    return with_stated(_from_list(document[choose_key(nested, document, options)], layout, options), document)


def parse_json_lines(data: bytes, layout: Layout | None, options: ReadOptions) -> Recording:
    _check_values(data)
    check_shape(count_lines(data))
    frames = []
    for number, line in enumerate(data.splitlines(), 1):
        if line.strip():
            with naming(f"line {number}"), readable("line of JSON"):
                frames.append(json.loads(line))
    return _from_list(frames, layout, options)


def _check_values(data: bytes) -> None:
    if len(data) > MAX_JSON_VALUES:
        check_count(sum(map(data.count, b",[{")), MAX_JSON_VALUES, "JSON values")


def _from_list(frames: Any, layout: Layout | None, options: ReadOptions) -> Recording:
    if not isinstance(frames, list):
        raise SkeljaxError("expected a list of frames")
    check_shape(len(frames))
    try:
        array = numeric(frames)
    except SkeljaxError:
        return _from_frames(frames, layout, options)
    return arrange(array, layout, options)


def _from_frames(frames: list[Any], layout: Layout | None, options: ReadOptions) -> Recording:
    recording = from_frames(frames, layout, options)
    key, stamps = stamps_of(frames, options)
    times = to_seconds(stamps, key, options.time_unit, options.fps, default_unit="s")
    return dataclasses.replace(recording, times=times)


def _any_of(items: list[Any], kind: Any) -> bool:
    return any(isinstance(item, kind) for item in items)
