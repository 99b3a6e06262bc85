"""Layouts: which joints a skeleton has, how they connect, and what the numbers in a file mean."""

import functools
import json
import math
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float

from skeljax.errors import SkeljaxError
from skeljax.skeleton.builtin import layout_entries

MAX_JOINTS = 1000
_FARTHEST = 1e15  # trackers mark a lost joint with the largest float, and squares of such numbers overflow


@dataclass(frozen=True)
class Layout:
    """A tree of named joints. It is hashable, so it can be a static argument of a jitted function.

    `channels` names the values that a file gives for a joint, in order: `x`, `y` (the vertical), `z` and the
    confidence `c`. A position is `value * scale + offset`, with one scale and one offset for each of x, y and z.
    A joint whose confidence is below `min_confidence` is mended from other frames; 0 keeps the source's guesses.
    `fractions` says that x and y are fractions of the image, so that its size is needed. `centred` says that the
    source keeps the body's middle at the origin, so that travel is absent. `loose` lists the joints whose link to
    their parent is no bone, as from one hand to the other.
    """

    name: str
    joints: tuple[str, ...]
    parents: tuple[int, ...]
    channels: str = "xyz"
    scale: tuple[float, ...] = (1.0, 1.0, 1.0)
    offset: tuple[float, ...] = (0.0, 0.0, 0.0)
    min_confidence: float = field(default=0.3, compare=False)
    fractions: bool = False
    centred: bool = False
    loose: tuple[int, ...] = ()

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

        try:
            joints = tuple(joint.strip().lower() for joint in entries["joints"])
            axes = (channels, per_axis("scale", 1), per_axis("offset", 0))
            least = float(entries.get("min_confidence", cls.min_confidence))
            # Format 1 had neither key, and knew MediaPipe's two systems by their names.
            fractions = entries.get("fractions", name == "mediapipe_image" and channels == "xyzc")
            centred = entries.get("centred", name == "mediapipe_world" and channels == "xyzc")
            loose = tuple(entries.get("loose", ()))
            return cls(name, joints, tuple(entries["parents"]), *axes, least, fractions, centred, loose)
        except (KeyError, TypeError, ValueError, AttributeError):
            raise SkeljaxError(
                f'layout {name}: expected "joints" as a list of names and "parents", "scale" and "offset" '
                "as lists of numbers"
            ) from None

    @property
    def dimensions(self) -> int:
        return 3 if "z" in self.channels else 2

    @property
    def root(self) -> int:
        return self.parents.index(-1)

    @property
    def bones(self) -> tuple[tuple[int, int], ...]:
        """Each bone as (child, parent). The link of a `loose` joint is none."""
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

    def positions(self, values: Float[np.ndarray, "*shape channels"]) -> Float[np.ndarray, "*shape 3"]:
        """A file's values as float32 positions on the axes of a `Clip`. A joint that is missing becomes NaN.

        Missing means all zeros, not finite or huge.
        """
        positions = np.zeros((*values.shape[:-1], 3), np.float32)
        given, finite = np.zeros(values.shape[:-1], bool), np.ones(values.shape[:-1], bool)
        with np.errstate(over="ignore", invalid="ignore"):
            for axis, channel in enumerate("xyz"[: self.dimensions]):  # NumPy is slow to reduce an axis of length 3
                value = values[..., self.channels.index(channel)].astype(np.float32)
                positions[..., axis] = position = value * self.scale[axis] + self.offset[axis]
                given |= value != 0
                finite &= np.abs(position) < _FARTHEST
        positions[~(given & finite)] = np.nan
        return positions

    def _tree_problem(self) -> str:
        count = len(self.joints)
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
        if not isinstance(self.fractions, bool) or not isinstance(self.centred, bool):
            return "fractions and centred must be true or false, without quotes"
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
    """A built-in layout by its name, or any other from a JSON file."""
    if isinstance(layout, Layout):
        return layout
    if builtin := builtin_layouts().get(str(layout).lower()):
        return builtin
    path = Path(layout)
    if not path.is_file():
        raise SkeljaxError(f"layout {layout} is neither a file nor one of {', '.join(builtin_layouts())}")
    try:
        return Layout.from_dict({"name": path.stem, **json.loads(path.read_bytes())})
    except (ValueError, TypeError) as error:
        raise SkeljaxError(f'{path}: expected JSON with "joints" and "parents" ({error})') from None
