"""How fast detection is: a long recording in one piece, and live pushes. The recordings are synthetic.

    git worktree add ../before 229f388
    python experiments/benchmark_detection.py --before=../before

Each version trains a detector of its default size for a few steps, and is then timed in a process of its own.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from absl import app, flags

import skeljax
from figures import print_table
from skeljax.data.synthetic import long_recording

BEFORE = flags.DEFINE_string("before", None, "A checkout of another version, to time on the same work.")
MINUTES = flags.DEFINE_integer("minutes", 10, "The length of the recording.")
OUT = flags.DEFINE_string("out", None, "Keeps the runs here, so that they are trained once.")
RUN = flags.DEFINE_string("run", None, "Times the importable version with this run, which is trained if need be.")
ACTIONS = [23, 24, 27, 43]


def train(run: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = ["path,label,subject,start,end"]
        for subject in range(1, 4):
            joints, segments = long_recording(ACTIONS * 2, subject)
            np.save(f"{folder}/{subject}.npy", joints)
            rows += [f"{subject}.npy,{label},{subject},{start},{end}" for start, end, label in segments]
        Path(folder, "manifest.csv").write_text("\n".join(rows))
        skeljax.train(folder, run, layout="kinect_v2", epochs=100, validation=0)


def measure(run: Path) -> dict[str, float]:
    """Frames a second of `detect`, once compiled; the median push of one person; and frames a second of ten."""
    recognizer, once = skeljax.load(run), long_recording(ACTIONS, 9)[0]
    recognizer.detect(once)
    recording, began = np.resize(once, (1800 * MINUTES.value, 1, 25, 3)), time.perf_counter()
    events = recognizer.detect(recording)
    seconds, pushes = time.perf_counter() - began, {}
    for people in (1, 10):
        stream, pushes[people] = recognizer.stream(), []
        for frame in once + np.float32([3, 0, 0]) * np.arange(people)[:, None, None]:
            began = time.perf_counter()
            stream.push(frame)
            pushes[people].append(time.perf_counter() - began)
    rates = {"file": len(recording) / seconds, "ten": 1 / statistics.mean(pushes[10])}
    return rates | {"push": 1000 * statistics.median(pushes[1]), "events": len(events)}


def main(_: Sequence[str]) -> None:
    if RUN.value:
        skeljax.tune()
        if not Path(RUN.value, "metrics.json").exists():
            train(Path(RUN.value))
        return print(json.dumps(measure(Path(RUN.value))))
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, checkout in {"now": Path(__file__).parents[1], "before": BEFORE.value}.items():
            if checkout:
                given = [f"--run={Path(OUT.value or scratch, name)}", f"--minutes={MINUTES.value}"]
                environment = os.environ | {"PYTHONPATH": str(checkout)}
                found = json.loads(subprocess.check_output([sys.executable, __file__, *given], env=environment))
                rows.append(
                    [name, f"{found['file']:,.0f}", found["events"], f"{found['push']:.2f}", f"{found['ten']:.0f}"]
                )
    return print_table(
        ["Version", "A file, frames/s", "Events", "A push, median ms", "Ten people live, frames/s"], rows
    )


if __name__ == "__main__":
    app.run(main)
