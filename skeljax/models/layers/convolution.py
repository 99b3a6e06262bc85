"""A stack of convolution blocks, run on a few images at a time."""

import itertools
import math
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float

from skeljax.models.layers.blocks import block, first_block, patches
from skeljax.models.layers.winograd import Grid, tiling

CHUNK_IMAGES = 16
CHUNK_PIXELS = 5000  # of input; the activations that come of more would not stay in a core's cache


class ConvWeights(nnx.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        self.kernel = nnx.Param(jnp.zeros((3, 3, inputs, outputs)))
        self.bias = nnx.Param(jnp.zeros(outputs))


class ConvStack(nnx.Module):
    """For each of `channels`: a 3x3 convolution with 'same' padding, ReLU and 2x2 max pooling.

    Images have one channel. Pooling rounds an odd size up or down, and `features` is the size of the output.
    """

    def __init__(
        self, height: int, width: int, channels: Sequence[int], *, round_up: bool, precision: str = "float32"
    ) -> None:
        grids = [Grid(height, width, round_up)]
        for _ in channels[1:]:
            grids.append(grids[-1].pooled)
        self.grids, self.precision, self.features = tuple(grids), precision, grids[-1].tiles * channels[-1]
        self.blocks = nnx.List([ConvWeights(*sizes) for sizes in itertools.pairwise((1, *channels))])

    def __call__(self, images: Float[Array, "images height width"]) -> Float[Array, "images features"]:
        """The last block's output, flattened in the order height, width, channel."""
        (first_grid, first), *rest = zip(self.grids, self.blocks, strict=True)
        later = [(grid, _transformed(grid, weights.kernel[...]), weights.bias[...]) for grid, weights in rest]

        def convolve(chunk: Float[Array, "images pixels"]) -> Float[Array, "tiles images channels"]:
            x = first_block(patches(first_grid, chunk.T), first.kernel[...].reshape(9, -1), first.bias[...])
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
