"""The paper's experiment on an NTU download, under a random split and the two official ones.

python experiments/reproduce_paper.py --data=nturgbd_skeletons_s001_to_s017.zip --exclude=missing.txt
"""

import logging
import math
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from absl import app, flags

import skeljax
from skeljax.training import paper

DATA = flags.DEFINE_list("data", None, "NTU's zip, its folder, or a store of it.", required=True)
EXCLUDE = flags.DEFINE_string("exclude", None, "The makers' list of missing samples.")
OUT = flags.DEFINE_string("out", "runs/paper", "The folder for the three runs.")
CLIPS = flags.DEFINE_integer("clips", 960, "Clips to draw, evenly over classes and views; 0 for all.", lower_bound=0)
EPOCHS = flags.DEFINE_integer("epochs", paper.EPOCHS, "Passes, for each network.", lower_bound=1)
READING = flags.DEFINE_enum("reading", "frames", ["frames", "image"], "The features as ten images or as one.")
SEED = flags.DEFINE_integer("seed", 0, "The seed of the draw and of the weights.", lower_bound=0)

PROTOCOLS = ("random", "xsub", "xview")


def draw(dataset: skeljax.Dataset, count: int, seed: int) -> skeljax.Dataset:
    """Clips from each class and view in turn, so that no two classes and no two views differ much in number."""
    rng, cells = np.random.default_rng(seed), {}
    for index in rng.permutation(len(dataset)):
        cells.setdefault((dataset.infos[index].label, dataset.infos[index].view), []).append(index)
    labels, views = (sorted({cell[part] for cell in cells}) for part in (0, 1))
    turns = [
        (turn, (labels.index(label) + views.index(view)) % len(views), index)
        for (label, view), clips in cells.items()
        for turn, index in enumerate(clips)
    ]
    return dataset.subset(np.sort([index for *_, index in sorted(turns)[:count]]))


def estimate_minutes(dataset: skeljax.Dataset) -> float:
    """From short runs on this machine: the first compiles, and the next two tell a step's time from the rest."""
    sample, seconds = draw(dataset, 2 * paper.BATCH_SIZE, 0), []
    for epochs in (10, 10, 19):
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            metrics = skeljax.train(
                sample, folder, model="paper", reading=READING.value, protocol="random", epochs=epochs
            )
            seconds.append(time.perf_counter() - began)
    per_clip = max(seconds[2] - seconds[1], 0) / (9 * metrics["train"]["clips"])
    clips = sum(len(skeljax.split(dataset, protocol=protocol).train) for protocol in PROTOCOLS)
    return (len(PROTOCOLS) * seconds[1] + per_clip * clips * EPOCHS.value) / 60


def reproduce() -> None:
    skeljax.tune()
    dataset = skeljax.open_data(DATA.value, exclude=EXCLUDE.value)
    if dataset.corpus != "ntu":
        raise skeljax.SkeljaxError("these are not NTU RGB+D files; for other data use `skeljax train --model=paper`")
    dataset = draw(dataset, CLIPS.value, SEED.value) if CLIPS.value else dataset
    for protocol in PROTOCOLS:  # one that cannot be split is refused before the others have run
        skeljax.split(dataset, protocol=protocol)
    print("Timing this machine...", file=sys.stderr)
    print(
        f"{len(dataset):,} clips under three protocols will take about {math.ceil(estimate_minutes(dataset))} min.",
        flush=True,
    )
    settings = {"model": "paper", "reading": READING.value, "epochs": EPOCHS.value, "seed": SEED.value}
    runs = {name: skeljax.train(dataset, Path(OUT.value, name), protocol=name, **settings) for name in PROTOCOLS}
    rows = {"": list(runs)} | {
        f"{side} clips": [run[side]["clips"] for run in runs.values()] for side in ("train", "test")
    }
    for stage in ("CNN_RNN_1", "CNN_RNN_2"):
        for side in ("train", "test"):
            rows[f"{stage} {side}"] = [f"{run['stages'][stage][side] or 0:.1%}" for run in runs.values()]
    for title, cells in rows.items():
        print(f"{title:18}" + "".join(f"{cell:>9}" for cell in cells))
    for name, run in runs.items():
        print(f"\n{name}: {Path(OUT.value, name, 'report.html')}", *run["notes"], sep="\n  ")
    if runs["random"]["synthetic"]:
        print("\nThese recordings are synthetic, and support no accuracy claim.")


def main(_: Sequence[str]) -> None:
    logging.getLogger().setLevel(logging.WARNING)
    try:
        reproduce()
    except skeljax.SkeljaxError as error:
        sys.exit(f"reproduce_paper: {error}")


if __name__ == "__main__":
    app.run(main)
