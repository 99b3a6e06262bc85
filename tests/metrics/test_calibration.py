import numpy as np
import pytest
import scipy.special

from skeljax.metrics.calibration import fit_temperature, softmax


@pytest.mark.parametrize("factor", [0.3, 1, 4])
def test_the_temperature_undoes_a_scaling_of_true_logits(factor):
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(5000, 4))
    labels = np.argmax(logits + rng.gumbel(size=logits.shape), -1)
    assert fit_temperature(factor * logits, labels) == pytest.approx(factor, rel=0.06)
    np.testing.assert_allclose(softmax(logits, factor), scipy.special.softmax(logits / factor, -1))


def test_a_few_right_answers_do_not_make_it_certain():
    logits = np.tile([3.0, 0], (8, 1))
    assert softmax(logits, fit_temperature(logits, np.zeros(8, int)))[0, 0] == pytest.approx(0.9, abs=1e-4)


def test_two_clips_calibrate_nothing():
    assert fit_temperature(np.tile([3.0, 0], (2, 1)), np.arange(2)) == 1
