"""How long a newcomer waits for a first result, in multiples of the time that Python takes to import JAX and Flax.

    git worktree add ../before 229f388
    python experiments/first_result.py --before=../before

Each figure is the wall time of a whole command, on synthetic data. Each checkout begins with an empty cache, and runs
the commands in the order of the table. Its run has no detector, so `detect` shows the classifier one window after
another, which is the slower of the two ways to detect.
"""

import compileall
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from absl import app, flags

from figures import print_table
from skeljax.data.synthetic import ACTIONS, long_recording, write_dataset
from timing import processor, seconds

BEFORE = flags.DEFINE_string("before", None, "A checkout of another version, to time on the same work.")
PEOPLE = flags.DEFINE_integer("people", 20, "Each does ten actions, so 20 give 200 clips.", lower_bound=4)
MINUTES = flags.DEFINE_float("minutes", 60, "The length of the recording.", lower_bound=0.1)
ROUNDS = flags.DEFINE_integer("rounds", 3, "The import and `predict` are given the median of so many.", lower_bound=1)
ALONE = [action for action, name in ACTIONS.items() if name != "handshaking"]


def write_inputs(root: Path) -> None:
    """Two data sets, of which the second has more people and a class fewer; one clip; and a long recording."""
    shutil.copy(write_dataset(root / "first", subjects=PEOPLE.value, cameras=[1])[0], root / "clip.skeleton")
    write_dataset(root / "second", subjects=PEOPLE.value + 1, cameras=[3], actions=list(ACTIONS)[1:], seed=1)
    once = np.concatenate([long_recording(ALONE, subject)[0] for subject in (31, 32)])
    np.save(root / "long.npy", np.resize(once, (round(1800 * MINUTES.value), *once.shape[1:])))


def python_seconds(*arguments: str, **environment: str) -> float:
    """The wall time of a new Python process in the folder of its cache, where no other skeljax lies."""
    command, folder = [sys.executable, *arguments], Path(environment["SKELJAX_CACHE"]).parent
    return seconds(
        lambda: subprocess.run(command, cwd=folder, env=os.environ | environment, check=True, capture_output=True)
    )


def time_checkout(checkout: Path, root: Path) -> tuple[dict[str, float], list[float]]:
    """The seconds of each piece of work, and those of the imports that were timed in between."""
    compileall.compile_dir(checkout / "skeljax", quiet=1)  # as installing does
    with tempfile.TemporaryDirectory() as folder:
        environment = {"PYTHONPATH": str(checkout), "SKELJAX_CACHE": f"{folder}/cache"}

        def skeljax(*arguments: str) -> float:
            return python_seconds("-m", "skeljax", *arguments, **environment)

        def train(data: str) -> float:
            return skeljax("train", f"--data={root / data}", f"--out={data}", "--epochs=1")

        predict = ("predict", "--run=first", str(root / "clip.skeleton"))
        times = {"A first `train`, one epoch": train("first"), "The first `predict`": skeljax(*predict)}
        turns = [
            (python_seconds("-c", "import jax, flax.nnx", **environment), skeljax(*predict))
            for _ in range(ROUNDS.value)
        ]
        times["`predict` again"] = statistics.median(warm for _, warm in turns)
        times[f"`detect`, {MINUTES.value:g} minutes"] = skeljax("detect", "--run=first", str(root / "long.npy"))
        times["`train` on other data, with other numbers of clips and classes"] = train("second")
    return times, [imported for imported, _ in turns]


def main(_: Sequence[str]) -> None:
    checkouts = {"This one": Path(__file__).resolve().parents[1]}
    if BEFORE.value:
        checkouts["Before"] = Path(BEFORE.value).resolve()
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        times, imports = zip(*(time_checkout(checkout, Path(folder)) for checkout in checkouts.values()), strict=True)
    unit = statistics.median(np.ravel(imports))
    print(f"{processor()}\n{10 * PEOPLE.value} clips. `import jax, flax.nnx` takes {unit:.2f} s.\n")
    rows = ([work, *(f"{each[work] / unit:.2f}x ({each[work]:.1f} s)" for each in times)] for work in times[0])
    print_table(["Work", *checkouts], rows)


if __name__ == "__main__":
    app.run(main)
