"""Keeping a clip's padding out of what is computed from it. A `length` of None means that there is no padding."""

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float, Int

Length = Int[ArrayLike, ""]  # how many of a clip's frames are real


def real_frames(values: Array, length: Length | None) -> Bool[Array, "frames ..."] | None:
    """A mask of the real frames that broadcasts against `values`."""
    if length is None:
        return None
    return (jnp.arange(len(values)) < length).reshape(-1, *[1] * (values.ndim - 1))


def hold_last(values: Float[Array, "frames *rest"], length: Length | None) -> Float[Array, "frames *rest"]:
    """Replaces the padding, whatever it holds, with the last real frame.

    >>> hold_last(jnp.array([1.0, 2.0, jnp.nan]), 2).tolist()
    [1.0, 2.0, 2.0]
    """
    if length is None:
        return values
    return jnp.take(values, jnp.minimum(jnp.arange(len(values)), length - 1), axis=0, mode="clip")


def mean_frame(values: Float[Array, "frames *rest"], length: Length | None) -> Float[Array, "*rest"]:
    """The mean over the real frames.

    >>> mean_frame(jnp.array([1.0, 2.0, 9.0]), 2).item()
    1.5
    """
    return values.mean(0, where=real_frames(values, length))
