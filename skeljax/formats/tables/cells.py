"""What one cell holds: a number as people and programs write it, a tracker's word for a confidence, or a list."""

import math
import re
from collections.abc import Sequence

from skeljax.errors import SkeljaxError

_MISSING = {"", "na", "n/a", "#n/a", "null", "none", "-", "-nan(ind)", "nan", "<na>"}
_NUMBER = re.compile(r"\s*[-+\u2212]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf)\s*", re.IGNORECASE)
_LISTED = re.compile(r"(?<![\w.])(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|None|null)(?![\w.])", re.IGNORECASE)
# Kinect's tracking states and Azure Kinect's levels, by their numbers.
_LEVELS = {"nottracked": 0, "none": 0, "false": 0, "inferred": 1, "low": 1, "tracked": 2, "medium": 2, "true": 2}
_LEVELS |= {"high": 3}


def is_missing(cell: str) -> bool:
    """Whether a cell is empty, or marks a missing value as `NA` does."""
    return cell.strip().lower() in _MISSING


def is_number(cell: str) -> bool:
    """Whether a cell holds a number or marks a missing one."""
    return (len(cell) < 64 and bool(_NUMBER.fullmatch(cell))) or is_missing(cell)


def to_number(cell: str, decimal_comma: bool = False, *, is_confidence: bool = False) -> float:
    """The number in a cell, NaN where it is missing. A confidence may be a word, which gives its level.

    >>> to_number("1,5", decimal_comma=True), to_number("NA"), to_number("Inferred", is_confidence=True)
    (1.5, nan, 1)
    """
    text = cell.replace("\N{MINUS SIGN}", "-")
    try:
        # The mark that this table does not use for decimals is an error, whatever it may stand for.
        return float(text.replace(".", "?").replace(",", ".") if decimal_comma else text)
    except ValueError:
        word = re.sub(r".*(confidence_|\.)|[\s_]", "", cell[:64].lower())
        if is_confidence and word in _LEVELS:
            return _LEVELS[word]
        if is_confidence and cell.endswith("%"):
            return to_number(cell.rstrip("%"), decimal_comma) / 100
        if is_missing(cell):
            return math.nan
        raise SkeljaxError(f"{cell[:30]!r} is not a plain number; save without units or thousands separators") from None


def has_decimal_commas(cells: Sequence[str]) -> bool | None:
    """Whether these numbers are written as `1,5`, or None if all are whole.

    Refuses whole numbers with a mark between their thousands, which would pass for fractions.
    """
    marked = [cell.strip() for cell in cells if ("." in cell or "," in cell) and not cell[:1].isalpha()]
    grouped = marked and all(re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", cell) for cell in marked)
    if grouped and any(re.fullmatch(r"-?\d{3}", cell.strip()) for cell in cells):
        raise SkeljaxError(f"{marked[0]!r} may be a fraction or thousands; save without thousands separators")
    return not any("." in cell for cell in marked) if marked else None


def listed_numbers(cell: str) -> list[str]:
    """The numbers of a cell that holds several, or none for any other cell.

    >>> listed_numbers("0,4 1,5 3"), listed_numbers("(0.4, None)"), listed_numbers("0,4"), listed_numbers("take 2 3")
    (['0,4', '1,5', '3'], ['0.4', 'None'], [], [])
    """
    text = cell.strip()
    if text.endswith((")", "]", "}", ">")):
        parts = _LISTED.findall(text)
    elif ", " in text or (" " not in text and (text.count(",") > 1 or text.count(".") > 1)):
        parts = text.split(",")
    else:
        parts = text.split()
    return parts if len(parts) > 1 and all(map(is_number, parts)) else []
