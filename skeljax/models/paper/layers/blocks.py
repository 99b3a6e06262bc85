"""One block of 3x3 convolution, ReLU and 2x2 max pooling, with its gradient.

XLA's own gradients of convolution and pooling are slow on a CPU, so these are matrix products and sums of whole
rows. Activations are (pixels, images, channels), which makes everything at one pixel a contiguous row. A gradient
needs only its block's input and output.
"""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from skeljax.models.paper.layers.matmul import matmul
from skeljax.models.paper.layers.pooling import pool, unpool
from skeljax.models.paper.layers.winograd import Grid, inside, tiling

Arrays = tuple[Array, ...]


def _first_block(
    grid: Grid,
    x: Float[Array, "pixels images"],
    kernel: Float[Array, "9 outputs"],
    bias: Float[Array, " outputs"],
    *,
    tagged: bool,
) -> Float[Array, "tiles images outputs"]:
    """For images of one channel, which is too few for a matrix product to pay."""
    taps = [kernel[index].reshape(1, 1, 1, -1) for index in range(9)]

    def corner(pixels: list[Array], is_inside: Bool[np.ndarray, "height width"]) -> Array:
        start = bias.reshape(1, 1, 1, -1)
        start = start if is_inside.all() else jnp.where(is_inside[..., None, None], start, -np.inf)
        return sum((pixel * tap for pixel, tap in zip(pixels, taps, strict=True)), start)

    corners = list(map(corner, _patches(grid, x), inside(grid)))
    return pool(corners, tagged=tagged).reshape(grid.tiles, x.shape[1], len(bias))


def _patches(grid: Grid, x: Float[Array, "pixels images"]) -> list[list[Float[Array, "height width images 1"]]]:
    """For each corner of the tiles, the nine pixels under the kernel. XLA reads these slices in place."""
    height, width, _ = grid.pooled
    padded = jnp.pad(x.reshape(grid.height, grid.width, x.shape[1]), ((1, 2), (1, 2), (0, 0)))
    pairs = padded[: 2 * height + 2, : 2 * width + 2].reshape(height + 1, 2, width + 1, 2, x.shape[1], 1)
    around = {
        (i, j): pairs[i // 2 : i // 2 + height, i % 2, j // 2 : j // 2 + width, j % 2] for i, j in np.ndindex(4, 4)
    }
    return [[around[row + i, column + j] for i, j in np.ndindex(3, 3)] for row, column in np.ndindex(2, 2)]


def _block(
    grid: Grid,
    precision: str,
    x: Float[Array, "pixels images inputs"],
    kernel: Float[Array, "products inputs outputs"],
    bias: Float[Array, " outputs"],
    *,
    tagged: bool,
) -> Float[Array, "tiles images outputs"]:
    """For many channels, with a kernel that `tiling(grid).transform` has been applied to."""
    stacked = matmul(_spread(grid, x), kernel, precision).reshape(len(kernel), grid.tiles, x.shape[1], len(bias))
    products = [stacked[index] for index in range(len(kernel))]

    def corner(weights: Float[np.ndarray, "products tiles"]) -> Float[Array, "tiles images outputs"]:
        terms = (row[:, None, None] * product for row, product in zip(weights, products, strict=True) if row.any())
        return sum(terms, bias[None, None])

    return pool([corner(weights) for weights in tiling(grid).collect], tagged=tagged)


def _first_block_forward(grid: Grid, x: Array, kernel: Array, bias: Array) -> tuple[Array, Arrays]:
    y = _first_block(grid, x, kernel, bias, tagged=True)
    return y, (x, kernel, y)


def _first_block_backward(grid: Grid, saved: Arrays, grad: Array) -> Arrays:
    x, kernel, y = saved
    patches, to_pixels = jax.vjp(lambda x: jnp.array(list(zip(*_patches(grid, x), strict=True))), x)
    grad, bias_grad = unpool(y, grad, np.eye(4, dtype=np.float32)[..., None])
    grad = grad.reshape(-1, kernel.shape[1])
    return *to_pixels((kernel @ grad.T).reshape(patches.shape)), patches.reshape(9, -1) @ grad, bias_grad


def _block_forward(grid: Grid, precision: str, x: Array, kernel: Array, bias: Array) -> tuple[Array, Arrays]:
    y = _block(grid, precision, x, kernel, bias, tagged=True)
    return y, (x, kernel, y)


def _block_backward(grid: Grid, precision: str, saved: Arrays, grad: Array) -> Arrays:
    x, kernel, y = saved
    spread, _, collect = tiling(grid)
    grad, bias_grad = unpool(y, grad, collect)
    grad = grad.reshape(len(kernel), -1, kernel.shape[2])
    spread_grad = matmul(grad, kernel.mT, precision).reshape(-1, *x.shape[1:])
    return _sparse_product(spread.reshape(-1, len(x)).T, spread_grad), _spread(grid, x).mT @ grad, bias_grad


first_block = jax.custom_vjp(lambda *arguments: _first_block(*arguments, tagged=False), nondiff_argnums=(0,))
first_block.defvjp(_first_block_forward, _first_block_backward)
block = jax.custom_vjp(lambda *arguments: _block(*arguments, tagged=False), nondiff_argnums=(0, 1))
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
