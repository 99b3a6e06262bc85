"""The figures of docs/using.md and docs/detection.md: retrieval, transfer and detection on public data.

    python experiments/applications.py --data=FOLDER_WITH_THE_ZIPS

It shares its flags, and its NW-UCLA runs, with accuracy.py.
"""

import dataclasses
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from absl import app, flags, logging

import skeljax
from accuracy import DATA, FLAG_FILES, MODELS, OUT, SEEDS, print_table, public_flags, spread, train, trained
from skeljax.detection.settings import describe_actions
from skeljax.detection.windows import segments
from skeljax.files import write_table
from skeljax.metrics import retrieval_map, score_segments
from skeljax.skeleton.recording import Recording

PARTS = flags.DEFINE_list("parts", ["retrieval", "transfer", "detection"], "The tables to make.")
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


def detection() -> None:
    """UTKinect's odd subjects train, and the long recordings of its even ones test."""
    folder, script = Path(OUT.value, "utkinect"), Path(__file__).with_name("utkinect_manifest.py")
    if not folder.exists():
        subprocess.run(
            [sys.executable, script, f"--data={Path(DATA.value, 'utkinect.zip')}", f"--out={folder}"], check=True
        )
    given = [f"--data={folder / 'manifest.csv'}", f"--flagfile={FLAG_FILES / 'utkinect.flags'}", "--validation=0"]
    runs = [Path(OUT.value, f"utkinect-{seed}") for seed in SEEDS.value]
    for seed, run in zip(SEEDS.value, runs, strict=True):
        train(run, *given, f"--seed={seed}")
    recognizers = [skeljax.load(run) for run in runs]
    dataset = recognizers[0].inputs.open(folder / "manifest.csv")
    truths = segments(skeljax.split(dataset).test)
    rng = np.random.default_rng(0)
    frames_kept = {
        "As recorded": np.arange,
        "Half the frame rate": lambda count: np.arange(0, count, 2),
        "A fifth of the frames lost": lambda count: np.flatnonzero(rng.random(count) > 0.2),
    }

    def scores(recognizer: skeljax.Recognizer, keep: Callable) -> dict:
        results = []
        for name, labelled in truths.items():
            clip = dataset.recording(name)
            kept = keep(len(clip.joints))
            events = recognizer.detect(Recording(clip.joints[kept], clip.layout, times=kept / clip.fps))
            found = [event.to_timeline() for event in events]  # timed from the first frame that is kept
            true = [((start - kept[0]) / clip.fps, (end - kept[0]) / clip.fps, label) for start, end, label in labelled]
            results.append((true, found, len(clip.joints) / clip.fps))
        return score_segments(results)

    def row(title: str, recognizers: list[skeljax.Recognizer], keep: Callable) -> list[str]:
        each = [scores(recognizer, keep) for recognizer in recognizers]
        means = [np.mean([score[key] for score in each]) for key in ("false_alarms_per_hour", "median_delay")]
        return [title, spread(score["f1"] for score in each), f"{means[0]:.0f}", f"{means[1]:.1f}"]

    trimmed = [_without_detector(recognizer, dataset) for recognizer in recognizers]
    rows = [
        *(row(title, recognizers, keep) for title, keep in frames_kept.items()),
        row("Trimmed clips alone", trimmed, np.arange),
    ]
    print_table(["UTKinect", "F1, %", "False alarms an hour", "Median delay, s"], rows)


def _without_detector(recognizer: skeljax.Recognizer, dataset: skeljax.Dataset) -> skeljax.Recognizer:
    """What a run on the same segments, given as separate clips, would be."""
    detection = describe_actions(skeljax.split(dataset, validation=0).train, recognizer.classes)
    return skeljax.Recognizer(dataclasses.replace(recognizer.card, detection=detection), recognizer.network)


def main(_: Sequence[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    if not DATA.value:
        raise app.UsageError("give --data")
    skeljax.tune()
    for part in PARTS.value:
        {"retrieval": retrieval, "transfer": transfer, "detection": detection}[part]()


if __name__ == "__main__":
    app.run(main)
