"""A network's outputs for many clips, as validation, evaluation and prediction all compute them."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from flax import nnx
from jaxtyping import Array

from skeljax import devices
from skeljax.data.dataset import Dataset
from skeljax.data.packing import ClipArrays
from skeljax.models.network import Network, Result
from skeljax.skeleton import Layout

BATCH = 128


@functools.lru_cache(maxsize=16)
def _function(graph: nnx.GraphDef, structure: Any) -> Callable[[list[Array], ClipArrays], Result]:
    def apply(weights: list[Array], inputs: ClipArrays) -> Result:
        network = nnx.merge(graph, jax.tree.unflatten(structure, weights))
        output = network(network.preprocess_batch(inputs))
        return Result(output.logits, output.embedding, network.signs(inputs, output))

    return apply


def as_function(network: Network) -> tuple[Callable[[list[Array], ClipArrays], Result], list[Array]]:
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
        self._reader = network.reader
        self._function, weights = as_function(network)
        self._weights = devices.replicate(weights, self._mesh)

    def __call__(self, dataset: Dataset) -> Result:
        return self.over(self._reader(dataset), len(dataset))

    @devices.outside_callers_mesh()
    def over(self, gather: devices.Gather, count: int) -> Result:
        """The outputs for `count` clips, which `gather` gives by their indices."""
        return devices.map_rows(self._function, self._weights, gather, count, self._mesh, BATCH)


def program_text(network: Network, layout: Layout) -> str:
    """What the network computes, without its weights: it changes when the code does."""
    function, weights = as_function(network)
    joints = np.zeros((1, network.frames, network.bodies, len(layout.joints), 3), np.float32)
    return jax.jit(function).lower(weights, ClipArrays.of(joints)).as_text()
