import numpy as np

import skeljax
from skeljax.cli import printing
from skeljax.data.synthetic import perform
from skeljax.models.familiarity import least_signs


def test_someone_who_stands_still_is_unfamiliar_and_what_was_taught_is_not(run_of):
    recognizer, rng = skeljax.load(run_of("multistream")), np.random.default_rng(0)
    taught = [perform(action, subject) for action in (23, 43, 58) for subject in (21, 22)]
    still = [np.float32(clip[:1] + rng.normal(0, 0.003, clip.shape)) for clip in taught]
    known, new = recognizer.predict(taught), recognizer.predict(still)
    assert [prediction.unfamiliar for prediction in known + new] == [False] * 6 + [True] * 6
    assert max(prediction.familiarity for prediction in new) < 0.5 < min(prediction.familiarity for prediction in known)
    assert ["unfamiliar" in printing.prediction(each[0]) for each in (known, new)] == [False, True]


def test_the_papers_model_finds_nothing_unfamiliar(run_of):
    (prediction,) = skeljax.load(run_of("paper")).predict(perform(23, 1)[[0] * 30])
    assert (prediction.unfamiliar, prediction.familiarity) == (False, 1)


def test_a_still_class_asks_for_no_movement_and_held_out_clips_only_lower_the_lead():
    signs, labels, none = np.array([[4, 0.2]] * 20), ["wave"] * 18 + ["rest"] * 2, np.empty((0, 2))
    lead, movement = least_signs(signs, labels, none)
    assert 0 < lead < 4
    assert 0 < movement < 0.2
    assert [least_signs(signs, labels, np.array([[value, 0.2]]))[0] for value in (1, 9)] == [1, lead]
    signs[18:, 1] = 0.01
    assert least_signs(signs, labels, none) == (lead, 0)
