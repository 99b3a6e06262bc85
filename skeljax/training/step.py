"""The pure training step, and a chunk of them compiled for a mesh of devices."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx
from jax.sharding import Mesh, PartitionSpec
from jaxtyping import Array, Float, Int, PRNGKeyArray, PyTree

from skeljax.compiling import Tuning
from skeljax.data.batches import Batch
from skeljax.devices import AXIS, compiler_options, replicate

Count = Int[Array, ""]
Scalar = Float[Array, ""]
Objective = Callable[[Any, Batch, PRNGKeyArray], tuple[Scalar, Scalar]]  # loss and accuracy, each a weighted sum
Logits = Callable[[Any, Any, PRNGKeyArray], Float[Array, "batch classes"]]  # of a model, inputs and a key


class TrainState(NamedTuple):
    """All the arrays of a step: the network's, in three parts, and the optimiser's."""

    trained: nnx.State
    statistics: nnx.State  # such as a batch norm's running mean
    frozen: nnx.State
    optimizer: optax.OptState


@dataclass(frozen=True)
class Task:
    """All that is fixed about a step. Equal tasks are compiled once."""

    graph: nnx.GraphDef
    objective: Objective
    optimizer: optax.GradientTransformation
    looped: bool = True  # a chunk is one compiled loop, and not a call for each step
    tuning: Tuning = Tuning.USUAL

    def merge(self, state: TrainState) -> Any:
        """The network with this state's weights."""
        return nnx.merge(self.graph, state.trained, state.statistics, state.frozen, copy=True)


def cross_entropy(logits_of: Logits) -> Objective:
    """The objective of a classifier whose logits are `logits_of(model, inputs, key)`."""

    def objective(model: Any, batch: Batch, key: PRNGKeyArray) -> tuple[Scalar, Scalar]:
        logits = logits_of(model, batch.clips, key)
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, batch.labels)
        return jnp.sum(losses * batch.weights), jnp.sum((logits.argmax(-1) == batch.labels) * batch.weights)

    return objective


def train_step(
    task: Task, state: TrainState, batch: Batch, key: PRNGKeyArray, *, axis: str | None = None
) -> tuple[TrainState, Float[Array, "2"]]:
    """One update, with the mean loss and accuracy. With `axis`, the batch is one share of those along a mapped axis."""

    def summed_loss(trained: nnx.State) -> tuple[Scalar, tuple[Scalar, nnx.State]]:
        model = task.merge(state._replace(trained=trained))
        loss, correct = task.objective(model, batch, key)
        return loss, (correct, nnx.state(model, nnx.BatchStat))

    (loss, (correct, statistics)), gradient = jax.value_and_grad(summed_loss, has_aux=True)(state.trained)
    sums = (gradient, jnp.stack([loss, correct], dtype=jnp.float32), jnp.sum(batch.weights))
    gradient, scores, weight = jax.lax.psum(sums, axis) if axis else sums
    statistics = jax.lax.pmean(statistics, axis) if axis else statistics
    gradient = jax.tree.map(lambda leaf: leaf / weight, gradient)
    updates, optimizer = task.optimizer.update(gradient, state.optimizer, state.trained)
    return TrainState(optax.apply_updates(state.trained, updates), statistics, state.frozen, optimizer), scores / weight


@functools.lru_cache(maxsize=4)
def compile_chunk(task: Task, mesh: Mesh) -> Callable[..., tuple[TrainState, Float[Array, "2"]]]:
    """`run(state, batches, seed, first, count)`: `count` steps from step `first`, and their mean scores.

    A step's key is the seed folded with its number, so a resumed run repeats nothing and skips nothing.
    """

    def step(batches: Batch, seed: Count, first: Count, count: Count, index: Count, carried: PyTree) -> PyTree:
        key = jax.random.fold_in(jax.random.key(seed), (first + index) * mesh.size + jax.lax.axis_index(AXIS))
        batch = jax.tree.map(lambda leaf: leaf[index], batches)
        state, scores = train_step(task, carried[0], batch, key, axis=AXIS)
        return state, carried[1] + scores / count

    def loop(batches: Batch, seed: Count, first: Count, count: Count, start: Count, carried: PyTree) -> PyTree:
        return jax.lax.fori_loop(start, count, functools.partial(step, batches, seed, first, count), carried)

    specs = (PartitionSpec(None, AXIS), *[PartitionSpec()] * 5)
    program = jax.shard_map(
        loop if task.looped else step, mesh=mesh, in_specs=specs, out_specs=specs[1], check_vma=False
    )
    compiled = jax.jit(program, donate_argnums=5, compiler_options=compiler_options(mesh, task.tuning))

    def run(state: TrainState, batches: Batch, seed: int, first: int, count: int) -> PyTree:
        carried = state, replicate(np.zeros(2, np.float32), mesh)
        for index in range(1 if task.looped else count):
            carried = compiled(batches, *np.array([seed, first, count, index], np.int32), carried)
        return carried

    return run
