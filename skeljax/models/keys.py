"""Random keys that are cheap to compile. Each draw from JAX's own unrolls a cipher, and a step makes about twenty."""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.random import define_prng_impl
from jaxtyping import Array, PRNGKeyArray, UInt32

_GOLDEN = np.uint32(0x9E3779B9)


def _scramble(words: UInt32[Array, "*shape"]) -> UInt32[Array, "*shape"]:
    """The finaliser of MurmurHash3."""
    words = (words ^ (words >> 16)) * np.uint32(0x85EBCA6B)
    words = (words ^ (words >> 13)) * np.uint32(0xC2B2AE35)
    return words ^ (words >> 16)


def _words(key: UInt32[Array, "1"], shape: tuple[int, ...]) -> UInt32[Array, "..."]:
    return _scramble(key[0] + _GOLDEN * jnp.arange(1, math.prod(shape) + 1, dtype=jnp.uint32)).reshape(shape)


_SPLITMIX = define_prng_impl(
    key_shape=(1,),
    seed=lambda seed: seed.astype(jnp.uint32)[None],
    split=lambda key, shape: _words(key, shape)[..., None],
    random_bits=lambda key, width, shape: _words(key, shape),
    fold_in=lambda key, data: _scramble(key ^ _scramble(jnp.uint32(data))),
    name="splitmix32",
)


def cheap_key(key: PRNGKeyArray) -> PRNGKeyArray:
    """A SplitMix key that `key` decides, for initial weights and augmentation. It gives only 32-bit types.

    >>> drawn = jax.random.uniform(cheap_key(jax.random.key(0)), (10_000,), jnp.float32)
    >>> round(drawn.mean().item(), 1), round(12 * drawn.var().item(), 1)
    (0.5, 1.0)
    """
    return jax.random.wrap_key_data(jax.random.key_data(key)[-1:] ^ jax.random.key_data(key)[:1], impl=_SPLITMIX)
