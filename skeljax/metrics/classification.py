"""How well clips were labelled."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import Bool, Float, Int, Shaped

from skeljax.metrics.interval import accuracy_interval
from skeljax.names import natural

MOST_DENSE_CLASSES = 200  # a full confusion matrix grows with the square of the classes
_CONFUSED_PAIRS = 10
_LEAST_PROBABILITY = 1e-12  # keeps the loss finite for a class that the model does not know


def score(
    labels: Int[np.ndarray, " clips"],
    probabilities: Float[np.ndarray, "clips classes"],
    classes: Sequence[str],
    *,
    subjects: Shaped[np.ndarray, " clips"],
    views: Shaped[np.ndarray, " clips"],
    majority: int,
) -> dict[str, Any]:
    """Every score of some clips, ready for JSON.

    As in scikit-learn, balanced accuracy averages over the classes that have clips, and macro-F1 over those that have
    clips or were predicted.

    Args:
        labels: (clips,), each clip's position in `classes`.
        probabilities: (clips, classes).
        classes: Their names.
        subjects: (clips,), each clip's subject, or "" where it is unknown.
        views: (clips,), likewise.
        majority: The position of the class that is most common in training.

    Returns:
        One side of a run's metrics.json. `confusion_cells` lists the confusion matrix's cells that are not 0, as
        [true, predicted, clips]. `confusion` has a row for each true class, or is None for more than 200 classes.

    >>> labels, chances, unknown = np.array([0, 1]), np.array([[0.9, 0.1], [0.6, 0.4]]), np.array(["", ""])
    >>> scores = score(labels, chances, ["sit", "fall"], subjects=unknown, views=unknown, majority=0)
    >>> scores["accuracy"], scores["confusion"]
    (0.5, [[1, 0], [1, 0]])
    """
    if not len(labels):
        return {"clips": 0, "accuracy": None}
    predicted = probabilities.argmax(axis=1)
    correct = predicted == labels
    pairs, counts = np.unique(np.stack([labels, predicted], 1), axis=0, return_counts=True)
    cells = np.column_stack([pairs, counts]).tolist()
    tallies = (np.bincount(chosen, minlength=len(classes)).tolist() for chosen in (labels[correct], labels, predicted))
    by_class = list(map(_class_scores, *tallies))
    chance = probabilities[np.arange(len(labels)), labels].astype(np.float64)
    return {
        "clips": len(labels),
        "accuracy": float(correct.mean()),
        "top5": float(np.mean((_ranks(labels, probabilities) < 5) & (chance > 0))),
        "balanced_accuracy": float(np.mean([scores["accuracy"] for scores in by_class if scores["clips"]])),
        "macro_f1": float(np.mean([scores["f1"] for scores in by_class if scores["f1"] is not None])),
        "majority_baseline": float(np.mean(labels == majority)),
        "loss": float(np.log(1 / np.fmax(chance, _LEAST_PROBABILITY)).mean()),
        "interval": accuracy_interval(correct, subjects),
        "by_class": dict(zip(classes, by_class, strict=True)),
        "by_view": _by_group(correct, views),
        "by_subject": _by_group(correct, subjects),
        "confusion": _dense(cells, len(classes)) if len(classes) <= MOST_DENSE_CLASSES else None,
        "confusion_cells": cells,
        "confused": _most_confused(cells, classes, [scores["clips"] for scores in by_class]),
    }


def _ranks(labels: Int[np.ndarray, " clips"], chances: Float[np.ndarray, "clips classes"]) -> Int[np.ndarray, " clips"]:
    """How many classes come before the true one. Of equals the first wins, as in `argmax`."""
    own = np.take_along_axis(chances, labels[:, None], axis=1)
    earlier = np.arange(chances.shape[1]) < labels[:, None]
    return np.sum((chances > own) | ((chances == own) & earlier), axis=1)


def _tally(correct: int, clips: int) -> dict[str, Any]:
    return {"clips": clips, "correct": correct, "accuracy": correct / clips if clips else None}


def _class_scores(correct: int, clips: int, predicted: int) -> dict[str, Any]:
    return _tally(correct, clips) | {
        "precision": correct / predicted if predicted else None,
        "f1": 2 * correct / (clips + predicted) if clips + predicted else None,
    }


def _by_group(correct: Bool[np.ndarray, " clips"], groups: Shaped[np.ndarray, " clips"]) -> dict[str, dict[str, Any]]:
    names, index, clips = np.unique(groups, return_inverse=True, return_counts=True)
    hits = np.bincount(index[correct], minlength=len(names))
    tallies = dict(zip(names.tolist(), map(_tally, hits.tolist(), clips.tolist()), strict=True))
    in_order = sorted(filter(None, tallies), key=natural)
    return {name: tallies[name] for name in in_order}


def _dense(cells: list[list[int]], classes: int) -> list[list[int]]:
    matrix = [[0] * classes for _ in range(classes)]
    for true, predicted, clips in cells:
        matrix[true][predicted] = clips
    return matrix


def _most_confused(cells: list[list[int]], classes: Sequence[str], sizes: list[int]) -> list[dict[str, Any]]:
    """The commonest mistakes, each with the share of the true class's clips that it takes."""
    mistakes: list[dict[str, Any]] = [
        {"true": classes[true], "predicted": classes[predicted], "clips": clips, "share": clips / sizes[true]}
        for true, predicted, clips in cells
        if true != predicted
    ]
    return sorted(mistakes, key=lambda mistake: (-mistake["clips"], -mistake["share"]))[:_CONFUSED_PAIRS]
