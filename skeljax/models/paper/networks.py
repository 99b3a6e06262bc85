"""The two networks of Bhogal and Devendran (2023), read as docs/paper.md describes."""

import numbers
from collections.abc import Sequence

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray

from skeljax.devices import keeps_batch_sharding
from skeljax.errors import SkeljaxError
from skeljax.models.network import Output
from skeljax.models.paper.layers import LSTM, ConvStack, drop, initialize
from skeljax.preprocess.checks import check_shape, widened
from skeljax.preprocess.paper import PAPER_FRAMES

READINGS = ("frames", "image")
PRECISIONS = ("float32", "bfloat16")
CHANNELS, KERNEL, UNITS, DROPOUT = (32, 48, 64), 3, 128, 0.5


class CNN_RNN_1(nnx.Module):
    """The feature extractor: convolution blocks, two LSTMs with dropout, and a dense layer.

    Args:
        classes: How many logits it gives.
        channels: Those of each convolution block, and so how many blocks there are.
        kernel: The height and width of the convolutions. Only 3 is tuned for speed.
        units: Those of each LSTM, and so the size of the embedding.
        dropout: The share of each LSTM's outputs that is dropped when there is a key.
        frames: The rows of its input, which is `count` in `paper_features`.
        walk_length: The steps of the layout's `tree_walk`. The input has three columns for each.
        reading: `frames` sees a step for each row, as an image of `walk_length` x 3. `image` sees all the rows as one
            image, so its LSTMs take one step.
        precision: `bfloat16` rounds the factors of the large products. The weights stay float32.
        plain: Whether Flax's own layers do the work, with the same weights. They are slower on a CPU, but also give
            forward-mode derivatives and float64.
        rngs: Decides the initial weights.

    >>> extractor = nnx.eval_shape(lambda: CNN_RNN_1(60, channels=(8, 16), units=32, rngs=nnx.Rngs(0)))
    >>> jax.eval_shape(CNN_RNN_1.__call__, extractor, jnp.zeros((4, 10, 147))).embedding.shape
    (4, 32)
    """

    def __init__(
        self,
        classes: int,
        *,
        channels: Sequence[int] = CHANNELS,
        kernel: int = KERNEL,
        units: int = UNITS,
        dropout: float = DROPOUT,
        frames: int = PAPER_FRAMES,
        walk_length: int = 49,
        reading: str = "frames",
        precision: str = "float32",
        plain: bool = False,
        rngs: nnx.Rngs,
    ) -> None:
        if isinstance(channels, numbers.Integral) or not len(channels):
            raise SkeljaxError(f"channels is {channels!r}; give a number for each block, as in {CHANNELS}")
        blocks = {f"channels[{index}]": size for index, size in enumerate(channels)}
        _check_settings(dropout, precision, classes=classes, units=units, kernel=kernel, frames=frames, **blocks)
        _check_choice("reading", reading, READINGS)
        self.reading, self.dropout, self.input_shape = reading, dropout, (frames, 3 * walk_length)
        height, width = (walk_length, 3) if reading == "frames" else self.input_shape
        self.convolutions = ConvStack(
            height, width, channels, round_up=reading == "frames", kernel=kernel, precision=precision, plain=plain
        )
        if not self.convolutions.features:
            raise SkeljaxError(
                f"{len(channels)} blocks pool an image of {height} x {width} to nothing; "
                "use more frames, fewer blocks or the frames reading"
            )
        self.first_lstm = LSTM(self.convolutions.features, units, precision=precision, plain=plain)
        self.second_lstm = LSTM(units, units, precision=precision, plain=plain)
        self.head = nnx.Linear(units, classes, kernel_init=nnx.initializers.zeros, rngs=rngs)
        initialize(self, rngs.params())

    @keeps_batch_sharding
    def __call__(self, features: Float[ArrayLike, "batch frames columns"], key: PRNGKeyArray | None = None) -> Output:
        """The logits, and as the embedding the second LSTM's last output. A key switches dropout on."""
        remedy = "stack what paper_features gives for the network's layout and frames"
        check_shape("CNN_RNN_1's features", features, "batch", *self.input_shape, remedy=remedy)
        first_key, second_key = (None, None) if key is None else jax.random.split(key)
        x = drop(self.first_lstm(self._convolve(widened(features))), self.dropout, first_key)
        embedding = self.second_lstm(x)[-1]
        return Output(self.head(drop(embedding, self.dropout, second_key)), embedding)

    def _convolve(self, features: Float[Array, "batch frames columns"]) -> Float[Array, "steps batch features"]:
        if self.reading == "image":
            return self.convolutions(features)[None]
        batch, steps, columns = features.shape
        images = features.reshape(batch, steps, 3, columns // 3).transpose(1, 0, 3, 2)
        x = self.convolutions(images.reshape(steps * batch, columns // 3, 3))
        return x.reshape(steps, batch, x.shape[-1])


class CNN_RNN_2(nnx.Module):
    """The classifier: a bidirectional LSTM, dropout and a dense layer. The paper gives it sequences of one step.

    Args:
        classes: How many logits it gives.
        units: The size of each step of its input, and of the LSTM in each direction.
        dropout, precision, plain, rngs: As for `CNN_RNN_1`.

    >>> classifier = nnx.eval_shape(lambda: CNN_RNN_2(60, rngs=nnx.Rngs(0)))
    >>> jax.eval_shape(CNN_RNN_2.__call__, classifier, jnp.zeros((4, 1, 128))).shape
    (4, 60)
    """

    def __init__(
        self,
        classes: int,
        *,
        units: int = UNITS,
        dropout: float = DROPOUT,
        precision: str = "float32",
        plain: bool = False,
        rngs: nnx.Rngs,
    ) -> None:
        _check_settings(dropout, precision, classes=classes, units=units)
        self.units, self.dropout = units, dropout
        self.forward_lstm = LSTM(units, units, precision=precision, plain=plain)
        self.backward_lstm = LSTM(units, units, precision=precision, plain=plain)
        self.head = nnx.Linear(2 * units, classes, kernel_init=nnx.initializers.zeros, rngs=rngs)
        initialize(self, rngs.params())

    @keeps_batch_sharding
    def __call__(
        self, x: Float[ArrayLike, "batch steps units"], key: PRNGKeyArray | None = None
    ) -> Float[Array, "batch classes"]:
        """The logits, from each direction's output once it has read every step. A key switches dropout on."""
        remedy = "give CNN_RNN_1's embedding as embedding[:, None]"
        check_shape("CNN_RNN_2's input", x, "batch", "steps", self.units, remedy=remedy)
        steps = widened(x).swapaxes(0, 1)
        ends = jnp.concatenate([self.forward_lstm(steps)[-1], self.backward_lstm(steps[::-1])[-1]], -1)
        return self.head(drop(ends, self.dropout, key))


def _check_settings(dropout: float, precision: str, **sizes: int) -> None:
    _check_choice("precision", precision, PRECISIONS)
    if not 0 <= dropout < 1:
        raise SkeljaxError(f"dropout is {dropout}; it must be from 0 to below 1")
    for name, size in sizes.items():
        if not isinstance(size, numbers.Integral) or size < 1:
            raise SkeljaxError(f"{name} is {size!r}; it must be a whole number above 0")


def _check_choice(setting: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise SkeljaxError(f"the {setting} is {value!r}; use {' or '.join(choices)}")
