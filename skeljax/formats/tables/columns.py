"""What the names in a table's header mean: `PELVIS_X`, `LShoulder.y`, `x12`, `p2_head_z`, `BodyID`, `time (ms)`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from skeljax.errors import SkeljaxError
from skeljax.names import folded
from skeljax.skeleton import Layout, builtin_layouts

_AXES = ("x", "y", "z")
_FILLERS = {"pos", "position", "joint", "joints", "landmark", "lm", "kp", "kpt", "keypoint", "pose", "j", "p", "type"}
_LENGTH_UNITS = {"m", "cm", "mm", "px"}
_OTHER_VECTORS = {"orientation", "rotation", "rot", "quat", "quaternion", "q", "ori", "velocity", "vel", "depth"}
_OTHER_VECTORS |= {"color", "colour", "acceleration", "acc", "lean", "bbox", "box", "floor"}
_SYNONYMS = {
    **dict.fromkeys(("spinebase", "hipcenter", "hipcentre", "midhip", "hip", "hips"), "pelvis"),
    **dict.fromkeys(("spinemid", "spinenavel", "spinenaval"), "spine"),
    **dict.fromkeys(("shouldercenter", "shouldercentre"), "neck"),
    **dict.fromkeys(("footindex", "bigtoe"), "foot"),
    "spinechest": "chest",
}
ROLES = {
    "time": r"((elapsed|relative|frame|device|video|system|unix)?time(stamp)?|t|seconds|secs?)"
    r"(in)?(?P<unit>s|secs?|seconds|ms|msec|millis|milliseconds|us|usec|ns)?",
    "frame": r"frame(s|id|idx|index|no|num|number|count)?",
    "body": r"((body|person|track|tracking|skeleton|user)(id|idx|index|no|number)?)",
    "joint": r"(joint|landmark|keypoint)(id|idx|index|name|type)?",
    "label": r"class|label|action|activity",
}
_TIME_UNITS = {"ms": "ms", "mi": "ms", "us": "us", "ns": "ns", "s": "s", "se": "s"}


class Coordinate(NamedTuple):
    column: int
    slot: str  # tells the bodies in one row apart
    joint: str  # as `joint_key` gives it; empty in a table with a joint in each row
    axis: str


def coordinates(header: Sequence[str]) -> list[Coordinate]:
    """The columns that are named as x, y or z of something."""
    found = []
    for column, name in enumerate(header):
        if not name.strip("0123456789.,+- "):  # rows of numbers are searched for a header too
            continue
        slot = re.match(r"(?:body|person|skeleton)[\W_]?(\d+)|p(\d+)(?=[\W_]+\w\w)", name.strip(), re.IGNORECASE)
        words = _words(name.strip()[slot.end() :] if slot else name)
        axes = [word for word in words if word in _AXES]
        if len(axes) == 1 and _OTHER_VECTORS.isdisjoint(words):
            words.remove(axes[0])
            found.append(Coordinate(column, (slot[1] or slot[2]) if slot else "", _key(words), axes[0]))
    return found


def joint_key(name: str) -> str:
    """Equal for the ways of writing one joint's name, as `left_foot`, `FootLeft` and `LEFT_FOOT_INDEX`."""
    return _key(_words(name))


def joint_indices(keys: set[str], layout: Layout) -> dict[str, int]:
    """The layout's joint for each name or number. Joints may be absent, unless a name may be meant for one of them."""
    known = {joint_key(name): index for index, name in enumerate(layout.joints)}
    indices = {key: known[key] for key in keys if key in known}
    if not indices and (numbers := {key: int(key) for key in keys if key.isdecimal() and len(key) < 6}):
        first = _first_number(sorted(numbers.values()), layout)
        return {key: number - first for key, number in numbers.items()}
    unknown, absent = sorted(keys - indices.keys() - {""}), set(known.values()) - set(indices.values())
    if not indices or (unknown and absent):
        raise SkeljaxError(
            f"layout {layout.name} has no joint {min(unknown, default='')!r}, and the table lacks its "
            f"{layout.joints[min(absent)]}; check --layout, or give --leading_columns to read by position"
        )
    return indices


def layout_named(keys: set[str]) -> Layout | None:
    """The one built-in layout whose joints have exactly these names, if only one does."""
    fitting = [layout for layout in builtin_layouts().values() if set(map(joint_key, layout.joints)) == keys]
    return fitting[0] if len(fitting) == 1 else None


def find_column(header: Sequence[str], role: str, stated: str | None = None) -> int | None:
    """The column with a role: time, frame, body, joint or label. An option may state it by name or by index."""
    names = [_squashed(name) for name in header]
    if stated is None:
        found = [column for column, name in enumerate(names) if re.fullmatch(ROLES[role], name)]
        if len(found) > 1 and role in ("time", "body"):
            raise SkeljaxError(f"both {header[found[0]]!r} and {header[found[1]]!r} may be it; give --{role}_column")
        return found[0] if found else None
    if stated.lower() == "none":
        return None
    if stated.isdecimal() and int(stated) < len(names):
        return int(stated)
    if _squashed(stated) not in names or not stated:
        raise SkeljaxError(f"the table has no column {stated!r}; check --{role}_column")
    return names.index(_squashed(stated))


def time_unit_named(name: str) -> str | None:
    if re.fullmatch(ROLES["frame"], _squashed(name)):
        return "frames"
    match = re.fullmatch(ROLES["time"], _squashed(name))
    return _TIME_UNITS[match["unit"][:2]] if match and match["unit"] else None


def _first_number(numbers: list[int], layout: Layout) -> int:
    """Whether joints are numbered from 0 or from 1."""
    count = len(layout.joints)
    first = 0 if numbers[0] == 0 else 1 if numbers[-1] == count else None
    gapless = numbers[0] <= 1 and numbers[-1] - numbers[0] + 1 == len(numbers)
    if (gapless and len(numbers) != count) or numbers[-1] - (first or 0) >= count:
        raise SkeljaxError(
            f"the joints are numbered {numbers[0]} to {numbers[-1]}, and layout {layout.name} has {count}; "
            "check --layout"
        )
    if first is None:
        raise SkeljaxError("cannot tell whether these few joints are numbered from 0 or from 1; name the columns")
    return first


def _words(name: str) -> list[str]:
    return [folded(word) for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+", name)]


def _key(words: list[str]) -> str:
    sides = {"l": "left", "r": "right"}
    name = "".join(sides.get(word, word) for word in words if word not in _FILLERS | _LENGTH_UNITS)
    if name.isdecimal():
        return name.lstrip("0") or "0"
    side = next((side for side in ("left", "right") if name.startswith(side) or name.endswith(side)), "")
    part = name.replace(side, "", 1)
    return side + (part if side and part == "hip" else _SYNONYMS.get(part, part))


def _squashed(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
