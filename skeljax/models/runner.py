"""Runs a trained network on the local devices: one clip with the least delay, or many at the highest rate."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jaxtyping import Float

from skeljax import compiling
from skeljax.data.dataset import Dataset
from skeljax.data.packing import ClipArrays
from skeljax.models.forward import Forward, as_function
from skeljax.models.network import Network, Output, Result

FEW = 16  # up to this many clips, one at a time is sooner done than a full batch


class Runner:
    """Only two shapes are ever compiled, a single clip and a full batch, whatever the clips' lengths."""

    def __init__(self, network: Network) -> None:
        self.network = network
        function, weights = as_function(network)
        jitted = jax.jit(function, compiler_options=compiling.options(network.tuning))
        self._call = functools.partial(jitted, jax.device_put(weights))

    def __call__(self, dataset: Dataset) -> Result:
        return self._run(self.network.reader(dataset), len(dataset))

    def logits(self, clips: ClipArrays) -> Float[np.ndarray, "clips classes"]:
        """The logits of a batch of any size that is sampled already, as a stream's windows are."""
        return self._run(lambda rows: ClipArrays(*(values[rows] for values in clips)), len(clips.joints)).logits

    def one(self, clip: ClipArrays) -> Output:
        """The logits and the embedding of a single clip, whose arrays have no batch axis."""
        return Output(*self._one(clip)[:2])

    def _one(self, clip: ClipArrays) -> Result:
        result = self._call(ClipArrays(*(np.asarray(values)[None] for values in clip)))
        return Result(*(np.asarray(values)[0] for values in result))

    def _run(self, gather: Callable[[Any], ClipArrays], count: int) -> Result:
        if count > FEW:
            return self._forward.over(gather, count)
        return Result(*map(np.stack, zip(*(self._one(gather(index)) for index in range(count)), strict=True)))

    @functools.cached_property
    def _forward(self) -> Forward:
        return Forward(self.network, jax.local_devices())
