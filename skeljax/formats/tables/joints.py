"""Which layout a table's joints are of, and which of its joints each name or number is."""

import dataclasses
import functools
import re
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from skeljax.errors import SkeljaxError
from skeljax.formats.flat import advise_layouts, are_fractions, for_scale, with_dimensions
from skeljax.formats.handle import Handle
from skeljax.formats.tables.header import Header
from skeljax.skeleton import Layout, builtin_layouts
from skeljax.skeleton.inferring import layout_of_file, with_axes
from skeljax.skeleton.naming import joint_key, joint_names, name_words

# How tables call the parts whose points MediaPipe numbers from 0.
PARTS = {
    **dict.fromkeys(("l", "lh", "left", "lefthand", "handleft", "lhand"), "left_hand"),
    **dict.fromkeys(("r", "rh", "right", "righthand", "handright", "rhand"), "right_hand"),
    **dict.fromkeys(("pose", "body"), "pose"),
    "face": "face",
}
_POSE_AND_FACE = 501  # the first points of `mediapipe_holistic`, which a much-copied tutorial saves without the hands


class Joints(NamedTuple):
    """A layout, and its index for each of a table's joints: -1 for one that it lacks."""

    layout: Layout
    indices: tuple[int, ...]


def find_joints(
    names: tuple[str, ...], points: Float[np.ndarray, "groups bodies joints axes"], header: Header, handle: Handle
) -> Joints:
    """The layout of `handle` if the names are of its joints, and else the one that they make.

    Args:
        names: The joints as the table writes them.
        points: Their x, y and perhaps z, in the table's units.
        header: May state the unit and the axis that points up.
        handle: Has the layout that is given or assumed, and the options.
    """
    names, given = _with_parts_named(names), handle.layout
    channels, up = "xyz"[: points.shape[-1]], handle.options.up_axis or header.up
    if given and (indices := _indices(names, given) or (handle.options.layout and _by_last_numbers(names, given))):
        return Joints(_adapted(given, points, indices, up, header.unit), indices)
    if (numbers := _numbers(names)) and not header.maker:
        _refuse_numbers(numbers, points, given, handle)
    for whole in _wholes(names):
        if indices := _indices(names, whole):
            return Joints(_adapted(whole, points, indices, up, header.unit), indices)
    if numbers and up is None and are_fractions(points):  # of an image, whose y points down
        up = "-y"
    up, unit = (up, header.unit) if "z" in channels else (None, None)
    layout, order = layout_of_file(names, points, channels=channels, up=up, unit=unit)
    if given and handle.options.layout and layout.name == "from_file" and not header.maker:
        raise SkeljaxError(_mismatch(names, given))
    if "c" in builtin_layouts().get(layout.name, layout).channels or layout.name == "mediapipe_pixels":
        layout = _with_confidence(layout)
    return Joints(layout, tuple(np.argsort(order).tolist()))


@functools.lru_cache(maxsize=64)
def _with_confidence(layout: Layout) -> Layout:
    """A table without confidences has the same built-in layout as one with them."""
    return dataclasses.replace(layout, channels=layout.channels.removesuffix("c") + "c")


def _adapted(
    layout: Layout,
    points: Float[np.ndarray, "groups bodies joints axes"],
    indices: tuple[int, ...],
    up: str | None,
    unit: float | None,
) -> Layout:
    """The layout with the table's number of axes, and what the table states of them. A user's own stays as it is."""
    layout = for_scale(layout, points)
    if points.shape[-1] == 2:
        return with_dimensions(layout, 2)
    if layout.name not in (*builtin_layouts(), "from_file"):
        return layout
    if layout.dimensions == 2:
        known = [at for at, index in enumerate(indices) if index >= 0]
        names = [layout.joints[indices[at]] for at in known]
        own = layout_of_file(names, points[:, :, known], up=up, unit=unit).layout
        channels = own.channels + "c" * ("c" in layout.channels)
        return dataclasses.replace(layout, channels=channels, scale=own.scale)
    channels = "xyz" + "c" * ("c" in layout.channels) if up else layout.channels
    return with_axes(layout, channels, up, unit) if up or unit else layout


@functools.lru_cache(maxsize=64)
def _with_parts_named(names: tuple[str, ...]) -> tuple[str, ...]:
    """`lh_4` becomes a name of the left thumb's tip, and `pose_0` the nose. Plain numbers lose what they all share."""
    split = [re.fullmatch(r"(\D*)(\d{1,5})", "".join(name_words(name)).replace("landmark", "")) for name in names]
    pairs = [(found[1], int(found[2])) for found in split if found]
    prefixes = {prefix for prefix, _ in pairs}
    if len(pairs) < len(names) or len({*pairs}) < len(names):
        return names
    is_hand = {PARTS.get(prefix) for prefix in prefixes - {"l", "r"}} & {"left_hand", "right_hand"}
    if len(prefixes) == 1 and not is_hand:
        is_general = joint_key(names[0]).isdecimal() or prefixes <= {"l", "point", "pt", "hand", "body", "k"}
        return tuple(str(number) for _, number in pairs) if is_general else names
    body = builtin_layouts()["mediapipe_image"].joints
    if not prefixes <= PARTS.keys() or any(PARTS[prefix] == "pose" and number >= len(body) for prefix, number in pairs):
        return names
    first = min(number for _, number in pairs) == 1
    parts = [(PARTS[prefix], number - first) for prefix, number in pairs]
    return tuple(body[number] if part == "pose" else f"{part}_{number}" for part, number in parts)


def _wholes(names: tuple[str, ...]) -> list[Layout]:
    """The built-in layouts of which the table may have whole parts only, such as one hand of two."""
    layouts = builtin_layouts()
    wholes = {21: "mediapipe_hands", 54: "mediapipe_pose_hands", _POSE_AND_FACE: "mediapipe_holistic"}
    whole = layouts.get(wholes.get(len(names), ""))
    return [whole] if whole and min(_indices(names, whole) or [-1]) >= 0 else []


@functools.lru_cache(maxsize=64)
def _numbers(names: tuple[str, ...]) -> tuple[int, ...]:
    """The joints' numbers, if they have nothing else."""
    keys = [joint_key(name) for name in names]
    return tuple(map(int, keys)) if all(key.isdecimal() and len(key) < 6 for key in keys) else ()


@functools.lru_cache(maxsize=64)
def _indices(names: tuple[str, ...], layout: Layout) -> tuple[int, ...] | None:
    """The layout's joint for each name. Joints may be absent, unless a name may be meant for one of them."""
    known = {joint_key(name): index for index, name in enumerate(layout.joints)}
    tries = [tuple(known.get(joint_key(name), -1) for name in each) for each in (names, joint_names(names))]
    indices = min(tries, key=lambda each: each.count(-1))
    found = {index for index in indices if index >= 0}
    if not found and (numbers := _numbers(names)) and (first := _first_number(numbers, layout)) is not None:
        return tuple(number - first for number in numbers)
    return indices if found and (len(found) == len(names) or len(found) == len(layout.joints)) else None


def _by_last_numbers(names: tuple[str, ...], layout: Layout) -> tuple[int, ...] | None:
    """For names such as `marker_0` to `marker_16`, which differ in their number alone."""
    stems = {name.rstrip("0123456789") for name in names}
    return _indices(tuple(name.removeprefix(*stems) for name in names), layout) if len(stems) == 1 else None


def _first_number(numbers: tuple[int, ...], layout: Layout) -> int | None:
    """Whether a layout's joints are numbered from 0 or from 1. None if these are not its joints, or do not tell."""
    count, least, most = len(layout.joints), min(numbers), max(numbers)
    if least <= 1 and most - least + 1 == len(numbers):
        return least if len(numbers) in (count, _POSE_AND_FACE * (layout.name == "mediapipe_holistic")) else None
    if most == count:
        return 1 if least else None
    # MediaPipe's own numbers, by which people pick a few landmarks, count from 0.
    return 0 if most < count and (not least or layout.name.startswith("mediapipe")) else None


def _refuse_numbers(
    numbers: tuple[int, ...], points: Float[np.ndarray, "*poses joints axes"], given: Layout | None, handle: Handle
) -> None:
    """Numbers do not tell which joints these are, so the user must, unless no built-in layout could be meant."""
    is_whole = min(numbers) <= 1 and max(numbers) - min(numbers) + 1 == len(numbers)
    fitting = [known for known in builtin_layouts().values() if is_whole and _first_number(numbers, known) is not None]
    alike = [known for known in fitting if known.dimensions == points.shape[-1]] or fitting
    remedy = f"give {advise_layouts(alike, points, handle.options)}" if alike else "leave out --layout"
    span = f"the joints are numbered {min(numbers)} to {max(numbers)}"
    if given and max(numbers) < len(given.joints) and not is_whole:
        raise SkeljaxError(f"{span}, which may count from 0 or from 1; name the columns, as in left_wrist_x")
    if given and (alike or handle.options.layout):
        raise SkeljaxError(f"{span}, and layout {given.name} has {len(given.joints)}; {remedy}")
    if alike:
        raise SkeljaxError(f"{span} and have no names; {remedy}")


def _mismatch(names: tuple[str, ...], layout: Layout) -> str:
    keys = {joint_key(name) for name in layout.joints}
    unknown = next((name for name in names if joint_key(name) not in keys), names[0])
    return f"layout {layout.name} has no joint {unknown!r:.40}; leave out --layout, since the table names its joints"
