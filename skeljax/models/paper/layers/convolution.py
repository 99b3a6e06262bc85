"""A stack of convolution blocks, run on a few images at a time."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float

from skeljax.models.paper.layers.blocks import block, first_block
from skeljax.models.paper.layers.derivatives import tuned_input
from skeljax.models.paper.layers.matmul import flax_dtype
from skeljax.models.paper.layers.winograd import Grid, tiling

TUNED_KERNEL = 3  # other sizes are left to Flax
CHUNK_IMAGES = 16
CHUNK_PIXELS = 5000  # of input; the activations that come of more would not stay in a core's cache


class ConvStack(nnx.Module):
    """For each of `channels`: a convolution with 'same' padding, ReLU and 2x2 max pooling.

    Images have one channel. Pooling rounds an odd size up or down, and `features` is the size of the output.
    """

    def __init__(
        self,
        height: int,
        width: int,
        channels: Sequence[int],
        *,
        round_up: bool,
        kernel: int = TUNED_KERNEL,
        precision: str = "float32",
        plain: bool = False,
    ) -> None:
        grids = [Grid(height, width, round_up)]
        for _ in channels[1:]:
            grids.append(grids[-1].pooled)
        self.grids, self.features = tuple(grids), grids[-1].tiles * channels[-1]
        self.kernel, self.precision, self.plain = kernel, precision, plain
        settings: dict[str, Any] = {
            "kernel_init": nnx.initializers.zeros,
            "dtype": flax_dtype(precision),
            "rngs": nnx.Rngs(0),
        }
        sizes = itertools.pairwise((1, *channels))
        self.blocks = nnx.List([nnx.Conv(inputs, outputs, (kernel, kernel), **settings) for inputs, outputs in sizes])

    def __call__(self, images: Float[Array, "images height width"]) -> Float[Array, "images features"]:
        """The last block's output, flattened in the order height, width, channel."""
        return self._plain(images) if self.plain or self.kernel != TUNED_KERNEL else self._tuned(images)

    def _plain(self, images: Float[Array, "images height width"]) -> Float[Array, "images features"]:
        x, padding = images[..., None], "SAME" if self.grids[0].round_up else "VALID"
        for convolve in self.blocks:
            x = nnx.max_pool(nnx.relu(convolve(x).astype(x.dtype)), (2, 2), (2, 2), padding)
        return x.reshape(images.shape[0], self.features)

    def _tuned(self, images: Float[Array, "images height width"]) -> Float[Array, "images features"]:
        weights = [(layer.kernel[...], layer.bias[...]) for layer in self.blocks]  # type: ignore[index]
        images, weights = jax.tree.map(tuned_input, (images, weights))
        (first_grid, (first_kernel, first_bias)), *rest = zip(self.grids, weights, strict=True)
        later = [(grid, _transformed(grid, kernel), bias) for grid, (kernel, bias) in rest]

        def convolve(chunk: Float[Array, "images pixels"]) -> Float[Array, "tiles images channels"]:
            x = first_block(first_grid, chunk.T, first_kernel.reshape(9, -1), first_bias)
            for grid, kernel, bias in later:
                x = block(grid, self.precision, x, kernel, bias)
            return x

        count, height, width = images.shape
        return _in_chunks(convolve, images.reshape(count, height * width)).reshape(count, self.features)


def _transformed(grid: Grid, kernel: Float[Array, "3 3 inputs outputs"]) -> Float[Array, "products inputs outputs"]:
    flat = jnp.matmul(tiling(grid).transform, kernel.reshape(9, -1), precision="highest")
    return flat.reshape(-1, *kernel.shape[2:])


def _in_chunks(
    function: Callable[[Array], Array], images: Float[Array, "images pixels"]
) -> Float[Array, "images tiles channels"]:
    """Chunks suit a CPU. A GPU, and a graph for export with no fixed batch, take all the images at once."""
    count, pixels = images.shape
    most = min(CHUNK_IMAGES, math.ceil(CHUNK_PIXELS / pixels))
    if jax.default_backend() != "cpu" or jax.export.is_symbolic_dim(count) or count <= most:
        return function(images).swapaxes(0, 1)
    size = math.ceil(count / math.ceil(count / most))
    chunks = jnp.pad(images, ((0, -count % size), (0, 0))).reshape(-1, size, pixels)
    return jax.lax.collapse(jax.lax.map(function, chunks).swapaxes(1, 2), 0, 2)[:count]
