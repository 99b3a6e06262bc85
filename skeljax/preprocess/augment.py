"""Changes of viewpoint and proportions, and mixup. A `random_` function draws the arguments of a deterministic one.

Unless it says otherwise, a function takes `joints` as (frames, bodies, joints, 3) and gives the same shape and type.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray

from skeljax.preprocess.checks import check_shape, checked_clip, in_type_of, widened
from skeljax.preprocess.fusion import once
from skeljax.preprocess.geometry import Joints, JointsLike, transform
from skeljax.preprocess.padding import Length, hold_last, mean_frame


def rotate(joints: Float[ArrayLike, "*points 3"], angles: Float[ArrayLike, "3"]) -> Float[Array, "*points 3"]:
    """Turns points about the origin.

    Args:
        joints: (..., 3).
        angles: Yaw (about y), then pitch (x), then roll (z), in radians.

    >>> rotate(jnp.array([0.0, 0, 1]), jnp.array([jnp.pi / 2, 0, 0])).round().astype(int).tolist()
    [1, 0, 0]
    """
    check_shape("rotate's joints", joints, ..., 3, remedy="give 2D data a z of 0")
    check_shape("rotate's angles", angles, 3)
    points = widened(joints)
    angles = jnp.asarray(angles, points.dtype)
    cos, sin = once((jnp.cos(angles), jnp.sin(angles)))
    yaw = jnp.array([[cos[0], 0, sin[0]], [0, 1, 0], [-sin[0], 0, cos[0]]])
    pitch = jnp.array([[1, 0, 0], [0, cos[1], -sin[1]], [0, sin[1], cos[1]]])
    roll = jnp.array([[cos[2], -sin[2], 0], [sin[2], cos[2], 0], [0, 0, 1]])
    return in_type_of(joints, transform(points, once(transform(transform(yaw.T, pitch), roll).T)))


def random_rotate(
    key: PRNGKeyArray, joints: JointsLike, *, yaw: float = 0.6, pitch: float = 0.2, roll: float = 0.12
) -> Joints:
    """Another viewpoint.

    Args:
        key: Decides the draw.
        joints: The clip.
        yaw, pitch, roll: Each angle of `rotate` is uniform within this limit. For 2D data, give a yaw and pitch of 0.

    >>> turned = random_rotate(jax.random.key(0), jnp.ones((8, 1, 25, 3)), pitch=0.0, roll=0.0)
    >>> turned[0, 0, 0, 1].item()  # heights stay
    1.0
    """
    clip = checked_clip("random_rotate", joints)
    return in_type_of(joints, rotate(clip, signed_uniform(key, 3) * jnp.array([yaw, pitch, roll], jnp.float32)))


def stretch(
    joints: JointsLike, axes: Float[ArrayLike, "3"], motion: Float[ArrayLike, ""], length: Length | None = None
) -> Joints:
    """Scales the three axes, and every joint's movement about its mean position.

    Args:
        joints: The clip.
        axes: The factors of x, y and z.
        motion: The factor of movement.
        length: How many of its frames are real, if it is padded.

    >>> stretch(jnp.arange(6.0).reshape(2, 1, 1, 3), jnp.ones(3), 2.0)[:, 0, 0, 0].tolist()
    [-1.5, 4.5]
    """
    clip = hold_last(checked_clip("stretch", joints, length=length), length)
    check_shape("stretch's axes", axes, 3)
    check_shape("stretch's motion", motion)
    mean = mean_frame(clip, length)[None]
    return in_type_of(joints, (mean + (clip - mean) * motion) * jnp.asarray(axes, clip.dtype))


def random_stretch(
    key: PRNGKeyArray, joints: JointsLike, length: Length | None = None, *, axes: float = 0.15, motion: float = 0.3
) -> Joints:
    """Other proportions, and a larger or smaller performance.

    Args:
        key: Decides the draw.
        joints: The clip.
        length: How many of its frames are real, if it is padded.
        axes, motion: Each factor of `stretch` is uniform within this distance of 1.

    >>> jnp.abs(random_stretch(jax.random.key(0), jnp.ones((8, 1, 25, 3))) - 1).max().item() < 0.15
    True
    """
    clip, drawn = checked_clip("random_stretch", joints, length=length), signed_uniform(key, 4)
    return in_type_of(joints, stretch(clip, 1 + axes * drawn[:3], 1 + motion * drawn[3], length))


def mix(
    first: Float[ArrayLike, "*shape"], second: Float[ArrayLike, "*shape"], share: Float[ArrayLike, ""]
) -> Float[Array, "*shape"]:
    """Mixup (Zhang and others, 2018). Labels must be mixed alike.

    Args:
        first, second: Two arrays of one shape.
        share: How much of the second is taken. The rest is the first's.

    >>> mix(jnp.zeros(2), jnp.array([4.0, 8.0]), 0.25).tolist()
    [1.0, 2.0]
    """
    check_shape("mix's second", second, *np.shape(first), remedy="resample both clips to one length")
    check_shape("mix's share", share)
    start, end = widened(first), widened(second)
    return in_type_of(first, start + (end - start) * jnp.asarray(share, start.dtype))


def signed_uniform(key: PRNGKeyArray, *shape: int) -> Array:
    """Uniform from -1 to 1. Always float32, so that a key gives the same change in every type."""
    return once(jax.random.uniform(key, shape, jnp.float32, minval=-1))
