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

from skeljax.errors import SkeljaxError
from skeljax.formats.tables.delimited import PREAMBLE, Row

_MISSING = {"", "na", "n/a", "#n/a", "null", "none", "-", "-nan(ind)"}
_NUMBER = re.compile(r"\s*[-+\u2212]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf)\s*", re.IGNORECASE)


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
    decimal_comma = _has_decimal_commas([cells[at] for _, cells in sample for at in numeric if at < len(cells)])
    values, lines = array.array("d"), array.array("q")
    texts: dict[str, list[str]] = {role: [] for role in roles}
    for line, cells in itertools.chain(sample, rows):
        if len(cells) < width or any(map(str.strip, cells[width:])):
            raise SkeljaxError(f"line {line}: {len(cells)} cells, where {width} are expected; is the file cut off?")
        values.extend(_numbers([cells[column] for column in numeric], decimal_comma, line))
        lines.append(line)
        for role, column in roles.items():
            texts[role].append(cells[column].strip())
    if not lines:
        raise SkeljaxError("the table has no rows of numbers")
    return Table(header, np.frombuffer(values).reshape(len(lines), -1), roles, texts, lines)


def _has_decimal_commas(cells: list[str]) -> bool:
    """Refuses whole numbers with a mark between their thousands, which would pass for fractions."""
    marked = [cell.strip() for cell in cells if "." in cell or "," in cell]
    grouped = marked and all(re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", cell) for cell in marked)
    if grouped and any(re.fullmatch(r"-?\d{3}", cell.strip()) for cell in cells):
        raise SkeljaxError(f"{marked[0]!r} may be a fraction or thousands; save without thousands separators")
    return bool(marked) and not any("." in cell for cell in marked)


def _numbers(cells: list[str], decimal_comma: bool, line: int) -> list[float]:
    if not decimal_comma:
        with contextlib.suppress(ValueError):
            return list(map(float, cells))
    return [_number(cell, decimal_comma, line) for cell in cells]


def _number(cell: str, decimal_comma: bool, line: int) -> float:
    text = cell.replace("\N{MINUS SIGN}", "-")
    try:
        # The mark that this table does not use for decimals is an error, whatever it may stand for.
        return float(text.replace(".", "?").replace(",", ".") if decimal_comma else text)
    except ValueError:
        if cell.strip().lower() in _MISSING:
            return math.nan
        raise SkeljaxError(
            f"line {line}: {cell[:30]!r} is not a plain number; save without units or thousands separators"
        ) from None
