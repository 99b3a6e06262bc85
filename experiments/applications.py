"""The figures of retrieval and transfer in docs/accuracy.md.

    python experiments/applications.py --data=FOLDER_WITH_THE_ZIPS

It shares its flags, and its NW-UCLA runs, with accuracy.py.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from absl import app, flags

import skeljax
from accuracy import DATA, MODELS, OUT, SEEDS, make_tables, public_flags, train, trained
from figures import print_table, spread
from skeljax.files import write_table
from skeljax.metrics import retrieval_map

PARTS = flags.DEFINE_list("parts", ["retrieval", "transfer"], "The tables to make.")
SHOTS = flags.DEFINE_list("shots", ["1", "2", "5"], "Training clips for each class, in transfer.")


def retrieval() -> None:
    """Each clip of view 3 asks for its class among those of views 1 and 2, which hold no copy of it."""
    split = skeljax.split(skeljax.open_data(Path(DATA.value, "nw-ucla.zip")), protocol="xview", validation=0)

    def mean_precision(run: Path) -> float:
        embed = skeljax.load(run).embed
        return retrieval_map(
            embed(split.test), split.test.column("label"), embed(split.train), split.train.column("label")
        )

    print_table(["Model", "mAP, %"], ([m, spread(map(mean_precision, trained("nw-ucla", m)))] for m in MODELS.value))


def transfer() -> None:
    """A few clips of each class from UTD-MHAD's odd subjects train, and all of its even subjects' clips test."""
    given = public_flags(DATA.value, "utd-mhad")[:2]
    parents = dict(zip(SEEDS.value, trained("nw-ucla", "multistream"), strict=True))

    def accuracy(shots: str, seed: str, way: str) -> float:
        table = Path(OUT.value, f"shots-{shots}-{seed}.csv")
        write_table(table, ("name", "split"), _few_shots(int(shots), int(seed)))
        start = [] if way == "scratch" else [f"--init_from={parents[seed]}", "--freeze" * (way == "frozen")]
        folder = Path(OUT.value, f"transfer-{way}-{shots}-{seed}")
        return train(folder, *given, f"--split={table}", f"--seed={seed}", *start)["test"]["accuracy"]

    ways = ("scratch", "frozen", "fine-tuned")
    rows = ([n, *(spread(accuracy(n, seed, way) for seed in SEEDS.value) for way in ways)] for n in SHOTS.value)
    print_table(["Clips a class", *ways], rows)


def _few_shots(shots: int, seed: int) -> Iterator[tuple[str, str]]:
    rng = np.random.default_rng(seed)
    for action in range(1, 28):
        # Three of the 864 takes are missing, all of them fourth takes.
        for choice in rng.permutation(12)[:shots]:
            yield f"a{action}_s{2 * (choice // 3) + 1}_t{choice % 3 + 1}_skeleton.mat", "train"
        for subject, take in np.ndindex(4, 4):
            if (action, 2 * subject + 2, take + 1) not in ((23, 6, 4), (27, 8, 4)):
                yield f"a{action}_s{2 * subject + 2}_t{take + 1}_skeleton.mat", "test"


def main(_: Sequence[str]) -> None:
    make_tables({"retrieval": retrieval, "transfer": transfer}, PARTS.value)


if __name__ == "__main__":
    app.run(main)
