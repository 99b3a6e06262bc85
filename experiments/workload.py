"""Synthetic input of any size, and the time and memory that a job takes."""

import contextlib
import itertools
import os
import threading
from pathlib import Path

import psutil

from skeljax.data.synthetic import write_dataset
from timing import Work, seconds


def write_folder(root: Path, clips: int) -> list[Path]:
    """Hard links to a few hundred generated files, under the names of NTU's 60 classes, cameras and people."""
    originals = write_dataset(root / "originals")
    numbers = itertools.product(range(1, 33), range(1, 41), (1, 2), (1, 2, 3), range(1, 61))
    names = ("S{0:03}C{3:03}P{1:03}R{2:03}A{4:03}.skeleton".format(*parts) for parts in numbers)
    (root / "folder").mkdir()
    paths = [root / "folder" / name for name in itertools.islice(names, clips)]
    for path, original in zip(paths, itertools.cycle(originals)):
        os.link(original, path)
    return paths


def measure(job: Work, *, count_this_process: bool = True) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the processes together, mapped files aside where the system tells them."""
    process, done, peaks = psutil.Process(), threading.Event(), [0]

    def watch() -> None:
        while not done.wait(0.1):
            peaks.append(sum(map(_own_bytes, [process] * count_this_process + process.children(recursive=True))))

    threading.Thread(target=watch, daemon=True).start()
    try:
        return seconds(job), max(peaks) / 1e6
    finally:
        done.set()


def _own_bytes(process: psutil.Process) -> int:
    with contextlib.suppress(psutil.NoSuchProcess):
        memory = process.memory_info()
        return memory.rss - getattr(memory, "shared", 0)
    return 0
