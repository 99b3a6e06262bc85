"""Which labels are probably wrong, by the answers of models that did not train on those clips."""

import numpy as np
from jaxtyping import Float, Int

LEAST_RATIO = 4  # a label is doubted if another class is so many times as likely


def doubted(
    labels: Int[np.ndarray, " clips"], probabilities: Float[np.ndarray, "clips classes"]
) -> Int[np.ndarray, " doubted"]:
    """The positions of the clips whose labels are probably wrong, the likeliest first.

    The lower the probability of its label, the earlier a clip comes.

    Args:
        labels: Each clip's class, or -1 where its model was never taught that class, and so cannot judge it.
        probabilities: From a model that did not train on the clip.

    >>> doubted(np.array([0, 0, 0, 1, -1]), np.array([[0.9, 0.1], [0.1, 0.9], [0.4, 0.6], [1.0, 0.0], [1.0, 0.0]]))
    array([3, 1])
    """
    own, best = probabilities[np.arange(len(labels)), labels], probabilities.max(1)
    order = np.argsort(own, stable=True)
    return order[((labels >= 0) & (best >= LEAST_RATIO * own))[order]]
