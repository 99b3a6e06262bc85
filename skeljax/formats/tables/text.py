"""Tables in text files. NumPy parses a regular one at once."""

import functools
import io
import itertools
import re
from collections.abc import Iterator

import numpy as np
from jaxtyping import Int

from skeljax.errors import SkeljaxError
from skeljax.formats.handle import Handle, Parsed
from skeljax.formats.tables.cells import has_decimal_commas
from skeljax.formats.tables.delimited import Row, find_delimiter, rows_in, with_plain_lines
from skeljax.formats.tables.grid import Cells, Column, Grid, Plan
from skeljax.formats.tables.reading import read_grid
from skeljax.formats.tables.yolo import is_yolo_text, parse_yolo_frames, yolo_header
from skeljax.limits import MAX_CELLS, MAX_ROWS, check_count, count_lines

_SWAP_MARKS = bytes.maketrans(b",.", b".,")
_TITLE = re.compile(rb'\n"?[A-Za-z][A-Za-z ]*+"?[,;\t]*+\r?\n')
_SPACES = bytes.maketrans(b'\t;|,"[]()', b" " * 9)


def parse_text(handle: Handle) -> Parsed:
    """The recording in a text table or in YOLO's files, or each of those that a table's columns tell apart."""
    if handle.file.frames:
        return parse_yolo_frames(handle)
    data = with_plain_lines(handle.read())
    if len(data) > MAX_ROWS:
        count_lines(data)
    header = yolo_header(data) if handle.options.leading_columns is None else None
    if header and is_yolo_text(data):
        return parse_yolo_frames(handle)
    return read_grid(TextGrid(data), handle, header)


class TextGrid(Grid):
    """Delimited text.

    Args:
        data: As `with_plain_lines` gives it.
        first_line: The line of its file on which it begins.
    """

    def __init__(self, data: bytes, first_line: int = 1) -> None:
        self._data, self._first_line, self._delimiter = data, first_line, find_delimiter(data)

    def rows(self, start: int = 1) -> Iterator[Row]:
        rows = rows_in(self._data, self._delimiter, self._first_line)
        return itertools.dropwhile(lambda row: row.line < start, rows)

    def section(self, title: str) -> "TextGrid | None":
        found = re.search(rb'(?im)^"?%s\b' % title.encode(), self._data)
        if found is None:
            return None
        after = _TITLE.search(self._data, found.end())
        if not found.start() and not after:
            return self
        data = self._data[found.start() : after.start() + 1 if after else None]
        return TextGrid(data, self._first_line + self._data.count(b"\n", 0, found.start()))

    def read_at_once(self, plan: Plan) -> Cells | None:
        body, delimiter = self._from(plan.start), self._delimiter
        if len(body) * plan.width > MAX_CELLS:
            check_count(body.count(b"\n") * plan.width, MAX_CELLS, "cells")
        if plan.ragged:
            self._refuse_cut_row(plan)
        first = next((row.cells for row in self.top if row.line >= plan.start), [])
        if plan.sizes and first:
            is_plain = b'"' not in body or not plan.texts  # a quoted label may have spaces in it
            return _load(body.translate(_SPACES), " ", plan, plan.width) if is_plain else None
        if len(first) < plan.width:
            return None
        decimal_comma = has_decimal_commas([first[column] for column in plan.numbers])
        if decimal_comma is None:
            decimal_comma = delimiter != "," and b"," in body
        if decimal_comma and delimiter == ",":
            return None
        body = body.translate(_SWAP_MARKS) if decimal_comma else body
        return _load(_with_gaps_marked(body, delimiter), delimiter, plan, len(first), decimal_comma)

    def _refuse_cut_row(self, plan: Plan) -> None:
        """Where rows may be short, only a last one without its line's end shows that the file is cut off."""
        last = self._data[self._data.rfind(b"\n") + 1 :]
        if last.strip() and (count := last.count(self._delimiter.encode()) + 1) <= plan.numbers[-1]:
            line = self._first_line + self._data.count(b"\n")
            raise SkeljaxError(f"line {line}: {count} cells, where {plan.width} are expected; is the file cut off?")

    def _from(self, line: int) -> bytes:
        above = itertools.islice(io.BytesIO(self._data), line - self._first_line)
        return self._data[sum(map(len, above)) :]


def _with_gaps_marked(body: bytes, delimiter: str) -> bytes:
    """The text with `nan` in each empty cell, and without rows of only such cells."""
    if delimiter == " " or not len(gaps := _gaps(body, ord(delimiter))):
        return body
    characters = np.frombuffer(body, np.uint8)
    if not gaps[0] or (characters[gaps - 1] == ord("\n")).any():
        body = re.sub(rb"\n[%s ]++\r?(?=\n|\Z)" % re.escape(delimiter.encode()), b"", b"\n" + body)
        characters, gaps = np.frombuffer(body, np.uint8), _gaps(body, ord(delimiter))
    if len(gaps) * 50 > len(body):  # too many for a Python object each
        return np.insert(characters, gaps.repeat(3), np.tile(np.frombuffer(b"nan", np.uint8), len(gaps))).tobytes()
    return b"nan".join(body[start:end] for start, end in itertools.pairwise([0, *gaps.tolist(), len(body)]))


def _gaps(body: bytes, mark: int) -> Int[np.ndarray, " gaps"]:
    """Where a delimiter meets another one, or the start or the end of a line."""
    characters = np.frombuffer(b"".join((b"\n", body, b"\n")), np.uint8)
    bounds = characters <= ord("\r")
    bounds |= characters == mark
    places = np.flatnonzero(bounds[:-1] & bounds[1:])
    return places[(characters[places] == mark) | (characters[places + 1] == mark)]


def _load(body: bytes, delimiter: str, plan: Plan, width: int, swapped: bool = False) -> Cells | None:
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
