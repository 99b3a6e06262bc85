"""The default model against DD-Net on SHREC'17's 14 gestures: clips a second, one clip's delay, and time to accuracy.

    python experiments/benchmark_ddnet.py --data=shrec17.zip --chart=docs/ddnet.png

It takes about twenty minutes on two cores, most of them for DD-Net's published recipe.
"""

import itertools
import json
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from absl import app, flags, logging
from matplotlib.figure import Figure

import skeljax
from baselines import ddnet
from figures import print_table
from skeljax.cores import available_cores
from skeljax.models.network import Network
from skeljax.runs.config import TrainOptions
from skeljax.training.recipes import make_recipe
from skeljax.training.trainer import feed_for
from stepping import stepper
from timing import KEEP_MEMORY, duration, interleaved, keep_memory, processor, run_module

DATA = flags.DEFINE_string("data", None, "The zip, with manifest.csv and layout.json.", required=True)
PARTS = flags.DEFINE_list("parts", ["rates", "race"], "The tables to make.")
ROUNDS = flags.DEFINE_integer("rounds", 7, "How many turns each rival takes in the table of rates.", lower_bound=1)
EPOCHS = flags.DEFINE_list("epochs", ["5", "10", "20"], "The shortened schedules of the race.")
PUBLISHED_EPOCHS = flags.DEFINE_integer("published_epochs", 420, "Of DD-Net's own recipe.")
CHART = flags.DEFINE_string("chart", None, "A picture of the race to write.")

BATCH = 64
PUBLISHED_ACCURACY = 0.946


class Finish(NamedTuple):
    model: str
    epochs: int
    seconds: float
    accuracy: float


def training_rates(network: Network, data: skeljax.Dataset) -> dict[str, float]:
    """Clips a second. Both make each batch's features afresh, but only ours augments it."""
    (stage,) = make_recipe("multistream", len(data), 1, TrainOptions(batch_size=BATCH)).stages
    feed = feed_for(network, stage, data, data.classes, seed=0)
    step, chunks, steps = stepper(network, stage, feed), itertools.count(), len(feed.steps(0))
    poses = ddnet.resampled([clip.joints[:, 0].copy() for clip in data])
    labels = torch.tensor([data.classes.index(label) for label in data.column("label")])
    model = ddnet.DDNet(poses.shape[2], len(data.classes), ddnet.FILTERS["small"])
    their_step = ddnet.training_step(model, ddnet.adam(model))

    def theirs(count: int, size: int) -> None:
        for rows in torch.randint(len(poses), (count, size)):
            their_step(ddnet.features(poses[rows]), labels[rows])

    rivals = {
        "ours": lambda: step(feed.load(next(chunks) % feed.chunks), steps),
        "batches": lambda: theirs(steps, BATCH),
        "whole": lambda: theirs(1, len(data)),
    }
    clips = {"ours": steps * BATCH, "batches": steps * BATCH, "whole": len(data)}
    return {name: clips[name] / seconds for name, seconds in interleaved(rivals, rounds=ROUNDS.value, calls=2).items()}


def delays(recognizer: skeljax.Recognizer, data: skeljax.Dataset) -> dict[str, float]:
    """Seconds from one clip of the usual length to its probabilities, features included."""
    clip = data[int(np.argsort(data.extents["frames"])[len(data) // 2])]
    metres, as_in_file = clip.joints[:, 0], clip.joints[:, 0] / np.float32(data.layout.scale)
    model = ddnet.DDNet(metres.shape[1], len(data.classes), ddnet.FILTERS["small"])
    theirs = ddnet.one_clip(model, metres)
    torch.set_num_threads(1)  # which is its fastest for one clip
    rivals = {
        "clip": lambda: recognizer.probabilities(clip),
        "array": lambda: recognizer.probabilities(as_in_file),
        "theirs": lambda: theirs(metres),
    }
    return interleaved(rivals, rounds=ROUNDS.value, calls=200)


def rates(folder: Path) -> None:
    torch.set_num_threads(available_cores())
    data = skeljax.open_data(folder / "manifest.csv", layout=folder / "layout.json")
    skeljax.train(data, folder / "rates", epochs=1, validation=0)
    recognizer, training = skeljax.load(folder / "rates"), skeljax.split(data, validation=0).train
    rate, delay = training_rates(recognizer.network, training), delays(recognizer, training)
    trainings = {"batches": f"Training, both in batches of {BATCH}", "whole": "The same, DD-Net on all clips at once"}
    answers = {"clip": "One `Clip`", "array": "One array, which skeljax also follows and mends"}
    rows = [
        [title, f"{rate['ours']:,.0f} clips/s", f"{rate[name]:,.0f} clips/s", f"{rate['ours'] / rate[name]:.2f}x"]
        for name, title in trainings.items()
    ]
    rows += [
        [title, duration(delay[name]), duration(delay["theirs"]), f"{delay['theirs'] / delay[name]:.2f}x"]
        for name, title in answers.items()
    ]
    print_table(["Work", "skeljax", "The small DD-Net", "Speed-up"], rows)


def _ours(folder: Path, *schedule: str) -> Finish:
    with tempfile.TemporaryDirectory() as scratch:
        given = f"--data={folder / 'manifest.csv'}", f"--layout={folder / 'layout.json'}", f"--out={scratch}/run"
        start, given = time.perf_counter(), (*given, "--validation=0", "--json", *schedule)
        metrics = json.loads(run_module("skeljax", "train", *given, SKELJAX_CACHE=f"{scratch}/cache"))
        seconds = time.perf_counter() - start
    return Finish("skeljax", metrics["settings"]["epochs"], seconds, metrics["test"]["accuracy"])


def _theirs(folder: Path, model: str, epochs: int, *given: str) -> Finish:
    start, given = time.perf_counter(), (f"--manifest={folder / 'manifest.csv'}", f"--epochs={epochs}", *given)
    result = json.loads(run_module("baselines.ddnet_train", *given, **KEEP_MEMORY))
    return Finish(model, epochs, time.perf_counter() - start, result["accuracy"])


def _finishes(folder: Path) -> Iterator[Finish]:
    """Whole processes with nothing cached, each scored once, after its last epoch."""
    yield from (_ours(folder, f"--epochs={epochs}") for epochs in EPOCHS.value)
    yield _ours(folder)
    for size, times in (("small", 3), ("large", 1)):  # the small one needs more epochs, and has time for them
        for epochs in EPOCHS.value:
            given = f"--size={size}", f"--batch_size={BATCH}"
            yield _theirs(folder, f"DD-Net, {size}, shortened", times * int(epochs), *given)
    for size in ("small", "large"):
        yield _theirs(folder, f"DD-Net, {size}, as published", PUBLISHED_EPOCHS.value, f"--size={size}")


def draw(finishes: Sequence[Finish], path: str) -> None:
    figure = Figure((7.5, 4.4), dpi=110, layout="constrained")
    axes = figure.subplots()
    for model, group in itertools.groupby(finishes, lambda finish: finish.model):
        points = np.array([(finish.seconds, 100 * finish.accuracy) for finish in group]).T
        colour = "#2b6cb0" if model == "skeljax" else "#d9641e" if "large" in model else "#8a949e"
        axes.plot(*points, "*" if "published" in model else "o-", color=colour, markersize=8, label=model)
    axes.axhline(100 * PUBLISHED_ACCURACY, color="black", linewidth=0.8, linestyle=":", label="DD-Net's paper")
    axes.set(xscale="log", xlabel="Seconds of the whole command, with nothing cached", ylabel="Test accuracy, %")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    axes.set_title(f"SHREC'17, 14 gestures, one seed: {processor()}", size=10)
    figure.savefig(path)


def race(folder: Path) -> None:
    finishes = list(_finishes(folder))
    rows = (
        [model, epochs, f"{seconds:.1f}", f"{100 * accuracy:.1f}", f"{finishes[-1].seconds / seconds:.1f}x"]
        for model, epochs, seconds, accuracy in finishes
    )
    print_table(["Model", "Epochs", "Seconds", "Accuracy, %", "Sooner than the last row"], rows)
    if CHART.value:
        draw(finishes, CHART.value)


def main(_: Sequence[str]) -> None:
    keep_memory()
    logging.set_verbosity(logging.WARNING)
    skeljax.tune()
    print(f"{processor()}; PyTorch {torch.__version__}\n")
    with tempfile.TemporaryDirectory() as folder:
        shutil.unpack_archive(DATA.value, folder)
        for part in PARTS.value:
            {"rates": rates, "race": race}[part](Path(folder))


if __name__ == "__main__":
    app.run(main)
