"""NTU RGB+D's `.skeleton` text: a count of frames, then for each a count of bodies and 27 lines for each body."""

import contextlib
import io
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float, Int, Shaped

from skeljax.errors import SkeljaxError, naming
from skeljax.formats.decimals import parse_decimals
from skeljax.formats.files import Files
from skeljax.formats.values import to_positions
from skeljax.limits import MAX_BODIES, MAX_FRAMES, check_shape, check_size, count_lines
from skeljax.skeleton import load_layout
from skeljax.skeleton.recording import Recording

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
BODY = np.dtype(
    [
        ("id", "i8"),  # near 2**56, where a float could not tell two people apart
        ("clipped_edges", "i1"),
        ("left_hand_confidence", "i1"),
        ("left_hand_state", "i1"),
        ("right_hand_confidence", "i1"),
        ("right_hand_state", "i1"),
        ("restricted", "i1"),
        ("lean", "f8", 2),
        ("tracking_state", "i1"),
        ("joints", JOINT, JOINTS),
    ]
)

# What follows each of a body's numbers, and which of them are positions, in a file as the makers wrote it.
_SEPARATORS = np.frombuffer(b" " * 9 + b"\n\n" + (b" " * 11 + b"\n") * JOINTS, np.uint8)
_POSITIONS = 11 + np.arange(12 * JOINTS).reshape(JOINTS, 12)[:, :3].ravel()
_STATES = _POSITIONS[::3] + 11
_SKIM_BYTES = 64 * 2**20  # skimming takes several times the memory of the text


def read_ntu_record(path: str | Path) -> list[Shaped[np.ndarray, " bodies"]]:
    """Every field of a `.skeleton` file, uncleaned: for each frame, a structured array of its bodies (`BODY`).

    For example, `record[0]["id"]` and `record[0]["joints"]["orientation"]`, which is (bodies, 25, 4).
    """
    with Files() as files, naming(path):
        if (file := files.find(path)) is None:
            raise SkeljaxError("no such file")
        check_size(file.size)
        counts, bodies = _read_all(files.read(file))
    return np.split(bodies, np.cumsum(counts, dtype=int))[:-1]


def parse_skeleton(data: bytes) -> Recording:
    """The positions and ids in a file's bytes. A joint that is tracked has the confidence 1, and one inferred 0.5."""
    try:
        counts, body_ids, positions, states = _skim(data)
    except (ValueError, IndexError, OverflowError):  # spaced in another way, or damaged
        counts, bodies = _read_all(data)
        body_ids, positions, states = bodies["id"], bodies["joints"]["position"], bodies["joints"]["tracking_state"]
    layout, slots = load_layout("kinect_v2"), max(max(counts, default=1), 1)
    check_shape(len(counts), slots, JOINTS)
    filled = np.arange(slots) < np.array(counts)[:, None]
    joints, ids = np.full((*filled.shape, JOINTS, 3), np.nan, np.float32), np.zeros(filled.shape, np.int64)
    confidence = np.zeros(joints.shape[:3], np.float32)
    joints[filled], ids[filled], confidence[filled] = to_positions(positions, layout), body_ids, states.clip(0, 2) / 2
    return Recording(
        joints, layout, FPS, ids, confidence=confidence, read_as="NTU .skeleton: x, y, z, tracking state, id"
    )


def _skim(
    data: bytes,
) -> tuple[list[int], Int[np.ndarray, " bodies"], Float[np.ndarray, "bodies 25 3"], Int[np.ndarray, "bodies 25"]]:
    """The count of bodies in each frame, and their ids, positions and states. Raises if a space is out of place."""
    if len(data) > _SKIM_BYTES:
        raise ValueError
    data = data.replace(b"\r", b"") if b"\r" in data else data
    if data[-2:-1].isspace() or not data.endswith(b"\n"):  # a copy costs a tenth of the parse
        data = data.rstrip() + b"\n"
    text = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(text <= ord(" "))  # of each number
    counts, firsts, at, end_of = list[int](), list[int](), 1, ends.data  # a memoryview gives plain ints, quickly
    for _ in range(int(data[: ends[0]])):
        counts.append(int(data[end_of[at - 1] : end_of[at]]))
        if not 0 <= counts[-1] <= MAX_BODIES:
            raise ValueError
        firsts += range(at + 1, at + 1 + counts[-1] * len(_SEPARATORS), len(_SEPARATORS))
        at += 1 + counts[-1] * len(_SEPARATORS)
    if at != len(ends):
        raise ValueError
    first = np.array(firsts, np.intp)[:, None]
    if (np.lib.stride_tricks.sliding_window_view(text[ends], len(_SEPARATORS))[firsts] != _SEPARATORS).any():
        raise ValueError
    ids = np.array([int(data[end_of[at - 1] : end_of[at]]) for at in firsts], np.int64)
    numbers = (first + _POSITIONS).ravel()
    last = ends[first + _STATES] - 1
    if (text[last - 1] != ord(" ")).any():  # a state is one digit
        raise ValueError
    positions = parse_decimals(data, ends[numbers - 1] + 1, ends[numbers]).reshape(-1, JOINTS, 3)
    return counts, ids, positions, text[last] - ord("0")


def _read_all(data: bytes) -> tuple[list[int], Shaped[np.ndarray, " bodies"]]:
    """The count of bodies in each frame, and the bodies. It goes line by line, and so can say what is wrong."""
    lines = _Lines(data)
    counts: list[int] = []
    bodies = []
    frames = lines.count("frames", MAX_FRAMES)
    for _ in range(frames):
        counts.append(lines.count("bodies", MAX_BODIES))
        bodies += [_body(lines) for _ in range(counts[-1])]
    if next(lines.rest, None):
        raise SkeljaxError(f"after line {lines.number}, the file goes on beyond the {frames} frames that it announces")
    return counts, np.array(bodies, BODY)


class _Lines:
    def __init__(self, data: bytes) -> None:
        count_lines(data)
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace")
        self.rest = ((number, line) for number, line in enumerate(text, 1) if not line.isspace())
        self.number = 0

    def numbers(self, count: int) -> list[Any]:
        """The next line's numbers. The first of 1 or of 10, a count or an id, is whole."""
        self.number, line = next(self.rest, (self.number, ""))
        if not line:
            raise SkeljaxError(f"the file is cut off after line {self.number}; copy or download it again")
        first, *others = line.split(None, count)
        with contextlib.suppress(ValueError):
            if len(others) == count - 1:
                return [float(first) if count == 12 else int(first), *map(float, others)]
        expected = {1: "a count", 10: "a whole id and 9 numbers", 12: "a joint's 12 numbers"}[count]
        raise SkeljaxError(f"line {self.number}: expected {expected}; the file is cut off, damaged or not NTU's")

    def count(self, things: str, most: int) -> int:
        if not 0 <= (count := self.numbers(1)[0]) <= most:
            raise SkeljaxError(f"line {self.number}: {count:,} {things}, where the limit is {most:,}")
        return count


def _body(lines: _Lines) -> Shaped[np.ndarray, ""]:
    head = lines.numbers(10)
    if lines.numbers(1) != [JOINTS]:
        raise SkeljaxError(f"line {lines.number}: expected {JOINTS}, the count of joints")
    rows = [lines.numbers(12) for _ in range(JOINTS)]
    joints = [(row[:3], row[3:5], row[5:7], row[7:11], row[11]) for row in rows]
    try:
        return np.array((*head[:7], head[7:9], head[9], joints), BODY)
    except (ValueError, OverflowError):
        raise SkeljaxError(f"line {lines.number}: the body that ends here has an id or a state out of range") from None
