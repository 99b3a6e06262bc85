"""The paper's experiment on an NTU download, under a random split and the two official ones.

python experiments/reproduce_paper.py --data=nturgbd_skeletons_s001_to_s017.zip --exclude=missing.txt
"""

import collections
import csv
import json
import logging
import math
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from absl import app, flags

import skeljax
from skeljax.training import paper

DATA = flags.DEFINE_list("data", None, "NTU's zip, its folder, or a store of it.", required=True)
EXCLUDE = flags.DEFINE_string("exclude", None, "The makers' list of missing samples.")
OUT = flags.DEFINE_string("out", "runs/paper", "The folder for the three runs.")
CLIPS = flags.DEFINE_integer("clips", 960, "Clips to draw, as whole performances; 0 for all.", lower_bound=0)
EPOCHS = flags.DEFINE_integer("epochs", paper.EPOCHS, "Passes, for each network.", lower_bound=1)
BATCH_SIZE = flags.DEFINE_integer("batch_size", paper.BATCH_SIZE, "Clips in a step.", lower_bound=1)
READING = flags.DEFINE_enum("reading", "frames", ["frames", "image"], "The features as ten images or as one.")
SEED = flags.DEFINE_integer("seed", 0, "The seed of the draw and of the weights.", lower_bound=0)

PROTOCOLS = ("random", "xsub", "xview")
SHORT = 30_000  # clips times epochs: less is finished in a minute or two, and is not worth timing first
SIDES = ("train", "validation", "test")
GROUPS = {"daily": range(1, 41), "health": range(41, 50), "mutual": range(50, 61)}  # by the A in a clip's name


def draw(dataset: skeljax.Dataset, count: int, seed: int) -> skeljax.Dataset:
    """At most `count` clips, as whole performances with all their views, taken from each class in turn.

    Single clips would seldom share a performance, and a random split of them would not leak as one of all NTU does.
    """
    views = collections.defaultdict(list)
    for index in np.random.default_rng(seed).permutation(len(dataset)):
        views[dataset.infos[index].label, dataset.infos[index].performance].append(index)
    taken, turns = collections.Counter(), []
    for (label, _), clips in views.items():
        turns.append((taken[label], label, clips))
        taken[label] += 1
    performances = [clips for *_, clips in sorted(turns)]
    fitting = np.searchsorted(np.cumsum([len(clips) for clips in performances]), count, "right")
    return dataset.subset(np.sort(np.concatenate(performances[: max(fitting, 1)])))


def settings(epochs: int) -> dict[str, Any]:
    given = {flag.name: flag.value for flag in (READING, BATCH_SIZE, SEED)}
    return {"model": "paper", "epochs": epochs, **given}


def estimate_minutes(dataset: skeljax.Dataset) -> float:
    """From short runs on this machine: the first compiles, and the next two tell a step's time from the rest."""
    sample, seconds = draw(dataset, 2 * paper.BATCH_SIZE, 0), []
    for epochs in (10, 10, 19):
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            metrics = skeljax.train(sample, folder, protocol="random", **settings(epochs))
            seconds.append(time.perf_counter() - began)
    per_clip = max(seconds[2] - seconds[1], 0) / (9 * metrics["train"]["clips"])
    clips = sum(len(skeljax.split(dataset, protocol=protocol).train) for protocol in PROTOCOLS)
    return (len(PROTOCOLS) * seconds[1] + per_clip * clips * EPOCHS.value) / 60


def results(run: Path, metrics: dict[str, Any]) -> dict[str, str]:
    """A run's column of the table. The losses are the last points of its validation curves."""
    history, cells = json.loads((run / "history.json").read_text()), {}
    for side in SIDES:
        cells[f"{side} clips"] = f"{(metrics[side] or {}).get('clips', 0):,}"
    for stage, accuracies in metrics["stages"].items():
        cells |= {f"{stage} {side} accuracy": percent(accuracies[side]) for side in SIDES}
        losses = history[stage]["validation"]["loss"]
        cells[f"{stage} validation loss"] = f"{losses[-1]:.2f}" if losses else "-"
    with (run / "predictions.csv").open(encoding="utf-8-sig", newline="") as file:
        tested = [row for row in csv.DictReader(file) if row["split"] == "test"]
    for group, actions in GROUPS.items():
        right = [row["label"] == row["predicted"] for row in tested if int(row["name"][-3:]) in actions]
        cells[f"test accuracy, {group}"] = percent(np.mean(right) if right else None)
    return cells


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def reproduce() -> None:
    skeljax.tune()
    dataset = skeljax.open_data(DATA.value, exclude=EXCLUDE.value)
    if dataset.corpus != "ntu":
        raise skeljax.SkeljaxError("these are not NTU RGB+D files; for other data use `skeljax train --model=paper`")
    dataset = draw(dataset, CLIPS.value, SEED.value) if CLIPS.value else dataset
    for protocol in PROTOCOLS:  # one that cannot be split is refused before the others have run
        skeljax.split(dataset, protocol=protocol)
    if len(dataset) * EPOCHS.value > SHORT:
        print("Timing this machine...", file=sys.stderr)
        minutes = math.ceil(estimate_minutes(dataset))
        print(f"{len(dataset):,} clips under three protocols will take about {minutes} min.", flush=True)
    runs = {
        name: skeljax.train(dataset, Path(OUT.value, name), protocol=name, **settings(EPOCHS.value))
        for name in PROTOCOLS
    }
    columns = [results(Path(OUT.value, name), metrics) for name, metrics in runs.items()]
    rows = {title: [column[title] for column in columns] for title in columns[0]}
    for title, cells in ({"": list(runs)} | rows).items():
        print(f"{title:32}" + "".join(f"{cell:>9}" for cell in cells))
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
