"""Dropout at a rate of one half, where one random bit decides a unit."""

import math

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray


def drop_half(x: Float[Array, "*shape"], key: PRNGKeyArray | None) -> Float[Array, "*shape"]:
    """Zeroes each value with probability 0.5 and doubles the rest. With no key it does nothing."""
    if key is None:
        return x
    words = jax.random.bits(key, (math.ceil(x.size / 32), 1), jnp.uint32)
    bits = words >> jnp.arange(32, dtype=jnp.uint32)[None] & 1
    return jnp.where(bits.ravel()[: x.size].reshape(x.shape) == 1, 2 * x, 0)
