"""The cells of a table as numbers."""

import array
import contextlib
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from skeljax.data.limits import MAX_POSITIONS, MAX_ROWS
from skeljax.data.readers.delimited import PREAMBLE, Row
from skeljax.errors import SkeljaxError

_MISSING = {"", "na", "n/a", "#n/a", "null", "none", "-", "-nan(ind)"}
_NUMBER = re.compile(r"\s*[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf)\s*", re.IGNORECASE)


class Table(NamedTuple):
    header: list[str]  # of empty names where the file has none
    numbers: Float[np.ndarray, "rows columns"]
    roles: dict[str, int]  # the column for time, frame, body, joint and label, where there is one
    texts: dict[str, list[str]]  # the cells of those
    lines: Sequence[int]


def is_number(cell: str) -> bool:
    """Whether a cell holds a number or marks a missing one."""
    return (len(cell) < 64 and bool(_NUMBER.fullmatch(cell))) or cell.strip().lower() in _MISSING


def read_table(header: list[str], rows: Iterator[Row], numeric: Sequence[int], roles: dict[str, int]) -> Table:
    """Some columns as numbers and some as text. Rows are as wide as the header, empty cells after it aside."""
    width = len(header)
    sample = list(itertools.islice(rows, PREAMBLE))
    marks = "".join(cells[column] for _, cells in sample for column in numeric if column < len(cells))
    decimal_comma = "," in marks and "." not in marks
    values, lines = array.array("d"), array.array("q")
    texts: dict[str, list[str]] = {role: [] for role in roles}
    for line, cells in itertools.chain(sample, rows):
        if len(cells) < width or any(map(str.strip, cells[width:])):
            raise SkeljaxError(f"line {line}: {len(cells)} cells, where {width} are expected; is the file cut off?")
        if len(values) > 3 * MAX_POSITIONS or len(lines) > MAX_ROWS:
            raise SkeljaxError(f"the table is over the limit of {MAX_ROWS:,} rows or {3 * MAX_POSITIONS:,} numbers")
        values.extend(_numbers([cells[column] for column in numeric], decimal_comma, line))
        lines.append(line)
        for role, column in roles.items():
            texts[role].append(cells[column].strip())
    if not lines:
        raise SkeljaxError("the table has no rows of numbers")
    return Table(header, np.frombuffer(values).reshape(len(lines), -1), roles, texts, lines)


def _numbers(cells: list[str], decimal_comma: bool, line: int) -> list[float]:
    if not decimal_comma:
        with contextlib.suppress(ValueError):
            return list(map(float, cells))
    return [_number(cell, decimal_comma, line) for cell in cells]


def _number(cell: str, decimal_comma: bool, line: int) -> float:
    try:
        # Swapping the marks makes the one that this table does not use an error, whatever it may stand for.
        return float(cell.replace(".", "?").replace(",", ".") if decimal_comma else cell)
    except ValueError:
        if cell.strip().lower() in _MISSING:
            return math.nan
        raise SkeljaxError(
            f"line {line}: {cell[:30]!r} is not a plain number; save without units or thousands separators"
        ) from None
