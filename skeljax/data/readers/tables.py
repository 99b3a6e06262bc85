"""Text tables with a frame, a body or a joint in each row, read by their header or else by position."""

import dataclasses
import itertools
from collections.abc import Iterator

import numpy as np
from jaxtyping import Float, Int

from skeljax.data.limits import MAX_CELLS, check_count, check_shape, count_lines
from skeljax.data.names import folded
from skeljax.data.options import ReadOptions
from skeljax.data.readers import columns
from skeljax.data.readers.cells import Table, is_number, read_table
from skeljax.data.readers.clock import place_rows
from skeljax.data.readers.delimited import PREAMBLE, Row, split_rows
from skeljax.data.readers.flat import into_slots, unflatten
from skeljax.data.recording import Recording, Segment, from_array, require_layout
from skeljax.errors import SkeljaxError
from skeljax.skeleton import ClipInfo, Layout

# Poses as (groups of rows, bodies, joints, values), the first row of each group, the layout, and the reading in words.
_Poses = tuple[Float[np.ndarray, "groups bodies joints values"], Int[np.ndarray, " groups"], Layout, str]


def parse_table(data: bytes, layout: Layout | None, options: ReadOptions) -> Recording:
    lines = count_lines(data)
    header, first, rows = _split_header(split_rows(data.decode("utf-8-sig", "replace")), options)
    check_count(lines * len(header or first), MAX_CELLS, "cells")
    named = columns.coordinates(header)
    if named and options.leading_columns is None:
        table = _read(header, rows, [coordinate.column for coordinate in named], options)
        wide = any(coordinate.joint for coordinate in named)
        poses = _by_name(table, named, layout) if wide else _by_joint_rows(table, named, layout, options)
    else:
        width = len(header) or len(first)
        table = _read(header or [""] * width, rows, list(range(options.leading_columns or 0, width)), options)
        poses = _by_position(table, table.numbers, layout, options)
    return _recording(table, poses, options)


def _split_header(rows: Iterator[Row], options: ReadOptions) -> tuple[list[str], list[str], Iterator[Row]]:
    """The header, if there is one; the first row of numbers; and the rows from that one on. Titles are passed over."""
    top = list(itertools.islice(rows, PREAMBLE))
    leading = options.leading_columns or 0
    start = next((at + 1 for at, row in enumerate(top) if len(columns.coordinates(row.cells)) > 1), 0)
    if start:
        header = top[start - 1].cells
        return header[: len(header) - (not header[-1].strip())], [], itertools.chain(top[start:], rows)
    for at, (_, cells) in enumerate(top):
        if "path" in (cell.strip().lower() for cell in cells):
            raise SkeljaxError("a manifest, not a recording; give it alone as the data, or name it manifest.csv")
        values = cells[leading:]
        filled = [cell for cell in values if cell.strip()]
        mostly_numbers = 2 * sum(map(is_number, filled)) > len(filled) or (not filled and is_number(cells[0]))
        if len(values) > 1 and mostly_numbers and not _counts_columns(filled):
            header = top[at - 1].cells if at and len(top[at - 1].cells) == len(cells) else []
            if options.leading_columns is None and sum(not is_number(cell) for cell in header) > len(header) / 2:
                raise SkeljaxError(
                    f"line {top[at - 1].line}: the header does not name x and y of joints, as in pelvis_x; "
                    "give --leading_columns to read by position"
                )
            return header, cells, itertools.chain(top[at:], rows)
    raise SkeljaxError("neither a recording, which has rows of numbers, nor a manifest, with a column named path")


def _counts_columns(cells: list[str]) -> bool:
    """Whether a row is 0, 1, 2...: the header that pandas gives to unnamed columns."""
    return len(cells) > 2 and all(cell.strip() == str(index) for index, cell in enumerate(cells))


def _read(header: list[str], rows: Iterator[Row], numeric: list[int], options: ReadOptions) -> Table:
    stated = {"time": options.time_column, "body": options.body_column}
    found = {
        role: columns.find_column(header, role, stated.get(role))
        for role in ("time", "frame", "body", "joint", "label")
    }
    roles = {role: column for role, column in found.items() if column is not None}
    return read_table(header, rows, numeric, roles)


def _by_position(table: Table, numbers: np.ndarray, layout: Layout | None, options: ReadOptions) -> _Poses:
    if numbers.shape[1] and np.isnan(numbers[:, -1]).all() and numbers.shape[1] % len(layout.joints if layout else "."):
        numbers = numbers[:, :-1]  # each line ends in a delimiter
    values, reading = unflatten(numbers, layout, options)
    return values, np.arange(len(values)) * (len(numbers) // len(values)), require_layout(layout), reading


def _by_name(table: Table, named: list[columns.Coordinate], layout: Layout | None) -> _Poses:
    """A frame or a body in each row."""
    keys = {coordinate.joint for coordinate in named}
    layout = require_layout(layout or columns.layout_named(keys), len(keys))
    joints, slots = columns.joint_indices(keys, layout), list(dict.fromkeys(c.slot for c in named))
    rows = len(table.lines)
    check_shape(1, len(slots), rows * len(layout.joints))
    values = np.full((rows, len(slots), len(layout.joints), len(layout.channels)), np.nan)
    filled: dict[tuple[int, int, int], str] = {}
    for index, (column, slot, joint, axis) in enumerate(named):
        if joint in joints and axis in layout.channels:
            if (place := (slots.index(slot), joints[joint], layout.channels.index(axis))) in filled:
                raise SkeljaxError(
                    f"the columns {filled[place]!r} and {table.header[column]!r} mean the same; drop one"
                )
            filled[place] = table.header[column]
            values[:, *place] = table.numbers[:, index]
    if len(filled) != len({place[:2] for place in filled}) * layout.dimensions:
        raise SkeljaxError(f"layout {layout.name} needs {layout.dimensions} coordinates of a joint; some have fewer")
    absent = [name for index, name in enumerate(layout.joints) if index not in joints.values()]
    first = min(filled)
    reading = f"by name: {filled[first]} is {layout.channels[first[2]]} of {layout.joints[first[1]]}, and so on"
    return values, np.arange(rows), layout, reading + (f"; absent: {', '.join(absent)}" if absent else "")


def _by_joint_rows(
    table: Table, named: list[columns.Coordinate], layout: Layout | None, options: ReadOptions
) -> _Poses:
    """Columns x, y and z, and a joint in each row: the one that a column names, or else each in its turn."""
    names = table.texts["joint"] if "joint" in table.roles else []
    keys = {name: columns.joint_key(name) for name in set(names)}
    layout = require_layout(layout or columns.layout_named(set(keys.values())), len(keys))
    axes = [coordinate.axis for coordinate in named]
    if len(set(axes)) < len(axes) or not set(layout.channels) - {"c"} <= set(axes):
        raise SkeljaxError(f"layout {layout.name} needs one column for each of {layout.dimensions} coordinates")
    numbers = table.numbers[:, [axes.index(axis) if axis in axes else 0 for axis in layout.channels]]
    if not names:
        return _by_position(table, numbers, layout, dataclasses.replace(options, values_per_joint=None))
    indices = columns.joint_indices(set(keys.values()), layout)
    joints = np.array([indices.get(keys[name], -1) for name in names])
    if not (clocks := [table.texts[role] for role in ("frame", "time") if role in table.roles]):
        raise SkeljaxError("a table with a joint in each row needs a column named frame or time")
    owners = zip(clocks[0], table.texts["body"] if "body" in table.roles else clocks[0], strict=True)
    first_rows: dict[tuple[str, str], int] = {}
    firsts, groups = np.unique(
        [first_rows.setdefault(owner, row) for row, owner in enumerate(owners)], return_inverse=True
    )
    check_shape(1, 1, len(firsts) * len(layout.joints))
    used = joints >= 0
    if len(np.unique((groups * len(layout.joints) + joints)[used])) < used.sum():
        raise SkeljaxError("a joint comes twice in one frame; if there are several people, give --body_column")
    values = np.full((len(firsts), 1, len(layout.joints), len(layout.channels)), np.nan)
    values[groups[used], 0, joints[used]] = numbers[used]
    return values, firsts, layout, f"by name: a joint a row, named in {table.header[table.roles['joint']]}"


def _recording(table: Table, poses: _Poses, options: ReadOptions) -> Recording:
    values, rows, layout, reading = poses
    frames, times = place_rows(table, rows, options)
    firsts, ids = np.unique(frames, return_index=True)[1], None
    if "body" in table.roles or len(firsts) < len(frames):
        names = [table.texts["body"][row] for row in rows] if "body" in table.roles and values.shape[1] == 1 else None
        values, ids = into_slots(
            values.reshape(-1, *values.shape[2:]), frames.repeat(values.shape[1]), names, len(firsts)
        )
    else:
        values = values[firsts]
    recording = from_array(values, layout, options=dataclasses.replace(options, values_per_joint=values.shape[-1]))
    segments = _segments([table.texts["label"][row] for row in rows[firsts]]) if "label" in table.roles else []
    whole = len(segments) == 1 and segments[0][:2] == (0, len(firsts))
    roles = [f"{role} from {table.header[column] or f'column {column}'}" for role, column in table.roles.items()]
    return dataclasses.replace(
        recording,
        ids=ids,
        times=None if times is None else times[firsts],
        info=segments[0].info if whole else ClipInfo(),
        segments=() if whole else tuple(segments),
        reading="; ".join([reading, *roles]),
    )


def _segments(labels: list[str]) -> list[Segment]:
    """Each run of frames with one label."""
    segments, start = [], 0
    for _, run in itertools.groupby(labels, folded):
        end = start + len(list(run))
        if label := labels[start]:
            segments.append(Segment(start, end, ClipInfo(label=label)))
        start = end
    return segments
