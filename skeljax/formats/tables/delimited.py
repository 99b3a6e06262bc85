"""Rows of delimited text, as programs and spreadsheets write them."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from skeljax.errors import SkeljaxError

PREAMBLE = 30  # lines that may stand above a table's header
_MAX_LINE = 2**22


class Row(NamedTuple):
    line: int
    cells: list[str]


def split_rows(text: str) -> Iterator[Row]:
    """The rows that hold anything. Cells are parted by tabs, semicolons, commas, bars or else spaces."""
    if "\0" in text:
        raise SkeljaxError("not UTF-8 text; save it as CSV UTF-8")
    delimiter = _delimiter(text)
    if delimiter is None:
        yield from (Row(number, cells) for number, line in enumerate(_lines(text), 1) if (cells := line.split()))
        return
    reader = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        yield from (Row(reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))
    except csv.Error as error:
        raise SkeljaxError(f"line {reader.line_num}: not a row of a table ({error})") from None


def _lines(text: str) -> Iterator[str]:
    for match in re.finditer(r"[^\r\n]*(?:\r*\n|\r|$)", text):
        if match.end() - match.start() > _MAX_LINE:
            raise SkeljaxError(f"a line is longer than the limit of {_MAX_LINE:,} characters")
        yield match[0]


def _delimiter(text: str) -> str | None:
    """The mark that most of the first lines have. A comma comes last, since it may be a decimal mark."""
    lines = itertools.islice(filter(str.strip, _lines(text)), 2 * PREAMBLE)
    unquoted = (re.sub('"[^"]*"', "q", line).strip(" \r\n") for line in lines)
    votes: Counter[str | None] = Counter()
    for line in unquoted:
        mark = next((mark for mark in "\t;|," if mark in line), None)
        votes[mark] += line.count(mark) if mark else min(line.count(" "), 0.5)  # type: ignore[assignment]
    return max(votes, key=votes.__getitem__, default=None)


def find_header(rows: Iterator[Row], *columns: str) -> list[str]:
    """Consumes the rows up to the one that names these columns, and gives its names in lower case, or none."""
    names = ([cell.strip().lower() for cell in row.cells] for row in itertools.islice(rows, PREAMBLE))
    return next((header for header in names if set(columns) <= set(header)), [])
