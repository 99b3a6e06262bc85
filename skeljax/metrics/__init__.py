"""Scores of predictions, of retrieval and of timed segments, in NumPy."""

from skeljax.metrics.classification import score
from skeljax.metrics.retrieval import retrieval_map
from skeljax.metrics.segments import score_segments

__all__ = ["retrieval_map", "score", "score_segments"]
