"""Rows of delimited text, as programs and spreadsheets write them."""

import codecs
import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from skeljax.errors import SkeljaxError

PREAMBLE = 30  # lines that may stand above a table's header
_MAX_LINE = 2**22
_ENOUGH_VOTES = 1000  # more than any title gives


class Row(NamedTuple):
    """The cells of a row, and its line in the file, from 1."""

    line: int
    cells: list[str]


def split_rows(text: str) -> Iterator[Row]:
    """The rows of a text that hold anything. Cells are parted by tabs, semicolons, bars, commas or else spaces.

    >>> list(split_rows('a;b\\n\\n1,5;"2;3"'))
    [Row(line=1, cells=['a', 'b']), Row(line=3, cells=['1,5', '2;3'])]
    """
    data = with_plain_lines(text.encode(errors="replace"))
    return rows_in(data, find_delimiter(data))


def with_plain_lines(data: bytes) -> bytes:
    """UTF-8 text without a byte-order mark, in which each line ends in LF or CRLF."""
    if b"\0" in data:
        raise SkeljaxError("not UTF-8 text; save it as CSV UTF-8")
    data = data.removeprefix(codecs.BOM_UTF8)
    return re.sub(rb"\r*\n|\r", b"\n", data) if b"\r" in data and re.search(rb"\r[^\n]", data) else data


def rows_in(data: bytes, delimiter: str, first_line: int = 1) -> Iterator[Row]:
    """The rows of `with_plain_lines`' text that hold anything. A space as the delimiter is any white space."""
    lines = (line.decode(errors="replace") for line in _lines(data))
    if delimiter == " ":
        yield from (Row(number, cells) for number, line in enumerate(lines, first_line) if (cells := line.split()))
        return
    reader, above = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), first_line - 1
    try:
        yield from (Row(above + reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))
    except csv.Error as error:
        raise SkeljaxError(f"line {above + reader.line_num}: not a row of a table ({error})") from None


def find_delimiter(data: bytes) -> str:
    """The tab, semicolon, bar or comma that the first lines have most of, or else a space.

    A line counts for the first of these that it has, so that decimal commas do not.
    """
    votes: Counter[int] = Counter()
    for line in itertools.islice(filter(bytes.strip, _lines(data)), 2 * PREAMBLE):
        unquoted = re.sub(b'"[^"]*"', b"q", line) if b'"' in line else line
        if mark := next(filter(unquoted.__contains__, b"\t;|,"), None):
            votes[mark] += 2 * unquoted.count(mark)
            if votes[mark] > _ENOUGH_VOTES:
                break
        else:
            votes[ord(" ")] += b" " in unquoted.strip()
    return chr(max(votes, key=votes.__getitem__, default=ord(" ")))


def find_header(rows: Iterator[Row], *columns: str) -> list[str]:
    """Consumes the rows up to the one that names these columns, and gives its names in lower case, or none."""
    names = ([cell.strip().lower() for cell in row.cells] for row in itertools.islice(rows, PREAMBLE))
    return next((header for header in names if set(columns) <= set(header)), [])


def _lines(data: bytes) -> Iterator[bytes]:
    for line in io.BytesIO(data):
        if len(line) > _MAX_LINE:
            raise SkeljaxError(f"a line is longer than the limit of {_MAX_LINE:,} bytes")
        yield line
