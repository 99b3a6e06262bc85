"""Pure functions on one padded clip and its length. Each works under `jax.jit` and `jax.vmap`."""

from skeljax.preprocess.augment import (
    follow_motion,
    hide_joints,
    mirror,
    mix,
    random_hide_joints,
    random_noise,
    random_rebuild,
    random_resample,
    random_rotate,
    random_stretch,
    rebuild,
    resample,
    rotate,
    stretch,
)
from skeljax.preprocess.frames import even_frames, random_frames
from skeljax.preprocess.gaps import fill_gaps
from skeljax.preprocess.normalize import normalize_clip
from skeljax.preprocess.paper import paper_features
from skeljax.preprocess.streams import bone_stream, joint_stream, motion_stream
from skeljax.preprocess.tree import centre_on_spine, tree_order, tree_walk

__all__ = [
    "bone_stream",
    "centre_on_spine",
    "even_frames",
    "fill_gaps",
    "follow_motion",
    "hide_joints",
    "joint_stream",
    "mirror",
    "mix",
    "motion_stream",
    "normalize_clip",
    "paper_features",
    "random_frames",
    "random_hide_joints",
    "random_noise",
    "random_rebuild",
    "random_resample",
    "random_rotate",
    "random_stretch",
    "rebuild",
    "resample",
    "rotate",
    "stretch",
    "tree_order",
    "tree_walk",
]
