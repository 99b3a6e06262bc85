"""Poses from columns that are named: a frame or a body in each row, or a joint in each row."""

import functools
from collections import Counter
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from skeljax.errors import SkeljaxError
from skeljax.formats.flat import advise_layouts, unit_confidence
from skeljax.formats.handle import Handle
from skeljax.formats.tables.columns import Coordinate
from skeljax.formats.tables.grid import Column
from skeljax.formats.tables.joints import PARTS, find_joints
from skeljax.formats.tables.table import Poses, Table
from skeljax.limits import MAX_POSITIONS, check_count
from skeljax.skeleton import builtin_layouts
from skeljax.skeleton.naming import HAND, name_words

_PIXELS = 20  # no body is this many metres across, and hardly one is so few pixels


class _Places(NamedTuple):
    """Where the values lie among a table's numbers: -1 for those that it lacks."""

    columns: Int[np.ndarray, "slots joints channels"]
    joints: tuple[str, ...]
    channels: str
    left_out: tuple[str, ...]  # subjects that have other joints, such as props


def named_poses(table: Table, handle: Handle) -> Poses:
    """The poses of a table whose header has coordinates, in the layout that is given or that its names make."""
    places = _places(table.header.coordinates, table.header.names)
    check_count(len(table.numbers) * places.columns[..., 0].size, MAX_POSITIONS, "joint positions")
    values = table.numbers.take(places.columns, axis=1)
    if (places.columns < 0).any():
        values[:, places.columns < 0] = np.nan
    names, rows = places.joints, np.arange(len(values))
    if (items := _items(table, names, handle)) is not None:
        values, rows = _gathered(table, values, items)
        names = tuple(f"{item} {name}".strip() for item in items.cells if item for name in names)
    elif names == ("",):
        names, values, rows = _joints_in_turn(table, values, handle)
    channels = "xyc" if places.channels == "xyz" and _is_confidence(values) else places.channels
    points = values[..., : len(channels.removesuffix("c"))]
    layout, indices = find_joints(names, points, table.header, handle)
    values = _in_order(values, indices, len(layout.joints))
    confidence = _confidence(values[..., -1], table, layout.name) if "c" in channels else None
    values = values[..., : layout.dimensions]
    if "c" in layout.channels[:-1]:
        values = np.insert(values, layout.channels.index("c"), 1, axis=-1)
    notes = {
        "absent": [] if len(set(indices) - {-1}) == len(layout.joints) else _absent(layout.joints, indices),
        "left out": [*places.left_out, *(name for name, index in zip(names, indices, strict=True) if index < 0)],
    }
    first = next(at for at, index in enumerate(indices) if index >= 0)
    read_as = f"{table.header.maker or 'by name'}: {names[first]} is {layout.joints[indices[first]]}, and so on"
    read_as += f"; {', '.join(channels).replace('c', 'confidence')}"
    read_as += "".join(f"; {note}: {_some(listed)}" for note, listed in notes.items() if listed)
    return Poses(values, rows, layout, read_as, confidence)


@functools.lru_cache(maxsize=64)
def _places(coordinates: tuple[Coordinate, ...], names: tuple[str, ...]) -> _Places:
    found: dict[str, dict[str, dict[str, int]]] = {}
    is_wide = any(each.joint for each in coordinates)
    for index, (column, slot, joint, channel) in enumerate(coordinates):
        other = found.setdefault(slot, {}).setdefault(joint, {}).setdefault(channel, index)
        if other != index and channel != "c":
            name = names[column] if names[column][1:] else f"{joint} {channel}"
            raise SkeljaxError(f"the columns {coordinates[other].column + 1} and {column + 1} both mean {name!r:.60}")
    fullest = max(found.values(), key=len)
    slots = {slot: own for slot, own in found.items() if 2 * len(own.keys() & fullest.keys()) > len(own)}
    joints = tuple(dict.fromkeys(joint for own in slots.values() for joint in own if joint or not is_wide))
    owned = [(joint, own[joint]) for own in slots.values() for joint in joints if joint in own]
    axes = Counter("xyz" if "z" in own else "xy" for _, own in owned).most_common(1)[0][0]
    if lacking := [(joint, axis) for joint, own in owned for axis in axes if axis not in own]:
        raise SkeljaxError("the table has no column for {1} of {0!r:.40}; check its header".format(*lacking[0]))
    channels = axes + "c" * any("c" in own for _, own in owned)
    columns = [[[own.get(joint, {}).get(each, -1) for each in channels] for joint in joints] for own in slots.values()]
    return _Places(np.array(columns), joints, channels, tuple(sorted(found.keys() - slots.keys())))


def _items(table: Table, names: tuple[str, ...], handle: Handle) -> Column | None:
    """Which piece of a pose each row holds, where a pose takes several rows: a joint, a hand, or a hand's joint."""
    joints, parts = table.column("joint") if names == ("",) else None, table.column("part")
    is_one_hand = handle.layout is not None and len(handle.layout.joints) == len(HAND)
    if parts is None or is_one_hand or any(cell and "".join(name_words(cell)) not in PARTS for cell in parts.cells):
        return joints
    if joints is None:
        return parts if len(names) == len(HAND) and table.roles.keys() & {"frame", "time"} else None
    pairs, codes = np.unique(parts.codes * len(joints.cells) + joints.codes, return_inverse=True)
    places = (divmod(pair, len(joints.cells)) for pair in pairs.tolist())
    return Column(
        [joints.cells[joint] and f"{parts.cells[part]} {joints.cells[joint]}" for part, joint in places], codes
    )


def _gathered(
    table: Table, values: Float[np.ndarray, "rows slots joints channels"], items: Column
) -> tuple[Float[np.ndarray, "groups slots all_joints channels"], Int[np.ndarray, " groups"]]:
    """Puts together the rows of one frame and body. An item that comes again there begins another pose."""
    clock = next((role for role in ("frame", "image", "time") if role in table.roles), None)
    keys = np.zeros(len(values), int)
    for column in filter(None, map(table.column, ("clip", "subject", "body", clock or ""))):
        keys = _codes(keys * len(column.cells) + column.codes) if keys.any() else column.codes
    if clock == "time" and keys.max() + 1 == len(keys):  # each row was stamped as it was written
        keys = np.zeros_like(keys)
    places = keys * len(items.cells) + items.codes
    if not (np.diff(places) > 0).all() and (repeats := _earlier_equals(places)).any():
        keys = _codes(keys * (repeats.max() + 1) + repeats)
    count, slots, joints, channels = keys.max() + 1, *values.shape[1:]
    check_count(count * slots * joints * len(items.cells), MAX_POSITIONS, "joint positions")
    gathered = np.full((count, slots, len(items.cells), joints, channels), np.nan, np.float32)
    gathered[keys, :, items.codes] = values
    firsts = np.empty(count, int)
    firsts[keys[::-1]] = np.arange(len(keys))[::-1]
    if "" in items.cells:  # the row of a frame in which no one is seen
        gathered = np.delete(gathered, items.cells.index(""), axis=2)
    return gathered.reshape(count, slots, -1, channels), firsts


def _codes(keys: Int[np.ndarray, " rows"]) -> Int[np.ndarray, " rows"]:
    """Keys as 0, 1, 2... in the order of their first use."""
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    _, firsts, codes = np.unique(keys[starts], return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[codes].repeat(np.diff(starts, append=len(keys)))


def _earlier_equals(keys: Int[np.ndarray, " rows"]) -> Int[np.ndarray, " rows"]:
    order = np.argsort(keys, kind="stable")
    counts = np.empty_like(order)
    counts[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return counts


def _joints_in_turn(
    table: Table, values: Float[np.ndarray, "rows 1 1 channels"], handle: Handle
) -> tuple[tuple[str, ...], Float[np.ndarray, "frames bodies joints channels"], Int[np.ndarray, " frames"]]:
    """Columns x, y and z, and none that names the joint: the rows go through the layout's joints again and again."""
    if handle.layout is None:
        fitting = [layout for layout in builtin_layouts().values() if not len(values) % len(layout.joints)]
        flags = advise_layouts(fitting, values, handle.options)
        raise SkeljaxError(
            "the table has x and y, but no column named joint; give that name to the column of joints"
            + (flags and f", or if the rows go through a layout's joints in turn, give {flags}")
        )
    joints = handle.layout.joints
    if len(values) % (size := len(joints) * handle.options.bodies):
        raise SkeljaxError(f"{len(values)} rows are not whole frames of {size} rows; is the file cut off?")
    return (
        joints,
        values.reshape(-1, handle.options.bodies, len(joints), values.shape[-1]),
        np.arange(0, len(values), size),
    )


def _is_confidence(values: Float[np.ndarray, "groups slots joints 3"]) -> bool:
    """Whether what is named z stays from 0 to 1 beside an x and a y in pixels."""
    low, high = np.fmin.reduce(values[..., 2], None), np.fmax.reduce(values[..., 2], None)
    return bool(low >= 0 and 0 < high <= 1.1 and np.fmax.reduce(values[..., 1], None) > _PIXELS)


def _in_order(
    values: Float[np.ndarray, "groups slots own channels"], indices: tuple[int, ...], count: int
) -> Float[np.ndarray, "groups slots joints channels"]:
    if indices == tuple(range(count)):
        return values
    check_count(len(values) * values.shape[1] * count, MAX_POSITIONS, "joint positions")
    sources = {index: at for at, index in enumerate(indices)}
    order = np.array([sources.get(joint, -1) for joint in range(count)])
    ordered = values.take(order, axis=2)
    ordered[:, :, order < 0] = np.nan
    return ordered


def _confidence(
    stated: Float[np.ndarray, "groups slots joints"], table: Table, layout: str
) -> Float[np.ndarray, "groups slots joints"] | None:
    name = next((table.header.names[each.column] for each in table.header.coordinates if each.channel == "c"), "")
    are_levels = layout.startswith(("kinect", "azure")) or bool({"state", "level"} & set(name_words(name)))
    confidence = unit_confidence(stated, are_levels)
    if confidence is not None and layout.startswith("mediapipe"):  # it leaves the visibility of faces and hands at 0
        confidence[..., 33:][confidence[..., 33:] == 0] = 1
    return confidence


def _absent(joints: tuple[str, ...], indices: tuple[int, ...]) -> list[str]:
    found = set(indices)
    return [name for index, name in enumerate(joints) if index not in found]


def _some(names: list[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if names[8:] else "")
