"""The three views of a normalised clip that the multi-stream network reads, with a row for each frame and body.

They describe the first body, and the second as the first sees it. An absent second body gives zeros.
"""

from collections.abc import Callable

import jax.numpy as jnp
from jaxtyping import Array, Float

from skeljax.preprocess import anatomy
from skeljax.preprocess.geometry import Joints, bone_vectors, dot, norm, unit
from skeljax.preprocess.normalize import centre, present
from skeljax.skeleton import Layout

Stream = Float[Array, "frames bodies features"]


def joint_stream(joints: Joints, layout: Layout) -> Stream:
    """Each body's place, each joint's position from it, and each joint's distances to the first body's landmarks."""
    place = centre(joints, layout)[:, :, None]
    landmarks = joints[:, :1, anatomy.landmarks(layout), None]
    distances = norm(joints[:, :, None] - landmarks)
    return _rows(joints, _squash(2 * place), joints - place, 2 * jnp.log(distances + 0.2))


def bone_stream(joints: Joints, layout: Layout) -> Stream:
    """Each bone's direction, and the cosine of its angle with the bone before it."""
    directions = unit(bone_vectors(joints, layout), 0.01)
    before = directions[:, :, anatomy.parents(layout)]
    return _rows(joints, directions, dot(directions, before))


def motion_stream(joints: Joints, layout: Layout) -> Stream:
    """Each joint's velocity, and its offset from its mean position in units of the clip's own amount of movement."""
    padded = jnp.concatenate([joints[:1], joints, joints[-1:]])
    velocity = (padded[2:] - padded[:-2]) * (len(joints) / 8)
    poses = joints - centre(joints, layout)[:, :, None]
    offsets = poses - poses.mean(0, keepdims=True)
    spread = jnp.sqrt(jnp.mean(offsets**2, (0, 2, 3), keepdims=True))
    return _rows(joints, _squash(velocity), 0.6 * offsets / (spread + 0.02))


STREAMS: dict[str, Callable[[Joints, Layout], Stream]] = {
    "joint": joint_stream,
    "bone": bone_stream,
    "motion": motion_stream,
}


def _squash(vectors: Float[Array, "*shape 3"]) -> Float[Array, "*shape 3"]:
    """Takes about the square root of each length, so that a gesture and a run are on one scale."""
    return 2 * vectors / jnp.sqrt(norm(vectors) + 0.1)


def _rows(joints: Joints, *features: Float[Array, "frames bodies ..."]) -> Stream:
    frames, bodies = joints.shape[:2]
    merged = jnp.concatenate([feature.reshape(frames, bodies, -1) for feature in features], -1)
    return merged * present(joints)[:, None] if bodies > 1 else merged
