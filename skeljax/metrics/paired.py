"""Whether one run is better than another on the same test clips, by more than chance."""

import statistics
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float, Shaped


def p_over_clips(gains: Float[np.ndarray, " clips"]) -> float:
    """The two-sided p-value of a mean gain, with each clip taken as independent.

    A clip's gain is the share of one run's seeds that label it rightly, less that share for the other run. Where the
    gains are all -1, 0 or 1, as with one seed each, this is McNemar's exact test. Otherwise it is the paired t-test.

    >>> p_over_clips(np.array([1.0, 1, 1, 1, 0, 0]))
    0.125
    """
    from scipy import stats  # slow to import

    changed = gains[gains != 0]
    if np.all(np.abs(changed) == 1) or np.ptp(gains) == 0:
        return float(stats.binomtest(np.count_nonzero(changed > 0), len(changed)).pvalue) if len(changed) else 1.0
    return float(stats.ttest_1samp(gains, 0).pvalue)


def p_over_groups(gains: Float[np.ndarray, " clips"], groups: Shaped[np.ndarray, " clips"]) -> float:
    """The two-sided p-value of a mean gain, with each of two or more groups, such as subjects, taken as independent.

    It is the paired t-test on the groups' accuracies where they have equally many clips. Otherwise a group weighs as
    its clips do, so that what is tested is the difference in accuracy that is reported.
    """
    index = np.unique(groups, return_inverse=True)[1]
    surplus = np.bincount(index, gains - gains.mean())
    variance = np.sum(surplus**2) / len(gains) ** 2 * len(surplus) / (len(surplus) - 1)
    return _student(gains.mean(), [(variance, len(surplus) - 1)])


def p_over_seeds(first: Sequence[float], second: Sequence[float]) -> float:
    """The two-sided p-value of Welch's t-test on the accuracies of two runs' seeds, of which one has two or more.

    A run with a single seed is taken to vary as much as the other does.
    """
    fewer, more = sorted((first, second), key=len)
    difference, variance = statistics.fmean(second) - statistics.fmean(first), statistics.variance(more)
    if len(fewer) == 1:
        return _student(difference, [(variance + variance / len(more), len(more) - 1)])
    return _student(difference, [(statistics.variance(own) / len(own), len(own) - 1) for own in (first, second)])


def _student(difference: float, parts: list[tuple[float, int]]) -> float:
    """Student's two-sided p-value, from each independent part of the variance with its degrees of freedom."""
    from scipy.special import stdtr  # slow to import

    variance = sum(part for part, _ in parts)
    if np.isclose(variance, 0, atol=1e-20):
        return float(np.isclose(difference, 0))
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)  # Welch and Satterthwaite
    return float(2 * stdtr(freedom, -abs(difference) / np.sqrt(variance)))
