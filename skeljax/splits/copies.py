"""Recognising a clip that was saved again: rounded, in other units or in another format.

Each person in a clip gets a sketch: a few random projections of some of their poses, which keep the distances between
clips (Johnson and Lindenstrauss, 1984). Rounding moves a sketch by a small part of how much the person moves, and
another take of the action moves it by a large part.
"""

import hashlib

import numpy as np
from jaxtyping import Bool, Float, Shaped

from skeljax.data.dataset import Dataset

# Runs store sketches, so a change to any of these needs a new format of the run.
_FRAMES, _PROJECTIONS = 8, 32
_TOLERANCE_OF_MOTION = 0.1
_LEAST_TOLERANCE, _MOST_TOLERANCE = 0.003, 0.015  # of the joints' spread: for an adult about 1 mm and 5 mm
_EXACT_COUNTS = 2048  # float16 holds every whole number up to this
WIDTH = 2 + _PROJECTIONS

_CLIPS_AT_ONCE = 1024

# For the actor and the partner: the tolerance, the number of frames and the projections. NaN where there is no one.
Sketches = Float[np.ndarray, f"clips 2 {WIDTH}"]


def blank_sketches(count: int) -> Sketches:
    """(count, 2, WIDTH) sketches that resemble nothing."""
    return np.full((count, 2, WIDTH), np.nan, np.float16)


def sketch(dataset: Dataset, extents: Shaped[np.ndarray, " clips"] | None = None) -> Sketches:
    """The (clips, 2, WIDTH) sketches of a data set's clips, or of other `extents` in it, in its present layout."""
    extents = dataset.extents if extents is None else extents
    sketches = blank_sketches(len(extents))
    for start in range(0, len(extents), _CLIPS_AT_ONCE):
        part = slice(start, start + _CLIPS_AT_ONCE)
        frames = extents[part]["frames"][:, None]
        joints = dataset.frames_at(extents[part], (2 * np.arange(_FRAMES) + 1) * frames // (2 * _FRAMES), 2).joints
        sketches[part, :, 0], sketches[part, :, 2:] = _tolerance_and_projections(joints.swapaxes(1, 2))
        sketches[part, :, 1] = frames % _EXACT_COUNTS
    return sketches


def resembles(sketches: Sketches, others: Float[np.ndarray, f"others 2 {WIDTH}"]) -> Bool[np.ndarray, " clips"]:
    """Which of the clips with these `sketches` are copies of a clip of `others`. Actor and partner may have swapped.

    The others go into a k-d tree, so no clip is compared with more than its neighbours.
    """
    known, usable = others[np.isfinite(others).all(-1)], np.isfinite(sketches).all(-1)
    found = np.zeros(usable.shape, bool)
    if len(known) and usable.any():
        from scipy.spatial import KDTree  # slow to import

        people = sketches[usable].astype(float)
        tree = KDTree(np.unique(known[:, 1:].astype(np.float32), axis=0))
        found[usable] = tree.query_ball_point(people[:, 1:], people[:, 0], return_length=True) > 0
    return found[:, 0] | found[:, 1]


def _tolerance_and_projections(
    joints: Float[np.ndarray, "clips 2 frames joints 3"],
) -> tuple[Float[np.ndarray, "clips 2"], Float[np.ndarray, "clips 2 projections"]]:
    """The distance between two people's projections is about the root mean square of their joints' differences."""
    rows = joints.reshape(*joints.shape[:2], -1, 3).astype(float)
    values = (rows - np.einsum("cbrx->cbx", rows)[:, :, None] / rows.shape[2]).reshape(*joints.shape[:3], -1)
    spread = _root_mean_square(values)
    values /= np.where(spread > 0, spread, np.nan)[..., None, None]
    motion = _root_mean_square(values - values.mean(2, keepdims=True))
    tolerance = np.clip(_TOLERANCE_OF_MOTION * motion, _LEAST_TOLERANCE, _MOST_TOLERANCE)
    values = values.reshape(*joints.shape[:2], -1)
    return tolerance, np.tensordot(values, _signs(values.shape[-1]), 1) / np.sqrt(values.shape[-1] * _PROJECTIONS)


def _root_mean_square(values: Float[np.ndarray, "clips 2 frames values"]) -> Float[np.ndarray, "clips 2"]:
    return np.sqrt(np.einsum("cbfv,cbfv->cb", values, values) / (values.shape[2] * values.shape[3]))


def _signs(count: int) -> Float[np.ndarray, "values projections"]:
    """Random signs from a hash, since NumPy does not promise the same random numbers in its next version."""
    bits = np.unpackbits(np.frombuffer(hashlib.shake_128(b"sketch").digest(count * _PROJECTIONS // 8), np.uint8))
    return 2.0 * bits.reshape(count, _PROJECTIONS) - 1
