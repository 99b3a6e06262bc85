"""The paper's networks in Flax's own layers, each built from one of ours and holding the same weights."""

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray

from skeljax.models.layers import LSTM, ConvStack
from skeljax.models.network import Output
from skeljax.models.paper import CNN_RNN_1, CNN_RNN_2


class PlainConvStack(nnx.Module):
    def __init__(self, ours: ConvStack) -> None:
        self.padding = "SAME" if ours.grids[0].round_up else "VALID"
        self.blocks = nnx.List([_unfilled(nnx.Conv, *block.kernel.shape[2:], (3, 3)) for block in ours.blocks])
        nnx.update(self.blocks, nnx.state(ours.blocks))

    def __call__(self, images: Float[Array, "images height width"]) -> Float[Array, "images features"]:
        x = images[..., None]
        for block in self.blocks:
            x = nnx.max_pool(nnx.relu(block(x)), (2, 2), (2, 2), self.padding)
        return x.reshape(len(x), -1)


class PlainLSTM(nnx.Module):
    def __init__(self, ours: LSTM) -> None:
        self.cell = _unfilled(nnx.OptimizedLSTMCell, ours.input_kernel.shape[0], ours.recurrent_kernel.shape[0])
        self.cell.dense_i.kernel = nnx.Param(ours.input_kernel[...])
        self.cell.dense_h.kernel = nnx.Param(ours.recurrent_kernel[...])
        self.cell.dense_h.bias = nnx.Param(ours.bias[...])

    def __call__(self, x: Float[Array, "steps batch inputs"]) -> Float[Array, "steps batch units"]:
        zeros = jnp.zeros((x.shape[1], self.cell.hidden_features))
        return jax.lax.scan(lambda state, step: self.cell(state, step), (zeros, zeros), x)[1]


class PlainExtractor(nnx.Module):
    def __init__(self, ours: CNN_RNN_1) -> None:
        self.reading = ours.reading
        self.convolutions = PlainConvStack(ours.convolutions)
        self.first_lstm, self.second_lstm = PlainLSTM(ours.first_lstm), PlainLSTM(ours.second_lstm)
        self.head = nnx.clone(ours.head)

    def __call__(self, features: Float[Array, "batch 10 columns"], key: PRNGKeyArray | None = None) -> Output:
        first_key, second_key = (None, None) if key is None else jax.random.split(key)
        batch, steps, _ = features.shape
        images = features if self.reading == "image" else features.reshape(batch * steps, 3, -1).swapaxes(1, 2)
        x = self.convolutions(images).reshape(batch, len(images) // batch, -1).swapaxes(0, 1)
        embedding = self.second_lstm(_dropout(self.first_lstm(x), first_key))[-1]
        return Output(self.head(_dropout(embedding, second_key)), embedding)


class PlainClassifier(nnx.Module):
    def __init__(self, ours: CNN_RNN_2) -> None:
        self.forward_lstm, self.backward_lstm = PlainLSTM(ours.forward_lstm), PlainLSTM(ours.backward_lstm)
        self.head = nnx.clone(ours.head)

    def __call__(
        self, x: Float[Array, "batch steps 128"], key: PRNGKeyArray | None = None
    ) -> Float[Array, "batch classes"]:
        steps = x.swapaxes(0, 1)
        ends = jnp.concatenate([self.forward_lstm(steps)[-1], self.backward_lstm(steps[::-1])[-1]], -1)
        return self.head(_dropout(ends, key))


def _unfilled(layer: type[nnx.Module], *sizes: object) -> nnx.Module:
    """A layer whose weights are only shapes, since they are about to be replaced."""
    return nnx.eval_shape(lambda: layer(*sizes, rngs=nnx.Rngs(0)))


def _dropout(x: Float[Array, "*shape"], key: PRNGKeyArray | None) -> Float[Array, "*shape"]:
    return nnx.Dropout(0.5)(x, deterministic=key is None, rngs=key)
