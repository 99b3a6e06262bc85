"""The input features of Bhogal and Devendran (2023), section 2.1."""

import numpy as np
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray

from skeljax.preprocess.checks import check_count, check_length, check_shape
from skeljax.preprocess.frames import even_frames, random_frames
from skeljax.preprocess.padding import Length
from skeljax.preprocess.tree import centre_on_spine, tree_order
from skeljax.skeleton import Layout, load_layout

PAPER_FRAMES = 10


def paper_features(
    joints: Float[ArrayLike, "frames joints 3"],
    length: Length,
    *,
    layout: Layout | str = "kinect_v2",
    count: int = PAPER_FRAMES,
    centre: bool = False,
    key: PRNGKeyArray | None = None,
) -> Float[Array, "count columns"]:
    """A few frames of one body, each as the x, then the y, then the z of the joints along the tree walk.

    `features[i, axis * len(walk) + s] = joints[floor(i * length / count), walk[s], axis]`

    Args:
        joints: A padded clip of one body.
        length: How many of its frames are real.
        layout: Its joints. The walk has 49 steps for `kinect_v2`, which makes 147 columns.
        count: How many frames to take. The paper takes ten.
        centre: Whether to subtract the spine's position in the first of those frames. The paper does not.
        key: If given, a frame is drawn at random from each of `count` equal parts of the clip.

    Returns:
        (count, 3 * steps of the walk).

    >>> paper_features(np.zeros((300, 25, 3), np.float32), 103).shape
    (10, 147)
    """
    remedy = "pass clip.joints[:, 0] for the main actor, with the clip's own layout, and use jax.vmap for a batch"
    check_shape("paper_features's joints", joints, "frames", len(load_layout(layout).joints), 3, remedy=remedy)
    check_length("paper_features", length, np.shape(joints)[0])
    check_count("paper_features", count)
    poses = even_frames(joints, length, count=count) if key is None else random_frames(key, joints, length, count=count)
    if centre:
        poses = centre_on_spine(poses, layout=layout)
    return tree_order(poses, layout=layout)
