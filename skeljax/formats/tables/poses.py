"""The numbers of a table as poses: by position, by the names of columns, or by a column of joint names."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from skeljax.errors import SkeljaxError
from skeljax.formats.flat import unflatten
from skeljax.formats.options import ReadOptions
from skeljax.formats.tables.cells import Table
from skeljax.formats.tables.columns import Coordinate, joint_indices, joint_key, layout_named
from skeljax.formats.values import require_layout
from skeljax.limits import MAX_POSITIONS, check_count
from skeljax.skeleton import Layout


class Poses(NamedTuple):
    """What each group of rows holds. A group is one row, or the rows of one body or frame."""

    values: Float[np.ndarray, "groups bodies joints values"]
    rows: Int[np.ndarray, " groups"]  # the first of each
    layout: Layout
    reading: str


def by_position(numbers: Float[np.ndarray, "rows columns"], layout: Layout | None, options: ReadOptions) -> Poses:
    if layout and numbers.shape[1] % len(layout.joints) and np.isnan(numbers[:, -1]).all():
        numbers = numbers[:, :-1]  # each line ends in a delimiter
    values, reading = unflatten(numbers, layout, options)
    return Poses(values, np.arange(0, len(numbers), len(numbers) // len(values)), require_layout(layout), reading)


def by_column_names(table: Table, named: list[Coordinate], layout: Layout | None) -> Poses:
    """A frame or a body in each row."""
    keys = {coordinate.joint for coordinate in named}
    layout = require_layout(layout or layout_named(keys), len(keys))
    places = _places(table.header, named, layout)
    values = _unseen(len(table.lines), max(places)[0] + 1, layout)
    for place, index in places.items():
        values[:, *place] = table.numbers[:, index]
    (_, joint, channel), index = min(places.items())
    reading = f"by name: {table.header[named[index].column]} is {layout.channels[channel]} of {layout.joints[joint]}"
    given = {joint for _, joint, _ in places}
    absent = ", ".join(name for joint, name in enumerate(layout.joints) if joint not in given)
    return Poses(values, np.arange(len(values)), layout, f"{reading}, and so on" + (absent and f"; absent: {absent}"))


def by_joint_rows(table: Table, named: list[Coordinate], layout: Layout | None, options: ReadOptions) -> Poses:
    """Columns x, y and z, and a joint in each row: the one that a column names, or else each in its turn."""
    names = table.texts.get("joint", [])
    keys = {name: joint_key(name) for name in set(names)}
    layout = require_layout(layout or layout_named(set(keys.values())), len(keys))
    axes = [coordinate.axis for coordinate in named]
    if len(set(axes)) < len(axes) or not set(layout.channels) - {"c"} <= set(axes):
        raise SkeljaxError(f"layout {layout.name} needs one column for each of {layout.dimensions} coordinates")
    # Any column will do for the confidence, which is not used.
    numbers = table.numbers[:, [axes.index(axis) if axis in axes else 0 for axis in layout.channels]]
    if not names:
        return by_position(numbers, layout, ReadOptions(bodies=options.bodies))
    indices = joint_indices(set(keys.values()), layout)
    joints = np.array([indices.get(keys[name], -1) for name in names])
    firsts, groups = np.unique(_first_rows(table), return_inverse=True)
    values, used = _unseen(len(firsts), 1, layout), joints >= 0
    if len(np.unique((groups * len(layout.joints) + joints)[used])) < used.sum():
        raise SkeljaxError("a joint comes twice in one frame; if there are several people, give --body_column")
    values[groups[used], 0, joints[used]] = numbers[used]
    return Poses(values, firsts, layout, "by name: a joint a row")


def _places(header: list[str], named: list[Coordinate], layout: Layout) -> dict[tuple[int, int, int], int]:
    """Which of the named columns holds each (slot, joint, channel)."""
    joints = joint_indices({coordinate.joint for coordinate in named}, layout)
    slots: dict[str, int] = {}
    places: dict[tuple[int, int, int], int] = {}
    for index, (column, slot, joint, axis) in enumerate(named):
        if joint in joints and axis in layout.channels:
            place = (slots.setdefault(slot, len(slots)), joints[joint], layout.channels.index(axis))
            if (other := places.setdefault(place, index)) != index:
                raise SkeljaxError(f"the columns {header[named[other].column]!r} and {header[column]!r} mean the same")
    if not places or len(places) != len({place[:2] for place in places}) * layout.dimensions:
        raise SkeljaxError(f"layout {layout.name} needs {layout.dimensions} coordinates of a joint; some have fewer")
    return places


def _first_rows(table: Table) -> list[int]:
    """For each row, the first one of the same frame and body."""
    if not (clock := table.texts.get("frame") or table.texts.get("time")):
        raise SkeljaxError("a table with a joint in each row needs a column named frame or time")
    firsts: dict[tuple[str, str], int] = {}
    owners = zip(clock, table.texts.get("body", clock), strict=True)
    return [firsts.setdefault(owner, row) for row, owner in enumerate(owners)]


def _unseen(groups: int, bodies: int, layout: Layout) -> Float[np.ndarray, "groups bodies joints channels"]:
    check_count(groups * bodies * len(layout.joints), MAX_POSITIONS, "joint positions")
    return np.full((groups, bodies, len(layout.joints), len(layout.channels)), np.nan)
