"""The product's own training step, without the loop around it."""

from collections.abc import Callable

import jax

from skeljax import devices
from skeljax.data.batches import Batch
from skeljax.models.network import Network
from skeljax.training.feed import Feed
from skeljax.training.stage import Stage
from skeljax.training.step import compile_chunk


def stepper(network: Network, stage: Stage, feed: Feed) -> Callable[[Batch, int], None]:
    """A function that takes some steps on a chunk of batches, and waits for them."""
    task, state = stage.begin(network)
    run, state = compile_chunk(task, feed.mesh), devices.replicate(state, feed.mesh)

    def step(batches: Batch, count: int) -> None:
        nonlocal state
        state, _ = jax.block_until_ready(run(state, batches, 0, 0, count))

    return step
