"""Runs a trained network on the local devices: one clip with the least delay, or many at the highest rate."""

import functools

import jax
import numpy as np

from skeljax.data.dataset import Dataset
from skeljax.data.packing import ClipArrays
from skeljax.models.forward import Forward, as_function
from skeljax.models.network import Network, Output

FEW = 16  # up to this many clips, one at a time is sooner done than a full batch


class Runner:
    """Only two shapes are ever compiled, a single clip and a full batch, whatever the clips' lengths."""

    def __init__(self, network: Network) -> None:
        self.network = network
        function, weights = as_function(network)
        self._call = functools.partial(jax.jit(function), jax.device_put(weights))

    def __call__(self, dataset: Dataset) -> Output:
        if len(dataset) > FEW:
            return self._forward(dataset)
        shape = self.network.frames, self.network.bodies
        outputs = [self.one(dataset.sample(index, *shape)) for index in range(len(dataset))]
        return Output(*map(np.stack, zip(*outputs, strict=True)))

    def one(self, clip: ClipArrays) -> Output:
        """The logits and the embedding of a single clip, whose arrays have no batch axis."""
        logits, embedding = self._call(ClipArrays(*(np.asarray(values)[None] for values in clip)))
        return Output(np.asarray(logits)[0], np.asarray(embedding)[0])

    @functools.cached_property
    def _forward(self) -> Forward:
        return Forward(self.network, jax.local_devices())
