"""Training on a few long takes, or on single poses: what the examples are, and how one take gives every side."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from jaxtyping import Int, Shaped

from skeljax.data.dataset import Dataset
from skeljax.sources.takes import windows_of
from skeljax.splits.options import SplitOptions

LONG_SECONDS = 5.0  # a shorter clip is one performance of its action
FEW_TAKES = 4  # of a class. With more, the takes themselves are examples enough
ONE_POSE = 1e-3  # seconds: a window of one frame, at any rate
_SHORTEST_WINDOW, _LONGEST_WINDOW = 0.8, 2.0  # seconds
_TEST_SHARE = 0.2
_POSES_APART = 15  # rows of a table are often a camera's frames, and this is half a second of them


class Examples(NamedTuple):
    """What to train on.

    Attributes:
        dataset: Windows of the takes, or else the clips as they were.
        seconds: The length of a window, in which the model must see new clips too. None for ordinary clips.
        sides: Where a class has only one take, the side of each window, or the empty string for none.
        description: Of that split.
    """

    dataset: Dataset
    seconds: float | None = None
    sides: Shaped[np.ndarray, " clips"] | None = None
    description: str = ""


def find_examples(dataset: Dataset, options: SplitOptions) -> Examples:
    """Cuts a data set of a few long takes into windows and, if no whole take can be held out, splits each in time."""
    labelled = np.flatnonzero(dataset.column("label") != "")
    if not len(labelled):
        return Examples(dataset)
    takes: dict[str, set[str]] = defaultdict(set)
    for info in dataset.subset(labelled).infos:
        takes[info.label].add(info.performance or info.recording or info.name)
    counts = [len(names) for names in takes.values()]
    is_chosen = any(dataset.column("split")) or options.test_subjects or options.test_views or options.split
    by_time = np.median(counts) < 2 and not (is_chosen or options.folds or options.protocol not in (None, "random"))
    if (dataset.extents["frames"][labelled] == 1).all():
        return _split_poses(dataset, options.validation) if by_time else Examples(dataset, ONE_POSE)
    durations = (dataset.extents["frames"] / dataset.extents["fps"])[labelled]
    if np.median(durations) < LONG_SECONDS or np.median(counts) > FEW_TAKES or _has_background(dataset):
        return Examples(dataset)
    if options.protocol == "random" and not by_time:  # it would part windows that overlap
        return Examples(dataset)
    seconds = round(float(np.clip(np.median(durations) / 10, _SHORTEST_WINDOW, _LONGEST_WINDOW)), 1)
    windows, owners = windows_of(dataset, seconds)
    return _split_windows(windows, owners, seconds, options.validation) if by_time else Examples(windows, seconds)


def _has_background(dataset: Dataset) -> bool:
    """Whether segments leave much of their recordings unlabelled. Those are for a detector to learn from."""
    segments = dataset.column("recording") != ""
    recorded = sum(extent.frames for extent in dataset.recordings.values())
    return bool(dataset.extents["frames"][segments].sum() < 0.9 * recorded)


def _split_windows(
    windows: Dataset, owners: Int[np.ndarray, " windows"], seconds: float, validation: float
) -> Examples:
    sides = np.full(len(windows), "", object)
    for take in np.split(np.arange(len(windows)), np.flatnonzero(np.diff(owners)) + 1):
        extents = windows.extents[take]
        starts, length = (extents["offset"] - extents["offset"][0]) // extents["bodies"], int(extents["frames"][0])
        sides[take] = _sides_in_time(starts, length, math.ceil(length / 2), validation)
    sides[windows.column("label") == ""] = ""
    description = f"Each take is cut into windows of {seconds:g} s. Tests on its last fifth, with a gap before it."
    return Examples(windows, seconds, sides, description)


def _split_poses(poses: Dataset, validation: float) -> Examples:
    sides, labels = np.full(len(poses), "", object), poses.column("label")
    for label in set(labels) - {""}:
        count = int(np.count_nonzero(labels == label))
        sides[labels == label] = _sides_in_time(np.arange(count), 1, min(_POSES_APART, count // 20), validation)
    return Examples(poses, ONE_POSE, sides, "Each row is a pose. Tests on the last fifth of the rows of each class.")


def _sides_in_time(
    starts: Int[np.ndarray, " windows"], length: int, gap: int, validation: float
) -> Shaped[np.ndarray, " windows"]:
    """Training, then validation, then test, with `gap` unused frames between them. Held-out windows do not overlap.

    A side is left out where it would leave less than a third of the take to train on.
    """
    sides, total = np.full(len(starts), "", object), int(starts[-1]) + length
    free = total  # frames before this one have no side yet
    for side, share in (("test", _TEST_SHARE), ("validation", validation * (1 - _TEST_SHARE))):
        chosen, end = [], free
        for _ in range(max(1, round(share * total / length)) if share else 0):
            if (window := int(starts.searchsorted(end - length, "right")) - 1) >= 0:
                chosen.append(window)
                end = int(starts[window])
        if end - gap >= max(length, total / 3) and chosen:
            sides[chosen], free = side, end - gap
    sides[starts + length <= free] = "train"
    return sides
