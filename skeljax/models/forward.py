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
from skeljax.models.traces import traced_once
from skeljax.skeleton import Layout

BATCH = 128

Function = Callable[[list[Array], ClipArrays], Result]


def as_function(network: Network, *, from_cache: bool = True) -> tuple[Function, list[Array]]:
    """A pure function of a flat list of weights, which is the cheapest to call, and those weights.

    Networks of one shape get the same function, and so share what is compiled. In a command its trace may come
    `from_cache`, and it then suits `jax.jit` alone.
    """
    graph, state = nnx.split(network)
    weights, structure = jax.tree.flatten(state)
    return _function(graph, structure, from_cache), weights


@functools.lru_cache(maxsize=16)
def _function(graph: nnx.GraphDef, structure: Any, from_cache: bool) -> Function:
    def apply(weights: list[Array], inputs: ClipArrays) -> Result:
        network = nnx.merge(graph, jax.tree.unflatten(structure, weights))
        output = network(network.preprocess_batch(inputs))
        return Result(output.logits, output.embedding, network.signs(inputs, output))

    return traced_once(apply, graph, Result) if from_cache else apply


class Forward:
    """Runs a network on data sets in batches of one shape, spread over the devices `over`."""

    @devices.outside_callers_mesh()
    def __init__(self, network: Network, over: Sequence[Any]) -> None:
        self._mesh = devices.make_mesh(over, BATCH)
        self._reader, self._tuning = network.reader, network.tuning
        self._function, weights = as_function(network)
        self._weights = devices.replicate(weights, self._mesh)

    def __call__(self, dataset: Dataset) -> Result:
        """The outputs for each clip, as NumPy arrays."""
        return self.over(self._reader(dataset), len(dataset))

    @devices.outside_callers_mesh()
    def over(self, gather: devices.Gather, count: int) -> Result:
        """The outputs for `count` clips, which `gather` gives by their indices."""
        return devices.map_rows(self._function, self._weights, gather, count, self._mesh, BATCH, self._tuning)

    @devices.outside_callers_mesh()
    def compile_ahead(self, dataset: Dataset) -> None:
        """Begins to compile for clips like these, on another thread. It serves any network of this one's shape."""
        gather = self._reader(dataset.subset([0]))
        devices.compile_rows_ahead(self._function, self._weights, gather, self._mesh, BATCH, self._tuning)


def program_text(network: Network, layout: Layout) -> str:
    """What the network computes, without its weights: it changes when the code does."""
    function, weights = as_function(network)
    joints = np.zeros((1, network.frames, network.bodies, len(layout.joints), 3), np.float32)
    return jax.jit(function).lower(weights, ClipArrays.of(joints)).as_text()
