"""Tables in text files. NumPy parses a regular one at once."""

import functools
import io
import itertools
import re
from collections.abc import Iterator

import numpy as np

from skeljax.errors import SkeljaxError
from skeljax.formats.handle import Handle, Parsed
from skeljax.formats.tables.cells import has_decimal_commas
from skeljax.formats.tables.delimited import PREAMBLE, Row, find_delimiter, split_rows
from skeljax.formats.tables.grid import Cells, Column, Grid, Plan
from skeljax.formats.tables.reading import read_grid
from skeljax.formats.tables.yolo import is_yolo_text, parse_yolo_frames, yolo_header
from skeljax.limits import MAX_CELLS, MAX_ROWS, check_count, count_lines

_SWAP_MARKS = bytes.maketrans(b",.", b".,")
_SPACES = bytes.maketrans(b'\t;|,"[]()', b" " * 9)


def parse_text(handle: Handle) -> Parsed:
    """The recording in a text table or in YOLO's files, or each of those that a table's columns tell apart."""
    if handle.file.frames:
        return parse_yolo_frames(handle)
    data = handle.read()
    header = yolo_header(data) if handle.options.leading_columns is None else None
    if header and is_yolo_text(data):
        return parse_yolo_frames(handle)
    return read_grid(TextGrid(data), handle, header)


class TextGrid(Grid):
    """Delimited text in UTF-8.

    Args:
        data: The text.
        lines_above: How many lines of its file come before it.
    """

    def __init__(self, data: bytes, lines_above: int = 0) -> None:
        data = data.removeprefix(b"\xef\xbb\xbf")
        if len(data) > MAX_ROWS:
            count_lines(data)
        is_regular = b"\r" not in data or (b"\n" in data and b"\r\r" not in data[:4096])
        self._data = data if is_regular else re.sub(rb"\r*\n|\r", b"\n", data)
        self._lines_above = lines_above
        self._delimiter = find_delimiter(self._text(end=self._offset(2 * PREAMBLE + lines_above)))

    @functools.cached_property
    def top(self) -> list[Row]:
        """As `Grid.top`, without decoding a long file."""
        head = self._text(end=self._offset(3 * PREAMBLE + self._lines_above))
        rows = list(itertools.islice(self._split(head, 1), PREAMBLE))
        return rows if len(rows) == PREAMBLE else list(itertools.islice(self.rows(), PREAMBLE))

    def rows(self, start: int = 1) -> Iterator[Row]:
        return self._split(self._text(), start)

    def section(self, title: str) -> "TextGrid | None":
        found = re.search(rb'(?im)^"?%s\b' % title.encode(), self._data)
        if found is None:
            return None
        after = re.compile(rb'\n"?[A-Za-z][A-Za-z ]*+"?[,;\t]*+\r?\n').search(self._data, found.end())
        data = self._data[found.start() : after.start() + 1 if after else None]
        return TextGrid(data, self._data.count(b"\n", 0, found.start()))

    def read_at_once(self, plan: Plan) -> Cells | None:
        body, delimiter = self._data[self._offset(plan.start) :], self._delimiter
        if len(body) > MAX_ROWS or plan.ragged:
            check_count(body.count(b"\n") * plan.width, MAX_CELLS, "cells")
        sample = [row.cells for row in self.top if row.line >= plan.start]
        if not sample or b"\0" in body:
            return None
        if plan.ragged:
            self._refuse_cut_row(plan)
        width, swapped = len(sample[0]), False
        if plan.sizes:
            if b'"' in body and plan.texts:
                return None
            body, delimiter, width = body.translate(_SPACES, b""), " ", plan.width
        elif min(map(len, sample)) < plan.width:
            return None
        else:
            marks = (has_decimal_commas([cells[column] for column in plan.numbers]) for cells in sample[:1])
            if swapped := delimiter != "," and b"," in body and next(marks) is not False:
                body = body.translate(_SWAP_MARKS)
            elif next(marks, None):
                return None
        return _load(body if delimiter == " " else _with_gaps_marked(body, delimiter), delimiter, plan, width, swapped)

    def _refuse_cut_row(self, plan: Plan) -> None:
        """Where rows may be short, only a last one without its line's end shows that the file is cut off."""
        last = self._data[self._data.rfind(b"\n") + 1 :].strip()
        if last and (count := last.count(self._delimiter.encode()) + 1) <= plan.numbers[-1]:
            line = self._lines_above + self._data.count(b"\n") + 1
            raise SkeljaxError(f"line {line}: {count} cells, where {plan.width} are expected; is the file cut off?")

    def _text(self, end: int | None = None) -> str:
        return self._data[:end].decode("utf-8", "replace")

    def _split(self, text: str, start: int) -> Iterator[Row]:
        rows = split_rows("\n" * self._lines_above + text, self._delimiter)
        return itertools.dropwhile(lambda row: row.line < start, rows)

    def _offset(self, line: int) -> int:
        """Where a line of the file begins."""
        offset = 0
        for _ in range(line - self._lines_above - 1):
            if not (offset := self._data.find(b"\n", offset) + 1):
                return len(self._data)
        return offset


def _with_gaps_marked(body: bytes, delimiter: str) -> bytes:
    """The text with `nan` in each empty cell, and without rows of only such cells."""
    mark = delimiter.encode()
    if b"\n" + mark in body or body.startswith(mark):
        body = re.sub(rb"\n[%s ]++\r?(?=\n|\Z)" % re.escape(mark), b"", b"\n" + body)
    characters = np.frombuffer(b"\n" + body + b"\n", np.uint8)
    marks = characters == ord(mark)
    bounds = marks | (characters == 10) | (characters == 13)
    gaps = np.flatnonzero((marks[:-1] & bounds[1:]) | (bounds[:-1] & marks[1:]))
    if len(gaps) * 50 > len(body):
        return np.insert(characters[1:-1], gaps.repeat(3), np.tile(list(b"nan"), len(gaps))).tobytes()
    return b"nan".join(body[start:end] for start, end in itertools.pairwise([0, *gaps.tolist(), len(body)]))


def _load(body: bytes, delimiter: str, plan: Plan, width: int, swapped: bool) -> Cells | None:
    """The cells of rows that are all `width` wide and have plain numbers, or else None."""
    fields = _fields(plan.numbers, plan.texts, plan.width, width)
    try:
        separator = None if delimiter == " " else delimiter
        table = np.loadtxt(io.BytesIO(body), fields, None, separator, ndmin=1, quotechar='"', encoding="utf-8")
    except ValueError:
        return None
    if width > plan.width and (table["beyond"] != "nan").any():
        return None
    runs = [table[name] for name, *_ in fields if name.startswith("numbers")]
    texts = {column: Column.of(table[f"text {column}"].tolist()) for column in plan.texts}
    if swapped:
        swap = str.maketrans(",.", ".,")
        texts = {at: Column([cell.translate(swap) for cell in text.cells], text.codes) for at, text in texts.items()}
    return Cells(np.concatenate(runs, 1), texts)


@functools.lru_cache(maxsize=32)
def _fields(
    numbers: tuple[int, ...], texts: tuple[int, ...], named: int, width: int
) -> list[tuple[str, str, tuple[int, ...]]]:
    """The type of a row for NumPy. It takes in every column, so that NumPy checks the width of each row."""
    kinds = ["other"] * named + ["beyond"] * (width - named)
    for column in numbers:
        kinds[column] = "numbers"
    for column in texts:
        kinds[column] = f"text {column}"
    fields: list[tuple[str, str, tuple[int, ...]]] = []
    for index, (kind, run) in enumerate(itertools.groupby(kinds)):
        shape = (len(list(run)),)
        known = {"numbers": (f"numbers {index}", "f4", shape), "other": (f"other {index}", "U1", shape)}
        fields.append((known | {"beyond": (kind, "U4", shape)}).get(kind, (kind, "O", ())))
    return fields
