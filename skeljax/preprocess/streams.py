"""The three views of a normalised clip that the multi-stream network reads, with a row for each frame and body.

They describe the first body, and the second as the first sees it. An absent second body gives zeros.
A row holds one quantity after another, each for all joints or for the `chosen` ones.
"""

from collections.abc import Callable

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from skeljax.errors import SkeljaxError
from skeljax.preprocess import anatomy
from skeljax.preprocess.checks import checked_clip, in_type_of
from skeljax.preprocess.geometry import Joints, JointsLike, bone_vectors, dot, norm, safe_sqrt, unit
from skeljax.preprocess.normalize import across, centre, present
from skeljax.preprocess.padding import Length, hold_last, mean_frame
from skeljax.skeleton import Layout, load_layout

Rows = Float[Array, "frames bodies features"]
Vectors = Float[Array, "frames bodies chosen 3"]
Chosen = Int[np.ndarray, " chosen"] | slice
_ALL, _GROUND = slice(None), np.array([1, 0, 1], np.float32)


def joint_stream(joints: JointsLike, layout: Layout | str, chosen: Chosen = _ALL, length: Length | None = None) -> Rows:
    """Each body's place, each joint's position from it, and its distances to six landmarks with their change.

    Args:
        joints: (frames, bodies, joints, 3), from `normalize_clip`.
        layout: Its joints.
        chosen: The indices of the joints to describe. By default all.
        length: How many of its frames are real, if it is padded.

    Returns:
        (frames, bodies, 3 + 15 * chosen).

    >>> joint_stream(jnp.ones((16, 1, 25, 3)), "kinect_v2").shape
    (16, 1, 378)
    """
    clip, layout = _checked("joint_stream", joints, layout, chosen, length)
    place, points = centre(clip, layout)[:, :, None], clip[:, :, chosen]
    distances = norm(points[:, :, None] - clip[:, :1, anatomy.landmarks(layout), None]).reshape(*clip.shape[:2], -1)
    change = _squash(_rate(distances, length), size=jnp.abs)
    return in_type_of(joints, _rows(clip, _squash(2 * place), points - place, 2 * jnp.log(distances + 0.2), change))


def bone_stream(joints: JointsLike, layout: Layout | str, chosen: Chosen = _ALL, length: Length | None = None) -> Rows:
    """A bone's direction, the cosine of its angle with the bone before, its turning, and its offset from its mean.

    Args:
        joints: (frames, bodies, joints, 3), from `normalize_clip`.
        layout: Its joints.
        chosen: The indices of the joints at which the bones to describe end. By default all.
        length: How many of its frames are real, if it is padded.

    Returns:
        (frames, bodies, 10 * chosen).

    >>> bone_stream(jnp.ones((16, 1, 25, 3)), "kinect_v2", np.array([6, 10])).shape
    (16, 1, 20)
    """
    clip, layout = _checked("bone_stream", joints, layout, chosen, length)
    every = unit(bone_vectors(clip, layout), 0.01)
    directions, before = every[:, :, chosen], every[:, :, anatomy.parents(layout)[chosen]]
    turning = 0.7 * _squash(_rate(directions, length))
    return in_type_of(joints, _rows(clip, directions, dot(directions, before), turning, _offsets(directions, length)))


def motion_stream(
    joints: JointsLike, layout: Layout | str, chosen: Chosen = _ALL, length: Length | None = None
) -> Rows:
    """Velocity, speed over the ground, and offset from the mean pose, as the first body faces in each frame.

    Args:
        joints: (frames, bodies, joints, 3), from `normalize_clip`.
        layout: Its joints.
        chosen: The indices of the joints to describe. By default all.
        length: How many of its frames are real, if it is padded.

    Returns:
        (frames, bodies, 7 * chosen).

    >>> motion_stream(jnp.ones((16, 1, 25, 3)), "kinect_v2").shape
    (16, 1, 175)
    """
    clip, layout = _checked("motion_stream", joints, layout, chosen, length)
    points = clip[:, :, chosen]
    velocity, poses = _squash(_rate(points, length)), points - centre(clip, layout)[:, :, None]
    velocity, poses = _facing(velocity, clip, layout), _facing(poses, clip, layout)
    return in_type_of(joints, _rows(clip, velocity, norm(velocity * _GROUND), _offsets(poses, length)))


STREAMS: dict[str, Callable[[Joints, Layout, Chosen], Rows]] = {
    "joint": joint_stream,
    "bone": bone_stream,
    "motion": motion_stream,
}


def _checked(
    function: str, joints: JointsLike, layout: Layout | str, chosen: Chosen, length: Length | None
) -> tuple[Joints, Layout]:
    layout = load_layout(layout)
    count = len(layout.joints)
    if not isinstance(chosen, slice) and (np.ndim(chosen) != 1 or not np.isin(chosen, range(-count, count)).all()):
        raise SkeljaxError(f"{function}'s chosen must be a row of indices of the layout's {count} joints, not {chosen}")
    return hold_last(checked_clip(function, joints, layout, length), length), layout


def _rate(values: Float[Array, "frames *rest"], length: Length | None) -> Float[Array, "frames *rest"]:
    """The change over a quarter of the clip, at each frame's pace."""
    padded = jnp.concatenate([values[:1], values, values[-1:]])
    return (padded[2:] - padded[:-2]) * (jnp.asarray(len(values) if length is None else length, values.dtype) / 8)


def _offsets(vectors: Vectors, length: Length | None) -> Vectors:
    """From the mean over time, in units of the body's own amount of movement."""
    offsets = vectors - mean_frame(vectors, length)[None]
    amount = safe_sqrt(mean_frame(jnp.mean(offsets**2, (2, 3), keepdims=True), length))
    return 0.6 * offsets / (amount[None] + 0.02)


def _facing(vectors: Vectors, joints: Joints, layout: Layout) -> Vectors:
    """Turned about the vertical, frame by frame, so that x runs across the first body."""
    if layout.dimensions == 2 or not anatomy.sides(layout):
        return vectors
    right = unit(across(joints[:, :1], layout) * _GROUND, 0.01)[:, :, None]
    level = vectors[..., :1] * right * np.array([1, 0, -1], np.float32) + vectors[..., 2:] * right[..., ::-1]
    return level + vectors * (1 - _GROUND)


def _squash(values: Float[Array, "*shape"], size: Callable[[Array], Array] = norm) -> Float[Array, "*shape"]:
    """Takes about the square root of each size, so that a gesture and a run are on one scale."""
    return 2 * values / jnp.sqrt(size(values) + 0.1)


def _rows(joints: Joints, *features: Float[Array, "frames bodies ..."]) -> Rows:
    frames, bodies = joints.shape[:2]
    merged = jnp.concatenate([feature.reshape(frames, bodies, -1) for feature in features], -1)
    return merged * present(joints)[:, None] if bodies > 1 else merged
