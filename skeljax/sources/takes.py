"""Cutting long takes into windows, which point into the same rows."""

import dataclasses

import numpy as np
from jaxtyping import Int

from skeljax.data.dataset import Dataset
from skeljax.data.packing import EXTENT, Extent
from skeljax.files import digest

_STEPS = 4  # from the start of a window to its end
_MOST_WINDOWS = 600  # of one take: a longer one has them further apart


def windows_of(dataset: Dataset, seconds: float) -> tuple[Dataset, Int[np.ndarray, " windows"]]:
    """Overlapping windows of every clip, and for each the position of its clip.

    A clip that is hardly longer than `seconds` stays whole. A window is named like a segment, as in `wave.csv#30-90`,
    and has its clip's name as its `performance`, which keeps the windows of a take together in a split.
    """
    extents: list[Extent] = []
    infos, owners = [], []
    for owner, (info, fields) in enumerate(zip(dataset.infos, dataset.extents.tolist(), strict=True)):
        whole = Extent(*fields)
        windows = _windows(dataset, whole, seconds)
        for start, window in windows.items():
            changes = {
                "name": f"{info.name}#{start}-{start + window.frames}",
                "digest": digest(np.asarray(dataset.poses[window.rows])),
                "performance": info.performance or info.recording or info.name,
            }
            infos.append(dataclasses.replace(info, recording="", file="", **changes))
        extents += windows.values() or [whole]
        infos += [] if windows else [info]
        owners += [owner] * max(len(windows), 1)
    return dataclasses.replace(dataset, extents=np.array(extents, EXTENT), infos=infos), np.array(owners, int)


def _windows(dataset: Dataset, whole: Extent, seconds: float) -> dict[int, Extent]:
    """The windows in which the actor is mostly there, by their first frame."""
    length = max(1, round(seconds * whole.fps))
    if whole.frames < 1.5 * length:
        return {}
    present = np.asarray(dataset.marks[whole.rows, 0][whole.actor :: whole.bodies]) > 0
    windows = {}
    for start in range(0, whole.frames - length + 1, max(1, length // _STEPS, whole.frames // _MOST_WINDOWS)):
        away = length - int(present[start : start + length].sum())
        if 2 * away <= length:
            windows[start] = whole._replace(offset=whole.offset + start * whole.bodies, frames=length, away=away)
    return windows
