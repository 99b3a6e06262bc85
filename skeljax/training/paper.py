"""The paper's recipe: train CNN_RNN_1, freeze it, and train CNN_RNN_2 on the 128 values that it gives each clip."""

import jax
import numpy as np
import optax
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray

from skeljax.data.packing import ClipArrays
from skeljax.models.network import Output
from skeljax.models.paper import PaperNetwork
from skeljax.training.stage import Stage
from skeljax.training.step import cross_entropy

EPOCHS = 500
BATCH_SIZE = 128
LEARNING_RATE = 1e-4
L2 = 1e-4  # MATLAB's default, which it adds to the gradient of the weights and not of the biases


def stages(steps: int, batch_size: int = BATCH_SIZE, learning_rate: float = LEARNING_RATE) -> tuple[Stage, Stage]:
    adam = optax.chain(optax.add_decayed_weights(L2, mask=_is_weight), optax.adam(learning_rate))
    extractor, classifier = (nnx.All(nnx.Param, nnx.PathContains(part)) for part in ("extractor", "classifier"))
    return (
        Stage("CNN_RNN_1", cross_entropy(_extract), adam, steps, batch_size, extractor, verdict=_extractor_logits),
        Stage("CNN_RNN_2", cross_entropy(_classify), adam, steps, batch_size, classifier, on_embeddings=True),
    )


def _is_weight(parameters: nnx.State) -> nnx.State:
    return jax.tree.map(lambda leaf: leaf.ndim > 1, parameters)


def _extract(network: PaperNetwork, clips: ClipArrays, key: PRNGKeyArray) -> Float[Array, "batch classes"]:
    frames_key, dropout_key = jax.random.split(key)
    return network.extractor(network.preprocess_batch(clips, frames_key), dropout_key).logits


def _classify(
    network: PaperNetwork, embeddings: Float[Array, "batch 128"], key: PRNGKeyArray
) -> Float[Array, "batch classes"]:
    return network.classifier(embeddings[:, None], key)


def _extractor_logits(network: PaperNetwork, output: Output) -> Float[np.ndarray, "clips classes"]:
    head = jax.device_get(nnx.to_pure_dict(nnx.state(network.extractor.head)))
    return output.embedding @ head["kernel"] + head["bias"]
