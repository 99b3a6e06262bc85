"""Choosing a fixed number of frames from a padded clip."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Int, PRNGKeyArray, Shaped

from skeljax.errors import SkeljaxError
from skeljax.preprocess.checks import check_count, check_length
from skeljax.preprocess.padding import Length


def even_frames(
    clip: Shaped[ArrayLike, "frames *rest"], length: Length, *, count: int = 10
) -> Shaped[Array, "count *rest"]:
    """The frames `floor(i * length / count)` for `i < count`. Padding is never read, and a short clip repeats frames.

    Args:
        clip: Anything whose first axis is frames.
        length: How many of them are real.
        count: How many to choose.

    Returns:
        (count, ...), in the clip's type.

    >>> even_frames(jnp.arange(300), 100).tolist()
    [0, 10, 20, 30, 40, 50, 60, 70, 80, 90]
    >>> even_frames(jnp.arange(300), 2, count=4).tolist()
    [0, 0, 1, 1]
    """
    return _frames_at(clip, _starts("even_frames", clip, length, count), count)


def random_frames(
    key: PRNGKeyArray, clip: Shaped[ArrayLike, "frames *rest"], length: Length, *, count: int = 10
) -> Shaped[Array, "count *rest"]:
    """One frame from each of `count` equal parts: `floor((i + u) * length / count)`, each `u` uniform in [0, 1).

    Args:
        key: Decides the draw.
        clip: Anything whose first axis is frames.
        length: How many of them are real.
        count: How many to choose.

    Returns:
        (count, ...), in the clip's type.

    >>> (random_frames(jax.random.key(0), jnp.arange(300), 100) // 10).tolist()
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
    """
    starts = _starts("random_frames", clip, length, count)
    return _frames_at(clip, starts + jax.random.randint(key, (count,), 0, length, jnp.int32), count)


def _starts(function: str, clip: ArrayLike, length: Length, count: int) -> Int[Array, " count"]:
    """Where each part starts, times `count`. Whole numbers, since a float can round up into the padding."""
    if not np.ndim(clip):
        raise SkeljaxError(f"{function}'s clip must have the shape (frames, ...), not ()")
    check_length(function, length, np.shape(clip)[0])
    check_count(function, count)
    return jnp.arange(count, dtype=jnp.int32) * length


def _frames_at(
    clip: Shaped[ArrayLike, "frames *rest"], numerators: Int[Array, " count"], count: int
) -> Shaped[Array, "count *rest"]:
    # Nothing is negative, so truncating is flooring, and unlike `//` it exports to ONNX with a free batch size.
    return jnp.take(clip, jax.lax.div(numerators, jnp.full_like(numerators, count)), axis=0, mode="clip")
