"""Draws a pose as a clothed figure in a room."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from PIL import Image, ImageDraw

from skeljax.data.synthetic.body import LAYOUT, SIDES

SIZE = 640, 480
_FOCAL_LENGTH = 800  # pixels
_WALL, _FLOOR, _SKIN, _HAIR, _SHIRT, _TROUSERS = "#e4e0d8", "#b3a894", "#dba584", "#3b2a1e", "#3f8f6b", "#4a4c57"
# The joints that each part runs between, its thickness in metres, and its colour.
_LIMBS = (
    ("hip", "knee", 0.15, _TROUSERS),
    ("knee", "ankle", 0.12, _TROUSERS),
    ("ankle", "foot", 0.09, "#15151a"),
    ("shoulder", "elbow", 0.1, "#347859"),
    ("elbow", "wrist", 0.07, _SKIN),
    ("wrist", "hand_tip", 0.08, _SKIN),
    ("shoulder", "hip", 0.13, _SHIRT),
)
# The ends of each part of the head, in metres right, up and forward of its middle; and its thickness and colour.
_HEAD = (
    ((0, 0.03, -0.015), (0, 0.03, -0.015), 0.2, _HAIR),
    ((0, 0, 0.01), (0, -0.045, 0.02), 0.17, _SKIN),
    *(((0.025 * sign, 0.005, 0.08), (0.045 * sign, 0.005, 0.07), 0.016, _HAIR) for sign in SIDES.values()),
    *(((0.02 * sign, 0.033, 0.08), (0.055 * sign, 0.03, 0.07), 0.008, _HAIR) for sign in SIDES.values()),
    ((0, -0.02, 0.095), (0, -0.035, 0.1), 0.022, "#b57c5c"),
    ((-0.025, -0.075, 0.08), (0.025, -0.075, 0.08), 0.014, "#9c4a42"),
)

_Joints = dict[str, Float[np.ndarray, "3"]]  # by name


class _Stroke(NamedTuple):
    """A line with round ends, in metres before the camera."""

    ends: Float[np.ndarray, "2 3"]
    thickness: float
    colour: str


def draw_figure(pose: Float[np.ndarray, "25 3"]) -> Image.Image:
    """The picture of a Kinect v2 pose, taken from the origin along z."""
    picture = Image.new("RGB", SIZE, _WALL)
    pen = ImageDraw.Draw(picture)
    pen.rectangle([0, 0.55 * SIZE[1], *SIZE], _FLOOR)
    joints = dict(zip(LAYOUT.joints, pose, strict=True))
    strokes = _body(joints) + _head(joints)
    for ends, thickness, colour in sorted(strokes, key=lambda stroke: -stroke.ends[:, 2].mean()):  # far ones first
        pixels = np.divide(SIZE, 2) - _FOCAL_LENGTH * ends[:, :2] / ends[:, 2:]
        width = _FOCAL_LENGTH * thickness / ends[:, 2].mean()
        pen.line(pixels.ravel().tolist(), colour, round(width))
        for end in pixels:
            pen.ellipse([*(end - width / 2), *(end + width / 2)], colour)
    return picture


def _body(joints: _Joints) -> list[_Stroke]:
    strokes = [
        _Stroke(np.array([joints[f"{side}_{start}"], joints[f"{side}_{end}"]]), thickness, colour)
        for side in SIDES
        for start, end, thickness, colour in _LIMBS
    ]
    chest = (joints["spine"] + joints["spine_shoulder"]) / 2
    return [
        *strokes,
        _Stroke(np.array([joints["left_shoulder"], joints["right_shoulder"]]), 0.12, _SHIRT),
        _Stroke(np.array([joints["spine_shoulder"], joints["head"]]), 0.09, _SKIN),
        _Stroke(np.array([joints["pelvis"], chest]), 0.26, _SHIRT),
    ]


def _head(joints: _Joints) -> list[_Stroke]:
    right, up = joints["right_shoulder"] - joints["left_shoulder"], joints["head"] - joints["spine_shoulder"]
    axes = np.array([right, up, np.cross(up, right)])
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    return [
        _Stroke(joints["head"] + np.array([start, end]) @ axes, thickness, colour)
        for start, end, thickness, colour in _HEAD
    ]
