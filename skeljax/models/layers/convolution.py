"""Blocks of 3x3 convolution, ReLU and 2x2 max pooling."""

import itertools
from collections.abc import Sequence

import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float


class ConvStack(nnx.Module):
    def __init__(self, channels: Sequence[int], *, round_up: bool, rngs: nnx.Rngs) -> None:
        self.round_up = round_up
        glorot = nnx.initializers.glorot_uniform()
        self.blocks = nnx.List(
            [nnx.Conv(i, o, (3, 3), kernel_init=glorot, rngs=rngs) for i, o in itertools.pairwise((1, *channels))]
        )

    def output_size(self, height: int, width: int) -> int:
        for _ in self.blocks:
            height, width = (height + self.round_up) // 2, (width + self.round_up) // 2
        return height * width * self.blocks[-1].out_features

    def __call__(self, images: Float[Array, "images height width"]) -> Float[Array, "images features"]:
        x = images[..., None]
        for block in self.blocks:
            x = nnx.max_pool(nnx.relu(block(x)), (2, 2), (2, 2), "SAME" if self.round_up else "VALID")
        return jnp.reshape(x, (x.shape[0], -1)).astype(images.dtype)
