"""How well features find clips of the same class."""

import numpy as np
from jaxtyping import Bool, Float, Shaped

from skeljax.errors import SkeljaxError

_SIMILARITIES_AT_ONCE = 2**22


def unit_rows(vectors: Float[np.ndarray, "clips features"]) -> Float[np.ndarray, "clips features"]:
    """The (clips, features) vectors at a length of 1, so that their products are cosine similarities.

    >>> unit_rows(np.array([[3.0, 4.0], [0.0, 0.0]])).tolist()
    [[0.6, 0.8], [0.0, 0.0]]
    """
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.finfo(np.float32).tiny)


def retrieval_map(
    queries: Float[np.ndarray, "queries features"],
    query_labels: Shaped[np.ndarray, " queries"],
    gallery: Float[np.ndarray, "gallery features"],
    gallery_labels: Shaped[np.ndarray, " gallery"],
) -> float:
    """Mean average precision of the gallery ranked by cosine similarity, over the queries whose class it holds.

    Args:
        queries: (queries, features), the embeddings to search with.
        query_labels: (queries,), their classes.
        gallery: (gallery, features), the embeddings to search among.
        gallery_labels: (gallery,), their classes.

    >>> retrieval_map(np.array([[1.0, 0.1]]), np.array(["fall"]), np.eye(2), np.array(["sit", "fall"]))
    0.5
    """
    classes, codes = np.unique(np.concatenate([query_labels, gallery_labels]), return_inverse=True)
    wanted, held = np.split(codes, [len(queries)])
    answerable = np.flatnonzero(np.bincount(held, minlength=len(classes))[wanted])
    if not len(answerable):
        raise SkeljaxError("no query has a clip of its class in the gallery; retrieval needs classes on both sides")
    # A query's own length scales all of its similarities alike, and changes no rank.
    directions = unit_rows(gallery)
    blocks = np.array_split(answerable, 1 + len(answerable) * len(gallery) // _SIMILARITIES_AT_ONCE)
    precisions = [
        _average_precision(similarities, held == label)
        for block in blocks
        for similarities, label in zip(queries[block] @ directions.T, wanted[block], strict=True)
    ]
    return float(np.mean(precisions))


def _average_precision(similarities: Float[np.ndarray, " gallery"], relevant: Bool[np.ndarray, " gallery"]) -> float:
    """The precision at each relevant clip, averaged. Ties share their last rank, so the gallery's order is moot."""
    everything, hits = np.sort(-similarities), np.sort(-similarities[relevant])
    return float(np.mean(hits.searchsorted(hits, "right") / everything.searchsorted(hits, "right")))
