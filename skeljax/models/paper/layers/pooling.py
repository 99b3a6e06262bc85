"""Max pooling and ReLU whose result is all that the gradient needs.

On a CPU, XLA makes one array in a pass, so an array of winners would take a second pass over every convolution.
The winner is kept in the two lowest bits of the maximum instead, which moves it by under 4 parts in 10 million.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from skeljax.models.paper.layers.derivatives import with_derivative_of

_TAG = 0b11


def pool(corners: Float[Array, "corners tiles images channels"]) -> Float[Array, "tiles images channels"]:
    """The greatest of zero and up to four float32 corners. Of equal values the first wins."""
    if jax.export.is_symbolic_dim(corners.shape[2]):  # for export: no gradient follows, and ONNX cannot cast bits
        return jnp.maximum(corners.max(0), 0)
    # Positive floats are in the same order as their bits, and a NaN of either sign is above them all.
    tags = _TAG - np.arange(len(corners), dtype=np.uint32)[:, None, None, None]
    bits = jnp.where(corners <= 0, 0, corners.view(jnp.uint32) >> 2 << 2 | tags).max(0)
    winners = jnp.where((bits[None] > 0) & (bits[None] & _TAG == tags), corners, 0).sum(0)
    return with_derivative_of(bits.view(jnp.float32), winners)  # for second derivatives: bits have none


def unpool(
    pooled: Float[Array, "tiles images channels"],
    grad: Float[Array, "tiles images channels"],
    collect: Float[np.ndarray, "corners terms #tiles"],
) -> tuple[Float[Array, "terms tiles images channels"], Float[Array, " channels"]]:
    """The gradients of the terms and of the bias, where `pooled` is `pool(collect @ terms + bias)`."""
    bits = pooled.view(jnp.uint32)
    grad = jnp.where(bits > 0, grad, 0)
    weights, *others = collect[..., None, None]
    for corner, other in enumerate(others, 1):
        weights = jnp.where(bits[None] & _TAG == _TAG - corner, other, weights)
    return weights * grad[None], grad.sum((0, 1))
