"""The small network that reads one stream. Time is its first axis, so a shift in time moves whole rows."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float

EMBEDDING = 128
HIDDEN = "hidden"  # the tag of kernels that map tokens to tokens, which get another optimiser
_FEWEST_TOKENS = 4  # time is not halved below this

Tokens = Float[Array, "time batch width"]


class Branch(nnx.Module):
    """A first layer that the body's two sides share, and then residual blocks that halve time.

    Args:
        shape: The samples, bodies and features of the stream. One of a single sample gets one block, twice as wide.
        depth: The number of blocks.
        width: The channels of a token.
        strided: Whether each block halves time as it convolves. If not, time is halved between them.
        precision: The number type of the large matrix products.
    """

    def __init__(
        self, shape: tuple[int, ...], depth: int, width: int, *, strided: bool, precision: str, rngs: nnx.Rngs
    ) -> None:
        samples, bodies, features = shape
        depth, channels, taps = (depth, width, 3) if samples > 1 else (1, 2 * width, 1)
        stem = functools.partial(nnx.Linear, features, channels, dtype=precision, rngs=rngs)
        # The partner's starts at zero, so a network trained on one body transfers to two unchanged.
        self.stems = nnx.List([stem(kernel_init=normal(gain)) for gain in (1.0, 0.0)[:bodies]])
        self.blocks = nnx.List([Block(channels, width, taps, precision, rngs) for _ in range(depth)])
        self.embed = nnx.Linear(2 * width, EMBEDDING, kernel_init=normal(), rngs=rngs)
        self.samples, self.strided = samples, strided

    def read(self, stream: Float[Array, "batch sides time bodies features"]) -> Float[Array, "batch sides time width"]:
        """The first layer. It is linear, so mixing clips after it is mixing them before."""
        return functools.reduce(jnp.add, (_dense(stem, stream[..., body, :]) for body, stem in enumerate(self.stems)))

    def __call__(self, sides: Float[Array, "batch sides time width"]) -> Float[Array, "kept batch width"]:
        """The last tokens, from what `read` gives."""
        x = _join_sides(jnp.transpose(sides, (1, 2, 0, 3)))
        for index, block in enumerate(self.blocks):
            halves = len(x) > _FEWEST_TOKENS
            if halves and index and not self.strided:
                x = _larger(*_even_and_odd(x))
            x = block(x, halve=halves and self.strided)
        return _rms_norm(x)


class Block(nnx.Module):
    """A residual convolution over three frames or one, written as a matmul since XLA's is slow on CPUs."""

    def __init__(self, channels: int, hidden: int, taps: int, precision: str, rngs: nnx.Rngs) -> None:
        linear = functools.partial(nnx.Linear, kernel_metadata={"tag": HIDDEN}, dtype=precision, rngs=rngs)
        self.convolve = linear(taps * channels, hidden, kernel_init=normal())
        self.project = linear(hidden, channels, kernel_init=normal(0.5))

    def __call__(self, x: Tokens, *, halve: bool = False) -> Float[Array, "kept batch width"]:
        """With `halve`, the convolution has a stride of two, and what bypasses it is max-pooled."""
        normed = _rms_norm(x)
        if halve:
            even, odd = _even_and_odd(normed)
            x, taps = _larger(*_even_and_odd(x)), [even, odd, jnp.concatenate([even[1:], odd[-1:]])]
        elif len(x) > 1:
            taps = [jnp.concatenate([normed[:1], normed[:-1]]), normed, jnp.concatenate([normed[1:], normed[-1:]])]
        else:
            taps = [normed]
        return x + _dense(self.project, jax.nn.relu(_dense(self.convolve, jnp.concatenate(taps, -1))))


def normal(gain: float = 1.0) -> nnx.Initializer:
    """Normal weights that scale a layer's input by `gain`."""
    return nnx.initializers.variance_scaling(gain**2, "fan_in", "normal")


def _join_sides(sides: Float[Array, "sides time batch width"]) -> Tokens:
    """Most channels take the stronger side, so what one arm has taught holds for the other.

    A quarter take the sides' difference, so left and right can still be told apart.
    """
    if len(sides) == 1:
        return sides[0]
    (left, right), signed = _halves(sides, 0), sides.shape[-1] // 4
    return jnp.concatenate([_larger(left, right)[..., signed:], (left - right)[..., :signed] / 2], -1)


def _even_and_odd(x: Tokens) -> tuple[Array, Array]:
    return _halves(x.reshape(len(x) // 2, 2, -1, x.shape[-1]), 1)


def _halves(pairs: Array, axis: int) -> tuple[Array, Array]:
    """The two entries along an axis. A split's gradient is one concatenation, where slices would each be padded."""
    first, second = jnp.split(pairs, 2, axis)
    return jnp.squeeze(first, axis), jnp.squeeze(second, axis)


def _larger(first: Array, second: Array) -> Array:
    """`jnp.maximum`, with a gradient that spends nothing on ties."""
    return jnp.where(first > second, first, second)


def _dense(layer: nnx.Linear, x: Float[Array, "*rows features"]) -> Float[Array, "*rows width"]:
    return layer(x.reshape(-1, x.shape[-1])).astype(x.dtype).reshape(*x.shape[:-1], layer.out_features)


def _rms_norm(x: Tokens) -> Tokens:
    return x * jax.lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + np.float32(1e-5))
