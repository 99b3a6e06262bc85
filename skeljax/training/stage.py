"""What the loop needs to know of a stage of training."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import optax
from flax import nnx

from skeljax.compiling import Tuning, options
from skeljax.models.network import Network, Output
from skeljax.training.step import Objective, Task, TrainState

FEW_CLIPS = 3000  # a stage whose steps take no more clips in all is over sooner without the compiler's optimisations


def _network_logits(_: Any, output: Output) -> Any:
    return output.logits


@dataclass(frozen=True)
class Stage:
    """One run of an optimiser over some of a network's weights.

    Attributes:
        name: Of its checkpoints, its progress bar and its curves.
        objective: Gives a batch's loss and accuracy.
        optimizer: With its schedule, if any.
        steps: How many updates it makes.
        batch_size: The clips in a step, over all devices.
        trains: The weights to train. The rest of the network is frozen.
        on_embeddings: Whether the objective gets each clip's embedding, computed once, in place of the clip.
        looped: Whether several steps are compiled as one loop. That is faster, except for networks with XLA's own
            convolutions, whose gradients are ten times as slow inside a loop on a CPU.
        balanced: Whether the clips of rare classes are drawn more often.
        logits_of: The logits by which to validate this stage, from the network and its output.
    """

    name: str
    objective: Objective
    optimizer: optax.GradientTransformation
    steps: int
    batch_size: int
    trains: nnx.filterlib.Filter = nnx.Param
    on_embeddings: bool = False
    looped: bool = True
    balanced: bool = True
    logits_of: Callable[[Any, Output], Any] = _network_logits

    def begin(self, network: nnx.Module) -> tuple[Task, TrainState]:
        """What stays fixed during the stage, and the state before its first step."""
        trained, statistics, frozen = nnx.state(network, self.trains, nnx.BatchStat, ...)
        initialize = jax.jit(self.optimizer.init, compiler_options=options(Tuning.BRIEF))
        tuning = network.tuning if isinstance(network, Network) else Tuning.USUAL
        if tuning is Tuning.SMALL_KERNELS and self.steps * self.batch_size <= FEW_CLIPS:
            tuning = Tuning.BRIEF
        task = Task(nnx.graphdef(network), self.objective, self.optimizer, self.looped, tuning)
        return task, TrainState(trained, statistics, frozen, initialize(trained))
