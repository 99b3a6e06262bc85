"""The most that one file may hold. Each limit is checked before the memory is spent."""

import math

from skeljax.errors import SkeljaxError

MAX_FRAMES = 1_000_000  # nine hours at 30 frames a second
MAX_BODIES = 64  # in one frame
MAX_POSITIONS = 50_000_000  # frames x bodies x joints
MAX_ROWS = 10_000_000  # of a text file
MAX_CELLS = 150_000_000  # of a table
MAX_JSON_VALUES = 30_000_000  # each becomes a Python object
SLOWEST, FASTEST = 0.01, 10_000  # frames a second
MAX_BYTES = 512 * 2**20  # when unpacked
MAX_PICKLE_BYTES = 4 * 2**30  # a pickle holds a whole data set, and is loaded at once
MAX_DATA_SET_BYTES = 64 * 2**30  # of arrays that are read a clip at a time
MAX_CLIPS = 1_000_000  # in one file
MAX_ARRAYS = 10_000  # in one file
MAX_LABEL_BYTES = 64 * 2**20  # of the labels beside an array


def check_shape(frames: float, bodies: int = 1, joints: int = 1) -> None:
    """Refuses a recording of this shape if it is too large. Call it before making the array."""
    check_count(frames, MAX_FRAMES, "frames")
    check_count(bodies, MAX_BODIES, "bodies in a frame")
    check_count(frames * bodies * joints, MAX_POSITIONS, "joint positions")


def check_size(size: int, limit: int = MAX_BYTES) -> None:
    """Refuses a `size` over the `limit`, both in bytes."""
    check_count(math.ceil(size / 2**20), limit // 2**20, "MiB")


def check_count(count: float, limit: int, things: str) -> None:
    """Refuses a `count` over the `limit`. `things` names what was counted, in the plural."""
    if count > limit:
        raise SkeljaxError(f"{count:,.0f} {things} are over the limit of {limit:,}; split the file")


def count_lines(data: bytes) -> int:
    """How many line ends the text has, of whichever kind. Refuses too many.

    >>> count_lines(b"a\\r\\nb\\r\\n")
    2
    """
    check_count(count := max(data.count(b"\n"), data.count(b"\r")), MAX_ROWS, "lines")
    return count
