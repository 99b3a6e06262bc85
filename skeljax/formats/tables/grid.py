"""A grid of cells, whatever file it lies in, and reading its columns a row at a time."""

import abc
import array
import contextlib
import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float32, Int

from skeljax.errors import SkeljaxError, naming
from skeljax.formats.tables.cells import has_decimal_commas, is_missing, is_number, listed_numbers, to_number
from skeljax.formats.tables.delimited import PREAMBLE, Row
from skeljax.names import folded

_BLOCK = 256  # rows that are converted together


class Plan(NamedTuple):
    """Which cells to read. Columns count from 0, and each number of a cell that lists several is a column."""

    start: int  # the first line below the header
    width: int
    numbers: tuple[int, ...] = ()  # in rising order
    texts: tuple[int, ...] = ()
    confidences: tuple[int, ...] = ()  # those of `numbers` that may be words
    sizes: tuple[int, ...] = ()  # how many numbers each cell of a row lists, if any lists several
    ragged: bool = False  # whether a row may leave out empty cells at its end


class Column(NamedTuple):
    """A column of text, as its distinct cells in order of first use and the index of each row's."""

    cells: list[str]
    codes: Int[np.ndarray, " rows"]

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Column":
        """Spaces around a cell do not count, and `nan` is an empty cell.

        >>> Column.of(["up", "nan", "up "])
        Column(cells=['up', ''], codes=array([0, 1, 0]))
        """
        distinct = list(dict.fromkeys(cells))
        if "nan" not in distinct and distinct == list(map(str.strip, distinct)):
            return cls(distinct, _codes(cells, distinct))
        tidy = cls.of(["" if cell.strip() == "nan" else cell.strip() for cell in distinct])
        return cls(tidy.cells, tidy.codes[_codes(cells, distinct)])

    def tidied(self) -> "Column":
        """Names that differ only in letter case become the first of them, and `2.0`, as pandas writes it, becomes `2`.

        >>> Column.of(["Up", "2.0", "UP", "2"]).tidied()
        Column(cells=['Up', '2'], codes=array([0, 1, 0, 1]))
        """
        firsts: dict[str, str] = {}
        plain = (re.sub(r"^(-?\d+)[.,]0*$", r"\1", cell) for cell in self.cells)
        tidy = Column.of([firsts.setdefault(folded(cell), cell) for cell in plain])
        return self if tidy.cells == self.cells else Column(tidy.cells, tidy.codes[self.codes])

    def at(self, rows: Int[np.ndarray, " some"]) -> list[str]:
        """The cells of some rows."""
        return list(map(self.cells.__getitem__, self.codes[rows].tolist()))


class Cells(NamedTuple):
    """What a `Plan` asks for."""

    numbers: Float32[np.ndarray, "rows columns"]
    texts: dict[int, Column]


class Grid(abc.ABC):
    """The rows of a text file or of a workbook's sheet."""

    @abc.abstractmethod
    def rows(self, start: int = 1) -> Iterator[Row]:
        """The rows that hold anything, from a line on."""

    @abc.abstractmethod
    def section(self, title: str) -> "Grid | None":
        """The rows from the one that begins with `title` to the next title: a row that has one cell, a word."""

    @abc.abstractmethod
    def read_at_once(self, plan: Plan) -> Cells | None:
        """What `read` gives, by a fast way that need only know regular tables. None for any other."""

    @functools.cached_property
    def top(self) -> list[Row]:
        """The rows among which the header and the first numbers lie."""
        rows, numeric = [], 0
        for row in itertools.islice(self.rows(), PREAMBLE):
            rows.append(row)
            middle = row.cells[len(row.cells) // 2]
            numeric = numeric + 1 if len(row.cells) > 8 and middle and is_number(middle) else 0
            if numeric > 3:  # no header has so many long rows of numbers
                break
        return rows

    def read(self, plan: Plan) -> Cells:
        """Some columns as numbers and some as text. A row that is too short or too long is refused by its line."""
        cells = self.read_at_once(plan) or self._read_rows(plan)
        if not len(cells.numbers):
            raise SkeljaxError("the table has no rows of numbers")
        return cells

    def line_of(self, plan: Plan, row: int) -> str:
        """Where a row of `read` lies, for an error."""
        return f"line {next(itertools.islice(self.rows(plan.start), row, None)).line}"

    def _read_rows(self, plan: Plan) -> Cells:
        values, count, decimal_comma = array.array("f"), 0, None
        texts: dict[int, list[str]] = {column: [] for column in plan.texts}
        rows = (Row(row.line, _fitted(row, plan)) for row in self.rows(plan.start))
        while block := list(itertools.islice(rows, _BLOCK)):
            numbers = [[cells[column] for column in plan.numbers] for _, cells in block]
            if decimal_comma is None:
                decimal_comma = has_decimal_commas([cell for cells in numbers for cell in cells])
            for row, cells in zip(block, numbers, strict=True):
                values.extend(_numbers(cells, row.line, plan, bool(decimal_comma)))
            for column, cells in texts.items():
                cells += [row.cells[column] for row in block]
            count += len(block)
        table = np.frombuffer(values, np.float32).reshape(count, len(plan.numbers))
        return Cells(table, {column: Column.of(cells) for column, cells in texts.items()})


def _codes(cells: Sequence[str], distinct: list[str]) -> Int[np.ndarray, " rows"]:
    if len(distinct) == len(cells):
        return np.arange(len(cells))
    places = dict(zip(distinct, itertools.count()))
    return np.fromiter(map(places.__getitem__, cells), int, len(cells))


def _fitted(row: Row, plan: Plan) -> list[str]:
    """A row's cells, as wide as the plan."""
    cells, width = row.cells, len(plan.sizes) or plan.width
    if (len(cells) < width and not plan.ragged) or (len(cells) > width and any(map(str.strip, cells[width:]))):
        cause = "is the file cut off?" if len(cells) < width else "does a cell hold the delimiter?"
        raise SkeljaxError(f"line {row.line}: {len(cells)} cells, where {width} are expected; {cause}")
    cells = cells + [""] * (width - len(cells))
    if not plan.sizes:
        return cells
    return [part for cell, size in zip(cells, plan.sizes, strict=False) for part in _parts(cell, size, row.line)]


def _parts(cell: str, size: int, line: int) -> list[str]:
    if size == 1 or is_missing(cell.strip("[]() ")):
        return [cell if size == 1 else ""] * size
    if len(parts := listed_numbers(cell)) != size:
        raise SkeljaxError(f"line {line}: {cell[:30]!r} is not {size} numbers, as the cells above it are")
    return parts


def _numbers(cells: list[str], line: int, plan: Plan, decimal_comma: bool) -> list[float]:
    if not decimal_comma:
        with contextlib.suppress(ValueError):
            return list(map(float, cells))
    confidences = set(plan.confidences)
    with naming(f"line {line}"):
        return [
            to_number(cell, decimal_comma, is_confidence=column in confidences)
            for column, cell in zip(plan.numbers, cells, strict=True)
        ]
