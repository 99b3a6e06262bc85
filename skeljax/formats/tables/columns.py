"""What the names in a table's header mean: `PELVIS_X`, `LShoulder.y`, `x12`, `p2_head_z`, `BodyID`, `time (ms)`."""

import functools
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from skeljax.errors import SkeljaxError
from skeljax.formats.clock import bare_name, is_time_name, named_unit
from skeljax.formats.options import ReadOptions
from skeljax.skeleton.naming import joint_key, name_words

METRES = {"m": 1.0, "meters": 1.0, "metres": 1.0, "cm": 0.01, "centimeters": 0.01, "mm": 0.001, "millimeters": 0.001}
# Where a joint has several, the first counts.
_CONFIDENCES = ["confidence", "conf", "visibility", "likelihood", "score", "probability", "prob", "vis", "visible"]
_CONFIDENCES += ["state", "status", "tracked", "presence", "v", "c", "s", "p"]
_BESIDE_AXIS = {"coord", "coordinate", "axis", "norm", "normalized", "pixel", "pixels"}
_BESIDE_CONFIDENCE = {"level", "score", "state", "tracking", "percent", "pct"}
_OTHER_VECTORS = {"orientation", "rotation", "rot", "quat", "quaternion", "q", "ori", "velocity", "vel", "depth"}
_OTHER_VECTORS |= {"color", "colour", "acceleration", "acc", "lean", "bbox", "box", "floor", "min", "max", "angle"}
_ID = "(id|idx|index|no|num|number|name)?"
# The names of the columns with each role. Where a table has several, an earlier pattern comes first.
_ROLES = {
    "frame": (r"frame(s|id|idx|index|no|nr|num|number|count)?|fnum",),
    "body": (r"track(ing|er)?" + _ID, r"(body|person|skeleton|user|individual|animal|player)" + _ID),
    "joint": (r"(joint|landmark|keypoint|marker|node|bodypart|kpt?|lm)(id|idx|index|no|number|name|type)?",),
    "label": (
        r"(class|action|activity|gesture)?label",
        r"(action|activity|gesture|exercise|class|pose|sign)name",
        r"action|activity|gesture|exercise",
        r"class(id)?",
        r"target|category|pose|sign",
    ),
    "part": (r"handedness|hand(label|side|type)?|side|type|part",),
    "clip": (r"(video|clip|sequence|seq|take|trial|recording|sample)(file|path)?" + _ID, r"file(name|path)?"),
    "subject": (r"(subject|participant|performer)" + _ID,),
    "image": (r"(image|img|frame)(file|filename|path)?" + _ID, r"file(name|path)?"),
}


class Coordinate(NamedTuple):
    """A column that holds one value of a joint."""

    column: int
    slot: str  # tells the bodies in one row apart
    joint: str  # as the file writes it; empty in a table with a joint in each row
    channel: str  # x, y, z, or c for a confidence


@functools.lru_cache(maxsize=64)
def find_coordinates(names: tuple[str, ...]) -> tuple[Coordinate, ...]:
    """The columns that are named as x, y, z or the confidence of something that has two or more coordinates.

    >>> [tuple(found) for found in find_coordinates(("time", "Rwrist_x", "RWrist_y", "RWrist_score", "x_offset"))]
    [(1, '', 'Rwrist', 'x'), (2, '', 'Rwrist', 'y'), (3, '', 'Rwrist', 'c')]
    """
    axes: dict[tuple[str, str], list[Coordinate]] = defaultdict(list)
    confidences: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
    for column, name in enumerate(names):
        slot, joint, channel = _split_name(name)
        owner = slot, joint_key(joint)
        if channel in _CONFIDENCES:
            confidences[owner].append((_CONFIDENCES.index(channel), column))
        elif channel:
            axes[owner].append(Coordinate(column, slot, joint, channel))
    found, spellings = [], dict[str, str]()
    for (slot, key), group in axes.items():
        if len({coordinate.channel for coordinate in group}) > 1:
            joint = spellings.setdefault(key, group[0].joint if key else "")
            found += [coordinate._replace(joint=joint) for coordinate in group]
            found += [Coordinate(column, slot, joint, "c") for _, column in sorted(confidences[slot, key])[:1]]
    return tuple(sorted(found))


@functools.lru_cache(maxsize=4096)
def channel_named(name: str) -> str:
    """`x`, `y`, `z` or `c` for a name that is only that of a channel, as `Y12` and `likelihood` are; else nothing."""
    word = re.sub(r"\d*\s*([(\[]\w*[)\]])?$", "", name.strip().lower()[:40])
    return word if word in ("x", "y", "z") else "c" * (word in _CONFIDENCES)


def length_unit(names: Sequence[str]) -> float | None:
    """The metres in the unit that all these cells are or end in, as `mm` and `Head x (mm)` do."""
    units = {METRES.get(re.split(r"[\W_]", name.strip(" )]")[-14:])[-1].lower()) for name in names}
    return units.pop() if len(units) == 1 else None


def find_roles(names: tuple[str, ...], options: ReadOptions) -> dict[str, int]:
    """The column for each role that one has: time, frame, body, joint, label, part, clip, subject and image.

    >>> find_roles(("Frame#", "track_id", "class", "label"), ReadOptions())
    {'frame': 0, 'body': 1, 'label': 3}
    """
    roles = dict(_roles_by_name(names))
    stated = {"time": options.time_column, "body": options.body_column, "label": options.label_column}
    for role, name in stated.items():
        if name is not None and name.lower() == "none":
            roles.pop(role, None)
        elif name is not None:
            column = _stated_column(names, role, name)
            roles = {other: at for other, at in roles.items() if at != column or (role, other) == ("time", "frame")}
            roles[role] = column
    return roles


@functools.lru_cache(maxsize=64)
def _roles_by_name(names: tuple[str, ...]) -> dict[str, int]:
    squashed = [(column, bare_name(name)) for column, name in enumerate(names) if name]
    times = [column for column, _ in squashed if is_time_name(names[column])]
    roles = {"time": min(times, key=lambda column: not named_unit(names[column]))} if times else {}
    for role, patterns in _ROLES.items():
        found = (column for pattern in patterns for column, name in squashed if re.fullmatch(pattern, name))
        if (column := next(found, None)) is not None and (role != "image" or column != roles.get("frame")):
            roles[role] = column
    return roles


def _stated_column(names: tuple[str, ...], role: str, stated: str) -> int:
    if stated.isdecimal() and int(stated[:9]) < len(names):
        return int(stated)
    squashed = [bare_name(name) for name in names]
    if not bare_name(stated) or bare_name(stated) not in squashed:
        raise SkeljaxError(f"the table has no column {stated!r}; check --{role}_column")
    return squashed.index(bare_name(stated))


def _split_name(name: str) -> tuple[str, str, str]:
    """The slot, the joint, and the axis or the word for a confidence. The last is empty for any other column."""
    name = name.strip()[:200]
    slot = re.match(
        r"(?i)(?:body|person|skeleton|inst|instance|individual|animal|player)[\W_]?(\d+)(?=[\W_]*[a-z]\w)|p(\d+)(?=[\W_]+\w\w)|(.+):",
        name,
    )
    if slot and name_words(name[slot.end() :])[:1] in ([word] for word in _CONFIDENCES):
        slot = None  # as in p3_score, where p3 is a point
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+", name[slot.end() :] if slot else name)
    lower = [word.lower() for word in words]
    if not words or not _OTHER_VECTORS.isdisjoint(lower):
        return "", "", ""
    channels = [word for word in lower if word in ("x", "y", "z")] or [word for word in _CONFIDENCES if word in lower]
    if channels:
        dropped = {channels[0], *METRES, *_BESIDE_AXIS, *(_BESIDE_CONFIDENCE if channels[0] in _CONFIDENCES else ())}
        joint = "_".join(word for word in words if word.lower() not in dropped)
    elif lower[-1][-1] in "xyz" and lower[-1][:-1] not in _OTHER_VECTORS | {"r", "g", "a", "f"}:  # as in NOSEX
        channels, joint = [lower[-1][-1]], "_".join(words)[:-1]
        if words[-1].islower() and len(words) > 1 and len(words[-1]) == 2:  # as in head_qx and head_vx
            return "", "", ""
    else:
        return "", "", ""
    return (slot[1] or slot[2] or slot[3]) if slot else "", joint, channels[0]
