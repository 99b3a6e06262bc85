"""Layouts: which joints a skeleton has, how they connect, and what the numbers in a file mean."""

import functools
import json
import math
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from skeljax.errors import SkeljaxError
from skeljax.skeleton.builtin import layout_entries

MAX_JOINTS = 1000
FROM_FILE = "from_file"  # the name of a layout that is made from the names in a file
_MEDIAPIPE: dict[str, dict[str, Any]] = {
    "mediapipe_image": {"fractions": True, "centred": "z"},
    "mediapipe_world": {"centred": "xyz"},
}


@dataclass(frozen=True)
class Layout:
    """A tree of named joints. It is hashable, so it can be a static argument of a jitted function.

    Attributes:
        name: What messages call it.
        joints: The joints' names, in the file's order.
        parents: Each joint's parent, and -1 for the root.
        channels: What a file gives for a joint, in order: `x`, `y` (the vertical), `z` and `c` (the confidence).
        scale: For each of x, y and z. A position is `value * scale + offset`.
        offset: For each of x, y and z.
        min_confidence: A joint that is less sure than this is mended from other frames; 0 keeps the source's guesses.
        fractions: Whether x and y are fractions of the image, so that its size is needed.
        centred: The axes, such as `xyz`, that the source measures from the hips, so that they show no travel.
        loose: The joints that no bone ties to their parent, such as a second hand that hangs on the first.
        derived_trunk: Whether the pelvis, spine and neck are worked out from hips and shoulders, whatever a source has.
    """

    name: str
    joints: tuple[str, ...]
    parents: tuple[int, ...]
    channels: str = "xyz"
    scale: tuple[float, ...] = (1.0, 1.0, 1.0)
    offset: tuple[float, ...] = (0.0, 0.0, 0.0)
    min_confidence: float = field(default=0.3, compare=False)
    fractions: bool = False
    centred: str = ""
    loose: tuple[int, ...] = ()
    derived_trunk: bool = False

    def __post_init__(self) -> None:
        if problem := self._tree_problem() or self._axes_problem():
            raise SkeljaxError(f"layout {self.name}: {problem}")

    @classmethod
    def from_dict(cls, entries: dict[str, Any]) -> "Layout":
        """The inverse of `dataclasses.asdict`. A 2D layout may leave out z's scale and offset."""
        name = entries["name"]
        if unknown := entries.keys() - {known.name for known in fields(cls)}:
            raise SkeljaxError(f"layout {name}: unknown key {min(unknown)!r}; see docs/layouts.md for the keys")
        channels = str(entries.get("channels", "xyz")).lower()

        def per_axis(key: str, default: float) -> tuple[float, ...]:
            values = tuple(map(float, entries.get(key, [default] * 3)))
            return (*values, default) if len(values) == 2 and "z" not in channels else values

        # Format 1 had fewer keys, and knew MediaPipe's two systems by their names.
        entries = (_MEDIAPIPE.get(str(name), {}) if channels == "xyzc" else {}) | entries
        try:
            return cls(
                name=name,
                joints=tuple(joint.strip().lower() for joint in entries["joints"]),
                parents=tuple(entries["parents"]),
                channels=channels,
                scale=per_axis("scale", 1),
                offset=per_axis("offset", 0),
                min_confidence=float(entries.get("min_confidence", cls.min_confidence)),
                loose=tuple(entries.get("loose", ())),
                **{key: entries[key] for key in ("fractions", "centred", "derived_trunk") if key in entries},
            )
        except (KeyError, TypeError, ValueError, AttributeError):
            raise SkeljaxError(
                f'layout {name}: expected "joints" as a list of names and "parents", "scale" and "offset" '
                "as lists of numbers"
            ) from None

    @property
    def dimensions(self) -> int:
        """2 or 3."""
        return 3 if "z" in self.channels else 2

    @property
    def root(self) -> int:
        """The joint that has no parent."""
        return self.parents.index(-1)

    @property
    def bones(self) -> tuple[tuple[int, int], ...]:
        """Each bone as (child, parent). A `loose` joint has no bone to its parent."""
        loose = set(self.loose)
        return tuple((child, parent) for child, parent in enumerate(self.parents) if parent >= 0 and child not in loose)

    def neighbours(self, joint: int) -> list[int]:
        """The joint's parent and children."""
        return list(_neighbours(self.parents)[joint])

    def outwards_from(self, joints: list[int]) -> list[tuple[int, int]]:
        """Every other joint, nearest first, with the neighbour by which it is reached from these."""
        reached, steps = list(joints), []
        for joint in reached:
            if len(reached) == len(self.joints):
                break
            for neighbour in sorted(set(self.neighbours(joint)).difference(reached)):
                steps.append((neighbour, joint))
                reached.append(neighbour)
        return steps

    def side(self, joint: int) -> str:
        """`left`, `right` or `centre`, by the joint's name."""
        prefix = self.joints[joint].partition("_")[0]
        return prefix if prefix in ("left", "right") else "centre"

    def _tree_problem(self) -> str:
        if (count := len(self.joints)) > MAX_JOINTS:
            return f"it has {count:,} joints, which is over the limit of {MAX_JOINTS:,}"
        if len(self.parents) != count:
            return f"it has {count} joints and {len(self.parents)} parents; give one parent for each joint"
        if len(set(self.joints)) != count:
            return "two joints have the same name"
        if any(type(parent) is not int or not -1 <= parent < count for parent in self.parents):
            return f"parents must be whole numbers from -1 to {count - 1}"
        if any(type(joint) is not int or not 0 <= joint < count for joint in self.loose):
            return f"loose must list joints by their numbers, from 0 to {count - 1}"
        if self.parents.count(-1) != 1:
            return "exactly one joint, the root, must have the parent -1"
        reached = [self.root]
        for joint in reached:
            reached += [other for other in self.neighbours(joint) if self.parents[other] == joint]
        return "" if len(reached) == count else "its parents form a loop; every joint must lead to the root"

    def _axes_problem(self) -> str:
        if "".join(sorted(self.channels)) not in ("xy", "xyz", "cxy", "cxyz"):
            return f"channels is {self.channels!r}; use xyz, xy, xyc, xyzc, or those letters in the file's order"
        if not isinstance(self.fractions, bool) or not isinstance(self.derived_trunk, bool):
            return "fractions and derived_trunk must be true or false, without quotes"
        if not isinstance(self.centred, str) or self.centred.strip("xyz"):
            return 'centred must name axes, as "xyz" and "z" do'
        if not 0 <= self.min_confidence <= 1:
            return "min_confidence must be from 0 to 1"
        if len(self.scale) != 3 or len(self.offset) != 3:
            return "scale and offset need one number for each axis"
        if not all(self.scale) or not all(map(math.isfinite, self.scale + self.offset)):
            return "scale and offset must be finite, and no scale may be 0"
        return ""


@functools.lru_cache(maxsize=64)
def _neighbours(parents: tuple[int, ...]) -> list[list[int]]:
    neighbours: list[list[int]] = [[] for _ in parents]
    for child, parent in enumerate(parents):
        if parent >= 0:
            neighbours[child].append(parent)
            neighbours[parent].append(child)
    return neighbours


@functools.cache
def builtin_layouts() -> dict[str, Layout]:
    """Each built-in layout by its name.

    >>> len(builtin_layouts()["coco"].joints)
    17
    """
    return {name: Layout.from_dict({"name": name, **entries}) for name, entries in layout_entries().items()}


def load_layout(layout: str | Path | Layout) -> Layout:
    """Finds a layout.

    Args:
        layout: The name of a built-in layout, or the path of a JSON file. A `Layout` is returned as it is.

    >>> load_layout("kinect_v1").joints[:3]
    ('pelvis', 'spine', 'neck')
    """
    if isinstance(layout, Layout):
        return layout
    if builtin := builtin_layouts().get(str(layout).lower()):
        return builtin
    path = Path(layout)
    if not path.is_file():
        raise SkeljaxError(f"layout {layout} is neither a file nor one of {', '.join(builtin_layouts())}")
    return parse_layout(path.read_bytes(), path)


def parse_layout(text: bytes, path: Path) -> Layout:
    """The layout in the text of a JSON file. Its key `like` names a built-in layout that gives what is left out.

    >>> parse_layout(b'{"like": "coco", "channels": "xy"}', Path("mine.json")).channels
    'xy'
    """
    try:
        entries = {**json.loads(text)}
    except (ValueError, TypeError, RecursionError) as error:
        raise SkeljaxError(f'{path}: expected JSON with "joints" and "parents" ({error})') from None
    if "like" not in entries:
        return Layout.from_dict({"name": path.stem} | entries)
    if (like := str(entries.pop("like")).lower()) not in builtin_layouts():
        raise SkeljaxError(f'{path}: "like" must be one of {", ".join(builtin_layouts())}')
    return Layout.from_dict(asdict(builtin_layouts()[like]) | entries)
