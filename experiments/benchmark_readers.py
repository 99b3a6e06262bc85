"""Times each reader against a bare parse of the same bytes by its library, at a usual size and at ten times that.

From the project's root: PYTHONPATH=. python experiments/benchmark_readers.py [PART OF A NAME...]

A reader's time runs from the open file to its recordings, with the layout, units, missing joints and confidence.
Each figure is the least CPU time of several turns, taken alternately. The files are synthetic.
"""

import collections
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from absl import app, flags

import reader_cases
import table_cases
from reader_cases import Case
from skeljax.formats.files import Files
from skeljax.formats.finding import find_recording
from skeljax.formats.reader import Reader

SIZES = flags.DEFINE_list("sizes", ["300", "3000"], "Frames, or the clips of a data set.")
SECONDS = flags.DEFINE_float("seconds", 0.5, "How long each format is timed for, at each size.", lower_bound=0)

TARGET = 1.5


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def measure(case: Case) -> tuple[float, float]:
    """The seconds that the reader and the bare parse take."""
    with Files() as files:
        reader, file = Reader.of(case.options), find_recording(case.path, files)

        def read() -> None:
            collections.deque(reader.read_all(file, files), maxlen=1)

        turns = []
        while len(turns) < 4 or sum(map(sum, turns[1:])) < SECONDS.value:
            turns.append((cpu_seconds(read), cpu_seconds(case.bare)))
    ours, bare = map(min, zip(*turns, strict=True))
    return ours, bare


def main(arguments: list[str]) -> None:
    wanted, sizes = arguments[1:], [int(size) for size in SIZES.value]
    print("| Format | " + " | ".join(f"{size:,}: reader, bare (ms) | Ratio" for size in sizes) + " |")
    print("|---" * (1 + 2 * len(sizes)) + "|")
    for name, make in (table_cases.CASES | reader_cases.CASES).items():
        if wanted and not any(part.lower() in name.lower() for part in wanted):
            continue
        cells = [name]
        for size in sizes:
            with tempfile.TemporaryDirectory() as folder:
                ours, bare = measure(make(Path(folder), size))
            cells += [f"{1e3 * ours:.2f}, {1e3 * bare:.2f}", f"{ours / bare:.2f}" + " (over)" * (ours > TARGET * bare)]
        print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    app.run(main)
