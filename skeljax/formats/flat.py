"""Rows of bare numbers, read by position."""

import numpy as np
from jaxtyping import Float, Int

from skeljax.errors import SkeljaxError
from skeljax.formats.options import ReadOptions
from skeljax.formats.values import channel_counts, require_layout
from skeljax.limits import check_shape
from skeljax.skeleton import Layout


def unflatten(
    rows: Float[np.ndarray, "rows columns"], layout: Layout | None, options: ReadOptions
) -> tuple[Float[np.ndarray, "frames bodies joints values"], str]:
    """Rows that each hold a frame, a body or a joint, as frames; and which they hold, in words."""
    width, bodies = rows.shape[1], options.bodies
    layout = require_layout(layout, *(width / bodies / values for values in (2, 3, 4)))
    joints = len(layout.joints)
    counts = channel_counts(layout, options)[: 1 if options.values_per_joint else None]
    fits = [
        (unit, values)
        for values in counts
        for unit, size in (("frame", bodies * joints * values), ("body", joints * values), ("joint", values))
        if size == width
    ]
    if not fits:
        raise SkeljaxError(
            f"{width} columns of joints are not {bodies} x {joints} x {counts[0]} (bodies, joints of {layout.name}, "
            "values); check --layout, or give --leading_columns, --values_per_joint or --bodies"
        )
    unit, values = fits[0]
    if rows.size % (bodies * joints * values):
        raise SkeljaxError(
            f"{len(rows)} rows are not whole frames of {bodies * joints * values // width} rows; "
            "the file is cut off, or --layout or --bodies is wrong"
        )
    reading = f"by position: a {unit} a row, {bodies} x {joints} x {values} (bodies, joints, values) a frame"
    return rows.reshape(-1, bodies, joints, values), reading


def into_slots(
    poses: Float[np.ndarray, "poses joints values"],
    frames: Int[np.ndarray, " poses"],
    ids: list[str] | None,
    count: int,
) -> tuple[Float[np.ndarray, "frames slots joints values"], Int[np.ndarray, "frames slots"] | None]:
    """Poses, each with the index of its frame and perhaps an id, as `count` frames with NaN in their empty slots."""
    order = np.argsort(frames, kind="stable")
    slots = np.empty_like(order)
    slots[order] = np.arange(len(frames)) - np.searchsorted(frames[order], frames[order])
    shape = (count, int(slots.max(initial=0)) + 1)
    check_shape(*shape, poses.shape[1])
    values = np.full((*shape, *poses.shape[1:]), np.nan)
    values[frames, slots] = poses
    if ids is None:
        return values, None
    # Ids that are whole numbers stay what they are, and the others are numbered downwards from -1.
    numbers = {
        name: int(name) if name.isdecimal() and len(name) < 19 else -rank
        for rank, name in enumerate(dict.fromkeys(ids), 1)
    }
    table = np.zeros(shape, np.int64)
    table[frames, slots] = [numbers[name] for name in ids]
    return values, table
