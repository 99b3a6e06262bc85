"""Ways to change a real clip of one person, in metres: its viewpoint, its pace, and what goes wrong in a recording."""

import dataclasses
from collections.abc import Callable

import numpy as np
from scipy.spatial.transform import Rotation

from skeljax import Clip
from skeljax.cleaning.clean import clean
from skeljax.cleaning.mending import interpolate
from skeljax.preprocess import anatomy
from skeljax.skeleton.recording import Recording

Change = Callable[[Clip, np.random.Generator], Clip]


def _with(clip: Clip, joints: np.ndarray, fps: float | None = None) -> Clip:
    confidence = clip.confidence if len(joints) == len(clip.joints) else None
    return Clip(np.float32(joints), clip.layout, fps or clip.fps, clip.info, confidence)


def _cleaned(clip: Clip, joints: np.ndarray, confidence: np.ndarray | None = None) -> Clip:
    """As a file with these values would be read."""
    return clean(Recording(np.float32(joints), clip.layout, clip.fps, confidence=confidence, info=clip.info))


def unchanged(clip: Clip, _: np.random.Generator) -> Clip:
    return clip


def turned(axis: str, degrees: float) -> Change:
    return lambda clip, _: _with(clip, clip.joints @ Rotation.from_euler(axis, degrees, degrees=True).as_matrix().T)


def elsewhere(clip: Clip, rng: np.random.Generator) -> Clip:
    """Any heading and place, in millimetres."""
    return _with(clip, 1000 * (turned("y", rng.uniform(0, 360))(clip, rng).joints + rng.uniform(-5, 5, 3)))


def half_rate(clip: Clip, _: np.random.Generator) -> Clip:
    return Clip(clip.joints[::2], clip.layout, clip.fps / 2, clip.info, clip.confidence[::2])


def paced(factor: float) -> Change:
    def change(clip: Clip, _: np.random.Generator) -> Clip:
        frames = np.arange(len(clip.joints), dtype=float)
        return _with(clip, interpolate(frames, clip.joints[:, 0], np.arange(0, len(frames) - 0.99, factor))[:, None])

    return change


def trembling(hertz: float) -> Change:
    """The right hand also goes 3 cm up and down, at about this rate."""

    def change(clip: Clip, rng: np.random.Generator) -> Clip:
        turns = hertz * rng.uniform(0.85, 1.15) * np.arange(len(clip.joints)) / clip.fps + rng.random()
        joints, hand = clip.joints.copy(), anatomy.chains(clip.layout)[:, clip.layout.joints.index("right_wrist")]
        joints[:, 0, hand, 1] += 0.03 * np.sin(2 * np.pi * turns)[:, None]
        return _with(clip, joints)

    return change


def _standing(pose: np.ndarray, frames: int, fps: float, rng: np.random.Generator) -> np.ndarray:
    """Synthetic: a pose that sways by 1.3% of its height, which is 2 cm at a person's head, with 3 mm of jitter."""
    phases = 2 * np.pi * rng.uniform(0.1, 0.4, 3) * np.arange(frames)[:, None, None, None] / fps
    heights = pose[..., 1:2] - pose[..., 1].min()
    return pose + 0.013 * np.sin(phases) * [1, 0, 1] * heights + rng.normal(0, 0.003, (frames, *pose.shape))


def still(clip: Clip, rng: np.random.Generator) -> Clip:
    return _with(clip, _standing(clip.joints[0], len(clip.joints), clip.fps, rng))


def idle(seconds: float) -> Change:
    def change(clip: Clip, rng: np.random.Generator) -> Clip:
        before, after = (_standing(pose, round(seconds * clip.fps), clip.fps, rng) for pose in clip.joints[[0, -1]])
        return _with(clip, np.concatenate([before[::-1], clip.joints, after]))

    return change


def junk(clip: Clip, rng: np.random.Generator) -> Clip:
    """A tenth of all positions are about half a metre out, with a confidence of 0.1."""
    wrong = rng.random(clip.confidence.shape) < 0.1
    joints = clip.joints + wrong[..., None] * rng.normal(0, 0.3, clip.joints.shape)
    layout = dataclasses.replace(clip.layout, min_confidence=0.3)
    return _cleaned(dataclasses.replace(clip, layout=layout), joints, np.where(wrong, 0.1, 1))


def passer_by(clip: Clip, rng: np.random.Generator) -> Clip:
    """Someone glides past at 1.2 m/s, a metre and a half behind."""
    seconds = (np.arange(len(clip.joints)) - len(clip.joints) / 2)[:, None, None, None] / clip.fps
    other = still(clip, rng).joints + seconds * [1.2, 0, 0] + [0, 0, 1.5]
    return _cleaned(clip, np.concatenate([other, clip.joints], 1))


def bystander(clip: Clip, rng: np.random.Generator) -> Clip:
    """Someone stands 1.2 m to one side."""
    return _cleaned(clip, np.concatenate([still(clip, rng).joints + np.array([1.2, 0, 0]), clip.joints], 1))


def legless(clip: Clip, _: np.random.Generator) -> Clip:
    """Nothing is seen from the knees down."""
    legs = anatomy.chains(clip.layout)[:, anatomy.find(clip.layout, "knee")].any(1)
    return _cleaned(clip, np.where(legs[:, None], np.nan, clip.joints))
