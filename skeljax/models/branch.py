"""The small networks that read the streams, one for each.

Those of one shape are stacked and computed together, so XLA compiles their layers once. Time comes before the batch,
so a shift in time moves whole rows.
"""

import functools
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float

from skeljax.preprocess.fusion import once

EMBEDDING = 128
HIDDEN = "hidden"  # the tag of kernels that map tokens to tokens, which get another optimiser
_FEWEST_TOKENS = 4  # time is not halved below this

Sides = Float[Array, "streams sides time batch width"]
Tokens = Float[Array, "streams time batch width"]


class Branches(nnx.Module):
    """For each stream, a first layer that the body's two sides share, and then residual blocks that halve time.

    Args:
        shapes: The samples, bodies and features of each stream. They may differ only in their features. Streams of a
            single sample get one block, twice as wide.
        depth: The number of blocks.
        width: The channels of a token.
        strided: Whether each block halves time as it convolves. If not, time is halved between them.
        precision: The number type of the large matrix products.
    """

    def __init__(
        self, shapes: Sequence[tuple[int, ...]], depth: int, width: int, strided: bool, precision: str, rngs: nnx.Rngs
    ) -> None:
        samples, bodies, _ = shapes[0]
        depth, channels, taps = (depth, width, 3) if samples > 1 else (1, 2 * width, 1)
        self.stems = nnx.List([Stem(features, bodies, channels, precision, rngs) for *_, features in shapes])
        self.blocks = nnx.List([Block(len(shapes), channels, width, taps, precision, rngs) for _ in range(depth)])
        self.embed = Dense((len(shapes), 2 * width, EMBEDDING), rngs)
        self.strided = strided

    def read(self, streams: Sequence[Array]) -> Sides:
        """The first layers, from each stream's (batch, sides, time, bodies, features).

        They are linear, so mixing clips after them is mixing them before.
        """
        return jnp.stack([stem(stream) for stem, stream in zip(self.stems, streams, strict=True)])

    def __call__(self, sides: Sides) -> Float[Array, "streams kept batch width"]:
        """The last tokens, from what `read` gives."""
        x = _join_sides(sides)
        for index, block in enumerate(self.blocks):
            halves = x.shape[1] > _FEWEST_TOKENS
            if halves and index and not self.strided:
                x = _larger(*_even_and_odd(x))
            x = once(block(x, halve=halves and self.strided))
        return once(rms_norm(x))


class Stem(nnx.Module):
    """A linear layer for each body. The partner's starts at zero, so a network of one body transfers to two."""

    def __init__(self, features: int, bodies: int, width: int, precision: str, rngs: nnx.Rngs) -> None:
        linear = functools.partial(nnx.Linear, features, width, dtype=precision, rngs=rngs)
        self.bodies = nnx.List([linear(kernel_init=normal(gain)) for gain in (1.0, 0.0)[:bodies]])

    def __call__(self, x: Float[Array, "batch sides time bodies features"]) -> Float[Array, "sides time batch width"]:
        rows = x.reshape(-1, *x.shape[3:])
        tokens = functools.reduce(jnp.add, (layer(rows[:, body]) for body, layer in enumerate(self.bodies)))
        return tokens.astype(x.dtype).reshape(*x.shape[:3], tokens.shape[-1]).transpose(1, 2, 0, 3)


class Block(nnx.Module):
    """A residual convolution over three frames or one, written as a matmul since XLA's is slow on CPUs."""

    def __init__(self, streams: int, channels: int, hidden: int, taps: int, precision: str, rngs: nnx.Rngs) -> None:
        dense = functools.partial(Dense, rngs=rngs, precision=precision, tag=HIDDEN if taps > 1 else "")
        self.convolve = dense((streams, taps * channels, hidden))
        self.project = dense((streams, hidden, channels), gain=0.5)

    def __call__(self, x: Tokens, *, halve: bool = False) -> Float[Array, "streams kept batch width"]:
        """With `halve`, the convolution has a stride of two, and what bypasses it is max-pooled."""
        normed = rms_norm(x)
        if halve:
            even, odd = _even_and_odd(normed)
            x, taps = _larger(*_even_and_odd(x)), [even, odd, jnp.concatenate([even[:, 1:], odd[:, -1:]], 1)]
        elif x.shape[1] > 1:
            padded = jnp.concatenate([normed[:, :1], normed, normed[:, -1:]], 1)
            taps = [padded[:, :-2], normed, padded[:, 2:]]
        else:
            taps = [normed]
        return x + self.project(jax.nn.relu(self.convolve(jnp.concatenate(taps, -1))))


class Dense(nnx.Module):
    """A linear layer for each stream. `shape` is (streams, inputs, outputs)."""

    def __init__(
        self, shape: tuple[int, int, int], rngs: nnx.Rngs, gain: float = 1.0, precision: str = "float32", tag: str = ""
    ) -> None:
        self.kernel = nnx.Param(normal(gain, batch_axis=0)(rngs.params(), shape, jnp.float32), tag=tag)
        self.bias, self.precision = nnx.Param(jnp.zeros(shape[::2], jnp.float32)), precision

    def __call__(self, x: Float[Array, "streams *rows inputs"]) -> Float[Array, "streams *rows outputs"]:
        rows, kernel = x.reshape(len(x), -1, x.shape[-1]), self.kernel[...]
        products = (rows.astype(self.precision) @ kernel.astype(self.precision)).astype(x.dtype)
        return (products + self.bias[...][:, None]).reshape(*x.shape[:-1], kernel.shape[-1])


def normal(gain: float = 1.0, batch_axis: int | tuple[()] = ()) -> nnx.Initializer:
    """Normal weights that scale a layer's input by `gain`."""
    return nnx.initializers.variance_scaling(gain**2, "fan_in", "normal", batch_axis=batch_axis)


def rms_norm(x: Float[Array, "*rows width"]) -> Float[Array, "*rows width"]:
    """Each row with a root mean square of 1."""
    return x * jax.lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + np.float32(1e-5))


def _join_sides(sides: Sides) -> Tokens:
    """Most channels take the stronger side, so what one arm has taught holds for the other.

    A quarter take the sides' difference, so left and right can still be told apart.
    """
    if sides.shape[1] == 1:
        return sides[:, 0]
    (left, right), signed = _halves(sides, 1), sides.shape[-1] // 4
    return jnp.concatenate([_larger(left, right)[..., signed:], (left - right)[..., :signed] / 2], -1)


def _even_and_odd(x: Tokens) -> tuple[Array, Array]:
    return _halves(x.reshape(len(x), x.shape[1] // 2, 2, -1, x.shape[-1]), 2)


def _halves(pairs: Array, axis: int) -> tuple[Array, Array]:
    """The two entries along an axis. A split's gradient is one concatenation, where slices would each be padded."""
    first, second = jnp.split(pairs, 2, axis)
    return jnp.squeeze(first, axis), jnp.squeeze(second, axis)


def _larger(first: Array, second: Array) -> Array:
    """`jnp.maximum`, with a gradient that spends nothing on ties."""
    return jnp.where(first > second, first, second)
