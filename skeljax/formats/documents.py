"""Clips saved as JSON: nested lists, NW-UCLA's files, and frames as a live stream gives them."""

import dataclasses
import json
from typing import Any

import numpy as np

from skeljax.errors import SkeljaxError, naming, readable
from skeljax.formats.arrays import arrange, choose_key, with_stated
from skeljax.formats.corpora import ucla_info
from skeljax.formats.flat import into_slots
from skeljax.formats.options import ReadOptions
from skeljax.formats.values import from_array, numeric, require_layout
from skeljax.limits import MAX_JSON_VALUES, check_count, check_shape, count_lines
from skeljax.skeleton import Layout
from skeljax.skeleton.recording import Recording


def parse_json(data: bytes, layout: Layout | None, options: ReadOptions) -> Recording:
    _check_values(data)
    with readable("JSON file"):
        document = json.loads(data, object_hook=_point)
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
                frames.append(json.loads(line, object_hook=_point))
    return _from_list(frames, layout, options)


def _check_values(data: bytes) -> None:
    if len(data) > MAX_JSON_VALUES:
        check_count(sum(map(data.count, b",[{")), MAX_JSON_VALUES, "JSON values")


def _point(entries: dict[str, Any]) -> Any:
    """A joint that is written as an object with x and y becomes a list."""
    if "x" in entries and "y" in entries:
        return [entries[axis] for axis in "xyz" if axis in entries]
    return entries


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
    """Frames that differ in their number of bodies, or that are objects with `bodies` and perhaps a `time`."""
    found = [(index, body) for index, frame in enumerate(frames) for body in _bodies(frame)]
    poses = numeric([_without_nulls(body.get("joints")) for _, body in found])
    if poses.ndim != 3:
        raise SkeljaxError('expected frames of joints, or of {"bodies": [{"joints": [[x, y, z], ...]}]}')
    names = [str(body["id"]) for _, body in found] if all("id" in body for _, body in found) else None
    values, ids = into_slots(poses, np.array([index for index, _ in found]), names, len(frames))
    recording = from_array(values, require_layout(layout, poses.shape[1]), options=options)
    stamps: list[Any] = [frame.get("time") if isinstance(frame, dict) else None for frame in frames]
    times = numeric(stamps).astype(float) if stamps.count(None) < len(stamps) else None
    if times is not None and not (times.ndim == 1 and (np.abs(times) < 1e12).all() and (np.diff(times) >= 0).all()):
        raise SkeljaxError('every frame needs a "time" in seconds, never decreasing, or none may have one')
    return dataclasses.replace(recording, ids=ids, times=times, read_as="JSON: a list of bodies for each frame")


def _bodies(frame: Any) -> list[dict[str, Any]]:
    bodies = (frame.get("bodies", [frame]) if isinstance(frame, dict) else frame) or []
    if not isinstance(bodies, list):
        raise SkeljaxError("expected a list of bodies or of joints in each frame")
    if any(isinstance(item, list) and _any_of(item, int | float) for item in bodies):
        bodies = [bodies]  # the frame is one body's joints
    return [body if isinstance(body, dict) else {"joints": body} for body in bodies if body]


def _without_nulls(joints: Any) -> Any:
    """A joint that is null becomes as many nulls as the others have values."""
    if not isinstance(joints, list) or None not in joints:
        return joints
    width = next((len(joint) for joint in joints if isinstance(joint, list)), 0)
    return [[None] * width if joint is None else joint for joint in joints]


def _any_of(items: list[Any], kind: Any) -> bool:
    return any(isinstance(item, kind) for item in items)
