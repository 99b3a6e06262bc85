"""The batches of a stage, a chunk of steps at a time, on the devices that will use them."""

import jax
import numpy as np
from jaxtyping import Bool, Int

from skeljax import devices
from skeljax.data.batches import Batch, Shuffle, balance
from skeljax.training.stage import Stage

CHUNK_STEPS = 16
CHUNK_CLIPS = 2048  # bounds a chunk's memory, and the wait after Ctrl-C
LEAST_CHUNKS = 20  # a short run still gets a curve


class Feed:
    """`inputs` gives the arrays of the clips at some indices. A chunk depends only on its number and the seed."""

    def __init__(
        self,
        stage: Stage,
        inputs: devices.Gather,
        labels: Int[np.ndarray, " clips"],
        rivals: Bool[np.ndarray, "clips classes"],
        seed: int,
    ) -> None:
        self.mesh = devices.make_mesh(jax.devices(), stage.batch_size)
        self._stage, self._inputs, self._labels, self._rivals = stage, inputs, labels, rivals
        self._shuffle = Shuffle(balance(labels) if stage.balanced else np.arange(len(labels)), seed)
        self._chunk_steps = max(1, min(CHUNK_STEPS, CHUNK_CLIPS // stage.batch_size, stage.steps // LEAST_CHUNKS))
        self.chunks = -(-stage.steps // self._chunk_steps)

    def steps(self, chunk: int) -> range:
        """The numbers of a chunk's steps."""
        return range(self._stage.steps)[chunk * self._chunk_steps :][: self._chunk_steps]

    def load(self, chunk: int) -> Batch:
        """Arrays of (steps, rows, ...). Where the devices do not divide the batch, rows of weight 0 fill it."""
        size, rows = self._stage.batch_size, np.arange(devices.round_up(self._stage.batch_size, self.mesh))
        clips = self._shuffle.take(self.steps(chunk).start * size, self._chunk_steps * size).reshape(-1, size)
        clips, weights = clips[:, rows % size], np.tile(np.float32(rows < size), (len(clips), 1))

        def gather(at: Int[np.ndarray, "steps rows"]) -> Batch:
            chosen = clips.take(at)
            return Batch(self._inputs(chosen), self._labels[chosen], weights.take(at), self._rivals[chosen])

        return devices.distribute(gather, np.arange(clips.size).reshape(clips.shape), self.mesh)
