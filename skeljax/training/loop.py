"""The one training loop: it serves both of the paper's stages, the multi-stream network and users' modules."""

import contextlib
import logging
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jaxtyping import Float
from tqdm import tqdm

from skeljax import devices
from skeljax.data.batches import Batch
from skeljax.errors import SkeljaxError
from skeljax.models.network import Network
from skeljax.runs.checkpoints import Checkpoints
from skeljax.training.feed import Feed
from skeljax.training.stage import Stage
from skeljax.training.step import TrainState, compile_chunk

VALIDATIONS = 20  # points on a validation curve
_log = logging.getLogger(__name__)

# For each chunk: its last step, training loss and accuracy, and validation loss and accuracy or NaN.
Curves = Float[np.ndarray, "chunks 5"]
Validate = Callable[[Network], tuple[float, float]]


def fit(
    network: Network, stage: Stage, feed: Feed, validate: Validate | None, *, seed: int, folder: Path
) -> tuple[Network, Curves]:
    """Trains one stage, or goes on from the checkpoints in `folder`, with the same result bit for bit."""
    task, state = stage.begin(network)
    curves = np.full((feed.chunks, 5), np.nan, np.float32)
    saver = _Saver(folder, feed.chunks)
    start, state, curves = saver.restore(state, curves)
    if start == feed.chunks:
        return task.merge(state), curves

    run_chunk, state = compile_chunk(task, feed.mesh), devices.replicate(state, feed.mesh)
    every = -(-feed.chunks // VALIDATIONS)
    batches: Batch = feed.load(start)
    with _progress(folder.name, feed.steps(start).start, stage.steps) as bar, _deferred_interrupt() as interrupted:
        for chunk in range(start, feed.chunks):
            steps, last = feed.steps(chunk), chunk + 1 == feed.chunks
            state, scores = run_chunk(state, batches, seed, steps.start, len(steps))
            if not last:
                batches = feed.load(chunk + 1)  # while the devices work
            curves[chunk, :3] = steps.stop, *np.asarray(scores)
            _check_finite(curves[chunk, 1], steps.stop)
            if validate and (last or (chunk + 1) % every == 0):
                curves[chunk, 3:] = validate(task.merge(jax.device_get(state)))
            bar.set_postfix_str(f"loss {curves[chunk, 1]:.3f}, accuracy {curves[chunk, 2]:.1%}", refresh=False)
            bar.update(len(steps))
            stop = interrupted.is_set()
            if last or stop or saver.is_due(chunk + 1):
                saver.save(chunk + 1, state, curves)
            if stop:
                raise KeyboardInterrupt
    return task.merge(jax.device_get(state)), curves


class _Saver:
    """Saves by the clock: a kill costs at most a minute or a tenth of the stage, and saving under 2% of the time."""

    def __init__(self, folder: Path, chunks: int) -> None:
        self._checkpoints = Checkpoints(folder) if devices.is_first_process() else None
        self._name, self._chunks = folder.name, chunks
        self._saved_chunk, self._saved_time, self._cost = 0, time.monotonic(), 0.0

    def restore(self, state: TrainState, curves: Curves) -> tuple[int, TrainState, Curves]:
        tree = self._tree(state, curves)
        chunk, tree = self._checkpoints.restore(tree) if self._checkpoints else (0, tree)
        chunk, tree = devices.from_first_process((np.int32(chunk), tree))
        if 0 < chunk < self._chunks:
            _log.info("Going on with %s from step %d.", self._name, tree["curves"][chunk - 1, 0])
        self._saved_chunk = int(chunk)
        return int(chunk), state._replace(**tree["state"]), np.array(tree["curves"])

    def is_due(self, chunk: int) -> bool:
        elapsed = time.monotonic() - self._saved_time
        return elapsed > 60 or (chunk - self._saved_chunk >= self._chunks / 10 and elapsed > 60 * self._cost)

    def save(self, chunk: int, state: TrainState, curves: Curves) -> None:
        began, tree = time.monotonic(), self._tree(state, curves)
        for weights in jax.tree.leaves(tree["state"]["trained"]):
            _check_finite(weights, int(curves[chunk - 1, 0]))
        if self._checkpoints:
            self._checkpoints.save(chunk, tree)
        self._saved_chunk, self._saved_time = chunk, time.monotonic()
        self._cost = self._saved_time - began

    @staticmethod
    def _tree(state: TrainState, curves: Curves) -> dict[str, Any]:
        changing = {name: value for name, value in state._asdict().items() if name != "frozen"}
        return {"state": jax.device_get(changing), "curves": curves}


def _check_finite(values: Float[np.ndarray, "..."], step: int) -> None:
    if not np.isfinite(values).all():
        raise SkeljaxError(
            f"training diverged to NaN by step {step}; train into another --out with a lower --learning_rate, "
            "and look for wild coordinates with `skeljax inspect`"
        )


def _progress(name: str, done: int, steps: int) -> tqdm:
    return tqdm(
        desc=name,
        initial=done,
        total=steps,
        bar_format="{desc} {percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} steps{postfix}, {remaining} left",
        mininterval=0.2 if sys.stderr.isatty() else 20,  # a log needs few lines
        maxinterval=20,
        disable=not devices.is_first_process(),
    )


@contextlib.contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Turns Ctrl-C into an event, so that the chunk under way can end and be saved. A second one stops at once."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():  # only that thread gets signals
        yield interrupted
        return

    def note(*_: Any) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, previous)
    if interrupted.is_set():
        raise KeyboardInterrupt
