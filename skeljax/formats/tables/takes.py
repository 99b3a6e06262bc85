"""The recordings of a table that holds several."""

import numpy as np
from jaxtyping import Bool, Float, Int

from skeljax.formats.tables.people import last_equals
from skeljax.formats.tables.table import Poses, Table
from skeljax.formats.tables.timing import Stamps

_LEAST_TAKE = 5  # rows; where no clock tells, shorter runs of one name are the people in an image


def find_takes(table: Table, poses: Poses, clocks: dict[str, Stamps]) -> list[Int[np.ndarray, " some"]]:
    """The poses of each recording: of one clip and subject, and in a table with labels until the clock starts anew.

    A column that proves to name no recordings loses its role in `table`.
    """
    clock = next((stamps.numbers[poses.rows] for stamps in clocks.values()), None)
    keys = np.zeros(len(poses.rows), int)
    for role in ("clip", "subject"):
        if (column := table.column(role)) and _has_takes(codes := column.codes[poses.rows], clock):
            keys = keys * len(column.cells) + codes
        else:
            table.roles.pop(role, None)
    order = np.argsort(keys, kind="stable")
    is_first = np.diff(keys[order]) > 0
    if clock is not None and "label" in table.roles and _repeats_frames(table, poses, clock):
        is_first |= _restarts(clock[order])
    return np.split(order, np.flatnonzero(is_first) + 1)


def _has_takes(codes: Int[np.ndarray, " poses"], clock: Float[np.ndarray, " poses"] | None) -> bool:
    """Whether a column names recordings, and not images or the people in one frame."""
    stays = np.diff(codes) == 0
    if clock is None:
        return bool(len(codes) >= _LEAST_TAKE * (np.count_nonzero(~stays) + 1) or stays.all())
    moves = np.diff(clock) != 0
    stays_over_frames = 2 * np.count_nonzero(moves & stays) >= np.count_nonzero(moves)
    return bool(stays_over_frames and 4 * np.count_nonzero(~moves & ~stays) <= np.count_nonzero(~stays))


def _repeats_frames(table: Table, poses: Poses, clock: Float[np.ndarray, " poses"]) -> bool:
    """False where the clock goes back only because the table is sorted by its column of bodies."""
    if (bodies := table.column("body")) is None:
        return True
    last = last_equals(bodies.codes[poses.rows])
    return bool((clock < clock[last])[last >= 0].any())


def _restarts(clock: Float[np.ndarray, " poses"]) -> Bool[np.ndarray, " steps"]:
    """Where a clock goes back and runs on from there, as it does not after a stray stamp."""
    padded = np.concatenate([[-np.inf], clock, [np.inf]])
    earlier, before, after, later = padded[:-3], padded[1:-2], padded[2:-1], padded[3:]
    return (after < before) & (after <= earlier) & (later <= before)
