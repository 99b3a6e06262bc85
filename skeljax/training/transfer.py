"""Starting a network from the weights of another."""

import jax
from flax import nnx

from skeljax.errors import SkeljaxError
from skeljax.models.custom import CustomNetwork
from skeljax.models.network import Network

_GIVES_CLASSES = nnx.Any(nnx.PathContains("head"), nnx.PathContains("classifier"))


def inherit(network: Network, source: Network) -> Network:
    """The network with the source's weights, except in the layers that give the classes and those the source lacks.

    Any other weights that do not fit are refused: left random, they would make the inherited ones worthless.
    """
    new, extractor = nnx.state(network, _GIVES_CLASSES, ...)
    trained = dict(jax.tree.leaves_with_path(nnx.state(source)))

    def choose(path: jax.tree_util.KeyPath, fresh: jax.Array) -> jax.Array:
        if path not in trained:
            return fresh
        if trained[path].shape == fresh.shape:
            return trained[path]
        changes = {(old, size) for old, size in zip(trained[path].shape, fresh.shape, strict=False) if old != size}
        if changes == {_class_counts(source, network)}:
            return fresh
        name = jax.tree_util.keystr(path[:-1], simple=True, separator=".")
        raise SkeljaxError(
            f"{name} has the shape {trained[path].shape} in the run to start from and {fresh.shape} here; "
            "use a module of the same sizes, or train without --init_from"
        )

    return nnx.merge(nnx.graphdef(network), new, jax.tree.map_with_path(choose, extractor))


def _class_counts(*networks: Network) -> tuple[int, ...]:
    """A user's module may give its classes from a layer of any name, which shows in an axis of this size."""
    return tuple(network.classes for network in networks if isinstance(network, CustomNetwork))
