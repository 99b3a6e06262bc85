"""Changes to a clip that need its layout: build, posture, jitter, hidden joints and the mirror.

Each function takes `joints` as (frames, bodies, joints, 3) and gives the same shape and type.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import ArrayLike, Bool, Float, PRNGKeyArray

from skeljax.preprocess import anatomy
from skeljax.preprocess.augment import signed_uniform
from skeljax.preprocess.checks import check_shape, checked_clip, in_type_of
from skeljax.preprocess.fusion import once
from skeljax.preprocess.geometry import Joints, JointsLike, bone_vectors, dot, safe_sqrt, unit
from skeljax.skeleton import Layout, load_layout


def rebuild(
    joints: JointsLike, layout: Layout | str, scales: Float[ArrayLike, " joints"], bends: Float[ArrayLike, "joints 3"]
) -> Joints:
    """Changes each bone's length and direction. The root stays where it is.

    Args:
        joints: The clip.
        layout: Its joints.
        scales: (joints,): the factor of the bone that ends at each joint.
        bends: (joints, 3): what is added to that bone's unit direction.

    >>> stick = Layout("stick", ("pelvis", "head"), (-1, 0))
    >>> upright = jnp.array([[[[0.0, 1, 0], [0, 2, 0]]]])
    >>> rebuild(upright, stick, jnp.array([1.0, 2.0]), jnp.zeros((2, 3)))[0, 0, :, 1].round().tolist()
    [1.0, 3.0]
    """
    layout = load_layout(layout)
    clip = checked_clip("rebuild", joints, layout)
    check_shape("rebuild's scales", scales, len(layout.joints))
    check_shape("rebuild's bends", bends, len(layout.joints), 3)
    scales, bends = jnp.asarray(scales, clip.dtype), jnp.asarray(bends, clip.dtype)
    bones = once(bone_vectors(clip, layout))
    lengths = safe_sqrt(dot(bones, bones))
    changed = unit(bones + lengths * bends[None, None]) * lengths * scales[:, None]
    moves = jnp.einsum("jk,fbkc->fbjc", anatomy.chains(layout).astype(np.float32), changed - bones)
    return in_type_of(joints, clip + moves)


def random_rebuild(
    key: PRNGKeyArray, joints: JointsLike, layout: Layout | str, *, scale: float = 0.1, bend: float = 0.18
) -> Joints:
    """Another build and posture. Left and right bones are scaled alike, and 2D bones stay in their plane.

    Args:
        key: Decides the draw.
        joints: The clip.
        layout: Its joints.
        scale: Each factor of `rebuild` is uniform within this distance of 1.
        bend: Each part of its bends is uniform within this distance of 0.

    >>> random_rebuild(jax.random.key(0), jnp.ones((8, 1, 25, 3)), "kinect_v2").shape
    (8, 1, 25, 3)
    """
    layout = load_layout(layout)
    clip, count = checked_clip("random_rebuild", joints, layout), len(layout.joints)
    drawn = signed_uniform(key, count, 4)
    scales = 1 + scale * drawn[np.minimum(np.arange(count), anatomy.opposites(layout)), 3]
    return in_type_of(joints, rebuild(clip, layout, scales, bend * drawn[:, :3] * _axes(layout)))


def random_noise(
    key: PRNGKeyArray, joints: JointsLike, layout: Layout | str, *, size: Float[ArrayLike, ""] = 0.04
) -> Joints:
    """A tracker's jitter: uniform noise, a twentieth of it five times as large. A pose of all zeros gets none.

    Args:
        key: Decides the draw.
        joints: The clip.
        layout: Its joints. A 2D one gets no noise in z.
        size: The level of the noise is uniform up to this, in the clip's unit.

    >>> random_noise(jax.random.key(0), jnp.zeros((8, 1, 25, 3)), "kinect_v2").any().item()
    False
    """
    layout = load_layout(layout)
    clip = checked_clip("random_noise", joints, layout)
    words = once(jax.random.bits(key, (clip.size // 3 + 1,), jnp.uint32))  # slow to draw, so each gives four numbers
    drawn = (jax.lax.bitcast_convert_type(words, jnp.int8).astype(jnp.float32) + 0.5) / 128
    level, noise = size * jnp.abs(drawn[0, 0]), drawn[1:].reshape(*clip.shape[:-1], 4)
    jitter = noise[..., :3] * jnp.where(noise[..., 3:] > 0.9, 5 * level, level) * _axes(layout)
    return in_type_of(joints, clip + jitter * (jnp.abs(clip).max((2, 3), keepdims=True) > 0))


def hide_joints(joints: JointsLike, layout: Layout | str, hidden: Bool[ArrayLike, " joints"]) -> Joints:
    """Moves each hidden joint onto its parent.

    Args:
        joints: The clip.
        layout: Its joints.
        hidden: (joints,), true for those to hide.

    >>> stick = Layout("stick", ("pelvis", "head"), (-1, 0))
    >>> hide_joints(jnp.array([[[[0.0, 1, 0], [0, 2, 0]]]]), stick, jnp.array([False, True]))[0, 0, :, 1].tolist()
    [1.0, 1.0]
    """
    layout = load_layout(layout)
    clip = checked_clip("hide_joints", joints, layout)
    check_shape("hide_joints's hidden", hidden, len(layout.joints), remedy="give true or false for each joint")
    return in_type_of(joints, jnp.where(jnp.asarray(hidden)[:, None], clip[:, :, anatomy.parents(layout)], clip))


def random_hide_joints(key: PRNGKeyArray, joints: JointsLike, layout: Layout | str, *, rate: float = 0.02) -> Joints:
    """Joints that the tracker never found.

    Args:
        key: Decides the draw.
        joints: The clip.
        layout: Its joints.
        rate: The probability of each joint's being hidden, for the whole clip.

    >>> random_hide_joints(jax.random.key(0), jnp.ones((8, 1, 25, 3)), "kinect_v2").shape
    (8, 1, 25, 3)
    """
    layout = load_layout(layout)
    clip = checked_clip("random_hide_joints", joints, layout)
    hidden = once(jax.random.bernoulli(key, jnp.float32(rate), (len(layout.joints),)))
    return in_type_of(joints, hide_joints(clip, layout, hidden))


def mirror(joints: JointsLike, layout: Layout | str) -> Joints:
    """The same action with the other side of the body. That may be another class, so it has no random form.

    Args:
        joints: The clip.
        layout: Its joints, whose left and right are swapped.

    >>> arms = Layout("arms", ("neck", "left_hand", "right_hand"), (-1, 0, 0))
    >>> mirror(jnp.array([[[[0.0, 1, 0], [-1, 2, 0], [1, 0, 0]]]]), arms)[0, 0, 1:, :2].tolist()
    [[-1.0, 0.0], [1.0, 2.0]]
    """
    layout = load_layout(layout)
    clip = checked_clip("mirror", joints, layout)
    return in_type_of(joints, clip[:, :, anatomy.opposites(layout)] * np.array([-1, 1, 1], np.float32))


def _axes(layout: Layout) -> Float[np.ndarray, "3"]:
    return np.array([1, 1, layout.dimensions == 3], np.float32)
