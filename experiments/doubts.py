"""The table of docs/report.md: how well doubts.csv finds labels that were changed on purpose.

    python experiments/doubts.py --data=FOLDER_WITH_THE_ZIPS --sets=utd-mhad,shrec-14 --seeds=0

A tenth of a set's clips get another label at random, and the default model is cross-validated on them all. The script
shares its flags with accuracy.py. Finished runs are reused.
"""

import csv
import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from absl import app, flags

import skeljax
from accuracy import DATA, EPOCHS, OUT, SEEDS, SETS, make_tables, public_flags
from figures import print_table
from skeljax.cli.flags import parse
from skeljax.cli.table import COMMANDS

flags.set_default(EPOCHS, 20)
FOLDS = flags.DEFINE_integer("folds", 3, "Groups of subjects or, where a set has none, of clips.")
CHANGED, READ = 0.1, 0.75  # the share of labels changed, and how many entries are read for each of those


def with_changed_labels(dataset: skeljax.Dataset, seed: int) -> tuple[skeljax.Dataset, set[str]]:
    """The data set with some clips in another of its classes, each as likely, and the names of those clips."""
    rng, infos = np.random.default_rng(seed), list(dataset.infos)
    chosen = rng.choice(len(infos), round(CHANGED * len(infos)), replace=False)
    for clip in chosen:
        others = [label for label in dataset.classes if label != infos[clip].label]
        infos[clip] = dataclasses.replace(infos[clip], label=others[rng.integers(len(others))])
    return dataclasses.replace(dataset, infos=infos), {infos[clip].name for clip in chosen}


def measure(name: str, seed: int) -> list[object]:
    """A row of the table. A list that is shorter than what is to be read counts its missing entries as misses."""
    given, _ = parse(COMMANDS["train"].fields, public_flags(DATA.value, name)[:2])  # the data, without its split
    dataset, changed = with_changed_labels(skeljax.open_data(given.pop("data"), **given), seed)
    run = Path(OUT.value, f"doubts-{name}-{FOLDS.value}-{EPOCHS.value}-{seed}")
    skeljax.train(dataset, run, folds=str(FOLDS.value), epochs=EPOCHS.value, seed=seed)
    with (run / "doubts.csv").open(encoding="utf-8", newline="") as file:
        hits = [row["name"] in changed for row in csv.DictReader(file)]
    read = round(READ * len(changed))
    first = f"{sum(hits[:read])} of {read} ({sum(hits[:read]) / read:.1%})"
    return [name, seed, f"{len(changed)} of {len(dataset):,}", first, f"{sum(hits)} of {len(hits)}"]


def table() -> None:
    header = ["Data", "Seed", "Labels changed", "Changed, of the first entries", "Changed, of the whole list"]
    print_table(header, [measure(name, int(seed)) for name in SETS.value or ["utd-mhad"] for seed in SEEDS.value])


def main(_: Sequence[str]) -> None:
    make_tables({"doubts": table}, ["doubts"])


if __name__ == "__main__":
    app.run(main)
