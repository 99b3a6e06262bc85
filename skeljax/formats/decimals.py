"""Decimal numbers in text, parsed a digit at a time across all of them: several times faster than `np.loadtxt`."""

import numpy as np
from jaxtyping import Float, Int, UInt8

_WIDTH = 16  # characters. A number of up to 15 digits is exact as a float64, and so is any such power of ten
_PLACES = np.arange(_WIDTH, dtype=np.uint8)[:, None]
_POWERS = np.array([float(10**power) for power in range(_WIDTH)])


def parse_decimals(
    text: bytes, starts: Int[np.ndarray, " count"], ends: Int[np.ndarray, " count"]
) -> Float[np.ndarray, " count"]:
    """Exactly `float(text[start:end])` for each pair, since dividing two exact floats rounds correctly.

    >>> parse_decimals(b"-1.5 20", np.array([0, 5]), np.array([4, 7])).tolist()
    [-1.5, 20.0]
    """
    padded = text if starts.max(initial=0) + _WIDTH <= len(text) else text + bytes(_WIDTH)
    windows = np.ndarray(len(padded) - _WIDTH + 1, f"V{_WIDTH}", padded, strides=(1,))
    characters = windows[starts].view(np.uint8).reshape(-1, _WIDTH).T.copy()
    lengths = np.minimum(ends - starts, _WIDTH + 1).astype(np.uint8)
    characters *= lengths > _PLACES
    digits = characters - np.uint8(ord("0"))
    is_digit, is_point = (digits < 10).view(np.uint8), (characters == ord(".")).view(np.uint8)
    values = _whole_numbers(is_digit * np.uint8(9) + np.uint8(1), digits * is_digit)
    figures, points = is_digit.sum(0, np.uint8), is_point.sum(0, np.uint8)
    negative = characters[0] == ord("-")
    decimals = (lengths - 1 - (is_point * _PLACES).sum(0, np.uint8)) * points
    values /= _POWERS.take(decimals, mode="clip") * (1.0 - 2.0 * negative)
    for index in np.flatnonzero(
        (figures + points + negative != lengths) | (points > 1) | (figures % _WIDTH == 0)
    ).tolist():
        values[index] = float(text[starts[index] : ends[index]])  # an exponent, NaN, many digits, or no number
    return values


def _whole_numbers(
    factors: UInt8[np.ndarray, "width count"], digits: UInt8[np.ndarray, "width count"]
) -> Float[np.ndarray, " count"]:
    """Horner's rule down each column. Neighbouring places are joined first, in the narrowest type that holds them."""
    for dtype in (np.uint8, np.uint16, np.uint32):
        factors, digits = factors.astype(dtype, copy=False), digits.astype(dtype, copy=False)
        factors, digits = factors[::2] * factors[1::2], digits[::2] * factors[1::2] + digits[1::2]
    return digits[0].astype(float) * factors[1] + digits[1]
