"""The three views of a normalised clip that the multi-stream network reads, with a row for each frame and body.

They describe the first body, and the second as the first sees it. An absent second body gives zeros.
A row holds one quantity after another, each for all joints or for the `chosen` ones.
"""

from collections.abc import Callable

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from skeljax.preprocess import anatomy
from skeljax.preprocess.geometry import Joints, bone_vectors, dot, norm, unit
from skeljax.preprocess.normalize import across, centre, present
from skeljax.skeleton import Layout

Stream = Float[Array, "frames bodies features"]
Chosen = Int[np.ndarray, " chosen"] | slice
_ALL, _GROUND = slice(None), np.array([1, 0, 1], np.float32)


def joint_stream(joints: Joints, layout: Layout, chosen: Chosen = _ALL) -> Stream:
    """Each body's place, each joint's position from it, and its distances to six landmarks with their change."""
    place, points = centre(joints, layout)[:, :, None], joints[:, :, chosen]
    distances = norm(points[:, :, None] - joints[:, :1, anatomy.landmarks(layout), None]).reshape(*joints.shape[:2], -1)
    change = _squash(_rate(distances), size=jnp.abs)
    return _rows(joints, _squash(2 * place), points - place, 2 * jnp.log(distances + 0.2), change)


def bone_stream(joints: Joints, layout: Layout, chosen: Chosen = _ALL) -> Stream:
    """A bone's direction, the cosine of its angle with the bone before, its turning, and its offset from its mean."""
    every = unit(bone_vectors(joints, layout), 0.01)
    directions, before = every[:, :, chosen], every[:, :, anatomy.parents(layout)[chosen]]
    return _rows(joints, directions, dot(directions, before), 0.7 * _squash(_rate(directions)), _offsets(directions))


def motion_stream(joints: Joints, layout: Layout, chosen: Chosen = _ALL) -> Stream:
    """Velocity, speed over the ground, and offset from the mean pose, as the first body faces in each frame."""
    points = joints[:, :, chosen]
    velocity, poses = _squash(_rate(points)), points - centre(joints, layout)[:, :, None]
    velocity, poses = _facing(velocity, joints, layout), _facing(poses, joints, layout)
    return _rows(joints, velocity, norm(velocity * _GROUND), _offsets(poses))


STREAMS: dict[str, Callable[[Joints, Layout, Chosen], Stream]] = {
    "joint": joint_stream,
    "bone": bone_stream,
    "motion": motion_stream,
}


def _rate(values: Float[Array, "frames ..."]) -> Float[Array, "frames ..."]:
    """The change over a quarter of the clip, at each frame's pace."""
    padded = jnp.concatenate([values[:1], values, values[-1:]])
    return (padded[2:] - padded[:-2]) * (len(values) / 8)


def _offsets(vectors: Joints) -> Joints:
    """From the mean over time, in units of the body's own amount of movement."""
    offsets = vectors - vectors.mean(0, keepdims=True)
    return 0.6 * offsets / (jnp.sqrt(jnp.mean(offsets**2, (0, 2, 3), keepdims=True)) + 0.02)


def _facing(vectors: Joints, joints: Joints, layout: Layout) -> Joints:
    """Turned about the vertical, frame by frame, so that x runs across the first body."""
    if layout.dimensions == 2 or not anatomy.pairs(layout):
        return vectors
    right = unit(across(joints[:, :1], layout) * _GROUND, 0.01)[:, :, None]
    level = vectors[..., :1] * right * np.array([1, 0, -1], np.float32) + vectors[..., 2:] * right[..., ::-1]
    return level + vectors * (1 - _GROUND)


def _squash(values: Float[Array, "*shape"], size: Callable[[Array], Array] = norm) -> Float[Array, "*shape"]:
    """Takes about the square root of each size, so that a gesture and a run are on one scale."""
    return 2 * values / jnp.sqrt(size(values) + 0.1)


def _rows(joints: Joints, *features: Float[Array, "frames bodies ..."]) -> Stream:
    frames, bodies = joints.shape[:2]
    merged = jnp.concatenate([feature.reshape(frames, bodies, -1) for feature in features], -1)
    return merged * present(joints)[:, None] if bodies > 1 else merged
