"""Choosing the clips that a report shows, and finding what the model relies on in them."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jaxtyping import Int

from skeljax.data.activity import trimmed
from skeljax.data.dataset import Dataset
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


def review(network: Network, known: LabelledLogits, scored: LabelledLogits, doubts: Sequence[Doubt]) -> Review:
    """What a report shows of single clips. The network runs in the one shape that validation has compiled.

    Args:
        network: The trained one.
        known: Its logits for the clips among which typical ones are chosen.
        scored: The clips whose mistakes are shown.
        doubts: The labels to list as probably wrong.
    """
    chances, labels = scored.probabilities, scored.dataset.column("label")
    predicted, sureness = np.array(scored.classes, object)[chances.argmax(1)], chances.max(1)
    wrong = [clip for clip in np.argsort(-sureness, stable=True) if predicted[clip] != labels[clip]]

    def mistakes(chosen: Sequence[Any]) -> list[Mistake]:
        clips = _as_read(network, scored.dataset.subset(chosen))
        return [Mistake(clip, predicted[at], sureness[at]) for at, clip in zip(chosen, clips, strict=True)]

    examples = []
    for pair in scored.score(scored.classes[0])["confused"][:_CONFUSED]:
        alike = [clip for clip in wrong if (labels[clip], predicted[clip]) == (pair["true"], pair["predicted"])]
        examples.append(alike[len(alike) // 2])
    return Review(portraits(network, known), mistakes(wrong[:_SUREST]), mistakes(examples), doubts)


def portraits(network: Network, known: LabelledLogits) -> dict[str, Portrait]:
    """For each class that has clips, the most typical one and what decides in the few most typical ones."""
    labels, dataset = known.labels, known.dataset
    right = known.logits.argmax(1) == labels
    ranked = {label: _by_typicality(known, labels == label, right) for label in np.unique(labels[labels >= 0])}
    each = int(np.clip(max(_LEAST, _SHARE * len(dataset)) // len(ranked), 1, _MOST_OF_CLASS))
    examined = np.concatenate([clips[:each] for clips in ranked.values()])
    examined = examined[right[examined]]
    blocks = _occluded(network, known, examined)
    losses = [np.concatenate(values) for values in zip(*blocks, strict=True)]
    typical = _as_read(network, dataset.subset([clips[0] for clips in ranked.values()]))
    return {
        known.classes[label]: Portrait(clip, *(values[own].mean(0) for values in losses if own.any()))
        for label, clip in zip(ranked, typical, strict=True)
        for own in [labels[examined] == label]
    }


def _by_typicality(known: LabelledLogits, of_class: np.ndarray, right: np.ndarray) -> Int[np.ndarray, " clips"]:
    """A class's clips that the model gets right, or else all, those whose logits are nearest to their mean first."""
    clips = np.flatnonzero(of_class & right if (of_class & right).any() else of_class)
    logits = known.logits[clips]
    return clips[np.argsort(np.square(logits - logits.mean(0)).sum(1), stable=True)]


def _occluded(network: Network, known: LabelledLogits, examined: Int[np.ndarray, " clips"]) -> list[Losses]:
    dataset, forward = known.dataset, Forward(network, jax.local_devices())
    some = np.random.default_rng(0).permutation(len(dataset))[:_POSE_CLIPS]
    usual = usual_pose(dataset.sample(some, _POSE_FRAMES, 1).joints[:, :, 0])

    def model(gather: Callable, count: int) -> np.ndarray:
        return forward.over(gather, count).logits / known.temperature

    blocks = [examined[start : start + _AT_ONCE] for start in range(0, len(examined), _AT_ONCE)]
    return [
        occlude(
            model,
            network.reader(dataset.subset(block))(np.arange(len(block))),
            known.labels[block],
            usual,
            dataset.layout,
        )
        for block in blocks
    ]


def _as_read(network: Network, dataset: Dataset) -> Dataset:
    """Without the standing about that the network leaves out."""
    return trimmed(dataset, network.bodies) if network.trims else dataset
