"""Tables in Excel's workbooks, read by calamine."""

import contextlib
import dataclasses
import datetime
import io
import itertools
import operator
import re
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from jaxtyping import Float32

from skeljax.errors import SkeljaxError, Skipped, naming, readable
from skeljax.formats.handle import Handle, Parsed
from skeljax.formats.tables.cells import is_number
from skeljax.formats.tables.delimited import Row
from skeljax.formats.tables.grid import Cells, Column, Grid, Plan
from skeljax.formats.tables.reading import read_grid
from skeljax.limits import check_count, check_size
from skeljax.skeleton.recording import Recording

MAX_SHEET_CELLS = 20_000_000  # from A1 to the farthest cell; each becomes a Python object
_FAR_NAME = re.compile(rb"[A-Za-z]{3}\d|[A-Za-z]*+\d{5}")
_ROW, _COLUMN = re.compile(rb"r\s*=\s*[\"'][A-Za-z]*+(\d{1,10})"), re.compile(rb"r\s*=\s*[\"']([A-Za-z]{1,7})\d")


def parse_workbook(handle: Handle) -> Parsed:
    """The recordings on a workbook's sheets. Sheets without rows of numbers, such as notes, are passed over."""
    from python_calamine import CalamineWorkbook

    data = handle.read()
    with readable("workbook"):
        _check_extent(data, handle.max_bytes)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        # Xsens and others put velocities and angles, under the same column names, on sheets beside the positions.
        names = [name for name in book.sheet_names if re.search("(?i)position|trajector", name)] or book.sheet_names
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        grids = {sheet.name: SheetGrid(sheet.to_python(skip_empty_area=False)) for sheet in sheets}
    tables = {name: grid for name, grid in grids.items() if len(grids) == 1 or grid.has_numbers()}
    if not tables:
        raise SkeljaxError("no sheet has rows of numbers")
    return read_grid(next(iter(tables.values())), handle) if len(tables) == 1 else _recordings(tables, handle)


class SheetGrid(Grid):
    """The cells of a sheet. Its lines are its rows.

    Args:
        cells: Rows of equal length, of numbers, text and dates.
        lines_above: How many rows of the sheet come before them.
    """

    def __init__(self, cells: Sequence[Sequence[Any]], lines_above: int = 0) -> None:
        self._cells, self._lines_above = cells, lines_above

    def has_numbers(self) -> bool:
        """Whether some row near the top has as many numbers as a few joints take."""
        return any(sum(is_number(cell) for cell in row.cells if cell) > 3 for row in self.top)

    def rows(self, start: int = 1) -> Iterator[Row]:
        start = max(start, self._lines_above + 1)
        rows = (Row(line, list(map(_text, cells))) for line, cells in enumerate(self._from(start), start))
        return (row for row in rows if any(map(str.strip, row.cells)))

    def section(self, title: str) -> "SheetGrid | None":
        titles = [at for at, row in enumerate(self._cells) if _text(row[0])[:1].isalpha() and not any(row[1:])]
        for first, after in itertools.pairwise([*titles, len(self._cells)]):
            if _text(self._cells[first][0]).strip().lower() == title.lower():
                return SheetGrid(self._cells[first:after], first)
        return None

    def read_at_once(self, plan: Plan) -> Cells | None:
        rows = [row for row in self._from(plan.start) if row[0] != "" or row.count("") < len(row)]
        if plan.sizes or not rows or len(rows[0]) < plan.width:
            return None
        if len(rows[0]) > plan.width and any(any(row[plan.width :]) for row in rows):
            return None
        first, last = plan.numbers[0], plan.numbers[-1] + 1
        columns = [slice(first, last)] if last - first == len(plan.numbers) else plan.numbers
        if (numbers := _as_numbers(list(map(operator.itemgetter(*columns), rows)))) is None:
            return None
        return Cells(numbers, {column: Column.of([_text(row[column]) for row in rows]) for column in plan.texts})

    def _from(self, line: int) -> Sequence[Sequence[Any]]:
        return self._cells[line - self._lines_above - 1 :]


def _as_numbers(rows: list[Sequence[Any]]) -> Float32[np.ndarray, "rows columns"] | None:
    """None if a cell is neither a plain number nor empty."""
    with_nans = ([np.nan if cell == "" else cell for cell in row] if "" in row else row for row in rows)
    for cells in (rows, with_nans):
        with contextlib.suppress(ValueError, TypeError), np.errstate(over="ignore"):
            return np.fromiter(itertools.chain.from_iterable(cells), np.float32).reshape(len(rows), -1)
    return None


def _text(cell: Any) -> str:
    """A cell as it would be in a text file."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return repr(cell.total_seconds()) if isinstance(cell, datetime.timedelta) else str(cell)


def _recordings(tables: dict[str, SheetGrid], handle: Handle) -> Iterator[Recording | Skipped]:
    for sheet, grid in tables.items():
        name = f"{handle.file.name}#{sheet}"
        found: list[Recording | Skipped]
        try:
            with naming(f"sheet {sheet}"):
                parsed = read_grid(grid, handle)
                found = [parsed] if isinstance(parsed, Recording) else list(parsed)
        except SkeljaxError as error:
            found = [Skipped(name, str(error))]
        for each in found:
            if isinstance(each, Recording):
                own = name + each.info.name.removeprefix(handle.file.name)
                each = dataclasses.replace(each, info=dataclasses.replace(each.info, name=own))
            yield each


def _check_extent(data: bytes, max_bytes: int) -> None:
    """calamine holds every cell up to the farthest, so that one stray cell can ask for more memory than there is."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), max_bytes)
        for member in archive.infolist():
            if _may_be_sheet(member.filename) and any(map(_may_reach_far, _pieces(archive, member))):
                text = archive.read(member)
                rows = max(map(int, set(_ROW.findall(text))), default=1)
                letters = max(set(_COLUMN.findall(text)), key=lambda name: (len(name), name), default=b"A").upper()
                columns = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
                check_count(rows * columns, MAX_SHEET_CELLS, "cells up to the sheet's farthest")


def _may_be_sheet(name: str) -> bool:
    return not re.search(r"(?i)theme|styles|strings|docProps|media/|\.rels$|Content_Types", name)


def _pieces(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """Pieces that fit in the processor's cache, and that overlap by more than a cell's name."""
    with archive.open(member) as stream:
        piece = b""
        while more := stream.read(2**16):
            yield (piece := piece[-16:] + more)


def _may_reach_far(sheet: bytes) -> bool:
    """False if each `r="B7"` has at most two letters and four digits, which keeps a sheet within the limit."""
    characters = np.frombuffer(sheet + b"/" * 12, np.uint8)
    signs = np.flatnonzero(characters == ord("="))
    before = characters[signs - 1]
    places = signs[before == ord("r")] + 2
    if (before <= ord(" ")).any() or (characters[places - 1] <= ord(" ")).any():  # spaces around the sign
        return True
    first, second, third = (characters[places + offset] >= ord("A") for offset in range(3))
    fifth_digits = places + first + (first & second) + 4
    suspects = places[(first & second & third) | (characters[fifth_digits] - ord("0") < 10)]
    return any(_FAR_NAME.match(sheet, place) for place in suspects.tolist())
