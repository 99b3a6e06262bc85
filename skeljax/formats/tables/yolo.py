"""What Ultralytics YOLO's `save_txt` writes: a file for each image, and in it a row for each person.

A row is the class, the box's centre and size, x, y and mostly a confidence for each keypoint, and perhaps the box's
confidence and the track's id. Lengths are fractions of the image.
"""

import dataclasses
import re
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from skeljax.errors import SkeljaxError, naming
from skeljax.formats.flat import size_notes, unit_confidence, with_dimensions
from skeljax.formats.frame_files import frame_contents
from skeljax.formats.frames import body_ids, into_frames, numbered_places
from skeljax.formats.handle import Handle
from skeljax.formats.tables.cells import to_number
from skeljax.formats.tables.columns import find_coordinates
from skeljax.formats.tables.header import Header
from skeljax.formats.tables.labels import label_segments
from skeljax.formats.values import from_array
from skeljax.limits import MAX_BODIES, check_count
from skeljax.skeleton import Layout, load_layout
from skeljax.skeleton.inferring import layout_of_file
from skeljax.skeleton.recording import Recording

_BOX = 5  # columns before the keypoints
_MODELS = {17: "coco", 21: "mediapipe_hand"}  # the keypoints of Ultralytics' own data sets of people and of hands
_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*\d{1,3}(?: [01](?:\.\d*)?| [\d.]+e-\d+){4} ")


class _Form(NamedTuple):
    """How a row goes on after the box."""

    joints: int
    values: int

    @property
    def end(self) -> int:
        return _BOX + self.joints * self.values


def is_yolo_text(head: bytes) -> bool:
    """Whether the start of a file is of YOLO's rows for one image, in which no two boxes are nearly the same."""
    rows = _first_rows(head)
    if not rows or _form(rows) is None:
        return False
    boxes = np.array([row[1:_BOX] for row in rows])
    are_alike = np.abs(boxes[:, None] - boxes).max(-1) < 0.05 * boxes[:, 2:].max(-1)
    return bool(are_alike.sum() == len(boxes))


def yolo_header(head: bytes) -> Header | None:
    """A header for a file to which the rows of a whole video were appended, or None if it is no such file."""
    rows = _first_rows(head)
    if not rows or (form := _form(rows)) is None:
        return None
    joints = load_layout(_MODELS[form.joints]).joints if form.joints in _MODELS else range(form.joints)
    points = [f"{joint} {channel}" for joint in joints for channel in ("x", "y", "conf")[: form.values]]
    last = max(rows, key=len)[form.end :]
    names = (*[""] * _BOX, *points, *[""] * (len(last) == 2 or not _has_id(last)), "track_id")
    return Header(names, 1, find_coordinates(names), maker="YOLO")


def parse_yolo_frames(handle: Handle) -> Recording:
    """One clip from the files `VIDEO_1.txt`, `VIDEO_2.txt` and so on. An image in which no one was found has none."""
    numbers, contents = frame_contents(handle) if handle.file.frames else ([1], [(handle.file, handle.read())])
    places, stride = numbered_places(numbers, first=1)
    counts, rows, form = [0] * (places[-1] + 1), [], None
    for place, (file, data) in zip(places, contents, strict=True):
        with naming(file.name):
            form = form or _form(_first_rows(data), handle.layout)
            own = _rows(data, form)
        counts[place] += len(own)
        rows += own
    if form is None:
        raise SkeljaxError("no frame has a body in it")
    recording = _recording(rows, counts, form, handle)
    return dataclasses.replace(recording, fps=recording.fps / stride)


def _recording(rows: list[list[float]], counts: list[int], form: _Form, handle: Handle) -> Recording:
    values = np.array([row[_BOX : form.end] for row in rows], np.float32).reshape(-1, form.joints, form.values)
    confidence = unit_confidence(values[..., 2]) if form.values == 3 else None
    recording = from_array(
        into_frames(values[..., :2], counts, np.nan),
        _layout(values[..., :2], handle.layout),
        options=handle.options,
        confidence=None if confidence is None else into_frames(confidence, counts, np.nan),
    )
    ids = body_ids([int(row[-1]) if _has_id(row[form.end :]) else None for row in rows])
    notes = ["id from the last column"] * (ids is not None) + size_notes(values, recording.layout, handle.options)
    recording = dataclasses.replace(
        recording,
        ids=None if ids is None else into_frames(ids, counts, 0),
        read_as="; ".join(["YOLO: a file a frame, a person a row", *notes]),
    )
    if handle.options.label_column not in ("0", "class"):
        return recording
    classes, codes = np.unique([row[0] for row in rows], return_inverse=True)
    return label_segments(recording, [f"{name:g}" for name in classes], into_frames(codes, counts, -1))


def _layout(points: Float[np.ndarray, "poses joints 2"], given: Layout | None) -> Layout:
    count = points.shape[1]
    if given and len(given.joints) == count and (given.dimensions == 2 or given.name.startswith("mediapipe")):
        return with_dimensions(given, 2)
    if count in _MODELS:
        return with_dimensions(load_layout(_MODELS[count]), 2)
    names = [str(joint) for joint in range(count)]
    return layout_of_file(names, np.where(points == 0, np.nan, points), channels="xy").layout


def _rows(data: bytes, form: _Form | None) -> list[list[float]]:
    rows = []
    for number, line in enumerate(data.removeprefix(b"\xef\xbb\xbf").splitlines(), 1):
        if cells := line.split():
            if form is None or not form.end <= len(cells) <= form.end + 2:
                expected = f", where {form.end} are expected" if form else ""
                raise SkeljaxError(f"line {number}: {len(cells)} cells{expected}; is the file cut off?")
            try:
                rows.append(list(map(float, cells)))
            except ValueError:
                with naming(f"line {number}"):
                    rows.append([to_number(cell.decode("utf-8", "replace")) for cell in cells])
            check_count(len(rows), MAX_BODIES, "bodies in a frame")
    return rows


def _first_rows(head: bytes) -> list[list[float]]:
    """The first few whole rows if they begin as YOLO's do, and else none."""
    if not _START.match(head):
        return []
    lines = head[:8192].removeprefix(b"\xef\xbb\xbf").splitlines()
    try:
        rows = [list(map(float, line.split())) for line in (lines[:-1] or lines if head[8192:] else lines)]
    except ValueError:
        return []
    return [row for row in rows if len(row) > _BOX]


def _form(rows: list[list[float]], given: Layout | None = None) -> _Form | None:
    """The one in which the keypoints of the first rows lie in their boxes."""
    width = len(rows[0]) - _BOX if rows else 0
    counts = [*([len(given.joints)] if given else []), *_MODELS]
    forms = [_Form(joints, values) for joints in counts for values in (3, 2) if 0 <= width - joints * values <= 2]
    forms += [_Form(width // values, values) for values in (3, 2) if width >= 3 * values]
    return next((form for form in forms if _lie_in_boxes([row for row in rows[:4] if row[form.end - 1 :]], form)), None)


def _lie_in_boxes(rows: list[list[float]], form: _Form) -> bool:
    """Unsure keypoints are anywhere, and the seen ones span much of their box."""
    inside = seen = 0
    for _, left_right, up_down, width, height, *rest in rows:
        points = [(rest[at], rest[at + 1]) for at in range(0, form.joints * form.values, form.values) if rest[at]]
        inside += sum(abs(x - left_right) <= 0.6 * width and abs(y - up_down) <= 0.6 * height for x, y in points)
        seen += len(points)
    return inside > 0.7 * seen


def _has_id(last: list[float]) -> bool:
    """Whether what follows the keypoints ends in an id, and not in the box's confidence."""
    return bool(last) and last[-1].is_integer() and last[-1] >= 1
