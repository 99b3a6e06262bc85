"""The input features of Bhogal and Devendran (2023), section 2.1."""

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from skeljax.errors import SkeljaxError
from skeljax.preprocess.frames import even_frames, random_frames
from skeljax.preprocess.tree import centre_on_spine, tree_order
from skeljax.skeleton import Layout

PAPER_FRAMES = 10


def paper_features(
    joints: Float[ArrayLike, "frames joints 3"],
    length: Int[ArrayLike, ""],
    *,
    layout: Layout | str = "kinect_v2",
    centre: bool = False,
    key: PRNGKeyArray | None = None,
) -> Float[Array, "10 columns"]:
    """Ten frames of one body, each as the x, then the y, then the z of the joints along the tree walk.

    `features[i, axis * len(walk) + s] = joints[floor(i * length / 10), walk[s], axis]`

    Args:
        joints: A padded clip of one body.
        length: How many of its frames are real.
        layout: Its joints. The walk has 49 steps for `kinect_v2`, which makes 147 columns.
        centre: Whether to subtract the spine's position in the first of the ten frames. The paper does not.
        key: If given, a frame is drawn at random from each tenth of the clip.

    >>> paper_features(jnp.zeros((300, 25, 3)), 103).shape
    (10, 147)
    """
    if jnp.ndim(joints) != 3:
        raise SkeljaxError(
            f"paper_features takes one body as (frames, joints, 3), not {jnp.shape(joints)}; "
            "pass clip.joints[:, 0] for the main actor, and use jax.vmap for a batch"
        )
    if key is None:
        poses = even_frames(joints, length, count=PAPER_FRAMES)
    else:
        poses = random_frames(key, joints, length, count=PAPER_FRAMES)
    if centre:
        poses = centre_on_spine(poses, layout=layout)
    return tree_order(poses, layout=layout)
