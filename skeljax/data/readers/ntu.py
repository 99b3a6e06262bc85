"""NTU RGB+D's `.skeleton` text: a count of frames, then for each a count of bodies and 27 lines for each body."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Shaped

from skeljax.data.files import Files, naming
from skeljax.data.limits import MAX_BODIES, MAX_ROWS, check_shape, check_size
from skeljax.data.recording import Recording
from skeljax.errors import SkeljaxError
from skeljax.skeleton import load_layout

JOINTS = 25
FPS = 30.0
JOINT = np.dtype(
    [
        ("position", "f8", 3),  # x, y, z in metres
        ("depth", "f8", 2),  # x, y in the depth image
        ("color", "f8", 2),  # x, y in the colour image
        ("orientation", "f8", 4),  # w, x, y, z
        ("tracking_state", "i1"),
    ]
)
_BODY_LINE = [
    ("id", "i8"),  # near 2**56, where a float could not tell two people apart
    ("clipped_edges", "i1"),
    ("left_hand_confidence", "i1"),
    ("left_hand_state", "i1"),
    ("right_hand_confidence", "i1"),
    ("right_hand_state", "i1"),
    ("restricted", "i1"),
    ("lean", "f8", 2),
    ("tracking_state", "i1"),
]
BODY = np.dtype([*_BODY_LINE, ("joints", JOINT, JOINTS)])


class _Outline(NamedTuple):
    lines: list[bytes]
    counts: list[int]  # of bodies, in each frame
    starts: list[int]  # the index of each body's first line
    joint_lines: list[bytes]


def read_ntu_record(path: str | Path) -> list[Shaped[np.ndarray, " bodies"]]:
    """Every field of a `.skeleton` file, uncleaned: for each frame, a structured array of its bodies (`BODY`).

    For example, `record[0]["id"]` and `record[0]["joints"]["orientation"]`, which is (bodies, 25, 4).
    """
    with Files() as files, naming(path):
        if (file := files.find(path)) is None:
            raise SkeljaxError("no such file")
        check_size(file.size)
        outline = _outline(files.read(file))
        _check_lines(outline)
        bodies = np.zeros(len(outline.starts), BODY)
        if outline.starts:
            try:
                fields = np.loadtxt([outline.lines[at] for at in outline.starts], _BODY_LINE, ndmin=1, comments=None)
                bodies["joints"] = np.loadtxt(outline.joint_lines, JOINT, comments=None).reshape(-1, JOINTS)
            except ValueError:
                raise SkeljaxError("an id or a state is not a whole number in its range") from None
            bodies[list(fields.dtype.names or ())] = fields
        return np.split(bodies, np.cumsum(outline.counts))[:-1]


def parse_skeleton(data: bytes) -> Recording:
    """Positions and ids alone."""
    outline, layout = _outline(data), load_layout("kinect_v2")
    counts = np.array(outline.counts, int)
    slots = int(counts.max(initial=1))
    check_shape(len(counts), slots, JOINTS)
    filled = np.arange(slots) < counts[:, None]
    joints, ids = np.full((*filled.shape, JOINTS, 3), np.nan, np.float32), np.zeros(filled.shape, np.int64)
    if outline.starts:
        try:
            joints[filled] = layout.positions(_positions(data, outline))
            ids[filled] = [int(outline.lines[at].split(None, 1)[0]) for at in outline.starts]
        except (ValueError, IndexError, OverflowError):
            _check_lines(outline)
            raise SkeljaxError("a body's id is not a whole number, or a position is not a plain number") from None
    return Recording(joints, layout, FPS, ids, reading="NTU .skeleton: x, y, z and the body's id")


def _positions(data: bytes, outline: _Outline) -> Float[np.ndarray, "bodies 25 3"]:
    # Reading three columns would hide a line that lacks a value, so the spaces are counted.
    if np.count_nonzero(np.frombuffer(data, np.uint8) == ord(" ")) != len(outline.starts) * (9 + 11 * JOINTS):
        _check_lines(outline)
    _check_line(outline.lines, outline.starts[-1] + 1 + JOINTS, 12)
    values = np.loadtxt(outline.joint_lines, np.float32, usecols=(0, 1, 2), comments=None)
    return values.reshape(len(outline.starts), JOINTS, 3)


def _outline(data: bytes) -> _Outline:
    """Walks the lines that hold counts."""
    lines = data.removeprefix(b"\xef\xbb\xbf").split(b"\n", MAX_ROWS)
    outline, at = _Outline(lines, [], [], []), 0
    try:
        frames, at = int(lines[0]), 1
        check_shape(frames)
        for _ in range(frames):
            if not 0 <= (count := int(lines[at])) <= MAX_BODIES:
                raise SkeljaxError(f"line {at + 1}: {count} bodies in a frame, where the limit is {MAX_BODIES}")
            outline.counts.append(count)
            at += 1
            for _ in range(count):
                outline.starts.append(at)
                at += 1
                if int(lines[at]) != JOINTS:
                    raise SkeljaxError(f"line {at + 1}: expected {JOINTS}, the count of joints")
                outline.joint_lines.extend(lines[at + 1 : at + 1 + JOINTS])
                at += 1 + JOINTS
    except (ValueError, IndexError):
        if any(map(bytes.strip, lines[at:])):
            raise SkeljaxError(f"line {at + 1}: expected a count, as an NTU .skeleton file has there") from None
        at = len(lines) + 1
    if at > len(lines):
        raise SkeljaxError(f"the file is cut off in frame {len(outline.counts)}; copy or download it again")
    if any(map(bytes.strip, lines[at:])):
        raise SkeljaxError(f"line {at + 1}: the file goes on after the {frames} frames that it announces")
    return outline


def _check_lines(outline: _Outline) -> None:
    for start in outline.starts:
        _check_line(outline.lines, start, 10)
        for at in range(start + 2, start + 2 + JOINTS):
            _check_line(outline.lines, at, 12)


def _check_line(lines: list[bytes], at: int, count: int) -> None:
    try:
        found = len([float(value) for value in lines[at].split()])
    except ValueError:
        found = 0
    if found != count:
        raise SkeljaxError(f"line {at + 1}: expected {count} numbers; the file is cut off or damaged")
