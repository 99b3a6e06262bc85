"""When a stage is saved, and going on from what was saved."""

import logging
import time
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jaxtyping import ArrayLike, Float

from skeljax import devices
from skeljax.errors import SkeljaxError
from skeljax.runs.checkpoints import Checkpoints
from skeljax.training.step import TrainState

_log = logging.getLogger(__name__)

# For each chunk: its last step, training loss and accuracy, and validation loss and accuracy or NaN.
Curves = Float[np.ndarray, "chunks 5"]


class Saver:
    """Saves every minute, and after each tenth of a stage as far as saving then takes under 2% of the time."""

    def __init__(self, folder: Path, chunks: int, device_count: int) -> None:
        self._checkpoints = Checkpoints(folder) if devices.is_first_process() else None
        self._name, self._chunks, self._device_count = folder.name, chunks, device_count
        self._saved_chunk, self._saved_time, self._cost = 0, time.monotonic(), 0.0

    def restore(self, state: TrainState, curves: Curves) -> tuple[int, TrainState, Curves]:
        """How many chunks are done, with the state and curves then. With no checkpoint, 0 and what was given.

        Only the first process has checkpoints.
        """
        tree = self._tree(state, curves)
        chunk, tree = self._checkpoints.restore(tree) if self._checkpoints else (0, tree)
        if 0 < chunk < self._chunks:
            _log.info("Going on with %s from step %d.", self._name, tree["curves"][chunk - 1, 0])
            self._note_other_devices(chunk)
        self._saved_chunk = chunk
        return chunk, state._replace(**tree["state"]), tree["curves"]

    def is_due(self, chunk: int) -> bool:
        """Whether to save now that this many chunks are done."""
        elapsed = time.monotonic() - self._saved_time
        return elapsed > 60 or (chunk - self._saved_chunk >= self._chunks / 10 and elapsed > 60 * self._cost)

    def save(self, chunk: int, state: TrainState, curves: Curves) -> None:
        """Saves the state after this many chunks, unless its weights have diverged."""
        began, tree = time.monotonic(), self._tree(state, curves)
        for weights in jax.tree.leaves(tree["state"]["trained"]):
            check_finite(weights, int(curves[chunk - 1, 0]))
        if self._checkpoints:
            self._checkpoints.save(chunk, tree, {"devices": self._device_count})
        self._saved_chunk, self._saved_time = chunk, time.monotonic()
        self._cost = self._saved_time - began

    def _note_other_devices(self, chunk: int) -> None:
        """Each device draws its own augmentation and dropout, so their number is part of what decides the weights."""
        if self._checkpoints and (before := self._checkpoints.notes(chunk).get("devices")) != self._device_count:
            _log.warning(
                "%s began on %s cores or devices and goes on with %d, so its weights %s differ from those of an "
                "unbroken run, as with another seed.",
                self._name,
                before or "an unrecorded number of",
                self._device_count,
                "will" if before else "may",
            )

    @staticmethod
    def _tree(state: TrainState, curves: Curves) -> dict[str, Any]:
        changing = {name: value for name, value in state._asdict().items() if name != "frozen"}
        return {"state": jax.device_get(changing), "curves": curves}


def check_finite(values: Float[ArrayLike, "..."], step: int) -> None:
    """Stops a run whose loss or weights are no longer numbers."""
    if not np.isfinite(values).all():
        raise SkeljaxError(
            f"training diverged to NaN by step {step}; train into another --out with a lower --learning_rate, "
            "and look for wild coordinates with `skeljax inspect`"
        )
