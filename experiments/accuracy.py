"""The accuracy tables of docs/accuracy.md: both models on four public sets, changes of viewpoint, and an ablation.

    python experiments/accuracy.py --data=FOLDER_WITH_THE_ZIPS
    python experiments/accuracy.py --ntu=nturgbd_skeletons_s001_to_s017.zip --exclude=missing.txt --seeds=0

Every run uses its model's default recipe, `--validation=0` and its final weights. Finished runs are reused.
"""

import dataclasses
import json
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from absl import app, flags, logging
from scipy.spatial.transform import Rotation

import skeljax
from skeljax.cli.flags import parse
from skeljax.cli.table import COMMANDS

DATA = flags.DEFINE_string("data", None, "The folder with nw-ucla.zip, utd-mhad.zip, msr-action3d.zip and sbu.zip.")
NTU = flags.DEFINE_list("ntu", [], "NTU's zips or folders, to add its official protocols.")
EXCLUDE = flags.DEFINE_string("exclude", None, "NTU's list of missing samples.")
OUT = flags.DEFINE_string("out", "runs/accuracy", "The folder for the runs.")
SEEDS = flags.DEFINE_list("seeds", ["0", "1", "2"], "The seeds.")
SETS = flags.DEFINE_list("sets", [], "Only these rows. By default all.")
MODELS = flags.DEFINE_list("models", ["multistream", "paper"], "The columns.")
TABLES = flags.DEFINE_list("tables", ["accuracy", "viewpoint", "ablation"], "The tables to make.")

FLAG_FILES = Path(__file__).parent / "datasets"
_SBU_FOLDS = (
    "s01s02+s03s04+s05s02+s06s04,s02s03+s02s07+s03s05+s05s03,s01s03+s01s07+s07s01+s07s03,"
    "s02s01+s02s06+s03s02+s03s06,s04s02+s04s03+s04s06+s06s02+s06s03"
)
PUBLIC = {
    "nw-ucla-published": ("nw-ucla", "--protocol=xview", "--keep_duplicates"),
    "nw-ucla": ("nw-ucla", "--protocol=xview"),
    "utd-mhad": ("utd-mhad", "--test_subjects=2,4,6,8"),
    "msr-action3d": ("msr-action3d", "--test_subjects=2,4,6,8,10"),
    "sbu": ("sbu", f"--folds={_SBU_FOLDS}"),
}
ABLATION = ("", "--streams=joint", "--streams=joint,motion", "--depth=1", "--depth=3")


def public_flags(data: str, name: str) -> list[str]:
    source, *split = PUBLIC[name]
    return [f"--data={Path(data, source + '.zip')}", f"--flagfile={FLAG_FILES / source}.flags", *split]


def train(out: Path, *arguments: str) -> dict[str, Any]:
    """Runs the command, as a user would, and gives the run's metrics."""
    command = [sys.executable, "-m", "skeljax", "train", f"--out={out}", "--json", *filter(None, arguments)]
    finished = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    return json.loads(finished.stdout) if finished.returncode == 0 else sys.exit(finished.returncode)


def spread(shares: Iterable[float]) -> str:
    percents = [100 * share for share in shares]
    return f"{statistics.mean(percents):.1f}" + (f" ± {statistics.stdev(percents):.1f}" if len(percents) > 1 else "")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    print("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines) + "\n", flush=True)


def _rows() -> dict[str, list[str]]:
    rows = {name: public_flags(DATA.value, name) for name in PUBLIC if DATA.value}
    if NTU.value:
        given = [f"--data={','.join(NTU.value)}", f"--exclude={EXCLUDE.value}" if EXCLUDE.value else ""]
        protocols = ("xsub", "xview" if len(NTU.value) == 1 else "xset")
        rows |= {f"ntu-{protocol}": [*given, f"--protocol={protocol}"] for protocol in protocols}
    return {name: row for name, row in rows.items() if name in (SETS.value or rows)}


def trained(name: str, model: str, variant: str = "") -> dict[Path, dict[str, Any]]:
    folders = {seed: Path(OUT.value, f"{name}-{model}{variant}-{seed}") for seed in SEEDS.value}
    given = (*_rows()[name], f"--model={model}", "--validation=0", variant)
    return {folder: train(folder, *given, f"--seed={seed}") for seed, folder in folders.items()}


def _cells(runs: dict[Path, dict[str, Any]]) -> list[str]:
    seconds = statistics.median(run["seconds"] for run in runs.values())
    return [spread(run["test"]["accuracy"] for run in runs.values()), f"{seconds:.0f}"]


def _turned(axis: str, degrees: float) -> Callable[[np.ndarray], np.ndarray]:
    return lambda joints: joints @ Rotation.from_euler(axis, degrees, degrees=True).as_matrix().T


def _under_new_viewpoints(name: str) -> list[str]:
    rng = np.random.default_rng(0)
    tilts = [_turned("x", degrees) for degrees in (0, 30, -30)]

    def elsewhere(joints: np.ndarray) -> np.ndarray:
        """Any heading and place, in millimetres. Normalising removes all three, so only rounding should remain."""
        return 1000 * (_turned("y", rng.uniform(0, 360))(joints) + rng.uniform(-5, 5, 3))

    given, _ = parse(COMMANDS["train"].fields, list(filter(None, _rows()[name])))
    splitting = {key: given.pop(key) for key in ("protocol", "test_subjects", "keep_duplicates") if key in given}
    test = skeljax.split(skeljax.open_data(given.pop("data")[0].split(","), **given), **splitting).test
    recognizers = [skeljax.load(folder) for folder in trained(name, "multistream")]

    def changed(change: Callable[[np.ndarray], np.ndarray]) -> Iterable[skeljax.Clip]:
        return (dataclasses.replace(clip, joints=np.float32(change(clip.joints))) for clip in test)

    def accuracy(recognizer: skeljax.Recognizer, change: Callable[[np.ndarray], np.ndarray]) -> float:
        return float(np.mean([guess.label for guess in recognizer.predict(changed(change))] == test.column("label")))

    drift = max(np.abs(each.probabilities(changed(elsewhere)) - each.probabilities(test)).max() for each in recognizers)
    return [name, *(spread(accuracy(recognizer, tilt) for recognizer in recognizers) for tilt in tilts), f"{drift:.0e}"]


def main(_: Sequence[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    if not _rows():
        raise app.UsageError("give --data, --ntu or both")
    skeljax.tune()
    if "accuracy" in TABLES.value:
        header = ["Data", *(cell for model in MODELS.value for cell in (f"{model}, %", "seconds"))]
        print_table(
            header, ([name, *(c for model in MODELS.value for c in _cells(trained(name, model)))] for name in _rows())
        )
    if "viewpoint" in TABLES.value:
        header = [
            "Data",
            "As recorded",
            "Tilted +30°",
            "Tilted -30°",
            "Turned, moved and in mm: largest change of a probability",
        ]
        print_table(header, (_under_new_viewpoints(name) for name in _rows() if name != "sbu"))
    if "ablation" in TABLES.value and "msr-action3d" in _rows():
        variants = {variant or "default": trained("msr-action3d", "multistream", variant) for variant in ABLATION}
        rows = (
            [name, f"{next(iter(runs.values()))['parameters']:,}", *_cells(runs)] for name, runs in variants.items()
        )
        print_table(["MSR Action3D", "Parameters", "Accuracy, %", "seconds"], rows)


if __name__ == "__main__":
    app.run(main)
