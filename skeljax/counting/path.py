"""One person's movement as a smooth path through the space of poses."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from scipy.ndimage import gaussian_filter1d, median_filter, percentile_filter, uniform_filter1d

from skeljax.cleaning.measures import boxes
from skeljax.skeleton import Clip

RATE = 15  # about this many points a second
DIMENSIONS = 16
SMOOTHING = 0.06  # seconds
DRIFT = 2.0  # seconds: what changes more slowly than this says nothing of a joint's steadiness
SHAKY = 0.2  # a coordinate whose jitter is this share of its movement has half its weight
ABRUPT = 4.0  # a step this many times as long as those around it is a leap
_AXIS_WEIGHTS = np.array([1, 1, 0.5], np.float32)  # every camera measures depth worst
_GROUND = np.array([1, 0, 1], np.float32)


@dataclass(frozen=True)
class PosePath:
    """Evenly timed points. The distance between two is about the RMS distance between their joints, in body sizes.

    Attributes:
        points: (points, dimensions), on the main axes of the movement.
        jitter: For each point, how far the recorded poses lay from it.
        leaps: For each point, how far the pose jumped in one frame, at a cut or a slip of the tracker; mostly 0.
        seen: For each point, the share of its frames in which the person was really seen.
        ground: (points, 3), where the person stands, in body sizes.
        travelled: The length of the path up to each point.
        step: The clip's frames for each point.
        rate: Points a second.
    """

    points: Float[np.ndarray, "points dimensions"]
    jitter: Float[np.ndarray, " points"]
    leaps: Float[np.ndarray, " points"]
    seen: Float[np.ndarray, " points"]
    ground: Float[np.ndarray, "points 3"]
    travelled: Float[np.ndarray, " points"]
    step: int
    rate: float


def pose_path(clip: Clip, body: int = 0) -> PosePath:
    """The path of one body's poses. Walking about does not move it, but rising and sinking do.

    >>> from skeljax import load_layout
    >>> from skeljax.data.synthetic import perform
    >>> path = pose_path(Clip(perform(23, 1)[:60], load_layout("kinect_v2")))
    >>> path.points.shape, path.rate
    ((30, 16), 15.0)
    """
    step = max(1, round(clip.fps / RATE))
    rate = clip.fps / step
    joints = clip.joints[:, body].astype(np.float32)
    joints /= float(np.median(np.nan_to_num(boxes(joints[::step])[1]))) or np.inf
    ground = joints.mean(1) * _GROUND
    coordinates = ((joints - ground[:, None]) * _AXIS_WEIGHTS).reshape(len(joints), -1)
    recorded = uniform_filter1d(coordinates, step, axis=0)[::step]
    smooth = gaussian_filter1d(median_filter(recorded, 3, axes=0), SMOOTHING * rate, axis=0, mode="nearest")
    weights = _steadiness(recorded, smooth, rate) / len(clip.layout.joints) ** 0.5
    points = _on_main_axes((smooth - smooth.mean(0)) * weights)
    jitter = np.linalg.norm((recorded - smooth) * weights, axis=1)
    leaps = np.maximum.reduceat(_leaps(coordinates * weights), np.arange(0, len(joints), step))
    seen = uniform_filter1d((clip.present[:, body] & clip.confidence[:, body].any(1)).astype(float), step)[::step]
    travelled = np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1).cumsum(dtype=float)
    return PosePath(points, jitter, leaps, seen, ground[::step], travelled, step, rate)


def _leaps(poses: Float[np.ndarray, "frames coordinates"]) -> Float[np.ndarray, " frames"]:
    """The length of each step that is far longer than those around it. Frames that are repeated are passed over."""
    lengths = np.linalg.norm(np.diff(poses, axis=0, prepend=poses[:1]), axis=1)
    around = np.zeros_like(lengths)
    around[lengths > 0] = percentile_filter(lengths[lengths > 0], 50, size=9, mode="constant")
    return lengths * (lengths > ABRUPT * around)


def _steadiness(
    recorded: Float[np.ndarray, "points coordinates"], smooth: Float[np.ndarray, "points coordinates"], rate: float
) -> Float[np.ndarray, " coordinates"]:
    """Weights that favour the coordinates that are tracked well, and leave the whole movement as large as it was."""
    movement = np.abs(smooth - gaussian_filter1d(smooth, DRIFT * rate, axis=0)).mean(0) + 1e-9
    weights = 1 / (1 + (np.abs(recorded - smooth).mean(0) / (SHAKY * movement)) ** 2)
    return weights * (np.linalg.norm(movement) / np.linalg.norm(weights * movement))


def _on_main_axes(poses: Float[np.ndarray, "points coordinates"]) -> Float[np.ndarray, "points dimensions"]:
    """The principal axes of the velocity, so that a change of posture between sets takes up none of them."""
    velocity = np.diff(poses, axis=0)
    return poses @ np.linalg.eigh(velocity.T @ velocity)[1][:, ::-1][:, :DIMENSIONS]
