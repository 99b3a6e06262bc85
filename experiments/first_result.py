"""How long a newcomer waits for a first result, in multiples of the time that Python takes to import JAX and Flax.

    git worktree add ../before 229f388
    python experiments/first_result.py --before=../before

Each figure is the wall time of a whole command, on synthetic data. Each checkout begins with an empty cache, and
`detect` uses a run with a detector. `survey.py` has the other commands.
"""

import compileall
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from absl import app, flags

from figures import print_table
from marked import ALONE, write_marked
from skeljax.data.synthetic import long_recording, write_dataset
from timing import processor, seconds

BEFORE = flags.DEFINE_string("before", None, "A checkout of another version, to time on the same work.")
PEOPLE = flags.DEFINE_integer("people", 20, "Each does ten actions, so 20 give 200 clips.", lower_bound=4)
MINUTES = flags.DEFINE_float("minutes", 60, "The length of the recording.", lower_bound=0.1)
ROUNDS = flags.DEFINE_integer("rounds", 3, "The import and `predict` are given the median of so many.", lower_bound=1)
TRAIN_ONLY = flags.DEFINE_bool("train_only", False, "Stop after the first `train`.")
IMPORT = "import jax, flax.nnx"


def write_inputs(root: Path) -> None:
    """Two sets of clips, the second with one person more; marked recordings; and what is asked about."""
    shutil.copy(write_dataset(root / "first", subjects=PEOPLE.value, cameras=[1])[0], root / "clip.skeleton")
    write_dataset(root / "more", subjects=PEOPLE.value + 1, cameras=[3], seed=1)
    write_marked(root / "marked")
    once = np.concatenate([long_recording(ALONE, subject)[0] for subject in (31, 32)])
    np.save(root / "short.npy", once[:900])
    np.save(root / "long.npy", np.resize(once, (round(1800 * MINUTES.value), *once.shape[1:])))


class Checkout:
    """Runs a checkout's commands in a new `folder` beside the inputs, with a cache of its own."""

    def __init__(self, path: Path, folder: Path) -> None:
        compileall.compile_dir(path / "skeljax", quiet=1)  # as installing does
        folder.mkdir()
        self._folder = folder
        self._environment = os.environ | {"PYTHONPATH": str(path), "SKELJAX_CACHE": str(folder / "cache")}

    def python(self, *arguments: str, **environment: str) -> float:
        """The wall time of a new process."""
        options = {"cwd": self._folder, "env": self._environment | environment, "capture_output": True}
        return seconds(lambda: subprocess.run([sys.executable, *arguments], check=True, **options))

    def train(self, data: str, *flags: str, **environment: str) -> float:
        arguments = f"--data=../{data}", f"--out={data}", "--epochs=1", *flags
        return self.python("-m", "skeljax", "train", *arguments, **environment)

    def predict(self) -> float:
        return self.python("-m", "skeljax", "predict", "--run=first", "../clip.skeleton")

    def detect(self, recording: str) -> float:
        return self.python("-m", "skeljax", "detect", "--run=marked", f"../{recording}.npy")

    def warm_up(self) -> None:
        """Trains a detector, with the least compiling, and lets `predict` and `detect` compile."""
        self.train("marked", "--layout=kinect_v2", "--validation=0", XLA_FLAGS="--xla_backend_optimization_level=0")
        self.predict()
        self.detect("short")


def measure(checkouts: list[Checkout]) -> tuple[float, dict[str, list[float]]]:
    """The seconds of the import, and those of each piece of work for each checkout."""
    times = {"A first `train`, one epoch, nothing cached": [each.train("first") for each in checkouts]}
    if TRAIN_ONLY.value:
        return checkouts[0].python("-c", IMPORT), times
    times["`train` on other data, with more clips"] = [checkouts[0].train("more")]
    with ThreadPoolExecutor() as pool:  # this is not timed, so they may share the cores
        list(pool.map(Checkout.warm_up, checkouts))
    turns = [[checkouts[0].python("-c", IMPORT), *(each.predict() for each in checkouts)] for _ in range(ROUNDS.value)]
    unit, *times["`predict` on one file, warm"] = np.median(turns, 0)
    times[f"`detect` on {MINUTES.value:g} minutes, warm"] = [each.detect("long") for each in checkouts]
    return unit, times


def main(_: Sequence[str]) -> None:
    paths = {"This one": Path(__file__).parents[1]} | ({"Before": Path(BEFORE.value)} if BEFORE.value else {})
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        unit, times = measure([Checkout(path.resolve(), Path(folder, name)) for name, path in paths.items()])
    print(f"{processor()}\n{10 * PEOPLE.value} clips. `{IMPORT}` takes {unit:.2f} s.\n")
    rows = ([work, *(f"{time / unit:.2f}x ({time:.1f} s)" for time in each)] for work, each in times.items())
    print_table(["Work", *paths], ((*row, "")[: 1 + len(paths)] for row in rows))


if __name__ == "__main__":
    app.run(main)
