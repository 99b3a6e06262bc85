"""What the loop needs to know of a stage of training."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import optax
from flax import nnx

from skeljax.models.network import Network, Output
from skeljax.training.step import Objective, Task, TrainState


def _network_logits(_: Any, output: Output) -> Any:
    return output.logits


@dataclass(frozen=True)
class Stage:
    name: str
    objective: Objective
    optimizer: optax.GradientTransformation
    steps: int
    batch_size: int
    trains: nnx.filterlib.Filter = nnx.Param  # the rest of the network is frozen
    on_embeddings: bool = False  # the objective's inputs are each clip's embedding, computed once
    looped: bool = True  # XLA's CPU convolutions have gradients ten times as slow inside a loop
    verdict: Callable[[Any, Output], Any] = _network_logits  # this stage's logits, from the network and its output

    def begin(self, network: Network) -> tuple[Task, TrainState]:
        trained, statistics, frozen = nnx.state(network, self.trains, nnx.BatchStat, ...)
        state = TrainState(trained, statistics, frozen, jax.jit(self.optimizer.init)(trained))
        return Task(nnx.graphdef(network), self.objective, self.optimizer, self.looped), state
