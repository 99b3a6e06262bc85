"""Filling in missing joints at a fixed shape, where the readers' cleaning cannot run."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from skeljax.skeleton import Layout


def fill_gaps(
    joints: Float[Array, "frames joints 3"], seen: Bool[Array, "frames joints"], *, layout: Layout
) -> Float[Array, "frames joints 3"]:
    """Interpolates each joint between the frames that have it, and holds it before and after them.

    A joint that is never seen goes to the nearest one that is, and a body that is never seen becomes zeros.

    >>> dot = Layout("dot", ("head",), (-1,))
    >>> clip = jnp.array([9.0, 1, 9, 9, 4]).reshape(5, 1, 1) * jnp.ones(3)
    >>> [round(x, 3) for x in fill_gaps(clip, clip[..., 0] != 9, layout=dot)[:, 0, 0].tolist()]
    [1.0, 1.0, 2.0, 3.0, 4.0]
    """
    frames = len(joints)
    lag = np.subtract.outer(np.arange(frames), np.arange(frames)).astype(np.float32)[..., None]  # to, from
    distances = [jnp.where(seen & (side * lag >= 0), np.abs(lag), 2 * frames) for side in (1, -1)]
    weights = sum(_nearest(distance, frames) / jnp.maximum(distance, 0.5) for distance in distances)
    weights = weights / jnp.maximum(jnp.sum(weights, 1, keepdims=True), 1e-9)
    filled = jnp.sum(weights[..., None] * jnp.where(seen[..., None], joints, 0), 1)
    count = len(layout.joints)
    donors = _nearest(jnp.where(seen.any(0), _ranks(layout), 2 * count), count)
    return jnp.sum(donors[..., None] * filled[:, None], 2)


def _nearest(distances: Float[Array, "to from *rest"], limit: int) -> Float[Array, "to from *rest"]:
    """1 at the least distance that is below the limit."""
    return jnp.where((distances == distances.min(1, keepdims=True)) & (distances < limit), 1.0, 0.0)


def _ranks(layout: Layout) -> Float[np.ndarray, "joints joints"]:
    """For each joint, the order of all joints by their distance from it along the bones."""
    joints = range(len(layout.joints))
    orders = [[joint, *(other for other, _ in layout.outwards_from([joint]))] for joint in joints]
    return np.argsort(orders).astype(np.float32)
