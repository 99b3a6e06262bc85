"""The accuracy tables of docs/accuracy.md: both models on public sets, and an ablation of the default one.

    python experiments/accuracy.py --data=FOLDER_WITH_THE_ZIPS
    python experiments/accuracy.py --ntu=nturgbd_skeletons_s001_to_s017.zip --exclude=missing.txt --seeds=0

Every run uses its model's default recipe, `--validation=0` and its final weights. Finished runs are reused.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from absl import app, flags, logging

import skeljax
from figures import print_table, spread
from skeljax.cli.flags import parse
from skeljax.cli.table import COMMANDS
from skeljax.splits.split import Split

DATA = flags.DEFINE_string("data", None, "The folder with the zips that `PUBLIC` names.")
NTU = flags.DEFINE_list("ntu", [], "NTU's zips or folders, to add its official protocols.")
EXCLUDE = flags.DEFINE_string("exclude", None, "NTU's list of missing samples.")
OUT = flags.DEFINE_string("out", "runs/accuracy", "The folder for the runs.")
SEEDS = flags.DEFINE_list("seeds", ["0", "1", "2"], "The seeds.")
EPOCHS = flags.DEFINE_integer("epochs", None, "For a quick trial, in place of each recipe's own.", lower_bound=1)
SETS = flags.DEFINE_list("sets", [], "Only these rows. By default all.")
MODELS = flags.DEFINE_list("models", ["multistream", "paper"], "The columns.")
TABLES = flags.DEFINE_list("tables", ["accuracy", "ablation"], "The tables to make.")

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
    "msr-daily-odd": ("msr-daily-odd", "--folds=subject"),
    "shrec-14": ("shrec17/manifest.csv",),
    "shrec-28": ("shrec17/manifest28.csv",),
    "jhmdb-1": ("jhmdb14/manifest.csv",),
    "jhmdb-2": ("jhmdb14/manifest2.csv",),
    "jhmdb-3": ("jhmdb14/manifest3.csv",),
}
ABLATION = ("", "--streams=joint", "--streams=joint,bone,motion", "--depth=1", "--depth=3")


def public_flags(data: str, name: str) -> list[str]:
    """A zip with several manifests and a layout.json is unpacked beside the runs."""
    source, *split = PUBLIC[name]
    if not source.endswith(".csv"):
        return [f"--data={Path(data, source + '.zip')}", f"--flagfile={FLAG_FILES / source}.flags", *split]
    manifest = Path(OUT.value, source)
    if not manifest.exists():
        shutil.unpack_archive(Path(data, manifest.parent.name + ".zip"), manifest.parent)
    return [f"--data={manifest}", f"--layout={manifest.with_name('layout.json')}"]


def public_split(name: str) -> Split:
    """The split that `trained` trains and tests on."""
    given, _ = parse(COMMANDS["train"].fields, public_flags(DATA.value, name))
    splitting = {key: given.pop(key) for key in ("protocol", "test_subjects", "keep_duplicates") if key in given}
    return skeljax.split(skeljax.open_data(given.pop("data"), **given), validation=0, **splitting)


def train(out: Path, *arguments: str) -> dict[str, Any]:
    """Runs the command, as a user would, and gives the run's metrics with the CPU seconds that it first took."""
    command = [sys.executable, "-m", "skeljax", "train", f"--out={out}", "--json", *filter(None, arguments)]
    command += [f"--epochs={EPOCHS.value}"] if EPOCHS.value else []
    before, finished = sum(os.times()[2:4]), subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if finished.returncode:
        sys.exit(finished.returncode)
    if not (record := out.with_name(out.name + ".seconds")).exists():
        record.write_text(f"{sum(os.times()[2:4]) - before:.0f}")
    return json.loads(finished.stdout) | {"cpu_seconds": float(record.read_text())}


def _rows() -> dict[str, list[str]]:
    rows = {name: public_flags(DATA.value, name) for name in PUBLIC if DATA.value and name in (SETS.value or PUBLIC)}
    if NTU.value:
        given = [f"--data={','.join(NTU.value)}", f"--exclude={EXCLUDE.value}" if EXCLUDE.value else ""]
        protocols = ("xsub", "xview" if len(NTU.value) == 1 else "xset")
        rows |= {f"ntu-{protocol}": [*given, f"--protocol={protocol}"] for protocol in protocols}
    return {name: row for name, row in rows.items() if name in (SETS.value or rows)}


def trained(name: str, model: str, variant: str = "") -> dict[Path, dict[str, Any]]:
    folders = {seed: Path(OUT.value, f"{name}-{model}{variant}-{seed}") for seed in SEEDS.value}
    given = (
        *(public_flags(DATA.value, name) if name in PUBLIC else _rows()[name]),
        f"--model={model}",
        "--validation=0",
        variant,
    )
    return {folder: train(folder, *given, f"--seed={seed}") for seed, folder in folders.items()}


def _cells(runs: dict[Path, dict[str, Any]]) -> list[str]:
    seconds = statistics.median(run["cpu_seconds"] for run in runs.values())
    return [spread(run["test"]["accuracy"] for run in runs.values()), f"{seconds:.0f}"]


def make_tables(makers: Mapping[str, Callable[[], None]], names: Sequence[str]) -> None:
    """Prints the named tables of a script that builds on these runs."""
    logging.set_verbosity(logging.WARNING)
    if not DATA.value:
        raise app.UsageError("give --data")
    skeljax.tune()
    for name in names:
        makers[name]()


def main(_: Sequence[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    if not _rows():
        raise app.UsageError("give --data, --ntu or both")
    if "accuracy" in TABLES.value:
        header = ["Data", *(cell for model in MODELS.value for cell in (f"{model}, %", "CPU seconds"))]
        print_table(
            header, ([name, *(c for model in MODELS.value for c in _cells(trained(name, model)))] for name in _rows())
        )
    if "ablation" in TABLES.value and "msr-action3d" in _rows():
        variants = {variant or "default": trained("msr-action3d", "multistream", variant) for variant in ABLATION}
        rows = (
            [name, f"{next(iter(runs.values()))['parameters']:,}", *_cells(runs)] for name, runs in variants.items()
        )
        print_table(["MSR Action3D", "Parameters", "Accuracy, %", "CPU seconds"], rows)


if __name__ == "__main__":
    app.run(main)
