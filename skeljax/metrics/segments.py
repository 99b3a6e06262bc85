"""How well timed actions were found in long recordings. Times are in seconds."""

import bisect
import statistics
from collections.abc import Sequence
from typing import Any

Truth = tuple[float, float, str]  # start, end, label
Finding = tuple[float, float, str, float]  # and the time at which it was announced


def score_segments(
    recordings: Sequence[tuple[Sequence[Truth], Sequence[Finding], float]], iou: float = 0.5
) -> dict[str, Any]:
    """The scores of a detector, pooled over recordings and ready for JSON.

    A found segment counts where it has a true one's label and overlaps it by `iou` (above 0) of their union, one to
    one, the best overlap first. Any other is a false alarm. A delay runs from the true start to the announcement.

    Args:
        recordings: For each, its true segments as (start, end, label), its found segments as (start, end, label, time
            of announcement), and its duration. All are in seconds.
        iou: The least overlap of a match.

    >>> scores = score_segments([([(10, 14, "fall")], [(11, 14, "fall", 12), (50, 52, "fall", 51)], 1800)])
    >>> scores["recall"], scores["false_alarms_per_hour"], scores["median_delay"]
    (1.0, 2.0, 2.0)
    """
    delays = [float(hit[3] - truth[0]) for true, found, _ in recordings for truth, hit in _match(true, found, iou)]
    true, found = sum(len(true) for true, _, _ in recordings), sum(len(found) for _, found, _ in recordings)
    matched, seconds = len(delays), float(sum(seconds for *_, seconds in recordings))
    return {
        "iou": iou,
        "f1": 2 * matched / max(true + found, 1),
        "precision": matched / max(found, 1),
        "recall": matched / max(true, 1),
        "true": true,
        "found": found,
        "matched": matched,
        "missed": true - matched,
        "false_alarms": found - matched,
        "seconds": seconds,
        "false_alarms_per_hour": 3600 * (found - matched) / seconds if seconds else 0.0,
        "median_delay": statistics.median(delays) if delays else None,
        "delays": delays,
    }


def _match(true: Sequence[Truth], found: Sequence[Finding], iou: float) -> list[tuple[Truth, Finding]]:
    found = sorted(found)
    starts = [segment[0] for segment in found]
    candidates = []
    for i, (start, end, label) in enumerate(true):
        # A segment that starts much earlier would make the union too long.
        for j in range(bisect.bisect_left(starts, start - (end - start) / iou), bisect.bisect_left(starts, end)):
            overlap = (min(end, found[j][1]) - max(start, starts[j])) / (max(end, found[j][1]) - min(start, starts[j]))
            if found[j][2] == label and overlap >= iou - 1e-9:  # frames divided by a rate are not exact
                candidates.append((-overlap, i, j))
    partner: dict[int, int] = {}
    taken = set()
    for _, i, j in sorted(candidates):
        if i not in partner and j not in taken:
            partner[i] = j
            taken.add(j)
    return [(true[i], found[j]) for i, j in sorted(partner.items())]
