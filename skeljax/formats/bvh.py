"""Biovision's BVH: a hierarchy of joints with their angles in each frame, from which their positions follow."""

import dataclasses
import io
import math
import re
import warnings
from dataclasses import dataclass, field

import numpy as np
from jaxtyping import Float

from skeljax.errors import SkeljaxError
from skeljax.formats.handle import Handle
from skeljax.formats.named import from_named_joints, upright_axis
from skeljax.limits import FASTEST, SLOWEST, check_count, check_shape
from skeljax.skeleton.layout import MAX_JOINTS
from skeljax.skeleton.recording import Recording

_MOTION = re.compile(rb"MOTION\s+Frames\s*:\s*(\d{1,18})\s+Frame\s+Time\s*:\s*(\S+)", re.IGNORECASE)
_MAX_HIERARCHY_BYTES = 2**20
_CHANNELS = {axis + kind: (kind, "xyz".index(axis)) for axis in "xyz" for kind in ("position", "rotation")}
_FRAMES_AT_ONCE = 4096  # every joint's rotation is kept for so many


@dataclass
class _Joint:
    name: str
    parent: int
    offset: list[float] = field(default_factory=lambda: [0.0] * 3)
    moves: dict[int, int] = field(default_factory=dict)  # for an axis, the column of the position along it
    turns: list[tuple[int, int]] = field(default_factory=list)  # each rotation's axis and column, in order


def parse_bvh(handle: Handle) -> Recording:
    """Each joint's place in the world, in the file's own unit. An end site has no name, and is left out."""
    data = handle.read()
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    if not (motion := _MOTION.search(data, 0, _MAX_HIERARCHY_BYTES)):
        raise SkeljaxError("not a BVH file: it has no lines MOTION, Frames: and Frame Time: after its hierarchy")
    joints, columns = _hierarchy(data[: motion.start()].decode("utf-8-sig", "replace"))
    frames, line = int(motion[1]), data.count(b"\n", 0, motion.end()) + 1
    check_shape(frames, 1, len(joints))
    fps = _rate(motion[2], line)
    table = _motion(data[motion.end() :], frames, columns, line)
    parts = [_positions(joints, table[first : first + _FRAMES_AT_ONCE]) for first in range(0, frames, _FRAMES_AT_ONCE)]
    points = np.concatenate(parts)
    names, parents = [joint.name for joint in joints], [joint.parent for joint in joints]
    up = upright_axis(points, _up_at_rest(joints))
    recording = from_named_joints(names, points[:, None], "xyz", handle.options, fps=fps, parents=parents, up=up)
    return dataclasses.replace(recording, read_as=f"BVH: forward kinematics, {handle.options.up_axis or up} up")


def _hierarchy(text: str) -> tuple[list[_Joint], int]:
    """The joints, each after its parent, and how many channels they have."""
    joints, columns, number = list[_Joint](), 0, 1
    open_joints: list[int | None] = [-1]  # the world, then each whose brace is open, with None for an end site
    opening: int | None = None  # whose brace comes next
    for number, line in enumerate(text.splitlines(), 1):
        for word, *rest in filter(None, map(str.split, re.split(r"([{}])", line))):
            keyword, current = word.upper(), open_joints[-1]
            try:
                if keyword in ("ROOT", "JOINT") and current is not None:
                    check_count(len(joints) + 1, MAX_JOINTS, "joints")
                    opening = len(joints)
                    joints.append(_Joint(" ".join(rest), current))
                elif keyword == "END":
                    opening = None
                elif keyword == "{":
                    open_joints.append(opening)
                elif keyword == "}" and len(open_joints) > 1:
                    open_joints.pop()
                elif keyword == "OFFSET" and current != -1:
                    x, y, z = map(float, rest)
                    if current is not None:
                        joints[current].offset = [x, y, z]
                elif keyword == "CHANNELS" and current is not None and current >= 0 and int(rest[0]) == len(rest) - 1:
                    columns = _add_channels(joints[current], rest[1:], columns)
                elif keyword != "HIERARCHY":
                    raise ValueError
            except (ValueError, KeyError, IndexError):
                raise SkeljaxError(
                    f"line {number}: {line.strip()[:100]!r} does not belong in a BVH hierarchy"
                ) from None
    if len(open_joints) > 1 or not columns:
        raise SkeljaxError(f"line {number}: the hierarchy ends with an open brace, or without any channel")
    return joints, columns


def _add_channels(joint: _Joint, names: list[str], column: int) -> int:
    for offset, name in enumerate(names):
        kind, axis = _CHANNELS[name.lower()]
        if kind == "position":
            joint.moves[axis] = column + offset
        else:
            joint.turns.append((axis, column + offset))
    if len(joint.turns) > 3:
        raise ValueError
    return column + len(names)


def _rate(text: bytes, line: int) -> float:
    """A frame time is written to a few digits, so a rate that is nearly whole is whole."""
    seconds = float(text) if _is_number(text) else 0
    if not 1 / FASTEST <= seconds <= 1 / SLOWEST:
        raise SkeljaxError(f"line {line}: the frame time, {text.decode(errors='replace'):.20}, is not in seconds")
    return float(round(1 / seconds)) if abs(round(1 / seconds) * seconds - 1) < 5e-4 else 1 / seconds


def _motion(data: bytes, frames: int, columns: int, first_line: int) -> Float[np.ndarray, "frames columns"]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of empty lines
            table = np.loadtxt(io.BytesIO(data), np.float32, comments=None, ndmin=2, max_rows=frames + 1)
    except ValueError:
        table = np.empty((0, 0), np.float32)
    if table.shape == (frames, columns) and frames:
        return table
    rows, number = 0, first_line
    for number, cells in enumerate(map(bytes.split, io.BytesIO(data)), first_line):
        rows += bool(cells)
        if wrong := [cell for cell in cells if not _is_number(cell)]:
            raise SkeljaxError(f"line {number}: {wrong[0].decode(errors='replace')!r:.30} is not a number")
        if cells and len(cells) != columns:
            raise SkeljaxError(f"line {number}: {len(cells)} values, where the hierarchy has {columns} channels")
        if rows > frames:
            raise SkeljaxError(f"line {number}: more rows than the {frames:,} that Frames: states; mend that line")
    raise SkeljaxError(f"line {number}: the file ends after {rows:,} of its {frames:,} frames; copy it again")


def _is_number(text: bytes) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _positions(
    joints: list[_Joint], table: Float[np.ndarray, "frames columns"]
) -> Float[np.ndarray, "frames joints 3"]:
    """Forward kinematics. A joint's rotation is kept as where its three axes point in the world, each (3, frames)."""
    channels = np.ascontiguousarray(table.T)
    with np.errstate(invalid="ignore", over="ignore"):
        angles = channels * np.float32(np.pi / 180)
        cosines, sines = np.cos(angles), np.sin(angles)
        places = np.zeros((len(joints) + 1, 3, len(table)), np.float32)  # the last is the world's, at index -1
        frames_of_reference = {-1: list(np.eye(3, dtype=np.float32)[..., None])}
        parents = {joint.parent for joint in joints}
        for index, joint in enumerate(joints):
            axes, places[index] = frames_of_reference[joint.parent].copy(), places[joint.parent]
            for direction, length in zip(axes, _translation(joint, channels), strict=True):
                if isinstance(length, np.ndarray) or length:
                    places[index] += direction * length
            for axis, column in joint.turns if index in parents else ():
                a, b, cosine, sine = (axis + 1) % 3, (axis + 2) % 3, cosines[column], sines[column]
                axes[a], axes[b] = axes[a] * cosine + axes[b] * sine, axes[b] * cosine - axes[a] * sine
            frames_of_reference[index] = axes
    return places[:-1].transpose(2, 0, 1)


def _translation(joint: _Joint, channels: Float[np.ndarray, "columns frames"]) -> list[float | np.ndarray]:
    """Position channels take the offset's place, but some writers give a child only its departure from the offset."""
    moves = {axis: channels[column] for axis, column in joint.moves.items()}
    if (
        moves
        and joint.parent >= 0
        and math.hypot(*(move[0] for move in moves.values())) < math.hypot(*joint.offset) / 2
    ):
        return [moves.get(axis, 0) + length for axis, length in enumerate(joint.offset)]
    return [moves.get(axis, length) for axis, length in enumerate(joint.offset)]


def _up_at_rest(joints: list[_Joint]) -> str:
    """The format has y up, but Blender writes z up, which shows in the pose that the offsets alone give."""
    places = np.zeros((len(joints) + 1, 3))
    for index, joint in enumerate(joints):
        places[index] = places[joint.parent] + joint.offset
    _, height, depth = np.ptp(places[:-1], axis=0)
    return "z" if depth > 3 * height else "y"
