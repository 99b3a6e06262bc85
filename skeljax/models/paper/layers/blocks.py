"""One block of 3x3 convolution, ReLU and 2x2 max pooling, with its gradient.

XLA's own gradients of convolution and pooling are slow on a CPU, so these are matrix products and sums of whole
rows. Activations are (pixels, images, channels), which makes everything at one pixel a contiguous row. A gradient
needs only its block's input and output.
"""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from skeljax.models.paper.layers.matmul import matmul
from skeljax.models.paper.layers.pooling import pool, unpool
from skeljax.models.paper.layers.winograd import Grid, tiling, windows

Arrays = tuple[Array, ...]


def patches(grid: Grid, x: Float[Array, "pixels images"]) -> Float[Array, "9 corners tiles images"]:
    """The nine pixels under the kernel, for each output of `first_block`'s convolution."""
    return _rows(jnp.pad(x, ((0, 1), (0, 0))), windows(grid))


def _first_block(
    x: Float[Array, "9 corners tiles images"], kernel: Float[Array, "9 outputs"], bias: Float[Array, " outputs"]
) -> Float[Array, "tiles images outputs"]:
    """For the `patches` of images of one channel, which is too few for a matrix product to pay."""
    terms = (x[i, ..., None] * kernel[i, None, None, None] for i in range(9))
    return pool(sum(terms, bias[None, None, None]))


def _block(
    grid: Grid,
    precision: str,
    x: Float[Array, "pixels images inputs"],
    kernel: Float[Array, "products inputs outputs"],
    bias: Float[Array, " outputs"],
) -> Float[Array, "tiles images outputs"]:
    """For many channels, with a kernel that `tiling(grid).transform` has been applied to."""
    collect = tiling(grid).collect[..., None, None]
    products = matmul(_spread(grid, x), kernel, precision).reshape(len(kernel), 1, grid.tiles, x.shape[1], len(bias))
    return pool(sum((collect[:, i] * products[i] for i in range(len(kernel))), bias[None, None, None]))


def _first_block_forward(x: Array, kernel: Array, bias: Array) -> tuple[Array, Arrays]:
    y = _first_block(x, kernel, bias)
    return y, (x, kernel, y)


def _first_block_backward(saved: Arrays, grad: Array) -> Arrays:
    x, kernel, y = saved
    grad, bias_grad = unpool(y, grad, np.eye(x.shape[1], dtype=np.float32)[..., None])
    grad = grad.reshape(-1, kernel.shape[1])
    return (kernel @ grad.T).reshape(x.shape), x.reshape(9, -1) @ grad, bias_grad


def _block_forward(grid: Grid, precision: str, x: Array, kernel: Array, bias: Array) -> tuple[Array, Arrays]:
    y = _block(grid, precision, x, kernel, bias)
    return y, (x, kernel, y)


def _block_backward(grid: Grid, precision: str, saved: Arrays, grad: Array) -> Arrays:
    x, kernel, y = saved
    spread, _, collect = tiling(grid)
    grad, bias_grad = unpool(y, grad, collect)
    grad = grad.reshape(len(kernel), -1, kernel.shape[2])
    spread_grad = matmul(grad, kernel.mT, precision).reshape(-1, *x.shape[1:])
    return _sparse_product(spread.reshape(-1, len(x)).T, spread_grad), _spread(grid, x).mT @ grad, bias_grad


first_block = jax.custom_vjp(_first_block)
first_block.defvjp(_first_block_forward, _first_block_backward)
block = jax.custom_vjp(_block, nondiff_argnums=(0, 1))
block.defvjp(_block_forward, _block_backward)


def _spread(grid: Grid, x: Float[Array, "pixels images inputs"]) -> Float[Array, "products tiles*images inputs"]:
    spread = tiling(grid).spread
    return _sparse_product(spread, x).reshape(len(spread), grid.tiles * x.shape[1], x.shape[2])


def _sparse_product(
    matrix: Int[np.ndarray, "*shape rows"], x: Float[Array, "rows images channels"]
) -> Float[Array, "*shape images channels"]:
    """`matrix @ x` for a constant matrix with a few entries a row, as a weighted sum of rows of `x`."""
    columns = np.argsort(matrix == 0, stable=True)[..., : np.count_nonzero(matrix, -1).max()]
    weights = np.take_along_axis(matrix, columns, -1).astype(np.float32)
    terms = (_rows(x, columns[..., i]) * weights[..., i, None, None] for i in range(columns.shape[-1]))
    return functools.reduce(jnp.add, terms)


def _rows(x: Float[Array, "rows ..."], indices: Int[np.ndarray, "*shape"]) -> Float[Array, "..."]:
    return x.at[indices].get(mode="promise_in_bounds", wrap_negative_indices=False)
