"""The paper's recipe: train CNN_RNN_1, freeze it, and train CNN_RNN_2 on the values that it gives each clip."""

from typing import Any

import jax
import numpy as np
import optax
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray, PyTree

from skeljax.data.packing import ClipArrays
from skeljax.models.network import Network, Output
from skeljax.models.paper import PaperNetwork
from skeljax.training.stage import Stage
from skeljax.training.step import Logits, cross_entropy

EPOCHS = 500
BATCH_SIZE = 128
LEARNING_RATE = 1e-4
L2 = 1e-4  # MATLAB's default, which it adds to the gradient of the weights and not of the biases


def stage(name: str, logits: Logits, steps: int, batch_size: int, learning_rate: float, **settings: Any) -> Stage:
    """Training as the paper does it: cross-entropy, Adam at a constant rate, and every clip once in an epoch.

    Args:
        name, steps, batch_size: As for `Stage`.
        logits: Gives (batch, classes) from the network, a batch's inputs and a dropout key.
        learning_rate: Adam's.
        **settings: The other fields of `Stage`.
    """
    adam = optax.chain(optax.add_decayed_weights(L2, mask=_is_weight), optax.adam(learning_rate))
    return Stage(name, cross_entropy(logits), adam, steps, batch_size, balanced=False, **settings)


def stages(
    steps: int, batch_size: int = BATCH_SIZE, learning_rate: float = LEARNING_RATE, *, looped: bool = True
) -> tuple[Stage, Stage]:
    """The stages of CNN_RNN_1 and of CNN_RNN_2, which have the same steps, batch size and learning rate.

    Set `looped` to false if CNN_RNN_1 runs on Flax's own convolutions, which are slow inside a compiled loop.

    >>> [(stage.name, stage.on_embeddings) for stage in stages(100)]
    [('CNN_RNN_1', False), ('CNN_RNN_2', True)]
    """
    schedule = steps, batch_size, learning_rate
    extractor, classifier = (nnx.All(nnx.Param, nnx.PathContains(part)) for part in ("extractor", "classifier"))
    return (
        stage("CNN_RNN_1", _extract, *schedule, trains=extractor, looped=looped, logits_of=_extractor_logits),
        stage("CNN_RNN_2", _classify, *schedule, trains=classifier, on_embeddings=True),
    )


def unaugmented_logits(network: Network, clips: ClipArrays, key: PRNGKeyArray) -> Float[Array, "batch classes"]:
    """Another network's logits under this recipe: dropout is on, but the clips are not augmented."""
    return network(network.preprocess_batch(clips), key).logits


def _is_weight(parameters: PyTree) -> PyTree:
    return jax.tree.map(lambda leaf: leaf.ndim > 1, parameters)


def _extract(network: PaperNetwork, clips: ClipArrays, key: PRNGKeyArray) -> Float[Array, "batch classes"]:
    frames_key, dropout_key = jax.random.split(key)
    return network.extractor(network.preprocess_batch(clips, frames_key), dropout_key).logits


def _classify(
    network: PaperNetwork, embeddings: Float[Array, "batch units"], key: PRNGKeyArray
) -> Float[Array, "batch classes"]:
    return network.classifier(embeddings[:, None], key)


def _extractor_logits(network: PaperNetwork, output: Output) -> Float[np.ndarray, "clips classes"]:
    head = jax.device_get(nnx.to_pure_dict(nnx.state(network.extractor.head)))
    return output.embedding @ head["kernel"] + head["bias"]
