"""Recordings of files that name their joints, and which way is up in a capture volume."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from skeljax.formats.channels import some_frames
from skeljax.formats.options import ReadOptions
from skeljax.formats.values import from_array
from skeljax.skeleton.inferring import layout_of_file
from skeljax.skeleton.recording import Recording


def from_named_joints(
    names: Sequence[str],
    values: Float[np.ndarray, "frames bodies joints channels"],
    channels: str,
    options: ReadOptions,
    *,
    fps: float | None = None,
    parents: Sequence[int] | None = None,
    up: str | None = None,
    unit: float | None = None,
) -> Recording:
    """A recording whose layout is made from its file.

    Args:
        names: The joints as the file writes them.
        values: In the file's own order and units, with NaN for what is missing.
        channels: What a joint's values are: `xy`, `xyc`, `xyz` or `xyzc`.
        options: Of these the rate, the up axis and, in 2D, the image's size count.
        fps: The rate, if the file states it.
        parents: The hierarchy, if the file has one.
        up: The axis that points up in the file, unless the options say another.
        unit: Metres in one of the file's units, if it says.
    """
    is_flat = "z" not in channels
    up = up if is_flat else options.up_axis or up
    layout, order = layout_of_file(names, values, parents=parents, channels=channels, up=up, unit=unit)
    values = values if order == list(range(len(order))) else values[..., order, :]
    return from_array(
        values, layout, fps, ReadOptions(fps=options.fps, image_size=options.image_size if is_flat else None)
    )


def upright_axis(points: Float[np.ndarray, "frames joints 3"], usual: str) -> str:
    """`y` or `z`: the `usual` one, unless the body plainly stands on the floor along the other.

    Files are often wrong about it, since their writers fill in a default.

    >>> upright_axis(np.array([[[0, 2, 0.05], [0, 2.1, 1.7]]]), usual="y")
    'z'
    """
    some = some_frames(points)
    lowest, highest = np.fmin.reduce(some, 1), np.fmax.reduce(some, 1)
    if usual not in ("y", "z") or not (seen := ~np.isnan(lowest[:, 0])).any():
        return usual
    floor, extent = np.median(lowest[seen], 0), np.median((highest - lowest)[seen], 0)
    stated, other = (1, 2) if usual == "y" else (2, 1)
    is_on_floor = (-0.03 * extent[other] <= floor) & (floor < 0.15 * extent[other])
    stands = extent[other] > 1.5 * extent[stated] and is_on_floor[other] and not is_on_floor[stated]
    return "xyz"[other] if stands else usual
