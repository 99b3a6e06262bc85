"""Vectors and bones. Sums over x, y and z are written out, which XLA fuses where it would not a tiny matmul."""

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from skeljax.preprocess import anatomy
from skeljax.skeleton import Layout

Joints = Float[Array, "frames bodies joints 3"]
JointsLike = Float[ArrayLike, "frames bodies joints 3"]  # JAX's or NumPy's


def dot(first: Float[Array, "*shape 3"], second: Float[Array, "*shape 3"]) -> Float[Array, "*shape 1"]:
    """The scalar product of each pair of vectors."""
    return first[..., :1] * second[..., :1] + first[..., 1:2] * second[..., 1:2] + first[..., 2:] * second[..., 2:]


def norm(vectors: Float[Array, "*shape 3"], least: float = 1e-6) -> Float[Array, "*shape 1"]:
    """Lengths, smoothly kept from falling below `least`."""
    return jnp.sqrt(dot(vectors, vectors) + least**2)


def safe_sqrt(squares: Float[Array, "*shape"]) -> Float[Array, "*shape"]:
    """The square root, with a gradient of 0 at 0, where the true one is infinite and turns into NaN."""
    is_zero = squares == 0
    return jnp.where(is_zero, 0, jnp.sqrt(jnp.where(is_zero, 1, squares)))


def lengths_to_sum(vectors: Float[Array, "*shape channels"]) -> Float[Array, "*shape"]:
    """Plain lengths, in the form that XLA runs four times as fast as `norm` where a sum follows."""
    return safe_sqrt(jnp.sum(vectors * vectors, -1))


def unit(vectors: Float[Array, "*shape 3"], least: float = 1e-6) -> Float[Array, "*shape 3"]:
    """Directions, which fade to zero for vectors shorter than `least`."""
    return vectors / norm(vectors, least)


def transform(points: Float[Array, "*shape 3"], matrix: Float[Array, "3 3"]) -> Float[Array, "*shape 3"]:
    """`matrix @ point` for every point."""
    return points[..., :1] * matrix[:, 0] + points[..., 1:2] * matrix[:, 1] + points[..., 2:] * matrix[:, 2]


def bone_vectors(joints: Float[Array, "*shape joints 3"], layout: Layout) -> Float[Array, "*shape joints 3"]:
    """From each joint's parent to the joint. The root's is zero."""
    return joints - joints[..., anatomy.parents(layout), :]
