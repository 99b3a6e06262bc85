"""The views of a normalised clip that the multi-stream network reads, with a row for each frame and body.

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
from skeljax.preprocess.fusion import once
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
    distances = _to_landmarks(clip, layout, chosen)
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
    every = once(unit(bone_vectors(clip, layout), 0.01))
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


def summary_stream(
    joints: JointsLike, layout: Layout | str, chosen: Chosen = _ALL, length: Length | None = None
) -> Float[Array, "1 bodies features"]:
    """One row for the whole clip, which suits slow activities with no fixed order of events.

    For each joint: its mean position and range, its bone's mean direction, how much it strays and moves along each
    axis (as logarithms, so that small movements count), where it ends up, and its mean and least distances to six
    landmarks.

    Args:
        joints: (frames, bodies, joints, 3), from `normalize_clip`.
        layout: Its joints.
        chosen: The indices of the joints to describe. By default all.
        length: How many of its frames are real, if it is padded.

    Returns:
        (1, bodies, 33 * chosen).

    >>> summary_stream(jnp.ones((16, 1, 25, 3)), "kinect_v2").shape
    (1, 1, 825)
    """
    clip, layout = _checked("summary_stream", joints, layout, chosen, length)
    points, count = clip[:, :, chosen], len(clip) if length is None else length
    poses = 2 * _facing(points - centre(clip, layout)[:, :, None], clip, layout)
    bones = _facing(unit(bone_vectors(clip, layout), 0.01)[:, :, chosen], clip, layout)
    pose, path = mean_frame(poses, length), jnp.abs(_facing(points[1:] - points[:-1], clip[1:], layout)).sum(0)
    strays = safe_sqrt(mean_frame((poses - pose[None]) ** 2, length))
    ramp = (2 * jnp.arange(len(clip), dtype=clip.dtype) + 1) / count - 1
    # Flat, since XLA 0.10 crashes on this product and sum with the seven axes that it has in a batch.
    trend = 4.5 * mean_frame(points.reshape(len(clip), -1) * ramp[:, None], length).reshape(pose.shape)
    distances = jnp.log(_to_landmarks(clip, layout, chosen) + 0.1) + 0.7
    features = [pose, poses.min(0), poses.max(0), mean_frame(bones, length), 0.5 * _squash(trend)]
    features += [0.7 * jnp.log(10 * strays + 0.2), 0.7 * jnp.log(2.2 * path + 0.1)]
    features += [mean_frame(distances, length), distances.min(0)]
    return in_type_of(joints, _rows(clip, *(feature[None] for feature in features)))


def travel(joints: Joints, layout: Layout) -> Rows:
    """(frames, bodies, 6): each body's velocity, and its place on its own path, whatever that path's size."""
    place = centre(joints, layout)
    offsets = place - place.mean(0, keepdims=True)
    size = safe_sqrt(jnp.mean(offsets**2, (0, 2), keepdims=True)) + 0.15
    return 1.5 * _rows(joints, _squash(_rate(place, None)), offsets / size)


STREAMS: dict[str, Callable[[Joints, Layout, Chosen], Rows]] = {
    "joint": joint_stream,
    "bone": bone_stream,
    "motion": motion_stream,
    "summary": summary_stream,
}


def stream_width(name: str, chosen: int) -> int:
    """The features in a row of the named stream, for so many joints."""
    return {"joint": 3 + 15 * chosen, "bone": 10 * chosen, "motion": 7 * chosen, "summary": 33 * chosen}[name]


def _checked(
    function: str, joints: JointsLike, layout: Layout | str, chosen: Chosen, length: Length | None
) -> tuple[Joints, Layout]:
    layout = load_layout(layout)
    count = len(layout.joints)
    if not isinstance(chosen, slice) and (np.ndim(chosen) != 1 or not np.isin(chosen, range(-count, count)).all()):
        raise SkeljaxError(f"{function}'s chosen must be a row of indices of the layout's {count} joints, not {chosen}")
    return hold_last(checked_clip(function, joints, layout, length), length), layout


def _to_landmarks(joints: Joints, layout: Layout, chosen: Chosen) -> Float[Array, "frames bodies distances"]:
    offsets = joints[:, :, chosen][:, :, None] - joints[:, :1, anatomy.landmarks(layout), None]
    return once(norm(offsets).reshape(*joints.shape[:2], -1))


def _rate(values: Float[Array, "frames *rest"], length: Length | None) -> Float[Array, "frames *rest"]:
    """The change over a quarter of the clip, at each frame's pace."""
    padded = jnp.concatenate([values[:1], values, values[-1:]])
    return once((padded[2:] - padded[:-2]) * (jnp.asarray(len(values) if length is None else length, values.dtype) / 8))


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
    return once(level + vectors * (1 - _GROUND))


def _squash(values: Float[Array, "*shape"], size: Callable[[Array], Array] = norm) -> Float[Array, "*shape"]:
    """Takes about the square root of each size, so that a gesture and a run are on one scale."""
    return 2 * values / jnp.sqrt(size(values) + 0.1)


def _rows(joints: Joints, *features: Float[Array, "rows bodies ..."]) -> Float[Array, "rows bodies features"]:
    frames, bodies = features[0].shape[:2]
    merged = jnp.concatenate([once(feature).reshape(frames, bodies, -1) for feature in features], -1)
    return merged * present(joints)[:, None] if bodies > 1 else merged
