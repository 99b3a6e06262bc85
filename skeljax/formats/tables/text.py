"""Text tables with a frame, a body or a joint in each row, read by their header or else by position."""

import dataclasses
import itertools
from collections.abc import Iterator

import numpy as np
from jaxtyping import Int

from skeljax.errors import SkeljaxError
from skeljax.formats.flat import into_slots
from skeljax.formats.options import ReadOptions
from skeljax.formats.tables import columns
from skeljax.formats.tables.cells import Table, is_number, read_table
from skeljax.formats.tables.clock import place_rows
from skeljax.formats.tables.delimited import PREAMBLE, Row, split_rows
from skeljax.formats.tables.poses import Poses, by_column_names, by_joint_rows, by_position
from skeljax.formats.values import from_array
from skeljax.limits import MAX_CELLS, check_count, count_lines
from skeljax.names import folded
from skeljax.skeleton import ClipInfo, Layout
from skeljax.skeleton.recording import Recording, Segment


def parse_table(data: bytes, layout: Layout | None, options: ReadOptions) -> Recording:
    lines = count_lines(data)
    header, first, rows = _split_header(split_rows(data.decode("utf-8-sig", "replace")), options)
    check_count(lines * len(header or first), MAX_CELLS, "cells")
    named = columns.coordinates(header)
    if named and options.leading_columns is None:
        table = _read(header, rows, [coordinate.column for coordinate in named], options)
        wide = any(coordinate.joint for coordinate in named)
        poses = by_column_names(table, named, layout) if wide else by_joint_rows(table, named, layout, options)
    else:
        width = len(header) or len(first)
        table = _read(header or [""] * width, rows, list(range(options.leading_columns or 0, width)), options)
        poses = by_position(table.numbers, layout, options)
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
    """Whether a row is 0, 1, 2... or a part of that: the header that pandas gives to unnamed columns."""
    names = [cell.strip() for cell in cells]
    first = int(names[0]) if len(names) > 4 and names[0].isdecimal() and len(names[0]) < 3 else None
    return first is not None and names == [str(first + index) for index in range(len(names))]


def _read(header: list[str], rows: Iterator[Row], numeric: list[int], options: ReadOptions) -> Table:
    stated = {"time": options.time_column, "body": options.body_column}
    found = {role: columns.find_column(header, role, stated.get(role)) for role in columns.ROLES}
    roles = {role: column for role, column in found.items() if column is not None}
    return read_table(header, rows, numeric, roles)


def _recording(table: Table, poses: Poses, options: ReadOptions) -> Recording:
    frames, times = place_rows(table, poses.rows, options)
    firsts = np.unique(frames, return_index=True)[1]
    values, ids = poses.values[firsts], None
    if "body" in table.roles or len(firsts) < len(frames):
        bodies = poses.values.shape[1]
        names = _cells(table, "body", poses.rows) if bodies == 1 else None
        values, ids = into_slots(poses.values.reshape(-1, *values.shape[2:]), frames.repeat(bodies), names, len(firsts))
    recording = from_array(values, poses.layout, options=options)
    segments = _segments(_cells(table, "label", poses.rows[firsts]) or [])
    whole = len(segments) == 1 and segments[0][:2] == (0, len(firsts))
    roles = [f"{role} from {table.header[column] or f'column {column}'}" for role, column in table.roles.items()]
    return dataclasses.replace(
        recording,
        ids=ids,
        times=None if times is None else times[firsts],
        info=segments[0].info if whole else ClipInfo(),
        segments=() if whole else tuple(segments),
        read_as="; ".join([poses.reading, *roles]),
    )


def _cells(table: Table, role: str, rows: Int[np.ndarray, " rows"]) -> list[str] | None:
    return [table.texts[role][row] for row in rows.tolist()] if role in table.roles else None


def _segments(labels: list[str]) -> list[Segment]:
    """Each run of frames with one label."""
    segments, start = [], 0
    for _, run in itertools.groupby(labels, folded):
        end = start + len(list(run))
        if label := labels[start]:
            segments.append(Segment(start, end, ClipInfo(label=label)))
        start = end
    return segments
