"""Pure functions on one padded clip and its length. Each works under `jax.jit` and `jax.vmap`."""

from skeljax.preprocess.frames import even_frames, random_frames
from skeljax.preprocess.gaps import fill_gaps
from skeljax.preprocess.paper import paper_features
from skeljax.preprocess.tree import centre_on_spine, tree_order, tree_walk

__all__ = ["centre_on_spine", "even_frames", "fill_gaps", "paper_features", "random_frames", "tree_order", "tree_walk"]
