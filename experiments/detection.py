"""The figures of docs/detection.md: four public sets with default flags, and how the fall detector carries over.

    python experiments/detection.py --data=FOLDER_WITH_THE_ZIPS

Finished runs are reused. UR Fall needs the extra `video`, or `--poses` as `skeljax poses ur-fall.zip` wrote them.
"""

import dataclasses
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from absl import app, flags, logging
from flax import nnx
from scipy.spatial.transform import Rotation

import skeljax
from figures import print_table, spread

DATA = flags.DEFINE_string("data", None, "The folder with the zips of the sets.", required=True)
OUT = flags.DEFINE_string("out", "runs/detection", "The folder for the runs.")
SEEDS = flags.DEFINE_list("seeds", ["0", "1", "2"], "The seeds.")
SETS = flags.DEFINE_list("sets", ["msrc12", "sfinge3d", "utkinect", "ur-fall", "other-falls"], "What to measure.")
EPOCHS = flags.DEFINE_integer("epochs", None, "For a quick trial. The figures are with the default.", lower_bound=1)
POSES = flags.DEFINE_string("poses", None, "UR Fall's poses, to spare estimating them.")
CLASSIFIER = flags.DEFINE_bool("classifier", True, "Train the classifier too. No figure but the time depends on it.")

READING: dict[str, dict[str, Any]] = {
    "msrc12": {"layout": "kinect_v1", "fps": 15},
    "sfinge3d": {"fps": 20},
    "utkinect": {"layout": "kinect_v1", "leading_columns": 1, "fps": 15},
}
VIEWS = {"As filmed": (0, 0), "Turned by 60°": (60, 0), "From 30° higher": (0, 30), "Both": (60, 30)}


class Placeholder(nnx.Module):
    """The cheapest classifier, for runs of which only the detector is measured."""

    frames = 2

    def __init__(self, classes: int, *, rngs: nnx.Rngs) -> None:
        self.head = nnx.Linear(3, classes, rngs=rngs)

    def __call__(self, clips: Any) -> Any:
        return self.head(clips.mean((1, 2, 3)))


def trained(name: str, data: Any, **options: Any) -> Iterator[tuple[Path, dict[str, Any]]]:
    """The folder and the metrics of a run for each seed."""
    for seed in map(int, SEEDS.value):
        run = Path(OUT.value, f"{name}-{seed}")
        yield run, skeljax.train(data, run, module=_module(), seed=seed, epochs=EPOCHS.value, **options)


def manifests_of(name: str, *arguments: str) -> Path:
    """The folder in which the set's own script has written its manifests."""
    folder, script = Path(OUT.value, name), Path(__file__).with_name(f"{name.replace('-', '_')}_manifest.py")
    if not folder.exists():
        given = [f"--data={Path(DATA.value, name + '.zip')}", f"--out={folder}", *arguments]
        subprocess.run([sys.executable, script, *given], check=True)
    return folder


def segments_row(name: str) -> list[str]:
    source = Path(DATA.value, f"{name}.zip")
    if name == "utkinect":
        source = manifests_of(name) / "manifest.csv"
    runs = [metrics for _, metrics in trained(name, source, **READING[name])]
    scores = [run["detection"] for run in runs]
    # A run that finds nothing has no delay, which becomes NaN.
    wrong, delay = np.array([(each["false_alarms_per_hour"], each["median_delay"]) for each in scores], float).mean(0)
    return [name, spread(each["f1"] for each in scores), f"{wrong:.0f}", f"{delay:.1f}", f"{runs[-1]['seconds']:.0f}"]


def alarms(timelines: Sequence[dict[str, Any]]) -> list[str]:
    """A fall counts as found if an event overlaps it, and a daily video has an alarm if it has any event."""
    falls, others = ([each for each in timelines if bool(each["true"]) == wanted] for wanted in (True, False))
    late = [
        min(announced) - end
        for each in falls
        for start, end, _ in each["true"]
        if (announced := [event[3] for event in each["found"] if event[0] < end and event[1] > start])
    ]
    wrong = sum(bool(each["found"]) for each in others)
    return [f"{len(late)} of {len(falls)}", f"{wrong} of {len(others)}", f"{max(late, default=np.nan):.1f}"]


def other_falls(manifest: Path) -> Iterator[list[str]]:
    """Trains on one kind of fall and half of the daily videos, and tests on the rest from simulated viewpoints.

    UR Fall's odd falls are from standing, and its even ones from a chair.
    """
    dataset = skeljax.open_data(manifest)
    is_odd = np.array([int(Path(info.recording or info.name).stem[-2:]) % 2 == 1 for info in dataset.infos])
    for kind, tested in (("a chair", ~is_odd), ("standing", is_odd)):
        rest = dataset.subset(np.flatnonzero(~tested))
        rest = dataclasses.replace(rest, infos=[dataclasses.replace(info, split="train") for info in rest.infos])
        for run, _ in trained(f"without-{kind.split()[-1]}", rest):
            recognizer = skeljax.load(run, module=_module())
            for view, angles in VIEWS.items():
                timelines = [_seen_from(angles, recognizer, dataset, index) for index in np.flatnonzero(tested)]
                yield [f"From {kind}", view, *alarms(timelines)]


def _seen_from(angles: tuple[int, int], recognizer: skeljax.Recognizer, dataset: skeljax.Dataset, index: int) -> dict:
    info, turn = dataset.infos[index], Rotation.from_euler("yx", angles, degrees=True).as_matrix()
    clip, true = dataset.recording(info.recording) if info.recording else dataset[index], []
    if info.recording:
        extent = dataset.extents[index]
        first = (extent["offset"] - dataset.recordings[info.recording].offset) // extent["bodies"]
        true = [(first / clip.fps, (first + extent["frames"]) / clip.fps, info.label)]
    events = recognizer.detect(dataclasses.replace(clip, joints=np.float32(clip.joints @ turn.T)))
    return {"true": true, "found": [event.to_timeline() for event in events]}


def _module() -> Any:
    return None if CLASSIFIER.value else Placeholder


def main(_: Sequence[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    skeljax.tune()
    rows = [segments_row(name) for name in SETS.value if name in READING]
    print_table(["Data", "Segment F1, %", "False alarms an hour", "Median delay, s", "Seconds to train"], rows)
    if {"ur-fall", "other-falls"}.isdisjoint(SETS.value):
        return
    manifest = manifests_of("ur-fall", *[f"--poses={POSES.value}"] if POSES.value else []) / "segments.csv"
    columns = ["Falls found", "Daily videos with an alarm", "Latest announcement after a fall's end, s"]
    if "ur-fall" in SETS.value:
        runs = trained("ur-fall", manifest, folds="given")
        print_table(["Run", *columns], [[run.name, *alarms(scores["detection"]["timelines"])] for run, scores in runs])
    if "other-falls" in SETS.value:
        print_table(["Falls that training never saw", "View", *columns], list(other_falls(manifest)))


if __name__ == "__main__":
    app.run(main)
