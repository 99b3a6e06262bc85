"""How far an accuracy can be trusted to hold for other people."""

import numpy as np
from jaxtyping import Bool, Shaped


def accuracy_interval(
    correct: Bool[np.ndarray, " clips"], subjects: Shaped[np.ndarray, " clips"]
) -> list[float] | None:
    """A 95% interval for the mean accuracy over people like these, or None with fewer than two known subjects.

    One person's clips are right or wrong together, so they count for fewer independent clips: as many as would
    give the variance seen between subjects, and never more than there are. Wilson's interval on that number, with
    Student's t for the subjects, stays within 0 and 1, is wide with few subjects, and is not a point at 100%.

    Args:
        correct: (clips,), whether each was labelled rightly.
        subjects: (clips,), each clip's subject, or "" where it is unknown.

    >>> np.round(accuracy_interval(np.arange(100) % 10 > 0, np.repeat(list("abcde"), 20)), 2).tolist()
    [0.79, 0.96]
    """
    from scipy.special import stdtrit  # slow to import

    names, index = np.unique(subjects, return_inverse=True)
    if np.count_nonzero(names != "") < 2:
        return None
    accuracy, freedom = correct.mean(), len(names) - 1
    surplus = np.bincount(index, correct - accuracy)
    variance = np.sum(surplus**2) / len(correct) ** 2 * len(names) / freedom
    clips = min(len(correct), accuracy * (1 - accuracy) / variance) if variance else len(correct)
    weight = stdtrit(freedom, 0.975) ** 2 / clips  # Student's quantile
    centre, reach = accuracy + weight / 2, np.sqrt(weight * accuracy * (1 - accuracy) + weight**2 / 4)
    return np.clip(np.array([centre - reach, centre + reach]) / (1 + weight), [0, accuracy], [accuracy, 1]).tolist()
