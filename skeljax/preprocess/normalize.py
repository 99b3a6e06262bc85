"""Taking place, size, heading and camera tilt out of a clip, from the clip alone."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from skeljax.preprocess import anatomy
from skeljax.preprocess.checks import checked_clip, in_type_of
from skeljax.preprocess.fusion import once
from skeljax.preprocess.geometry import Joints, JointsLike, bone_vectors, lengths_to_sum, norm, transform, unit
from skeljax.preprocess.padding import Length, hold_last, mean_frame, real_frames
from skeljax.skeleton import Layout, load_layout

_X, _Y, _ = np.eye(3, dtype=np.float32)


def normalize_clip(joints: JointsLike, layout: Layout | str, length: Length | None = None) -> Joints:
    """The clip centred on its first body, in units of body size and, in 3D, along that body's `body_axes`.

    All frames and bodies get the same transform, so falls, travel and the bodies' relative position are kept.

    Args:
        joints: (frames, bodies, joints, 3), in any unit.
        layout: Its joints.
        length: How many of its frames are real, if it is padded.

    Returns:
        The same shape. An absent body stays all zeros, and padding repeats the last real frame.

    >>> clip = jax.random.normal(jax.random.key(0), (8, 1, 25, 3))
    >>> in_metres, in_millimetres = normalize_clip(clip, "kinect_v2"), normalize_clip(1000 * clip, "kinect_v2")
    >>> jnp.allclose(in_metres, in_millimetres, atol=1e-4).item()
    True
    """
    layout = load_layout(layout)
    clip = hold_last(checked_clip("normalize_clip", joints, layout, length), length)
    centred = once((clip - mean_frame(centre(clip[:, 0], layout), length)) / body_size(clip, layout, length))
    turned = transform(centred, once(body_axes(centred[:, 0], layout, length))) if layout.dimensions == 3 else centred
    return in_type_of(joints, once(turned * present(clip)[:, None, None]))


def present(joints: Joints) -> Bool[Array, " bodies"]:
    """Which bodies are not all zeros."""
    return jnp.abs(joints).max((0, 2, 3)) > 0


def centre(body: Float[Array, "*frames joints 3"], layout: Layout) -> Float[Array, "*frames 3"]:
    """The middle of the hips, or the nearest thing to it that the layout has."""
    return _mean_of(body, anatomy.middle(layout))


def body_size(joints: Joints, layout: Layout, length: Length | None = None) -> Float[Array, ""]:
    """Three times the mean bone length, about half a person's height.

    The mean is weighted by length, so that fingers, eyes and absent bodies count for little or nothing.
    """
    lengths = mean_frame(lengths_to_sum(bone_vectors(joints, layout)), length)
    total = lengths.sum()
    return jnp.where(total > 0, 3 * jnp.sum(lengths**2) / jnp.where(total > 0, total, 1), 1)


def body_axes(
    body: Float[Array, "frames joints 3"], layout: Layout, length: Length | None = None
) -> Float[Array, "3 3"]:
    """A rotation whose rows point from the body's left to its right, up, and to its back, over the whole clip."""
    up = once(_up(body, layout, length))
    sideways = mean_frame(across(body, layout), length) + 1e-5 * _X  # the camera's axis, for a body without sides
    right = unit(sideways - up * jnp.sum(sideways * up), 1e-9)
    return jnp.stack([right, up, jnp.cross(right, up)])


def across(body: Float[Array, "*frames joints 3"], layout: Layout) -> Float[Array, "*frames 3"]:
    """From left to right through shoulders and hips, or else the first pair of joints. Zero if there is none."""
    sides = anatomy.sides(layout) or [(layout.root, layout.root)]
    return _mean_of(body, [pair[1] for pair in sides]) - _mean_of(body, [pair[0] for pair in sides])


def _up(body: Float[Array, "frames joints 3"], layout: Layout, length: Length | None) -> Float[Array, "3"]:
    """From feet to shoulders in the tallest frames, unless that is too far from the vertical to be a camera's tilt."""
    top, bottom = anatomy.find(layout, "shoulder", "neck", "head"), anatomy.find(layout, "ankle", "foot", "knee", "hip")
    if not (top and bottom):
        return jnp.asarray(_Y)
    axis = _mean_of(body, top) - _mean_of(body, bottom)
    tallest = jnp.sum(jax.nn.softmax(8 * axis[:, 1:2], axis=0, where=real_frames(axis, length)) * axis, 0)
    tallest /= norm(tallest)
    trust = jnp.clip((tallest[1] - 0.45) / 0.2, 0, 1)  # full up to 50 degrees, none from 63: that is a person lying
    return unit(trust * tallest + (1 - trust) * _Y)


def _mean_of(body: Float[Array, "*frames joints 3"], chosen: list[int]) -> Float[Array, "*frames 3"]:
    return jnp.stack([body[..., joint, :] for joint in chosen]).mean(0)
