"""What the default model ignores, sees and knows to be new: the tables of docs/accuracy.md after the first.

    python experiments/behaviour.py --data=FOLDER_WITH_THE_ZIPS

It shares its flags and its runs with accuracy.py.
"""

import dataclasses
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from absl import app, flags

import changes
import skeljax
from accuracy import EPOCHS, OUT, SEEDS, SETS, make_tables, public_split, trained
from figures import print_table, spread
from skeljax import Clip, Dataset, Recognizer

IGNORED = {
    "As recorded": changes.unchanged,
    "Any heading and place, in millimetres": changes.elsewhere,
    "Tilted by +30°": changes.turned("x", 30),
    "Tilted by -30°": changes.turned("x", -30),
    "Half the frame rate": changes.half_rate,
    "A fifth more pace": changes.paced(1.2),
    "15 s of standing before and after": changes.idle(15),
    "A tenth of the joints junk": changes.junk,
    "A passer-by": changes.passer_by,
    "A still bystander": changes.bystander,
}
OF_THE_LEGS = {
    "utd-mhad": {"jog in place", "walk in place", "sit to stand", "stand to sit", "lunge", "squat"},
    "nw-ucla": {"walk around", "sit down", "stand up", "carry"},
}
CUES = {
    "Pace: as recorded, or 2.5 times as slow": (changes.unchanged, changes.paced(0.4)),
    "Direction: turned 90° left or right": (changes.turned("y", 90), changes.turned("y", -90)),
    "Lean: 15° or 45°": (changes.turned("x", 15), changes.turned("x", 45)),
    "Rhythm: 3 cm at 2 Hz or 5 Hz": (changes.trembling(2), changes.trembling(5)),
}


def changed(clips: Iterable[Clip], change: changes.Change) -> list[Clip]:
    rng = np.random.default_rng(0)
    return [change(clip, rng) for clip in clips]


def described(clips: Iterable[Clip], **fields: str) -> list[Clip]:
    return [dataclasses.replace(clip, info=dataclasses.replace(clip.info, **fields)) for clip in clips]


def models(name: str, training: Iterable[Clip], test: Iterable[Clip], **options: Any) -> list[Recognizer]:
    """One for each seed. The test clips are only scored."""
    data = Dataset.from_clips([*described(training, split="train"), *described(test, split="test")])
    folders = {int(seed): Path(OUT.value, f"{name}-{seed}") for seed in SEEDS.value}
    for seed, folder in folders.items():
        skeljax.train(data, folder, seed=seed, validation=0, **{"epochs": EPOCHS.value} | options)
    return [skeljax.load(folder) for folder in folders.values()]


def accuracy(recognizers: Sequence[Recognizer], clips: Sequence[Clip]) -> str:
    labels = np.array([clip.info.label for clip in clips])
    return spread(np.mean([guess.label for guess in each.predict(clips)] == labels) for each in recognizers)


def _having(clips: Iterable[Clip], labels: Collection[str], wanted: bool = True) -> list[Clip]:
    return [clip for clip in clips if (clip.info.label in labels) == wanted]


def _new_people(data: Dataset) -> tuple[list[Clip], list[Clip]]:
    """The clips of two thirds of the people, and those of the others."""
    held = sorted(set(data.column("subject")), key=int)[::3]
    return [c for c in data if c.info.subject not in held], [c for c in data if c.info.subject in held]


def ignored() -> None:
    """Each change alone, on the test clips of the runs of the first table."""

    def column(name: str) -> list[str]:
        test, runs = list(public_split(name).test), [skeljax.load(run) for run in trained(name, "multistream")]
        arms = _having(test, OF_THE_LEGS[name], False)
        sets = [*(changed(test, change) for change in IGNORED.values()), arms, changed(arms, changes.legless)]
        return [accuracy(runs, clips) for clips in sets]

    titles = [*IGNORED, "The arms' actions, as recorded", "Those, with the legs out of view"]
    names = [name for name in OF_THE_LEGS if name in (SETS.value or OF_THE_LEGS)]
    print_table(["Test clips", *names], zip(titles, *map(column, names), strict=True))


def cues() -> None:
    """Every class of UTD-MHAD becomes two: alternate clips are changed in one way or the other."""
    split = public_split("utd-mhad")

    def doubled(data: Dataset, ways: Sequence[changes.Change]) -> Iterator[Clip]:
        for index, way in enumerate(ways):
            for clip in changed(list(data)[index::2], way):
                yield from described([clip], label=f"{clip.info.label} {index}")

    def row(title: str) -> list[str]:
        training, test = (list(doubled(side, CUES[title])) for side in (split.train, split.test))
        runs = models(title.partition(":")[0].lower(), training, test)
        ways = np.array([clip.info.label[-1] for clip in test])
        told = spread(np.mean([guess.label[-1] for guess in run.predict(test)] == ways) for run in runs)
        return [title, told, accuracy(runs, test)]

    print_table(["The classes differ in", "The way is right", "The way and the action"], map(row, CUES))


def unfamiliar() -> None:
    """Every fourth class is left out of training."""

    def row(name: str) -> list[str]:
        split = public_split(name)
        new = split.classes[1::4]
        known = _having(split.test, new, False)
        runs = models(f"unfamiliar-{name}", _having(split.train, new, False), known)
        sets = known, _having(split.test, new), changed(known, changes.still)
        return [name, *(spread(np.mean([p.unfamiliar for p in run.predict(s)]) for run in runs) for s in sets)]

    print_table(["Data", "Known classes", "Left out", "Still"], map(row, ["utd-mhad", "shrec-14"]))


def cameras() -> None:
    """Without the rule, the clips state no view. No other set has cameras, so SHREC's training side is given two."""
    split, data = public_split("nw-ucla"), public_split("shrec-14").train
    without = models("nw-ucla-no-views", described(split.train, view=""), split.test)
    runs = [skeljax.load(run) for run in trained("nw-ucla", "multistream")]
    rows = [["NW-UCLA without copies", *(accuracy(each, list(split.test)) for each in (runs, without))]]

    first, second = _new_people(data)
    second, missed = described(changed(second, changes.turned("y", 40)), view="2"), data.classes[1::4]
    others = _having(second, missed, False)
    sets = {"SHREC, the missed classes": _having(second, missed), "SHREC, the others": others[::4]}
    training = described(first, view="1") + [clip for index, clip in enumerate(others) if index % 4]
    test = [clip for clips in sets.values() for clip in clips]
    both = models("shrec-views", training, test), models("shrec-no-views", described(training, view=""), test)
    rows += [[title, *(accuracy(each, clips) for each in both)] for title, clips in sets.items()]
    print_table(["Test clips", "With the rule", "Without"], rows)


def schedule() -> None:
    """On people held out of SHREC's training side."""
    lengths = 5, 10, 20, 40, 80, 160

    def column(name: str) -> list[str]:
        training, held = _new_people(public_split(name).train)
        return [accuracy(models(f"{name}-epochs-{n}", training, held, epochs=n), held) for n in lengths]

    print_table(["Epochs", "14 gestures", "28"], zip(lengths, column("shrec-14"), column("shrec-28"), strict=True))


TABLES: dict[str, Callable[[], None]] = {each.__name__: each for each in (ignored, cues, unfamiliar, cameras, schedule)}
PARTS = flags.DEFINE_list("parts", list(TABLES), "The tables to make.")


def main(_: Sequence[str]) -> None:
    make_tables(TABLES, PARTS.value)


if __name__ == "__main__":
    app.run(main)
