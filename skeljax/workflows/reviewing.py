"""Choosing the clips that a report shows, and finding what the model relies on in them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import jax
import numpy as np
from jaxtyping import Bool, Float, Int

from skeljax.data.activity import trimmed
from skeljax.data.dataset import Dataset
from skeljax.devices import Gather
from skeljax.models.forward import Forward
from skeljax.models.network import Network
from skeljax.reporting.occlusion import Losses, occlude, usual_pose
from skeljax.reporting.review import Doubt, Mistake, Portrait, Review
from skeljax.workflows.scoring import LabelledLogits

_SUREST, _CONFUSED = 6, 4  # how many of each kind of mistake are played
# Occlusion costs some fifteen passes of the network for a clip. So it takes a share of the clips, which costs about
# as much as one epoch of training, but no fewer than the least number in all and no more than the most for a class.
_SHARE, _LEAST, _MOST_OF_CLASS = 0.2, 32, 8
_AT_ONCE = 128  # clips
_POSE_CLIPS, _POSE_FRAMES = 100, 8  # from which the usual pose is taken


def review(
    network: Network,
    known: LabelledLogits,
    scored: LabelledLogits,
    confused: Sequence[Mapping[str, Any]],
    doubts: Sequence[Doubt],
) -> Review:
    """What a report shows of single clips. The network runs in the one shape that validation has compiled.

    Args:
        network: The trained one.
        known: Its logits for the clips among which typical ones are chosen.
        scored: The clips whose mistakes are shown.
        confused: Their commonest confusions, as the metrics list them.
        doubts: The labels to list as probably wrong.
    """
    chances, labels = scored.probabilities, scored.dataset.column("label")
    predicted, sureness = np.array(scored.classes, object)[chances.argmax(1)], chances.max(1)
    wrong = [clip for clip in np.argsort(-sureness, stable=True).tolist() if predicted[clip] != labels[clip]]

    def mistakes(chosen: Sequence[int]) -> list[Mistake]:
        clips = _as_read(network, scored.dataset.subset(chosen))
        return [Mistake(clip, predicted[at], sureness[at]) for at, clip in zip(chosen, clips, strict=True)]

    examples = []
    for pair in confused[:_CONFUSED]:
        alike = [clip for clip in wrong if (labels[clip], predicted[clip]) == (pair["true"], pair["predicted"])]
        examples.append(alike[len(alike) // 2])
    return Review(portraits(network, known), mistakes(wrong[:_SUREST]), mistakes(examples), doubts)


def portraits(network: Network, known: LabelledLogits) -> dict[str, Portrait]:
    """For each class that has clips in `known`, the most typical one, and what decides in the few most typical ones."""
    labels, right = known.labels, known.logits.argmax(1) == known.labels
    ranked = {label: _by_typicality(known, labels == label, right) for label in np.unique(labels[labels >= 0])}
    each = int(np.clip(max(_LEAST, _SHARE * len(labels)) // len(ranked), 1, _MOST_OF_CLASS))
    examined = np.concatenate([clips[:each] for clips in ranked.values()])
    examined = examined[right[examined]]
    losses = [np.concatenate(blocks) for blocks in zip(*_losses(network, known, examined), strict=True)]
    typical, found = _as_read(network, known.dataset.subset([clips[0] for clips in ranked.values()])), {}
    for label, clip in zip(ranked, typical, strict=True):
        own = labels[examined] == label
        means = [values[own].mean(0) for values in losses] if own.any() else []
        found[known.classes[label]] = Portrait(clip, *means)
    return found


def _by_typicality(
    known: LabelledLogits, of_class: Bool[np.ndarray, " clips"], right: Bool[np.ndarray, " clips"]
) -> Int[np.ndarray, " chosen"]:
    """The clips of a class that the model gets right, or else all. The nearer to their mean logits, the earlier."""
    clips = np.flatnonzero(of_class & right if (of_class & right).any() else of_class)
    logits = known.logits[clips]
    return clips[np.argsort(np.square(logits - logits.mean(0)).sum(1), stable=True)]


def _losses(network: Network, known: LabelledLogits, examined: Int[np.ndarray, " clips"]) -> Iterator[Losses]:
    """Occludes the examined clips, a block at a time."""
    dataset, forward = known.dataset, Forward(network, jax.local_devices())
    some = np.random.default_rng(0).permutation(len(dataset))[:_POSE_CLIPS]
    usual = usual_pose(dataset.sample(some, _POSE_FRAMES, 1).joints[:, :, 0])

    def model(gather: Gather, count: int) -> Float[np.ndarray, "rows classes"]:
        return forward.over(gather, count).logits / known.temperature

    for start in range(0, len(examined), _AT_ONCE):
        block = examined[start : start + _AT_ONCE]
        clips = network.reader(dataset.subset(block))(np.arange(len(block)))
        yield occlude(model, clips, known.labels[block], usual, dataset.layout)


def _as_read(network: Network, dataset: Dataset) -> Dataset:
    """Without the standing about that the network leaves out."""
    return trimmed(dataset, network.bodies) if network.trims else dataset
