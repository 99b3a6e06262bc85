"""Times `prepare` on synthetic NTU files, from a folder and from a zip, against a bare parse on one core.

    python experiments/benchmark_prepare.py --clips=56880 --scratch=/some/disk

The folder holds hard links to a few hundred distinct files, so it is read from the page cache: this measures the
processor and not the disk. The zip is really written, at about 100 KB a clip, and the store takes 23 KB a clip.
"""

import platform
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from absl import app, flags

from skeljax.cores import available_cores
from skeljax.sources.opening import prepare
from workload import measure, write_folder

CLIPS = flags.DEFINE_integer("clips", 3000, "How many files; NTU-60 has 56,880.", lower_bound=1)
ZIP = flags.DEFINE_bool("zip", True, "Also time a zip, which takes long to write.")
SCRATCH = flags.DEFINE_string("scratch", None, "Where the temporary files go.")


def write_zip(path: Path, members: list[Path]) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for member in members:
            archive.write(member, member.name)
    return path


def bare_parse(path: Path) -> np.ndarray:
    """The least that a reader does: it walks the counts and calls `np.loadtxt` once. Nothing is checked or kept."""
    lines, at, rows = path.read_bytes().split(b"\n"), 1, []
    for _ in range(int(lines[0])):
        bodies, at = int(lines[at]), at + 1
        for _ in range(bodies):
            rows += lines[at + 2 : at + 27]
            at += 27
    return np.loadtxt(rows, np.float32, usecols=(0, 1, 2))


def main(_: list[str]) -> None:
    with tempfile.TemporaryDirectory(dir=SCRATCH.value) as scratch:
        root = Path(scratch)
        paths = write_folder(root, CLIPS.value)
        jobs = {
            "bare parse, one core": lambda: sum(len(bare_parse(path)) for path in paths),
            "prepare from a folder": lambda: prepare(root / "folder", root / "from-folder"),
        }
        if ZIP.value:
            archive = write_zip(root / "clips.zip", paths)
            jobs["prepare from a zip"] = lambda: prepare(archive, root / "from-zip")
        size = sum(path.stat().st_size for path in paths)
        print(f"{len(paths):,} synthetic files, {size / 1e6:,.0f} MB; {available_cores()} cores, {platform.machine()}")
        results = {name: measure(job) for name, job in jobs.items()}
    bare = results["bare parse, one core"][0]
    for name, (seconds, peak) in results.items():
        print(f"{name:24}{seconds:7.1f} s{bare / seconds:7.2f}x{peak:7.0f} MB at the peak")


if __name__ == "__main__":
    app.run(main)
