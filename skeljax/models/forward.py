"""A network's outputs for many clips, as validation, evaluation and prediction all compute them."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from flax import nnx
from jaxtyping import Array, Int

from skeljax import devices
from skeljax.data.dataset import Dataset
from skeljax.data.packing import ClipArrays
from skeljax.models.network import Network, Output
from skeljax.skeleton import Layout

BATCH = 128


@functools.lru_cache(maxsize=16)
def _function(graph: nnx.GraphDef, structure: Any) -> Callable[[list[Array], ClipArrays], Output]:
    def apply(weights: list[Array], inputs: ClipArrays) -> Output:
        network = nnx.merge(graph, jax.tree.unflatten(structure, weights))
        return network(network.preprocess_batch(inputs))

    return apply


def as_function(network: Network) -> tuple[Callable[[list[Array], ClipArrays], Output], list[Array]]:
    """A pure function of a flat list of weights, which is the cheapest to call, and those weights.

    Networks of one shape get the same function, and so share what is compiled.
    """
    graph, state = nnx.split(network)
    weights, structure = jax.tree.flatten(state)
    return _function(graph, structure), weights


class Forward:
    """Runs a network on data sets in batches of one shape, spread over the given devices."""

    @devices.outside_callers_mesh()
    def __init__(self, network: Network, over: Sequence[Any]) -> None:
        self._mesh = devices.make_mesh(over, BATCH)
        self._shape = network.frames, network.bodies
        self._function, weights = as_function(network)
        self._weights = devices.replicate(weights, self._mesh)

    @devices.outside_callers_mesh()
    def __call__(self, dataset: Dataset) -> Output:
        def gather(rows: Int[np.ndarray, " rows"]) -> Any:
            return dataset.sample(rows, *self._shape)

        return devices.map_rows(self._function, self._weights, gather, len(dataset), self._mesh, BATCH)


def program_text(network: Network, layout: Layout) -> str:
    """What the network computes, without its weights: it changes when the code does."""
    function, weights = as_function(network)
    joints = np.zeros((1, network.frames, network.bodies, len(layout.joints), 3), np.float32)
    return jax.jit(function).lower(weights, ClipArrays.of(joints)).as_text()
