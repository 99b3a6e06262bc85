"""Takes a network through the stages of its recipe."""

import functools
from collections.abc import Sequence
from pathlib import Path

import jax
import numpy as np

from skeljax import devices
from skeljax.data.batches import encode_labels, find_rivals
from skeljax.data.dataset import Dataset
from skeljax.metrics.calibration import log_softmax
from skeljax.models.forward import Forward
from skeljax.models.network import Network, Output
from skeljax.training.feed import Feed
from skeljax.training.loop import fit
from skeljax.training.saving import Curves
from skeljax.training.stage import Stage

CURVE_CLIPS = 1024  # enough validation clips for a curve

History = dict[str, dict[str, dict[str, list[float]]]]  # by stage, side and quantity


@devices.outside_callers_mesh()
def train_stages(
    network: Network,
    stages: Sequence[Stage],
    training: Dataset,
    validation: Dataset,
    classes: Sequence[str],
    seed: int,
    folder: Path,
    prefix: str,
) -> tuple[Network, History]:
    """The trained network and its curves. Validation is only watched: the last weights are the ones that count.

    Args:
        network: As it is before the first stage.
        stages: Those of its recipe, in order.
        training: The clips to learn from.
        validation: The clips for the curves. There may be none.
        classes: The labels, in the order of the network's outputs.
        seed: Of the batches and the augmentation.
        folder: Where each stage gets a folder of checkpoints.
        prefix: Goes before each stage's name, to tell folds apart.
    """
    known = np.flatnonzero(encode_labels(validation, classes) >= 0)
    validation = validation.subset(np.random.default_rng(0).permutation(known)[:CURVE_CLIPS])
    Forward(network, jax.devices()).compile_ahead(training)  # on another core, while this one traces the step
    history = {}
    for stage in stages:
        feed = feed_for(network, stage, training, classes, seed)
        validate = functools.partial(_validate, stage, validation, classes) if len(validation) else None
        network, curves = fit(network, stage, feed, validate, seed=seed, folder=folder / f"{prefix}{stage.name}")
        history[prefix + stage.name] = curves_by_side(curves)
    return network, history


def feed_for(network: Network, stage: Stage, dataset: Dataset, classes: Sequence[str], seed: int) -> Feed:
    """The batches of a stage: the clips as the network takes them, or their embeddings."""
    inputs: devices.Gather = network.reader(dataset)
    if stage.on_embeddings:
        inputs = Forward(network, jax.devices()).over(inputs, len(dataset)).embedding.__getitem__
    return Feed(stage, inputs, encode_labels(dataset, classes), find_rivals(dataset, classes), seed)


def _validate(stage: Stage, dataset: Dataset, classes: Sequence[str], network: Network) -> tuple[float, float]:
    output, labels = Forward(network, jax.devices())(dataset), encode_labels(dataset, classes)
    logits = stage.logits_of(network, Output(output.logits, output.embedding))
    return -log_softmax(logits)[np.arange(len(labels)), labels].mean(), np.mean(logits.argmax(-1) == labels)


def curves_by_side(curves: Curves) -> dict[str, dict[str, list[float]]]:
    """A stage's entry in history.json: the `step`, `loss` and `accuracy` of each point, for each side."""

    def points(columns: list[int]) -> dict[str, list[float]]:
        step, loss, accuracy = curves[np.isfinite(curves[:, columns[1]])][:, columns].astype(float).round(5).T
        return {"step": step.astype(int).tolist(), "loss": loss.tolist(), "accuracy": accuracy.tolist()}

    return {"train": points([0, 1, 2]), "validation": points([0, 3, 4])}
