"""A network described in plain data, so that a run can say which to build without holding code."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from flax import nnx
from jaxtyping import ArrayLike, UInt32

from skeljax import compiling, devices
from skeljax.errors import SkeljaxError
from skeljax.models.custom import CustomNetwork
from skeljax.models.detector import Detector
from skeljax.models.keys import cheap_key
from skeljax.models.multistream import MultiStream
from skeljax.models.network import Network
from skeljax.models.paper import PaperNetwork
from skeljax.skeleton import Layout

Seed = UInt32[ArrayLike, ""]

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
        return nnx.merge(*_initializer(self)(np.uint32(seed)))

    @devices.outside_callers_mesh()
    def outline(self, module: Any = None) -> Network:
        """The network with the shapes of its weights, ready to be given their values."""
        if self.model == "custom":
            return self._wrap(module, 0)
        return nnx.merge(*jax.eval_shape(self._construct, np.uint32(0)))

    def __hash__(self) -> int:
        return hash((self.model, self.layout, self.classes))

    def _construct(self, seed: Seed) -> tuple[nnx.GraphDef, nnx.State]:
        key = jax.random.key(seed, impl="rbg")
        key = cheap_key(key) if self.model == "multistream" else key  # which halves the time to compile
        return nnx.split(_NETWORKS[self.model](self.layout, self.classes, **self.options, rngs=nnx.Rngs(key)))

    def _wrap(self, module: Any, seed: int) -> Network:
        if module is None:
            raise SkeljaxError("this run was trained with a module of your own; use skeljax.load(run, module=...)")
        return CustomNetwork(module, self.layout, self.classes, **self.options, rngs=nnx.Rngs(seed))


@functools.lru_cache(maxsize=4)
def _initializer(architecture: Architecture) -> Callable[[Seed], tuple[nnx.GraphDef, nnx.State]]:
    """One program compiles much sooner than one for each array, and it serves every seed."""
    return jax.jit(architecture._construct, compiler_options=compiling.options(compiling.Tuning.BRIEF))
