"""The two networks of Bhogal and Devendran (2023), read as docs/paper.md describes."""

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray

from skeljax.data.packing import ClipArrays
from skeljax.errors import SkeljaxError
from skeljax.models.layers import LSTM, ConvStack, drop_half, initialize
from skeljax.models.network import Network, Output
from skeljax.preprocess.paper import PAPER_FRAMES, paper_features
from skeljax.preprocess.tree import tree_walk
from skeljax.skeleton import Layout

READINGS = ("frames", "image")
PRECISIONS = ("float32", "bfloat16")  # of the factors in matrix products; weights and sums are always float32
CHANNELS = (32, 48, 64)
UNITS = 128


class CNN_RNN_1(nnx.Module):
    """The feature extractor: three convolution blocks, two LSTMs with dropout, and a dense layer.

    The `frames` reading sees ten steps, each an image of `walk_length` x 3. The `image` reading sees the features
    as one image, so its LSTMs take one step.
    """

    def __init__(
        self,
        classes: int,
        *,
        walk_length: int = 49,
        reading: str = "frames",
        precision: str = "float32",
        rngs: nnx.Rngs,
    ) -> None:
        _check_choice("reading", reading, READINGS)
        _check_choice("precision", precision, PRECISIONS)
        self.reading, self.input_shape = reading, (PAPER_FRAMES, 3 * walk_length)
        image = (walk_length, 3) if reading == "frames" else self.input_shape
        self.convolutions = ConvStack(*image, CHANNELS, round_up=reading == "frames", precision=precision)
        if not self.convolutions.features:
            raise SkeljaxError("the image reading needs two joints or more; use the frames reading")
        self.first_lstm = LSTM(self.convolutions.features, UNITS, precision=precision)
        self.second_lstm = LSTM(UNITS, UNITS, precision=precision)
        self.head = nnx.Linear(UNITS, classes, kernel_init=nnx.initializers.zeros, rngs=rngs)
        initialize(self, rngs.params())

    def __call__(self, features: Float[Array, "batch 10 columns"], key: PRNGKeyArray | None = None) -> Output:
        """The logits, and as the embedding the second LSTM's last output. A key switches dropout on."""
        if features.shape[1:] != self.input_shape:
            raise SkeljaxError(
                f"CNN_RNN_1 takes (batch, {PAPER_FRAMES}, {self.input_shape[1]}), not {features.shape}; "
                "stack what paper_features gives for the network's layout"
            )
        first_key, second_key = (None, None) if key is None else jax.random.split(key)
        x = drop_half(self.first_lstm(self._convolve(jnp.asarray(features, jnp.float32))), first_key)
        embedding = self.second_lstm(x)[-1]
        return Output(self.head(drop_half(embedding, second_key)), embedding)

    def _convolve(self, features: Float[Array, "batch 10 columns"]) -> Float[Array, "steps batch features"]:
        if self.reading == "image":
            return self.convolutions(features)[None]
        batch, steps, columns = features.shape
        images = features.reshape(batch, steps, 3, columns // 3).transpose(1, 0, 3, 2)
        x = self.convolutions(images.reshape(steps * batch, columns // 3, 3))
        return x.reshape(steps, batch, x.shape[-1])


class CNN_RNN_2(nnx.Module):
    """The classifier: a bidirectional LSTM, dropout and a dense layer. The paper gives it sequences of one step."""

    def __init__(self, classes: int, *, precision: str = "float32", rngs: nnx.Rngs) -> None:
        _check_choice("precision", precision, PRECISIONS)
        self.forward_lstm = LSTM(UNITS, UNITS, precision=precision)
        self.backward_lstm = LSTM(UNITS, UNITS, precision=precision)
        self.head = nnx.Linear(2 * UNITS, classes, kernel_init=nnx.initializers.zeros, rngs=rngs)
        initialize(self, rngs.params())

    def __call__(
        self, x: Float[Array, "batch steps 128"], key: PRNGKeyArray | None = None
    ) -> Float[Array, "batch classes"]:
        """The logits, from each direction's output once it has read every step. A key switches dropout on."""
        steps = jnp.asarray(x, jnp.float32).swapaxes(0, 1)
        ends = jnp.concatenate([self.forward_lstm(steps)[-1], self.backward_lstm(steps[::-1])[-1]], -1)
        return self.head(drop_half(ends, key))


class PaperNetwork(Network):
    """The whole method: one network reduces the main actor's features to 128 values, and the other classifies them."""

    def __init__(
        self,
        layout: Layout,
        classes: int,
        *,
        reading: str = "frames",
        centre: bool = False,
        random_frames: bool = False,
        precision: str = "float32",
        rngs: nnx.Rngs,
    ) -> None:
        self.layout, self.centre, self.random_frames = layout, centre, random_frames
        # Any multiple of ten holds the ten even frames. This one leaves eight to draw from in each tenth.
        self.frames = 8 * PAPER_FRAMES if random_frames else PAPER_FRAMES
        self.bodies = 1
        walk_length = len(tree_walk(layout))
        self.extractor = CNN_RNN_1(classes, walk_length=walk_length, reading=reading, precision=precision, rngs=rngs)
        self.classifier = CNN_RNN_2(classes, precision=precision, rngs=rngs)

    def preprocess(self, clip: ClipArrays, key: PRNGKeyArray | None = None) -> Float[Array, "10 columns"]:
        key = key if self.random_frames else None
        return paper_features(clip.joints[:, 0], clip.length, layout=self.layout, centre=self.centre, key=key)

    def __call__(self, inputs: Float[Array, "batch 10 columns"], key: PRNGKeyArray | None = None) -> Output:
        """The classifier's logits and the extractor's 128 values. A key switches on the classifier's dropout alone."""
        embedding = self.extractor(inputs).embedding
        return Output(self.classifier(embedding[:, None], key), embedding)


def _check_choice(setting: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise SkeljaxError(f"the {setting} is {value!r}; use {' or '.join(choices)}")
