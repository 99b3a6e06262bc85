"""Starting a network from the weights of another."""

import jax
from flax import nnx

from skeljax.models.network import Network

_NEW = nnx.Any(nnx.PathContains("head"), nnx.PathContains("classifier"))


def inherit(network: Network, source: Network) -> Network:
    """The network with the source's extractor. What gives the classes, and what the source lacks, stays as it is."""
    new, extractor = nnx.state(network, _NEW, ...)
    trained = dict(jax.tree.leaves_with_path(nnx.state(source)))

    def choose(path: jax.tree_util.KeyPath, fresh: jax.Array) -> jax.Array:
        return trained[path] if path in trained and trained[path].shape == fresh.shape else fresh

    return nnx.merge(nnx.graphdef(network), new, jax.tree.map_with_path(choose, extractor))
