"""Fixed-shape batches, each of which depends only on the seed and the step."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from skeljax.data.dataset import Dataset

_BEYOND_CHANCE = 5  # where this many clips are expected, none turn up less than once in a hundred


class Batch(NamedTuple):
    """Some clips in one fixed shape, with their labels.

    Attributes:
        clips: The `ClipArrays` of `Dataset.sample`, or the embeddings that the paper's second network trains on.
        labels: Each clip's position in the data set's classes.
        weights: 1, or 0 for a row that only fills the batch.
        rivals: For each clip, the classes that it may be taught against.
    """

    clips: Any
    labels: Int[np.ndarray, "*batch"]
    weights: Float[np.ndarray, "*batch"]
    rivals: Bool[np.ndarray, "*batch classes"]

    @property
    def inputs(self) -> tuple[Float[np.ndarray, "*batch frames bodies joints 3"], Int[np.ndarray, "*batch"]]:
        """The padded joints, and how many frames of each clip are real."""
        return self.clips.joints, self.clips.length


def encode_labels(dataset: Dataset, classes: Sequence[str]) -> Int[np.ndarray, " clips"]:
    """Each clip's position in `classes`, or -1."""
    positions = {name: position for position, name in enumerate(classes)}
    return np.array([positions.get(info.label, -1) for info in dataset.infos], np.int32)


def find_rivals(dataset: Dataset, classes: Sequence[str]) -> Bool[np.ndarray, "clips classes"]:
    """For each clip, every class but those that its camera missed.

    Taught against those, a network learns to tell cameras apart, and then rules a class out wherever it was not filmed.
    A class counts as missed where chance does not explain its absence from a camera that has most classes, and only
    for clips whose own class another camera shows beside it.
    """
    labels = encode_labels(dataset, classes)
    names, views = np.unique(dataset.column("view"), return_inverse=True)
    counts = np.zeros((len(names), len(classes)))
    np.add.at(counts, (views[labels >= 0], labels[labels >= 0]), 1)
    filmed, expected = counts > 0, np.outer(counts.sum(1), counts.sum(0)) / max(counts.sum(), 1)
    missed = ~filmed & (expected >= _BEYOND_CHANCE) & ((filmed.mean(1) > 0.5) & (names != ""))[:, None]
    return ~(missed[views] & (filmed.T @ filmed)[labels])


def balance(labels: Int[np.ndarray, " clips"]) -> Int[np.ndarray, " draws"]:
    """Every clip once, but those of a rare class so often that it is about half as common as the commonest."""
    counts = np.bincount(labels)
    return np.repeat(np.arange(len(labels)), np.maximum(1, counts.max() // (2 * counts[labels])))


class Shuffle:
    """An endless sequence of the given clips, shuffled afresh for each pass, that can be entered anywhere."""

    def __init__(self, clips: Int[np.ndarray, " clips"], seed: int) -> None:
        self._clips, self._seed = clips, seed
        self._epoch, self._order = -1, clips

    def take(self, start: int, count: int) -> Int[np.ndarray, " count"]:
        epochs, positions = np.divmod(np.arange(start, start + count), len(self._clips))
        return np.concatenate([self._shuffled(epoch)[positions[epochs == epoch]] for epoch in np.unique(epochs)])

    def _shuffled(self, epoch: int) -> Int[np.ndarray, " clips"]:
        if epoch != self._epoch:
            self._epoch, self._order = epoch, np.random.default_rng([self._seed, epoch]).permutation(self._clips)
        return self._order


def batches(
    dataset: Dataset, batch_size: int, *, frames: int = 32, bodies: int = 1, epochs: int = 1, seed: int | None = None
) -> Iterator[Batch]:
    """Passes over a data set for a loop of your own.

    All batches have one shape: the last of a pass is filled with rows of weight 0. Labels index `dataset.classes`;
    a clip of no such class has the label -1 and weighs 0 too.

    Args:
        dataset: The clips.
        batch_size: The rows of every batch.
        frames: How many frames to give of each clip.
        bodies: 1 for the actor alone, or 2 for the partner too.
        epochs: How many passes to make.
        seed: If given, it shuffles each pass afresh.
    """
    labels, clips = encode_labels(dataset, dataset.classes), np.arange(len(dataset))
    rivals = find_rivals(dataset, dataset.classes)
    for epoch in range(epochs if len(clips) else 0):
        order = clips if seed is None else Shuffle(clips, seed).take(epoch * len(clips), len(clips))
        for start in range(0, len(order), batch_size):
            real = order[start : start + batch_size]
            rows = np.resize(real, batch_size)
            weights = ((np.arange(batch_size) < len(real)) & (labels[rows] >= 0)).astype(np.float32)
            yield Batch(dataset.sample(rows, frames, bodies), labels[rows], weights, rivals[rows])
