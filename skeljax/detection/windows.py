"""The windows in which a classifier of clips is shown a long recording."""

import dataclasses

import numpy as np
from jaxtyping import Bool, Float

from skeljax.cleaning.casting import faces
from skeljax.cleaning.measures import boxes, is_whole_body
from skeljax.data.dataset import Dataset
from skeljax.skeleton import Layout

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


def meeting(
    pairs: Float[np.ndarray, "clips frames 2 joints 3"], layout: Layout
) -> tuple[Float[np.ndarray, " clips"], Bool[np.ndarray, " clips"]]:
    """How near two people come, in body sizes, and whether they are ever face to face, which only 3D bodies show."""
    centres, sizes = boxes(pairs)
    towards = centres[:, :, ::-1] - centres
    nearest = np.linalg.norm(towards[:, :, 0], axis=-1).min(1) / np.maximum(np.nan_to_num(sizes).mean((1, 2)), 1e-12)
    if layout.dimensions == 2 or not is_whole_body(layout):
        return nearest, np.zeros(len(pairs), bool)
    return nearest, faces(pairs, towards, layout).min(2).max(1)


def middle_parts(dataset: Dataset, seconds: float) -> Dataset:
    """Each clip cut down to this many seconds around its middle."""
    extents = dataset.extents.copy()
    kept = np.clip(np.rint(seconds * extents["fps"]).astype(int) + 1, 1, extents["frames"])
    extents["offset"] += (extents["frames"] - kept) // 2 * extents["bodies"]
    extents["frames"], extents["away"] = kept, 0
    return dataclasses.replace(dataset, extents=extents)
