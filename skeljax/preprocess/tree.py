"""Ordering joints by a walk of the body's tree, so that neighbours in an array are neighbours in the body."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from skeljax.preprocess.checks import check_shape
from skeljax.skeleton import Layout, load_layout


@functools.cache
def tree_walk(layout: Layout | str = "kinect_v2") -> tuple[int, ...]:
    """The `2 * joints - 1` steps of a walk along every bone and back, from the spine (or else the root).

    At a fork it goes towards the head first and the pelvis last, and otherwise centre, right, left.
    For `kinect_v2` this is the order of Bhogal and Devendran (2023), section 2.1.

    Args:
        layout: The joints and their tree.

    Returns:
        The index of the joint at each step.

    >>> walk = tree_walk("kinect_v2")
    >>> len(walk), walk[:7]
    (49, (1, 20, 2, 3, 2, 20, 8))
    """
    tree = load_layout(layout)

    def turn(branch: list[int]) -> tuple[bool, bool, int]:
        names = {tree.joints[joint] for joint in branch}
        return "head" not in names, "pelvis" in names, ("centre", "right", "left").index(tree.side(branch[0]))

    def walk(joint: int, came_from: int | None) -> list[int]:
        branches = [walk(other, joint) for other in sorted(tree.neighbours(joint)) if other != came_from]
        return [joint, *(step for branch in sorted(branches, key=turn) for step in (*branch, joint))]

    return tuple(walk(_spine(tree), None))


def tree_order(
    joints: Float[ArrayLike, "*frames joints 3"], *, layout: Layout | str = "kinect_v2"
) -> Float[Array, "*frames columns"]:
    """Each pose as a row: the x of the joints along `tree_walk`, then their y, then their z.

    `out[..., axis * len(walk) + s] = joints[..., walk[s], axis]`

    Args:
        joints: Poses, as (..., joints, 3).
        layout: Their joints.

    Returns:
        (..., 3 * steps of the walk).

    >>> tree_order(jnp.zeros((10, 20, 3)), layout="kinect_v1").shape
    (10, 117)
    """
    count = len(load_layout(layout).joints)
    check_shape("tree_order's joints", joints, ..., count, 3, remedy="pass the clip's own layout")
    columns = 3 * np.array(tree_walk(layout)) + np.arange(3)[:, None]
    return jnp.take(jax.lax.collapse(jnp.asarray(joints), -2), columns.ravel(), axis=-1, mode="clip")


def centre_on_spine(
    joints: Float[ArrayLike, "frames joints 3"], *, layout: Layout | str = "kinect_v2"
) -> Float[Array, "frames joints 3"]:
    """Moves the first frame's spine (or else root) to the origin: `joints - joints[0, spine]`.

    Args:
        joints: One body, as (frames, joints, 3).
        layout: Its joints.

    Returns:
        The same shape.

    >>> centre_on_spine(jnp.arange(150.0).reshape(2, 25, 3))[:, 1].tolist()
    [[0.0, 0.0, 0.0], [75.0, 75.0, 75.0]]
    """
    layout, clip = load_layout(layout), jnp.asarray(joints)
    remedy = "pass one body, with its own layout"
    check_shape("centre_on_spine's joints", clip, "frames", len(layout.joints), 3, remedy=remedy)
    return clip - clip[0, _spine(layout)]


def _spine(layout: Layout) -> int:
    return layout.joints.index("spine") if "spine" in layout.joints else layout.root
