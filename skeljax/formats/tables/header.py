"""Where a table's numbers begin and what stands above them: one row of names, several, a row of units, or nothing."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from skeljax.errors import SkeljaxError
from skeljax.formats.clock import is_time_name
from skeljax.formats.options import DEFAULT_OPTIONS, ReadOptions
from skeljax.formats.tables.cells import is_number, listed_numbers
from skeljax.formats.tables.columns import Coordinate, channel_named, find_coordinates, find_roles, length_unit
from skeljax.formats.tables.delimited import Row
from skeljax.skeleton import builtin_layouts

_UNIT = re.compile(r"[(\[]?(m|cm|mm|px|pixels?|(centi|milli)?met(er|re)s?|norm\w*|a\.?u\.?|%|-|0-1|)[)\]]?", re.I)
_MOST_VALUES = 8  # of a joint; a cell that lists more holds a whole pose


class Header(NamedTuple):
    """What a table says above its numbers."""

    names: tuple[str, ...]  # of each column; empty where it has none
    start: int  # the first line below it
    coordinates: tuple[Coordinate, ...] = ()
    sizes: tuple[int, ...] = ()  # how many numbers each cell of a row lists, if any lists several
    unit: float | None = None  # in metres
    up: str | None = None
    fps: float | None = None
    maker: str = ""  # of a format with rules of its own, whose rows may leave out empty cells at their end


def read_header(top: list[Row], options: ReadOptions) -> Header:
    """The header among a table's first rows. Titles above it are passed over."""
    for at, row in enumerate(top):
        if re.search("[xX]", "".join(row.cells)) and (header := _named_header(top, at)):
            return header
    for at, row in enumerate(top):
        if "path" in (cell.strip().lower() for cell in row.cells) and not _has_numbers(top[at + 1 :], options):
            raise SkeljaxError("a manifest, not a recording; give it alone as the data, or name it manifest.csv")
        if _has_numbers([row], options, least=2):
            above = top[at - 1].cells if at and len(top[at - 1].cells) == len(row.cells) else [""] * len(row.cells)
            return Header(tuple(above), row.line)
        if header := _listing_header(top, at):
            return header
    raise SkeljaxError("neither a recording (no rows of numbers) nor a manifest (no column named path)")


def stacked_coordinates(channels: Sequence[str], joints: Sequence[str], slots: Sequence[str] = ()) -> list[Coordinate]:
    """The columns of a header that has a row for each of these. A name holds until the next one in its row.

    >>> [tuple(found) for found in stacked_coordinates(["Frame", "X", "Y"], ["", "Ann:Head", ""])]
    [(1, 'Ann', 'Head', 'x'), (2, 'Ann', 'Head', 'y')]
    """
    found, joint, slot = [], "", ""
    for column, (name, above, highest) in enumerate(itertools.zip_longest(channels, joints, slots, fillvalue="")):
        joint, slot = _filled(above) or joint, _filled(highest) or slot
        if channel := channel_named(name):
            subject, _, own = joint.rpartition(":")
            found.append(Coordinate(column, slot or subject, own, channel))
    return found


def first_numbers(top: list[Row], at: int, coordinates: Sequence[Coordinate]) -> tuple[int, list[str]]:
    """The first line below row `at` that is no row of units or of an index's name, and the row of units, if any."""
    units: list[str] = []
    for above, row in itertools.pairwise(top[at:]):
        cells = [row.cells[each.column].strip() for each in coordinates if each.column < len(row.cells)]
        if any(cells):
            is_header = all(map(_UNIT.fullmatch, cells)) and not any(map(str.isdecimal, row.cells[0]))
        else:
            is_header = bool(find_roles(tuple(row.cells), DEFAULT_OPTIONS).keys() & {"time", "frame"})
        if not is_header:
            return above.line + 1, units
        units = row.cells
    return top[-1].line + 1, units


def _named_header(top: list[Row], at: int) -> Header | None:
    """The header whose row `at` names the axes, if it does."""
    cells = top[at].cells
    names = tuple(itertools.dropwhile(lambda name: not name.strip(), reversed(cells)))[::-1]
    if sum(map(is_number, names[-4:])) > 2:
        return None
    above = tuple(tuple(row.cells) for row in top[max(at - 3, 0) : at])
    names, coordinates = _columns(names, above)
    if not coordinates:
        return None
    start, units = first_numbers(top, at, coordinates)
    if units:
        below = zip(names, [*units, *[""] * len(names)], strict=False)
        names = tuple(f"{name} {unit}" if is_time_name(f"{name} {unit}") else name or unit for name, unit in below)
    sources = units if len(units) > coordinates[-1].column else names
    unit = length_unit([sources[each.column] for each in coordinates[:8] if each.channel != "c"])
    return Header(names, start, coordinates, unit=unit)


@functools.lru_cache(maxsize=64)
def _columns(
    names: tuple[str, ...], above: tuple[tuple[str, ...], ...]
) -> tuple[tuple[str, ...], tuple[Coordinate, ...]]:
    """The names and coordinates of columns, with what the rows above add where the names are only those of axes."""
    channels = [channel_named(name) for name in names]
    starts = [column for column, channel in enumerate(channels) if channel == "x"]
    # A row names joints or people if it has something over the first x and names more than one thing.
    naming = [
        row
        for row in above
        if len(starts) > 1
        and len(row) > starts[-1]
        and _filled(row[starts[0]])
        and len({_filled(row[start]) for start in starts} - {""}) > 1
    ]
    if not naming:
        return names, find_coordinates(names)
    coordinates = stacked_coordinates(names, *naming[:-3:-1])
    highest = [[*row, *[""] * len(names)] for row in reversed(above)]
    own = [next(filter(None, map(_filled, cells)), "") for cells in zip(names, *highest, strict=False)]
    if own[0].lower() == "coords":  # DeepLabCut has the frame's number or its image there
        own[0] = "frame"
    return tuple(own), tuple(coordinates)


def _listing_header(top: list[Row], at: int) -> Header | None:
    """The header of a table whose row `at` is the first with cells such as `0.4 0.1 3.0`, if it is."""
    counts = [len(listed_numbers(cell)) for cell in top[at].cells]
    if sum(counts) < 4:
        return None
    # Rows in which no one is seen may come first, and a joint may be missing in any row.
    first = next((index + 1 for index in reversed(range(at)) if _names_columns(top[index], counts)), 0)
    named = [*(top[first - 1].cells if first else ()), *[""] * len(counts)][: len(counts)]
    below = itertools.zip_longest(*(row.cells[: len(counts)] for row in top[at : at + 8]), fillvalue="")
    sizes = [max(map(len, map(listed_numbers, cells))) or 1 for cells in below]
    start = top[first - 1].line + 1 if first else top[at].line
    is_yolo = any(cell.lstrip().startswith("{'x':") for cell in top[at].cells)
    name_parts = _yolo_parts if is_yolo else _joint_parts
    names = tuple(part for name, size in zip(named, sizes, strict=False) for part in name_parts(name, size))
    coordinates = find_coordinates(names) if is_yolo or max(sizes) <= _MOST_VALUES else ()
    return Header(names, start, coordinates, tuple(sizes))


def _joint_parts(name: str, size: int) -> list[str]:
    """A name for each number of a cell that holds a joint's values."""
    if size == 1 or size > _MOST_VALUES or not name.strip():
        return [name] * size
    channels = ("x", "y", "z", "confidence")[: size if size <= 4 else 3]
    return [f"{name} {channel}" for channel in channels] + [""] * (size - len(channels))


def _yolo_parts(name: str, size: int) -> list[str]:
    """Ultralytics' `to_csv` has every x, then every y and every confidence in one cell. Its class is `person`."""
    if name != "keypoints":
        return ["" if name == "class" else name] * size
    channels = ("x", "y") if size == 34 or size % 3 else ("x", "y", "confidence")
    count = size // len(channels)
    joints = builtin_layouts()["coco"].joints if count == 17 else range(count)
    return [f"{joint} {channel}" for channel in channels for joint in joints] + [""] * (size % len(channels))


def _names_columns(row: Row, counts: list[int]) -> bool:
    cells = [cell for cell, count in zip(row.cells, counts, strict=False) if count]
    return len(cells) == len(counts) - counts.count(0) and not any(is_number(cell.strip("[]() ")) for cell in cells)


def _has_numbers(rows: list[Row], options: ReadOptions, least: int = 20) -> bool:
    """Whether the first of the rows has `least` or more cells after the leading ones, and is mostly plain numbers."""
    if not rows or len(values := rows[0].cells[options.leading_columns or 0 :]) < least:
        return False
    filled = [cell.strip() for cell in values[:40] if cell.strip()]
    if not filled:
        return is_number(rows[0].cells[0])
    kinds = Counter("number" if is_number(cell) else "list" if listed_numbers(cell) else "word" for cell in filled)
    return 2 * kinds["number"] > len(filled) and not kinds["list"] and not _counts_columns(filled)


def _counts_columns(cells: list[str]) -> bool:
    """Whether a row is 0, 1, 2... or a part of that, words aside: the header that pandas gives to unnamed columns."""
    names = [cell for cell in cells if is_number(cell)]
    first = int(names[0]) if len(names) > 4 and names[0].isdecimal() and len(names[0]) < 3 else None
    return first is not None and names == [str(first + index) for index in range(len(names))]


def _filled(cell: str) -> str:
    """A header's cell, or nothing where pandas has made up a name for an empty one."""
    return "" if cell.startswith("Unnamed:") else cell.strip()
