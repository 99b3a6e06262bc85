"""Tables in Excel's workbooks, read by calamine."""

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

from skeljax.errors import SkeljaxError, Skipped, naming, readable
from skeljax.formats.handle import Handle, Parsed
from skeljax.formats.tables.cells import is_number
from skeljax.formats.tables.delimited import Row
from skeljax.formats.tables.grid import Cells, Column, Grid, Plan
from skeljax.formats.tables.reading import read_grid
from skeljax.limits import check_count, check_size
from skeljax.skeleton.recording import Recording

MAX_SHEET_CELLS = 20_000_000  # from A1 to the farthest cell; each becomes a Python object
_FAR_CELL = re.compile(rb"r\s*=\s*[\"'](?:[A-Za-z]{3}|[A-Za-z]*+\d{5})")  # short of these, a sheet is within the limit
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
        if plan.sizes or not rows or len(rows[0]) < plan.width or any(any(row[plan.width :]) for row in rows):
            return None
        first, last = plan.numbers[0], plan.numbers[-1] + 1
        columns = [slice(first, last)] if last - first == len(plan.numbers) else plan.numbers
        picked = map(operator.itemgetter(*columns), rows)
        try:
            with np.errstate(over="ignore"):
                numbers = np.array([_with_nans(row) if "" in row else row for row in picked], np.float32)
        except (ValueError, TypeError):
            return None
        return Cells(numbers, {column: Column.of([_text(row[column]) for row in rows]) for column in plan.texts})

    def _from(self, line: int) -> Sequence[Sequence[Any]]:
        return self._cells[line - self._lines_above - 1 :]


def _with_nans(cells: Sequence[Any]) -> list[Any]:
    return [np.nan if cell == "" else cell for cell in cells]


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
            if "sheet" in member.filename and _FAR_CELL.search(text := archive.read(member)):
                rows = max(map(int, set(_ROW.findall(text))), default=1)
                letters = max(set(_COLUMN.findall(text)), key=lambda name: (len(name), name), default=b"A").upper()
                columns = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
                check_count(rows * columns, MAX_SHEET_CELLS, "cells up to the sheet's farthest")
