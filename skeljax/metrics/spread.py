"""How much the scores of one training move with its seed."""

import statistics
from collections.abc import Sequence
from typing import Any

_TEST_SCORES = ("accuracy", "top5", "balanced_accuracy", "macro_f1")


def headline_scores(metrics: dict[str, Any]) -> dict[str, float]:
    """The test scores by which runs are compared, from a run's metrics. A run with no test clips has none."""
    scores = {name: metrics["test"][name] for name in _TEST_SCORES if metrics["test"]["clips"]}
    return scores | ({"detection_f1": metrics["detection"]["f1"] or 0.0} if "detection" in metrics else {})


def spread(values: Sequence[float]) -> dict[str, Any]:
    """The `mean` of some scores, their sample standard deviation `std` (None for one score), and the `values`.

    >>> spread([0.5, 0.75, 1.0])
    {'mean': 0.75, 'std': 0.25, 'values': [0.5, 0.75, 1.0]}
    """
    std = statistics.stdev(values) if len(values) > 1 else None
    return {"mean": statistics.fmean(values), "std": std, "values": list(values)}


def over_seeds(runs: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The `seeds` entry of the metrics, or no entry for a single run.

    Args:
        runs: The metrics of runs that differ only in their seed.

    Returns:
        Under `seeds`: the list of `seeds`, and the `spread` of each of the `headline_scores`.
    """
    if len(runs) < 2:
        return {}
    scores = [headline_scores(metrics) for metrics in runs]
    spreads = {name: spread([own[name] for own in scores]) for name in scores[0]}
    return {"seeds": {"seeds": [metrics["settings"]["seed"] for metrics in runs], **spreads}}
