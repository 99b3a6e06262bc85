"""Max pooling and ReLU whose result is all that the gradient needs.

On a CPU, XLA makes one array in a pass, so an array of winners would take a second pass over every convolution.
Under a gradient, the winner is therefore kept as a tag in the two lowest bits of the maximum, which moves it by under
4 parts in 10 million. Floats are compared as the integers that their bits spell: positive ones are in the same order,
negative ones are below zero, and it takes a third of the instructions.
"""

import functools
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from skeljax.models.paper.layers.derivatives import with_derivative_of

_TAG = 0b11
_NAN = 0x7FC00000

Corners = Sequence[Float[Array, "*tiles images channels"]]  # up to four, in float32


def pool(corners: Corners, *, tagged: bool) -> Float[Array, "*tiles images channels"]:
    """The greatest of zero and the corners. With `tagged` it can be given to `unpool`, and of equals the first wins."""
    if jax.export.is_symbolic_dim(corners[0].shape[-2]):  # for export: no gradient follows, and ONNX cannot cast bits
        return jnp.maximum(functools.reduce(jnp.maximum, corners), 0)
    integers = [corner.view(jnp.int32) for corner in corners]
    if not tagged:
        return _stored(functools.reduce(jnp.maximum, integers), corners[-1]).view(jnp.float32)
    integers = [bits & ~_TAG | _TAG - index for index, bits in enumerate(integers)]
    greatest = functools.reduce(jnp.maximum, integers)
    greatest = _stored(jnp.where(greatest > _TAG, greatest, 0), corners[-1])
    winners = (
        jnp.where((bits == greatest) & (bits > 0), corner, 0) for bits, corner in zip(integers, corners, strict=True)
    )
    # Second derivatives pass through here, and bits have none.
    return with_derivative_of(greatest.view(jnp.float32), functools.reduce(jnp.add, winners))


def unpool(
    pooled: Float[Array, "tiles images channels"],
    grad: Float[Array, "tiles images channels"],
    collect: Float[np.ndarray, "corners terms #tiles"],
) -> tuple[Float[Array, "terms tiles images channels"], Float[Array, " channels"]]:
    """The gradients of the terms and of the bias, where `pooled` is the tagged `pool` of `collect @ terms + bias`."""
    bits = pooled.view(jnp.int32)
    grad = jnp.where(bits > 0, grad, 0)
    weights, *others = collect[..., None, None]
    for corner, other in enumerate(others, 1):
        weights = jnp.where(bits[None] & _TAG == _TAG - corner, other, weights)
    return weights * grad[None], grad.sum((0, 1))


def _stored(greatest: Int[Array, "*shape"], last_corner: Float[Array, "*shape"]) -> Int[Array, "*shape"]:
    """The greater of `greatest` and zero, or NaN where the last corner is NaN, as the result of a reduction.

    XLA stores such a result. Any other it would compute again for each of the next block's reads, ten times as slowly.
    A NaN may spell a negative integer, but each pixel is under the kernel of some last corner, so none is lost.
    """
    is_first = np.array([True, False]).reshape(2, *[1] * greatest.ndim)
    return jnp.where(is_first, greatest[None], jnp.where(jnp.isnan(last_corner), _NAN, 0)[None]).max(0)
