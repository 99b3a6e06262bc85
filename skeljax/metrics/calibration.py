"""From logits to probabilities that mean what they say (temperature scaling; Guo and others, 2017)."""

import bisect

import numpy as np
from jaxtyping import Float, Int

LEAST_CLIPS = 5  # fewer say too little of how sure a model should be


def log_softmax(logits: Float[np.ndarray, "*clips classes"]) -> Float[np.ndarray, "*clips classes"]:
    """The logarithms of the probabilities that (..., classes) logits stand for.

    >>> np.exp(log_softmax(np.array([1000.0, 1000.0]))).tolist()
    [0.5, 0.5]
    """
    shifted = logits - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def softmax(logits: Float[np.ndarray, "*clips classes"], temperature: float) -> Float[np.ndarray, "*clips classes"]:
    """The probabilities of (..., classes) logits that are first divided by `temperature`.

    >>> softmax(np.log([1.0, 9.0]), temperature=2.0).round(2).tolist()
    [0.25, 0.75]
    """
    return np.exp(log_softmax(np.asarray(logits, float) / temperature))


def fit_temperature(logits: Float[np.ndarray, "clips classes"], labels: Int[np.ndarray, " clips"]) -> float:
    """The divisor of the logits that makes the labels likeliest. It changes no ranking.

    As in Platt's method the labels are softened by one clip's worth of doubt, or a few clips that are all right would
    call for certainty. It lies between 1/20 and 20, and with fewer than `LEAST_CLIPS` it is 1.

    Args:
        logits: (clips, classes), of clips that the model did not train on.
        labels: (clips,), their classes.

    >>> round(fit_temperature(np.log([[9.0, 1.0]] * 1000), np.array([0, 0, 0, 1] * 250)), 1)
    2.0
    """
    clips, classes = logits.shape
    if clips < LEAST_CLIPS or classes == 1:
        return 1.0
    doubt = 1 / (clips + 2)
    targets = np.where(labels[:, None] == np.arange(classes), 1 - doubt, doubt / (classes - 1))

    def slope(temperature: float) -> float:  # has the sign of the loss's, which has one minimum
        return float(np.sum((targets - softmax(logits, temperature)) * logits))

    # SciPy's optimisers would do, but importing them takes as long as a small run's whole report.
    temperatures = np.geomspace(1 / 20, 20, 2**17)
    return float(temperatures[bisect.bisect(temperatures, 0.0, hi=len(temperatures) - 1, key=slope)])
