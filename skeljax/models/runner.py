"""Runs a trained network on the local devices: one clip with the least delay, or many at the highest rate."""

import functools

import jax
import numpy as np
from jaxtyping import Float

from skeljax import compiling
from skeljax.data.dataset import Dataset
from skeljax.data.packing import ClipArrays
from skeljax.devices import Gather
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

    def __call__(self, dataset: Dataset, *, batched: bool = False) -> Result:
        """The outputs for each clip, as NumPy arrays. `batched` is as for `logits`."""
        return self._run(self.network.reader(dataset), len(dataset), batched)

    def logits(self, gather: Gather, count: int, *, batched: bool = False) -> Float[np.ndarray, "clips classes"]:
        """The logits of `count` clips that `gather` gives by their indices, as a stream gives its windows.

        With `batched` even a few go through a full batch, so that the program for a single clip is not compiled too.
        """
        return self._run(gather, count, batched).logits

    def one(self, clip: ClipArrays) -> Output:
        """The logits and the embedding of a single clip, whose arrays have no batch axis."""
        logits, embedding, _ = self._call(ClipArrays(*(np.asarray(values)[None] for values in clip)))
        return Output(np.asarray(logits)[0], np.asarray(embedding)[0])

    def _run(self, gather: Gather, count: int, batched: bool) -> Result:
        if batched or count > FEW:
            return self._forward.over(gather, count)
        results = [self._call(gather(index)) for index in np.arange(count)[:, None]]
        return Result(*map(np.concatenate, zip(*results, strict=True)))

    @functools.cached_property
    def _forward(self) -> Forward:
        return Forward(self.network, jax.local_devices())
