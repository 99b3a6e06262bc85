"""Choosing a fixed number of frames from a padded clip."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Int, PRNGKeyArray, Shaped


def even_frames(
    clip: Shaped[ArrayLike, "frames *rest"], length: Int[ArrayLike, ""], *, count: int = 10
) -> Shaped[Array, "count *rest"]:
    """The frames `floor(i * length / count)` for `i < count`. Padding is never read, and a short clip repeats frames.

    >>> even_frames(jnp.arange(300), 100).tolist()
    [0, 10, 20, 30, 40, 50, 60, 70, 80, 90]
    >>> even_frames(jnp.arange(300), 2, count=4).tolist()
    [0, 0, 1, 1]
    """
    return _frames_at(clip, jnp.arange(count) * length, count)


def random_frames(
    key: PRNGKeyArray, clip: Shaped[ArrayLike, "frames *rest"], length: Int[ArrayLike, ""], *, count: int = 10
) -> Shaped[Array, "count *rest"]:
    """One frame from each of `count` equal parts: `floor((i + u) * length / count)`, each `u` uniform in [0, 1).

    >>> (random_frames(jax.random.key(0), jnp.arange(300), 100) // 10).tolist()
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
    """
    # In whole numbers, since a float can round up into the padding.
    return _frames_at(clip, jnp.arange(count) * length + jax.random.randint(key, (count,), 0, length), count)


def _frames_at(
    clip: Shaped[ArrayLike, "frames *rest"], numerators: Int[Array, " count"], count: int
) -> Shaped[Array, "count *rest"]:
    # Nothing is negative, so truncating is flooring, and unlike `//` it exports to ONNX with a free batch size.
    return jnp.take(clip, jax.lax.div(numerators, jnp.full_like(numerators, count)), axis=0, mode="clip")
