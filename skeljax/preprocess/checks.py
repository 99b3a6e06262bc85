"""Checks on shapes and types. They run when a function is traced, so they cost nothing under `jax.jit`.

JAX broadcasts a wrong shape and clamps a wrong index, and either would give an answer that only looks right.
"""

import numbers
from types import EllipsisType

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike

from skeljax.errors import SkeljaxError
from skeljax.skeleton import Layout

Axis = int | str | EllipsisType  # a size, the name of an axis of any size, or (first) any leading axes


def check_shape(what: str, array: ArrayLike, *axes: Axis, remedy: str = "use jax.vmap for a batch") -> None:
    """Refuses an array that does not have these axes.

    >>> check_shape("f's pose", np.zeros((8, 25, 3)), ..., "joints", 3)
    >>> check_shape("f's pose", np.zeros((25, 2)), "joints", 3, remedy="add a z of 0")
    Traceback (most recent call last):
    skeljax.errors.SkeljaxError: f's pose must have the shape (joints, 3), not (25, 2); add a z of 0
    """
    shape = np.shape(array)
    given, wanted = (shape[1 - len(axes) :], axes[1:]) if axes[:1] == (...,) else (shape, axes)
    if len(given) != len(wanted) or any(isinstance(w, int) and g != w for g, w in zip(given, wanted, strict=True)):
        text = ", ".join("..." if axis is ... else str(axis) for axis in axes) + "," * (len(axes) == 1)
        raise SkeljaxError(f"{what} must have the shape ({text}), not {shape}; {remedy}")


def check_length(function: str, length: ArrayLike | None, frames: int) -> None:
    """Refuses a `length` that is not one whole number or, where its value is known, not from 1 to `frames`."""
    if length is None:
        return
    check_shape(f"{function}'s length", length)
    if not jnp.issubdtype(jnp.result_type(length), jnp.integer):
        raise SkeljaxError(f"{function}'s length must be a whole number of frames, not {jnp.result_type(length)}")
    if not isinstance(length, jax.core.Tracer) and not 1 <= np.asarray(length) <= frames:
        raise SkeljaxError(f"{function}'s length must be from 1 to the clip's {frames} frames, not {length}")


def check_count(function: str, count: int) -> None:
    """Refuses a number of frames to choose that is not 1 or more."""
    if not isinstance(count, numbers.Integral) or count < 1:
        raise SkeljaxError(f"{function}'s count must be a whole number above 0, and static under jax.jit, not {count}")


def checked_clip(
    function: str,
    joints: ArrayLike,
    layout: Layout | None = None,
    length: ArrayLike | None = None,
    channels: int | str = 3,
) -> Array:
    """A clip of (frames, bodies, joints, channels), in a type of at least 32 bits to compute in."""
    remedy = {3: "give one body as joints[:, None]", 4: "pass the clip's own layout, and a z of 0 for 2D data"}
    axes = "frames", "bodies", len(layout.joints) if layout else "joints", channels
    check_shape(f"{function}'s joints", joints, *axes, remedy=remedy.get(np.ndim(joints), "use jax.vmap for a batch"))
    check_length(function, length, np.shape(joints)[0])
    return widened(joints)


def widened(values: ArrayLike) -> Array:
    """Floats of at least 32 bits. Sums in bfloat16 would lose most of a pose."""
    return jnp.asarray(values, jnp.promote_types(jnp.result_type(values, float), jnp.float32))


def in_type_of(given: ArrayLike, result: Array) -> Array:
    """The result in the type of float that was given."""
    return result.astype(jnp.result_type(given, float))
