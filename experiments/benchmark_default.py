"""Times the default model at NTU's size on synthetic data: training, one clip, a stream, and the command's start.

    python experiments/benchmark_default.py

The paper's networks in PyTorch take turns with it, as a yardstick of the machine's speed at that moment.
"""

import itertools
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import jax
import numpy as np
import torch
from absl import app, flags, logging

import skeljax
from baselines import torch_paper
from skeljax.cores import available_cores
from skeljax.data.synthetic import ACTIONS, long_recording, perform, write_skeleton
from skeljax.runs.config import TrainOptions
from skeljax.training.recipes import make_recipe
from skeljax.training.trainer import feed_for
from stepping import stepper
from timing import duration, interleaved, processor, run_module, seconds

ROUNDS = flags.DEFINE_integer("rounds", 7, "How many turns each rival takes.", lower_bound=1)
PUSHES = flags.DEFINE_integer("pushes", 20_000, "Frames to push through a stream.", lower_bound=100)

NTU_CLIPS, CLASSES = 40_091, 60


def ntu_like(clips: int) -> skeljax.Dataset:
    """Every fifth clip has two people."""
    layout, alone = skeljax.load_layout("kinect_v2"), [action for action in ACTIONS if action != 58]
    motions = [perform(alone[i % len(alone)] if i % 5 else 58, i % 8 + 1) for i in range(40)]
    infos = (skeljax.ClipInfo(str(i), label=str(i % CLASSES)) for i in range(clips))
    return skeljax.Dataset.from_clips([skeljax.Clip(m, layout, 30, i) for m, i in zip(itertools.cycle(motions), infos)])


def time_training(recognizer: skeljax.Recognizer, data: skeljax.Dataset) -> None:
    recipe, network = make_recipe("multistream", NTU_CLIPS, 2, TrainOptions()), recognizer.network
    (stage,) = recipe.stages
    feed = feed_for(network, stage, data, data.classes, seed=0)
    step, chunks, steps = stepper(network, stage, feed), itertools.count(), len(feed.steps(0))
    theirs, labels = torch_paper.training_step(torch_paper.Extractor(CLASSES)), torch.zeros(128).long()
    features = torch.randn(128, 10, 147)
    rivals = {"ours": lambda: step(feed.load(next(chunks)), steps), "paper": lambda: theirs(features, labels)}
    times = interleaved(rivals, rounds=ROUNDS.value, calls=2)
    ours, paper = steps * stage.batch_size / times["ours"], 128 / times["paper"]
    print(f"training, gathering included: {ours:,.0f} clips/s; CNN_RNN_1 in PyTorch {paper:,.0f} ({ours / paper:.1f}x)")
    print(
        f"its {recipe.schedule['epochs']} epochs of NTU-60 come to {stage.steps * stage.batch_size / ours / 60:.0f} min"
    )


def time_one_clip(recognizer: skeljax.Recognizer, clip: skeljax.Clip) -> None:
    infer, features = torch_paper.inference(torch_paper.Both(CLASSES)), torch.randn(1, 10, 147)
    rivals = {"ours": lambda: recognizer.predict([clip]), "paper": lambda: infer(features)}
    ours, paper = interleaved(rivals, rounds=ROUNDS.value, calls=100).values()
    print(
        f"one clip through Recognizer: {duration(ours)}; the paper's in PyTorch {duration(paper)} ({paper / ours:.1f}x)"
    )


def time_stream(recognizer: skeljax.Recognizer) -> None:
    stream, frames = recognizer.stream(), itertools.cycle(long_recording([23, 24, 27, 10], 1)[0])
    times = np.array([seconds(lambda: stream.push(next(frames))) for _ in range(PUSHES.value)])
    print("a push: median {}, 99th percentile {}".format(*map(duration, np.quantile(times, [0.5, 0.99]))))


def time_start(run: Path, file: Path) -> None:
    rivals = {
        "predict": lambda: run_module("skeljax", "predict", f"--run={run}", str(file)),
        "import": lambda: subprocess.run([sys.executable, "-c", "import jax, flax.nnx"], check=True),
    }
    ours, theirs = interleaved(rivals, rounds=ROUNDS.value).values()
    print(f"predict on one file: {duration(ours)}; importing JAX and Flax {duration(theirs)} ({ours / theirs:.2f}x)")


def main(_: Sequence[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    skeljax.tune()
    torch.set_num_threads(available_cores())
    print(f"{processor()}; {jax.default_backend()}")
    data, size = ntu_like(2400), make_recipe("multistream", NTU_CLIPS, 2, TrainOptions()).network
    with tempfile.TemporaryDirectory() as folder:
        run, file = Path(folder, "run"), Path(folder, "clip.skeleton")
        metrics = skeljax.train(data, run, epochs=1, keep_duplicates=True, depth=size["depth"], width=size["width"])
        print(f"{metrics['parameters']:,} parameters")
        write_skeleton(file, data[1].joints)
        recognizer = skeljax.load(run)
        time_training(recognizer, data)
        time_one_clip(recognizer, data[1])
        time_stream(recognizer)
        time_start(run, file)


if __name__ == "__main__":
    app.run(main)
