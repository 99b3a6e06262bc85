"""Synthetic exercises whose repetitions are known to the frame."""

import numpy as np

from tests.people import KINECT, person

FPS = 30
STANDING = person(1, wave=0)[0]


def _moved(**shifts):
    """How far each joint goes, in metres, given that for the joints whose names hold some word."""
    return np.array([next((by for word, by in shifts.items() if word in name), (0, 0, 0)) for name in KINECT.joints])


_HAND = ("wrist", "hand", "thumb")
SQUAT = _moved(knee=(0, -0.1, -0.25), ankle=(0, 0, 0), foot=(0, 0, 0), **{"": (0, -0.4, 0.1)})
RAISE = _moved(elbow=(0, 0.45, -0.1), **dict.fromkeys(_HAND, (0, 1.0, -0.1)))
LEFT_CURL = _moved(**{f"left_{part}": (0, 0.45, -0.1) for part in _HAND})
RIGHT_CURL = _moved(**{f"right_{part}": (0, 0.45, -0.1) for part in _HAND})
HOP = _moved(**{"": (0, 0.15, 0)})


def repeated(stroke, *seconds):
    """Out and back, once for each duration."""
    depths = [np.sin(np.linspace(0, np.pi, round(duration * FPS), endpoint=False)) ** 2 for duration in seconds]
    return STANDING + np.concatenate(depths)[:, None, None] * stroke


def resting(seconds):
    return np.repeat(STANDING[None], round(seconds * FPS), axis=0)


def session(*parts, jitter=0.005):
    """The parts one after another, with a sensor's noise."""
    joints = np.concatenate(parts)
    return (joints + np.random.default_rng(0).normal(0, jitter, joints.shape)).astype(np.float32)
