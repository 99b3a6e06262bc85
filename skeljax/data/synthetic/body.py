"""Forward kinematics of a Kinect v2 skeleton that stands at the origin and faces -z, its right hand at +x."""

from collections.abc import Mapping

import numpy as np
from jaxtyping import Float

from skeljax.skeleton import load_layout

LAYOUT = load_layout("kinect_v2")
SIDES = {"left": -1, "right": 1}
X, Y, Z = range(3)

# What a pose is made of, at the values of someone standing at ease. Angles are in degrees.
_LIMBS = {"raise": 2, "spread": 8, "twist": 15, "elbow": 12, "thigh": 2, "straddle": 3, "knee": 4, "toe": 0}
REST = {"lift": 0, "topple": 0, "bend": 0, "lean": 0, "turn": 0, "nod": 0} | {  # lift is in metres
    f"{side}_{control}": value for side in SIDES for control, value in _LIMBS.items()
}

# Each joint's place from its parent's, in metres, parents first. The left side mirrors the right.
_TRUNK = {"spine": (0, 0.28, 0), "spine_shoulder": (0, 0.21, 0), "neck": (0, 0.07, 0), "head": (0, 0.14, -0.01)}
_RIGHT = {
    "shoulder": (0.17, -0.03, 0),
    "elbow": (0, -0.27, 0),
    "wrist": (0, -0.24, 0),
    "hand": (0, -0.06, 0),
    "thumb": (0, -0.025, -0.035),
    "hand_tip": (0, -0.045, 0.035),
    "hip": (0.08, -0.01, 0),
    "knee": (0, -0.41, 0),
    "ankle": (0, -0.39, 0),
    "foot": (0.01, -0.05, -0.11),
}

Controls = Mapping[str, Float[np.ndarray, " frames"]]
Build = dict[str, Float[np.ndarray, "3"]]


def random_build(rng: np.random.Generator) -> Build:
    """A person's bones: their own height and their own proportions."""
    height = rng.uniform(0.88, 1.12)
    bones = {name: np.multiply(bone, height * rng.uniform(0.94, 1.06)) for name, bone in (_TRUNK | _RIGHT).items()}
    limbs = {f"{side}_{name}": bones[name] * (sign, 1, 1) for side, sign in SIDES.items() for name in _RIGHT}
    return {name: bones[name] for name in _TRUNK} | limbs


def rotation(axis: int, degrees: Float[np.ndarray, "*shape"] | float) -> Float[np.ndarray, "*shape 3 3"]:
    angle, first, second = np.radians(degrees), (axis + 1) % 3, (axis + 2) % 3
    matrix = np.zeros((*np.shape(angle), 3, 3))
    matrix[..., axis, axis] = 1
    matrix[..., first, first] = matrix[..., second, second] = np.cos(angle)
    matrix[..., second, first], matrix[..., first, second] = np.sin(angle), -np.sin(angle)
    return matrix


def pose(controls: Controls, build: Build) -> Float[np.ndarray, "frames 25 3"]:
    """Joint positions, with the left ankle planted and the lowest joint `lift` above the floor at y = 0."""
    turns, root = _turns(controls), LAYOUT.root
    joints = np.zeros((len(controls["lift"]), len(LAYOUT.joints), 3))
    frames = {root: rotation(X, -controls["topple"])}
    for name, bone in build.items():
        joint = LAYOUT.joints.index(name)
        parent = LAYOUT.parents[joint]
        frames[joint] = frames[parent] @ turns[name] if name in turns else frames[parent]
        joints[:, joint] = joints[:, parent] + frames[joint] @ bone
    origin = joints[:, LAYOUT.joints.index("left_ankle")] * (0, 0, 1)
    origin[:, Y] = joints[..., Y].min(axis=1) - np.maximum(controls["lift"], 0)
    return joints - origin[:, None]


def _turns(controls: Controls) -> dict[str, Float[np.ndarray, "frames 3 3"]]:
    """How the bone that ends in each joint is turned against the bone before it."""
    trunk = rotation(X, -controls["bend"] / 2) @ rotation(Z, controls["lean"] / 2) @ rotation(Y, controls["turn"] / 2)
    turns = {"spine": trunk, "spine_shoulder": trunk, "head": rotation(X, -controls["nod"])}
    for side, sign in SIDES.items():
        limb = {control: controls[f"{side}_{control}"] for control in _LIMBS}
        arm = rotation(X, limb["raise"]) @ rotation(Z, sign * limb["spread"]) @ rotation(Y, sign * limb["twist"])
        turns[f"{side}_elbow"] = arm
        turns[f"{side}_wrist"] = rotation(X, limb["elbow"])
        turns[f"{side}_knee"] = rotation(X, limb["thigh"]) @ rotation(Z, sign * limb["straddle"])
        turns[f"{side}_ankle"] = rotation(X, -limb["knee"])
        # The sole stays level with the pelvis, however the leg is bent, until the toe points.
        turns[f"{side}_foot"] = rotation(X, limb["knee"] - limb["thigh"] - limb["toe"])
    return turns
