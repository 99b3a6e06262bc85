"""Pure functions on one clip. Each works under `jax.jit`, `jax.vmap`, `jax.lax.scan` and `jax.grad`.

The type of float that goes in comes out, padding after `length` frames changes nothing before it, and a wrong shape
is refused.
"""

from skeljax.preprocess.augment import mix, random_rotate, random_stretch, rotate, stretch
from skeljax.preprocess.body import hide_joints, mirror, random_hide_joints, random_noise, random_rebuild, rebuild
from skeljax.preprocess.frames import even_frames, random_frames
from skeljax.preprocess.gaps import fill_gaps
from skeljax.preprocess.normalize import normalize_clip
from skeljax.preprocess.paper import paper_features
from skeljax.preprocess.resampling import follow_motion, random_resample, resample
from skeljax.preprocess.streams import bone_stream, joint_stream, motion_stream, summary_stream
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
    "summary_stream",
    "tree_order",
    "tree_walk",
]
