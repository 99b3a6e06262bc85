import numpy as np

from skeljax.metrics import score
from skeljax.reporting.summary import summarize
from tests.reporting.pages import NOTHING, metrics_of

CLASSES = ["sit", "wave", "fall"]


def said(metrics, side="test", doubts=0):
    return " ".join(text.striptags() for text in summarize(metrics, side, doubts).values())


def scores_with(wrong):
    """Ann, Bo and Cy do each class twice, from one camera. The `wrong` clips are taken for `sit`."""
    labels, subjects = np.tile([0, 1, 2], 6), np.array(["Ann", "Bo", "Cy"], object).repeat(6)
    predicted = np.where(np.isin(np.arange(18), wrong), 0, labels)
    return score(labels, np.eye(3)[predicted], CLASSES, subjects=subjects, views=np.full(18, "1", object), majority=0)


def test_the_sentences_give_the_run_s_own_figures():
    counts, seeds = {"wave": 40, "fall": 7}, {"accuracy": {"mean": 0.8, "std": 0.015, "values": [0.78, 0.82]}}
    text = said(metrics_of(CLASSES, test=scores_with([2, 7, 8, 11]), train_counts=counts, seeds=seeds), doubts=2)
    for expected in (
        "the right label to 14 of 18 test clips",
        "would get 33% right",
        "Over 2 seeds the accuracy is 80.0% on average, with a standard deviation of 1.5 points",
        "weakest class is “fall”, with 3 of 6 right; it is most often taken for “sit”",
        "weakest subject is “Bo”, with 50% right against 92% for the others",
        "Check the 2 labels",
        "Record more of “fall” and “wave”, which have 7 and 40 training clips",
        "people who move like subject “Bo”",
    ):
        assert expected in text
    assert "view" not in text


def test_the_advice_follows_what_the_run_lacks():
    assert "more epochs" in said(metrics_of(CLASSES, train=scores_with(range(12))))
    assert "Record" not in said(metrics_of(CLASSES, train=scores_with(range(12))))
    assert "Record a few new people" in said(metrics_of(CLASSES, test=NOTHING), "train")
    flawless = said(metrics_of(CLASSES, test=scores_with([])))
    assert "record harder ones" in flawless
    assert "weakest" not in flawless
    assert "weakest subject" not in said(metrics_of(CLASSES, test=scores_with([1, 7, 13])))  # all alike
