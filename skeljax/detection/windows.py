"""The windows in which a classifier of clips is shown a long recording."""

import dataclasses

import numpy as np
from jaxtyping import Float

from skeljax.data.dataset import Dataset

MOMENT = 1.0  # seconds: motion is measured over this long
MOMENT_FRAMES = 8
AHEAD = 1 / 3  # the share of a format 1 detector's frames that come after the moment that it judges


def frame_times(seconds: float, frames: int) -> Float[np.ndarray, " frames"]:
    """The times of a format 1 detector's frames from its moment, reaching about `seconds` back."""
    return seconds / 3 * np.sinh(2.85 * np.linspace(AHEAD - 1, AHEAD, frames))


def motion(poses: Float[np.ndarray, "*batch frames joints 3"]) -> Float[np.ndarray, "*batch"]:
    """How far the three liveliest joints stray from their mean, in body sizes."""
    spread = np.sqrt(poses.var(-3).sum(-1))
    size = np.linalg.norm(np.ptp(poses, axis=-2), axis=-1).mean(-1)
    return np.sort(spread, -1)[..., -3:].mean(-1) / np.maximum(size, 1e-12)


def middle_parts(dataset: Dataset, seconds: float) -> Dataset:
    """Each clip cut down to this many seconds around its middle."""
    extents = dataset.extents.copy()
    kept = np.clip(np.rint(seconds * extents["fps"]).astype(int) + 1, 1, extents["frames"])
    extents["offset"] += (extents["frames"] - kept) // 2 * extents["bodies"]
    extents["frames"], extents["away"] = kept, 0
    return dataclasses.replace(dataset, extents=extents)
