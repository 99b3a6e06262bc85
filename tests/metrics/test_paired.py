import numpy as np
import pytest
from scipy import stats

from skeljax.metrics.paired import p_over_clips, p_over_groups, p_over_seeds


@pytest.mark.parametrize("seed", range(3))
def test_subjects_of_equal_size_get_scipys_paired_t_test(seed):
    first, second = np.random.default_rng(seed).random((2, 7, 12)) < [[[0.7]], [[0.8]]]
    found = p_over_groups((1.0 * second - first).ravel(), np.repeat(list("abcdefg"), 12))
    assert found == pytest.approx(stats.ttest_rel(second.mean(1), first.mean(1)).pvalue)


def test_equally_good_runs_are_seldom_called_different_though_subjects_differ_in_size_and_taste():
    rng, subjects = np.random.default_rng(0), np.repeat(np.arange(8), [15, 20, 25, 30, 30, 35, 40, 50])
    alarms = []
    for _ in range(400):
        first, second = rng.random((2, len(subjects))) < rng.uniform(0.4, 1, (2, 8))[:, subjects]
        gains = 1.0 * second - first
        alarms.append((p_over_groups(gains, subjects) < 0.05, p_over_clips(gains) < 0.05))
    by_subject, by_clip = np.mean(alarms, axis=0)
    assert by_subject < 0.08 < 0.2 < by_clip


def test_clips_get_the_exact_test_for_one_seed_and_the_t_test_for_several():
    gains = np.array([1.0] * 7 + [-1] * 2 + [0] * 3)
    every_sign = stats.permutation_test((gains,), np.mean, permutation_type="samples", n_resamples=np.inf)
    assert p_over_clips(gains) == pytest.approx(every_sign.pvalue)
    first, second = np.random.default_rng(0).integers(0, 4, (2, 30)) / 3
    assert p_over_clips(second - first) == pytest.approx(stats.ttest_rel(second, first).pvalue)
    assert p_over_clips(np.zeros(5)) == p_over_groups(np.zeros(4), np.arange(4) // 2) == 1


def test_seeds_get_welchs_test_or_for_a_single_one_students():
    first, second = [0.81, 0.84, 0.83], [0.86, 0.85, 0.9, 0.88]
    assert p_over_seeds(first, second) == pytest.approx(stats.ttest_ind(first, second, equal_var=False).pvalue)
    assert p_over_seeds(second, [0.8]) == pytest.approx(stats.ttest_ind(second, [0.8]).pvalue)
