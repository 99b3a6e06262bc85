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
    """The cells of a row, and its line in the file, from 1."""

    line: int
    cells: list[str]


def split_rows(text: str, delimiter: str | None = None) -> Iterator[Row]:
    """The rows of a text that hold anything.

    Args:
        text: The table.
        delimiter: What parts its cells, with a space for any white space. By default `find_delimiter` tells.

    >>> list(split_rows('a;b\\n\\n1,5;"2;3"'))
    [Row(line=1, cells=['a', 'b']), Row(line=3, cells=['1,5', '2;3'])]
    """
    if "\0" in text:
        raise SkeljaxError("not UTF-8 text; save it as CSV UTF-8")
    delimiter = delimiter or find_delimiter(text)
    if delimiter == " ":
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


def find_delimiter(text: str) -> str:
    """The tab, semicolon, bar or comma that the first lines have most of, or else a space.

    A line counts for the first of these that it has, so that decimal commas do not.
    """
    votes: Counter[str] = Counter()
    for line in itertools.islice(filter(str.strip, _lines(text)), 2 * PREAMBLE):
        unquoted = re.sub('"[^"]*"', "q", line) if '"' in line else line
        if mark := next((mark for mark in "\t;|," if mark in unquoted), None):
            votes[mark] += 2 * unquoted.count(mark)
        else:
            votes[" "] += " " in unquoted.strip()
    return max(votes, key=votes.__getitem__, default=" ")


def find_header(rows: Iterator[Row], *columns: str) -> list[str]:
    """Consumes the rows up to the one that names these columns, and gives its names in lower case, or none."""
    names = ([cell.strip().lower() for cell in row.cells] for row in itertools.islice(rows, PREAMBLE))
    return next((header for header in names if set(columns) <= set(header)), [])
