"""Dropout that is switched by a key."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray


def drop(x: Float[Array, "*shape"], rate: float, key: PRNGKeyArray | None) -> Float[Array, "*shape"]:
    """Zeroes each value with the probability `rate`, and scales the rest to keep the mean. No key, no change."""
    if key is None or rate == 0:
        return x
    if rate == 0.5:  # random numbers are slow to draw, and here one bit decides a unit
        words = jax.random.bits(key, (math.ceil(x.size / 32), 1), jnp.uint32)
        kept = (words >> jnp.arange(32, dtype=jnp.uint32)[None] & 1).ravel()[: x.size].reshape(x.shape) == 1
    else:
        kept = jax.random.bernoulli(key, np.float32(1 - rate), x.shape)
    return jnp.where(kept, x * (1 / (1 - rate)), 0)
