"""The one training loop: it serves both of the paper's stages, the multi-stream network and users' modules."""

import sys
from collections.abc import Callable
from pathlib import Path

import jax
import numpy as np
from tqdm import tqdm

from skeljax import devices
from skeljax.data.batches import Batch
from skeljax.models.network import Network
from skeljax.training.events import tensorboard_writer
from skeljax.training.feed import Feed
from skeljax.training.interrupts import deferred_interrupts
from skeljax.training.saving import Curves, Saver, check_finite
from skeljax.training.stage import Stage
from skeljax.training.step import compile_chunk

VALIDATIONS = 20  # points on a validation curve

Validate = Callable[[Network], tuple[float, float]]


def fit(
    network: Network, stage: Stage, feed: Feed, validate: Validate | None, *, seed: int, folder: Path
) -> tuple[Network, Curves]:
    """Trains one stage, or goes on from its checkpoints. On as many devices, going on changes no bit of the result.

    Args:
        network: As it is before the stage.
        stage: What to train, and how.
        feed: The stage's batches.
        validate: Gives a network's validation loss and accuracy, if there are clips for that.
        seed: Of the augmentation and the dropout.
        folder: Of the stage's checkpoints. Its name is that of the progress bar and the curves.

    Returns:
        The trained network, and its curves of (chunks, 5).
    """
    task, state = stage.begin(network)
    curves = np.full((feed.chunks, 5), np.nan, np.float32)
    saver = Saver(folder, feed.chunks, feed.mesh.size)
    done, state, curves = devices.from_first_process(saver.restore(state, curves), feed.mesh)
    start, curves = int(done), np.array(curves)
    if start == feed.chunks:
        return task.merge(state), curves

    run_chunk, state = compile_chunk(task, feed.mesh), devices.replicate(state, feed.mesh)
    every = -(-feed.chunks // VALIDATIONS)
    batches: Batch = feed.load(start)
    publish = tensorboard_writer(folder, curves[:start])
    with deferred_interrupts() as is_interrupted, _progress(folder.name, feed.steps(start).start, stage.steps) as bar:
        for chunk in range(start, feed.chunks):
            steps, last = feed.steps(chunk), chunk + 1 == feed.chunks
            state, scores = run_chunk(state, batches, seed, steps.start, len(steps))
            if not last:
                batches = feed.load(chunk + 1)  # while the devices work
            curves[chunk, :3] = steps.stop, *np.asarray(scores)
            check_finite(curves[chunk, 1], steps.stop)
            if validate and (last or (chunk + 1) % every == 0):
                curves[chunk, 3:] = validate(task.merge(jax.device_get(state)))
            publish(curves[chunk])
            bar.set_postfix_str(f"loss {curves[chunk, 1]:.3f}, accuracy {curves[chunk, 2]:.1%}", refresh=False)
            bar.update(len(steps))
            stop = is_interrupted()
            if last or stop or saver.is_due(chunk + 1):
                saver.save(chunk + 1, state, curves)
            if stop:
                break
    return task.merge(jax.device_get(state)), curves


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
