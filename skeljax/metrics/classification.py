"""How well clips were labelled."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import Bool, Float, Int, Shaped

from skeljax.metrics.interval import accuracy_interval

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
    """Every score of one split, ready for JSON. `majority` is the class most common in training.

    An unknown subject or view is "". As in scikit-learn, balanced accuracy averages over the classes that have
    clips, and macro-F1 over those that have clips or were predicted. The confusion matrix has a row a true class.
    """
    if not len(labels):
        return {"clips": 0, "accuracy": None}
    predicted = probabilities.argmax(axis=1)
    correct = predicted == labels
    confusion = np.zeros((len(classes), len(classes)), np.int64)
    np.add.at(confusion, (labels, predicted), 1)
    by_class = [_class_scores(confusion, index) for index in range(len(classes))]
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
        "confusion": confusion.tolist(),
        "confused": _most_confused(confusion, classes),
    }


def _ranks(labels: Int[np.ndarray, " clips"], chances: Float[np.ndarray, "clips classes"]) -> Int[np.ndarray, " clips"]:
    """How many classes come before the true one. Of equals the first wins, as in `argmax`."""
    own = np.take_along_axis(chances, labels[:, None], axis=1)
    earlier = np.arange(chances.shape[1]) < labels[:, None]
    return np.sum((chances > own) | ((chances == own) & earlier), axis=1)


def _tally(correct: int, clips: int) -> dict[str, Any]:
    return {"clips": clips, "correct": correct, "accuracy": correct / clips if clips else None}


def _class_scores(confusion: Int[np.ndarray, "true predicted"], index: int) -> dict[str, Any]:
    correct, clips, predicted = (
        int(confusion[index, index]),
        int(confusion[index].sum()),
        int(confusion[:, index].sum()),
    )
    return _tally(correct, clips) | {
        "precision": correct / predicted if predicted else None,
        "f1": 2 * correct / (clips + predicted) if clips + predicted else None,
    }


def _by_group(correct: Bool[np.ndarray, " clips"], groups: Shaped[np.ndarray, " clips"]) -> dict[str, dict[str, Any]]:
    names, index, clips = np.unique(groups, return_inverse=True, return_counts=True)
    hits = np.bincount(index[correct], minlength=len(names))
    tallies = dict(zip(names.tolist(), map(_tally, hits.tolist(), clips.tolist()), strict=True))
    in_order = sorted(filter(None, tallies), key=lambda name: len(name) if name[-1].isdigit() else 0)  # 2 before 10
    return {name: tallies[name] for name in in_order}


def _most_confused(confusion: Int[np.ndarray, "true predicted"], classes: Sequence[str]) -> list[dict[str, Any]]:
    """The commonest mistakes, each with the share of the true class's clips that it takes."""
    shares = confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1)
    mistakes = [(true, predicted) for true, predicted in np.argwhere(confusion) if true != predicted]
    mistakes.sort(key=lambda cell: (-confusion[cell], -shares[cell]))
    return [
        {
            "true": classes[true],
            "predicted": classes[predicted],
            "clips": int(confusion[true, predicted]),
            "share": float(shares[true, predicted]),
        }
        for true, predicted in mistakes[:_CONFUSED_PAIRS]
    ]
