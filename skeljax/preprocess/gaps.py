"""Filling in missing joints at a fixed shape, where the readers' cleaning cannot run."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float

from skeljax.preprocess.checks import check_length, check_shape, in_type_of, widened
from skeljax.preprocess.padding import Length, real_frames
from skeljax.skeleton import Layout, load_layout


def fill_gaps(
    joints: Float[ArrayLike, "frames joints 3"],
    seen: Bool[ArrayLike, "frames joints"],
    *,
    layout: Layout | str,
    length: Length | None = None,
) -> Float[Array, "frames joints 3"]:
    """Interpolates each joint between the frames that have it, and holds it before and after them.

    A joint that is never seen goes to the nearest one that is, and a body that is never seen becomes zeros.

    Args:
        joints: One body, as (frames, joints, 3). What is not `seen` may hold anything.
        seen: (frames, joints), true where there is a position.
        layout: Its joints.
        length: How many of its frames are real, if it is padded.

    Returns:
        (frames, joints, 3), with no gaps.

    >>> dot = Layout("dot", ("head",), (-1,))
    >>> clip = jnp.array([9.0, 1, 9, 9, 4]).reshape(5, 1, 1) * jnp.ones(3)
    >>> [round(x, 3) for x in fill_gaps(clip, clip[..., 0] != 9, layout=dot)[:, 0, 0].tolist()]
    [1.0, 1.0, 2.0, 3.0, 4.0]
    """
    layout = load_layout(layout)
    count = len(layout.joints)
    check_shape("fill_gaps's joints", joints, "frames", count, 3, remedy="pass one body, with its own layout")
    body, seen = widened(joints), jnp.asarray(seen, bool)
    frames = len(body)
    check_shape("fill_gaps's seen", seen, frames, count, remedy="give a value for each joint in each frame")
    check_length("fill_gaps", length, frames)
    if (real := real_frames(seen, length)) is not None:
        seen &= real
    lag = np.subtract.outer(np.arange(frames), np.arange(frames)).astype(body.dtype)[..., None]  # to, from
    distances = [jnp.where(seen & (side * lag >= 0), np.abs(lag), 2 * frames) for side in (1, -1)]
    weights = sum(_nearest(distance, frames) / jnp.maximum(distance, 0.5) for distance in distances)
    weights = weights / jnp.maximum(jnp.sum(weights, 1, keepdims=True), 1e-9)
    filled = jnp.sum(weights[..., None] * jnp.where(seen[..., None], body, 0), 1)
    donors = _nearest(jnp.where(seen.any(0), _ranks(layout), 2 * count), count)
    return in_type_of(joints, jnp.sum(donors[..., None] * filled[:, None], 2))


def _nearest(distances: Float[Array, "to from *rest"], limit: int) -> Float[Array, "to from *rest"]:
    """1 at the least distance that is below the limit."""
    return jnp.where((distances == distances.min(1, keepdims=True)) & (distances < limit), 1.0, 0.0).astype(
        distances.dtype
    )


def _ranks(layout: Layout) -> Float[np.ndarray, "joints joints"]:
    """For each joint, the order of all joints by their distance from it along the bones."""
    joints = range(len(layout.joints))
    orders = [[joint, *(other for other, _ in layout.outwards_from([joint]))] for joint in joints]
    return np.argsort(orders).astype(np.float32)
