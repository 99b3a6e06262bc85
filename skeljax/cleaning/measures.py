"""Distances between poses, and a body's size, against which they are judged so that any unit will do."""

import functools

import numpy as np
from jaxtyping import Float

from skeljax.skeleton import Layout

_LEAST_JOINTS = 4  # fewer say nothing of a body's size


def pose_distance(
    first: Float[np.ndarray, "*#poses joints 3"], second: Float[np.ndarray, "*#poses joints 3"]
) -> Float[np.ndarray, "*poses"]:
    """The mean distance between the joints that both poses have (those not NaN), and infinity if they share none.

    >>> pose_distance(np.array([[0.0, 0, 0], [np.nan, np.nan, np.nan]]), np.array([[3.0, 4, 0], [9, 9, 9]])).item()
    5.0
    """
    offsets = first - second
    distances = np.sqrt(np.einsum("...i,...i", offsets, offsets))
    shared = np.count_nonzero(distances == distances, axis=-1)
    return np.where(shared, np.nansum(distances, -1) / np.maximum(shared, 1), np.inf)


def boxes(
    poses: Float[np.ndarray, "*poses joints 3"],
) -> tuple[Float[np.ndarray, "*poses 3"], Float[np.ndarray, "*poses"]]:
    """The centre and the diagonal of the box around each pose. The diagonal is what cleaning calls a body's size.

    Both are NaN for a pose with no joint, and the diagonal also where too few joints tell it.

    >>> centre, size = boxes(np.array([[0.0, 0, 0], [3, 4, 0], [1, 1, 0], [2, 2, 0]]))
    >>> centre.tolist(), size.item()
    ([1.5, 2.0, 0.0], 5.0)
    """
    by_joint = np.ascontiguousarray(np.moveaxis(poses, -2, 0))  # NumPy reduces a first axis far faster
    low, high = np.fmin.reduce(by_joint), np.fmax.reduce(by_joint)
    size = np.sqrt(np.einsum("...i,...i", high - low, high - low))
    enough = np.add.reduce(by_joint[..., 0] == by_joint[..., 0], dtype=np.int16) >= _LEAST_JOINTS
    return (low + high) / 2, np.where(enough, size, np.nan)


@functools.cache
def is_whole_body(layout: Layout) -> bool:
    """Whether the layout has a trunk. The rules on how far people move and stand apart hold for no other."""
    return {"left_shoulder", "right_shoulder", "left_hip", "right_hip"} <= set(layout.joints)
