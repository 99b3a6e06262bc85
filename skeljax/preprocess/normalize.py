"""Taking place, size, heading and camera tilt out of a clip, from the clip alone."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from skeljax.preprocess import anatomy
from skeljax.preprocess.geometry import Joints, bone_vectors, lengths_to_sum, norm, transform, unit
from skeljax.skeleton import Layout

_X, _Y, _ = np.eye(3, dtype=np.float32)


def normalize_clip(joints: Joints, layout: Layout) -> Joints:
    """The clip centred on its first body, in units of body size and, in 3D, along that body's `body_axes`.

    All frames and bodies get the same transform, so falls, travel and the bodies' relative position are kept.
    An absent body stays all zeros.
    """
    centred = (joints - centre(joints[:, 0], layout).mean(0)) / body_size(joints, layout)
    turned = transform(centred, body_axes(centred[:, 0], layout)) if layout.dimensions == 3 else centred
    return turned * present(joints)[:, None, None]


def present(joints: Joints) -> Bool[Array, " bodies"]:
    """Which bodies are not all zeros."""
    return jnp.abs(joints).max((0, 2, 3)) > 0


def centre(body: Float[Array, "*frames joints 3"], layout: Layout) -> Float[Array, "*frames 3"]:
    """The middle of the hips, or the nearest thing to it that the layout has."""
    return _mean_of(body, anatomy.find(layout, "hip", "pelvis", "spine", "shoulder") or [layout.root])


def body_size(joints: Joints, layout: Layout) -> Float[Array, ""]:
    """Three times the mean bone length, about half a person's height.

    The mean is weighted by length, so that fingers, eyes and absent bodies count for little or nothing.
    """
    lengths = lengths_to_sum(bone_vectors(joints, layout)).mean(0)
    total = lengths.sum()
    return jnp.where(total > 0, 3 * jnp.sum(lengths**2) / jnp.where(total > 0, total, 1), 1)


def body_axes(body: Float[Array, "frames joints 3"], layout: Layout) -> Float[Array, "3 3"]:
    """A rotation whose rows point from the body's left to its right, up, and to its back, over the whole clip."""
    up = _up(body, layout)
    sideways = across(body, layout).mean(0) + 1e-5 * _X  # the camera's axis, for a body without sides
    right = unit(sideways - up * jnp.sum(sideways * up), 1e-9)
    return jnp.stack([right, up, jnp.cross(right, up)])


def across(body: Float[Array, "*frames joints 3"], layout: Layout) -> Float[Array, "*frames 3"]:
    """From left to right through shoulders and hips, or else the first pair of joints. Zero if there is none."""
    named = [pair for name in ("shoulder", "hip") if len(pair := anatomy.find(layout, name)) == 2]
    sides = named or anatomy.pairs(layout)[:1] or [(layout.root, layout.root)]
    return _mean_of(body, [pair[1] for pair in sides]) - _mean_of(body, [pair[0] for pair in sides])


def _up(body: Float[Array, "frames joints 3"], layout: Layout) -> Float[Array, "3"]:
    """From feet to shoulders in the tallest frames, unless that is too far from the vertical to be a camera's tilt."""
    top, bottom = anatomy.find(layout, "shoulder", "neck", "head"), anatomy.find(layout, "ankle", "foot", "knee", "hip")
    if not (top and bottom):
        return jnp.asarray(_Y)
    axis = _mean_of(body, top) - _mean_of(body, bottom)
    tallest = jnp.sum(jax.nn.softmax(8 * axis[:, 1:2], axis=0) * axis, 0)
    tallest /= norm(tallest)
    trust = jnp.clip((tallest[1] - 0.45) / 0.2, 0, 1)  # full up to 50 degrees, none from 63: that is a person lying
    return unit(trust * tallest + (1 - trust) * _Y)


def _mean_of(body: Float[Array, "*frames joints 3"], chosen: list[int]) -> Float[Array, "*frames 3"]:
    return jnp.stack([body[..., joint, :] for joint in chosen]).mean(0)
