"""Times every command and format, and the Python call for each, at a small size and at ten times the usual one.

From the project's root: PYTHONPATH=. python experiments/survey.py [--only=detect,BVH]

The cache begins empty and the commands follow one another, so "First" has only what the rows above it compiled.
"Again" and "Large" come after it. A Python call comes last, in a process that has made the calls above it.
Set SKELJAX_POSE_MODEL, or `poses` spends its time downloading the weights into that empty cache.
"""

import contextlib
import logging
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from absl import app, flags

import skeljax
from figures import print_table
from skeljax.cache import cache_folder
from survey_jobs import USUAL, Job, Size, format_jobs, jobs, write_inputs
from timing import processor, seconds
from workload import measure

ONLY = flags.DEFINE_list("only", [], "Time only the rows whose names hold one of these, and what they need.")
SMALL = flags.DEFINE_float("small", 0.2, "The small size, as a multiple of the usual one.", lower_bound=0.2)
LARGE = flags.DEFINE_float("large", 10, "The large size, likewise.", lower_bound=0.2)
_NEEDS = {"run": "train", "seeds": "train --seeds=2", "detector": "train a detector", "store": "prepare"}
# To keep the survey short, only the commands that are the first to compile something are run again.
_AGAIN = ("train", "predict, one file", "detect")
_COMMAND_ONLY = ("train --seeds=2", "train a detector")


def is_wanted(name: str) -> bool:
    return not ONLY.value or any(part in name for part in ONLY.value)


def wanted_jobs() -> dict[str, Job]:
    """Those of `--only`, and the ones whose output they use."""
    every, names = jobs(), set[str]()
    for name, job in reversed(every.items()):
        if is_wanted(name) or name in names:
            words = job.command.replace("=", " ").split()
            names |= {name, *(maker for kept, maker in _NEEDS.items() if kept in words)}
    return {name: job for name, job in every.items() if name in names}


def new_path() -> str:
    return f"{tempfile.mkdtemp(dir='.', prefix='out-')}/new"


def time_command(job: Job, out: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of a command in a new process."""
    arguments, _, source = job.command.format(out=out).partition(" < ")
    command, given = [sys.executable, "-m", "skeljax", *shlex.split(arguments)], Path(source or os.devnull).read_bytes()

    def run() -> None:
        if (done := subprocess.run(command, input=given, capture_output=True)).returncode:
            raise RuntimeError(f"skeljax {arguments[:200]} failed:\n{done.stderr.decode()}")

    return measure(run, count_this_process=False)


def time_call(job: Job) -> float:
    shutil.rmtree(cache_folder("poses"))  # or the call would find the poses that the command estimated
    return seconds(lambda: job.call(new_path()))


def small_cells(name: str, job: Job) -> list[str]:
    first, peak = time_command(job, job.keeps or new_path())
    again = f"{time_command(job, new_path())[0]:.1f}" if name in _AGAIN else ""
    return [f"{first:.1f}", again, f"{peak:.0f}", "" if name in _COMMAND_ONLY else f"{time_call(job):.2f}"]


def large_cells(job: Job) -> list[str]:
    if not job.grows:
        return ["", "", ""]
    wall, peak = time_command(job, job.keeps or new_path())
    return [f"{wall:.1f}", f"{peak:.0f}", f"{time_call(job):.2f}"]


def format_cells(size: Size) -> Iterator[tuple[str, list[str]]]:
    for name, job in format_jobs(size, is_wanted):
        wall, peak = time_command(job, "")
        yield name, [f"{wall:.1f}", f"{peak:.0f}", f"{time_call(job):.2f}"]


def survey(root: Path, small: Size, large: Size) -> None:
    (root / "small").mkdir()
    (root / "large").mkdir()
    with contextlib.chdir(root / "small"):
        write_inputs(small)
        rows = {name: small_cells(name, job) for name, job in wanted_jobs().items()}
        formats = dict(format_cells(small))
    with contextlib.chdir(root / "large"):
        write_inputs(large)
        Path("detector").symlink_to(root / "small" / "detector")
        rows = {name: rows[name] + large_cells(job) for name, job in wanted_jobs().items()}
        formats = {name: formats[name] + cells for name, cells in format_cells(large)}
    columns = ["Peak, MB", "Python, s", "Large, s", "Peak, MB", "Python, s"]
    print_table(["Work", "First, s", "Again, s", *columns], ([name, *cells] for name, cells in rows.items()))
    print_table(["`inspect` on", "Small, s", *columns], ([name, *cells] for name, cells in formats.items()))


def main(_: Sequence[str]) -> None:
    small, large = USUAL.times(SMALL.value), USUAL.times(LARGE.value)
    print(f"{processor()}\nSmall: {small}\nLarge: {large}\n", flush=True)
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"SKELJAX_CACHE": f"{folder}/cache", "PYTHONPATH": str(Path(skeljax.__file__).parents[1])}
        skeljax.tune()
        survey(Path(folder), small, large)


if __name__ == "__main__":
    app.run(main)
