import numpy as np
import pytest
from sklearn.metrics import average_precision_score
from sklearn.metrics.pairwise import cosine_similarity

from skeljax.errors import SkeljaxError
from skeljax.metrics import retrieval, retrieval_map


def test_map_equals_scikit_learn_in_blocks_with_ties_and_an_unanswerable_query(monkeypatch):
    monkeypatch.setattr(retrieval, "_SIMILARITIES_AT_ONCE", 100)
    rng = np.random.default_rng(0)
    queries, gallery = rng.normal(size=(20, 8)), rng.normal(size=(50, 8)) * rng.uniform(0.1, 10, (50, 1))
    gallery[:10] = 0
    wanted, held = rng.choice(list("abcd"), 20).astype(object), rng.choice(list("abc"), 50)
    rows = zip(wanted, cosine_similarity(queries, gallery), strict=True)
    expected = np.mean([average_precision_score(held == label, row) for label, row in rows if label != "d"])
    assert retrieval_map(queries, wanted, gallery, held) == pytest.approx(expected)


def test_no_shared_class_is_refused():
    with pytest.raises(SkeljaxError, match="no query"):
        retrieval_map(np.ones((1, 2)), np.array([0]), np.ones((1, 2)), np.array([1]))
