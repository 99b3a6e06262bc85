"""A network described in plain data, so that a run can say which to build without holding code."""

from dataclasses import dataclass
from typing import Any

import jax
from flax import nnx

from skeljax import devices
from skeljax.errors import SkeljaxError
from skeljax.models.custom import CustomNetwork
from skeljax.models.detector import Detector
from skeljax.models.multistream import MultiStream
from skeljax.models.network import Network
from skeljax.models.paper import PaperNetwork
from skeljax.skeleton import Layout

_NETWORKS: dict[str, Any] = {"multistream": MultiStream, "paper": PaperNetwork, "detector": Detector}


@dataclass(frozen=True)
class Architecture:
    model: str  # multistream, paper, or custom for a user's own module
    layout: Layout
    classes: int
    options: dict[str, Any]  # the constructor's keywords

    @devices.outside_callers_mesh()
    def initialize(self, seed: int, module: Any = None) -> Network:
        """The network with random weights."""
        if self.model == "custom":
            return self._wrap(module, seed)
        # One program compiles much sooner than one for each array.
        graph, state = jax.jit(lambda key: nnx.split(self._construct(key)))(jax.random.key(seed, impl="rbg"))
        return nnx.merge(graph, state)

    @devices.outside_callers_mesh()
    def outline(self, module: Any = None) -> Network:
        """The network with the shapes of its weights, ready to be given their values."""
        if self.model == "custom":
            return self._wrap(module, 0)
        return nnx.merge(*jax.eval_shape(lambda: nnx.split(self._construct(jax.random.key(0, impl="rbg")))))

    def _construct(self, key: jax.Array) -> Network:
        return _NETWORKS[self.model](self.layout, self.classes, **self.options, rngs=nnx.Rngs(key))

    def _wrap(self, module: Any, seed: int) -> Network:
        if module is None:
            raise SkeljaxError("this run was trained with a module of your own; use skeljax.load(run, module=...)")
        return CustomNetwork(module, self.layout, self.classes, **self.options, rngs=nnx.Rngs(seed))
