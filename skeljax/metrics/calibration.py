"""From logits to probabilities that mean what they say (temperature scaling; Guo and others, 2017)."""

import numpy as np
from jaxtyping import Float, Int


def log_softmax(logits: Float[np.ndarray, "*clips classes"]) -> Float[np.ndarray, "*clips classes"]:
    shifted = logits - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def softmax(logits: Float[np.ndarray, "*clips classes"], temperature: float) -> Float[np.ndarray, "*clips classes"]:
    return np.exp(log_softmax(np.asarray(logits, float) / temperature))


def fit_temperature(logits: Float[np.ndarray, "clips classes"], labels: Int[np.ndarray, " clips"]) -> float:
    """The divisor of the logits that makes the labels likeliest. It changes no ranking.

    As in Platt's method the labels are softened by one clip's worth of doubt, or a few clips that are all right would
    call for certainty.
    """
    clips, classes = logits.shape
    if not clips or classes == 1:
        return 1.0
    doubt = 1 / (clips + 2)
    targets = np.where(labels[:, None] == np.arange(classes), 1 - doubt, doubt / (classes - 1))
    low, high = np.log([1 / 20, 20])
    for _ in range(24):  # the loss is convex in 1 / temperature, so the sign of its slope says where to go
        middle = (low + high) / 2
        too_sure = np.sum((softmax(logits, np.exp(middle)) - targets) * logits) > 0
        low, high = (middle, high) if too_sure else (low, middle)
    return float(np.exp(low))
