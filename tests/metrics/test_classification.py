import json

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as reference

from skeljax.metrics import score
from skeljax.metrics.interval import accuracy_interval


def scored(labels, probabilities, subjects=None, views=None, majority=0):
    subjects, views = (np.array(group or [""] * len(labels), object) for group in (subjects, views))
    classes = [f"class {index}" for index in range(probabilities.shape[1])]
    scores = score(np.array(labels, int), probabilities, classes, subjects=subjects, views=views, majority=majority)
    return json.loads(json.dumps(scores, allow_nan=False))


@pytest.mark.filterwarnings("ignore:y_pred contains classes not in y_true")
@pytest.mark.parametrize("seed", range(4))
def test_scores_equal_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    labels, classes = rng.geometric(0.3, 80).clip(max=9), range(12)
    probabilities = rng.dirichlet(np.ones(12), 80) * 0.85 + np.eye(12)[labels] * 0.15
    predicted = probabilities.argmax(1)
    scores = scored(labels, probabilities, majority=2)
    expected = {
        "accuracy": reference.accuracy_score(labels, predicted),
        "top5": reference.top_k_accuracy_score(labels, probabilities, k=5, labels=classes),
        "balanced_accuracy": reference.balanced_accuracy_score(labels, predicted),
        "macro_f1": reference.f1_score(labels, predicted, average="macro"),
        "majority_baseline": reference.accuracy_score(labels, [2] * 80),
        "loss": reference.log_loss(labels, probabilities, labels=classes),
    }
    assert {key: scores[key] for key in expected} == pytest.approx(expected)
    assert scores["confusion"] == reference.confusion_matrix(labels, predicted, labels=classes).tolist()
    ours = [[row[key] for row in scores["by_class"].values()] for key in ("precision", "accuracy", "f1", "clips")]
    theirs = reference.precision_recall_fscore_support(
        labels, predicted, labels=classes, zero_division=np.nan, average=None
    )
    np.testing.assert_allclose(np.array(ours, float), theirs)


def test_groups_and_confused_pairs():
    scores = scored([0, 0, 0, 1], np.eye(2, dtype=np.float32)[[1, 1, 0, 0]], subjects=["10", "2", "2", ""])
    assert list(scores["by_subject"].items()) == [
        ("2", {"clips": 2, "correct": 1, "accuracy": 0.5}),
        ("10", {"clips": 1, "correct": 0, "accuracy": 0}),
    ]
    assert scores["by_view"] == {}
    assert scores["confused"] == [
        {"true": "class 0", "predicted": "class 1", "clips": 2, "share": 2 / 3},
        {"true": "class 1", "predicted": "class 0", "clips": 1, "share": 1},
    ]


def test_a_class_absent_from_training_is_never_right():
    scores = scored([0, 2], np.array([[0.9, 0.1, 0], [0.6, 0.4, 0]]))
    assert (scores["accuracy"], scores["top5"], scores["balanced_accuracy"]) == (0.5, 0.5, 0.5)


def test_one_class_and_no_clips():
    scores = scored([0, 0], np.ones((2, 1)), subjects=["a", ""])
    assert (scores["macro_f1"], scores["loss"], scores["interval"], scores["confused"]) == (1, 0, None, [])
    assert scored([], np.ones((0, 3))) == {"clips": 0, "accuracy": None}


@pytest.mark.parametrize("subjects", [2, 3, 8, 100])
@pytest.mark.parametrize("correct", [0, 7, 10])
def test_subjects_who_agree_give_wilsons_interval_at_students_quantile(subjects, correct):
    confidence = 2 * stats.norm.cdf(stats.t.ppf(0.975, subjects - 1)) - 1
    interval = accuracy_interval(np.tile(np.arange(10) < correct, subjects), np.arange(subjects).repeat(10).astype(str))
    if confidence < 1:
        expected = stats.binomtest(correct * subjects, 10 * subjects).proportion_ci(confidence, "wilson")
        assert interval == pytest.approx(expected, abs=1e-4)
    assert 0 <= interval[0] <= correct / 10 <= interval[1] <= 1
    assert interval[1] - interval[0] > 0.003


@pytest.mark.parametrize("subjects", [2, 4, 8, 30])
def test_the_interval_covers_the_accuracy_of_a_population_whose_people_differ(subjects):
    rng = np.random.default_rng(0)
    who = np.arange(subjects).repeat(20)
    samples = (rng.random(len(who)) < rng.beta(4, 1, subjects)[who] for _ in range(400))
    intervals = [accuracy_interval(correct, who.astype(str)) for correct in samples]
    assert np.mean([low <= 0.8 <= high for low, high in intervals]) > 0.92


def test_the_scores_of_many_classes_grow_with_their_number_and_not_its_square():
    labels = np.arange(1000)
    scores = scored(labels, np.eye(1000)[labels // 2 * 2])
    assert scores["confusion"] is None
    assert scores["confusion_cells"] == [[label, label // 2 * 2, 1] for label in range(1000)]
    assert len(json.dumps(scores)) < 150 * 1000
