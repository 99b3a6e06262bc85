"""Times every command and its Python call on synthetic NTU files of several sizes, with peak memory.

    python experiments/survey.py --clips=360,5688,56880

Cold is a new process with nothing compiled, and warm a new process with the cache that the first left. In Python,
the first call has a new process and that cache, and the second follows it.
"""

import json
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from absl import app, flags

from skeljax.data.synthetic import long_recording
from timing import processor, run_module, seconds
from workload import measure, write_folder

CLIPS = flags.DEFINE_list("clips", ["360", "5688", "56880"], "The sizes. NTU-60 has 56,880 clips.")
COLD_ONLY = flags.DEFINE_bool("cold_only", False, "Time each command once, cold, which takes a quarter as long.")
CALL = flags.DEFINE_string("call", None, "For the survey's own use: times this Python expression twice.")


def jobs(root: Path, file: Path) -> Iterator[tuple[str, str, str]]:
    """Each job's name, its command and its Python call. `{new}` stands for a path that does not exist yet."""
    folder, store, run, long = (repr(str(root / name)) for name in ("folder", "store", "run", "long.npy"))
    one, loaded = repr(str(file)), f"skeljax.load({run})"
    # Hard links are all copies of each other, which training would drop.
    training = {"epochs": 1, "test_views": 1, "validation": 0, "keep_duplicates": True}
    as_flags = " ".join(f"--{name}={value}" for name, value in training.items())
    as_keywords = ", ".join(f"{name}={value}" for name, value in training.items())
    yield "prepare", f"prepare {folder} --out={{new}}", f"skeljax.prepare({folder}, {{new}})"
    yield (
        "train, one epoch",
        f"train --data={store} --out={{new}} {as_flags}",
        f"skeljax.train({store}, {{new}}, {as_keywords})",
    )
    yield "inspect", f"inspect {store}", f"summarize(skeljax.open_data({store}))"
    yield "evaluate", f"evaluate --run={run}", f"skeljax.evaluate({run})"
    yield "predict, one file", f"predict --run={run} {one}", f"{loaded}.predict({one})"
    yield "predict, all", f"predict --run={run} {store}", f"{loaded}.predict({store})"
    yield "embed", f"embed --run={run} --data={store} --out={{new}}.npz", f"{loaded}.embed({store})"
    yield "search", f"search --run={run} --data={store} {one}", f"{loaded}.search({one}, {store})"
    yield "detect", f"detect --run={run} {long}", f"{loaded}.detect({long})"
    yield "export", f"export --run={run} --out={{new}}.onnx", f"{loaded}.export({{new}} + '.onnx')"


def survey(root: Path, clips: int) -> None:
    file = write_folder(root, clips)[0]
    np.save(root / "long.npy", np.resize(long_recording([23, 24, 43], 1)[0], (clips, 1, 25, 3)))  # a frame a clip
    print(f"\n| {clips:,} clips | Cold, s | Warm, s | Python, s | Again, s | Peak, MB |\n|---|---|---|---|---|---|")
    for name, command, call in jobs(root, file):
        kept = {"prepare": "store", "train": "run"}.get(command.split()[0])
        shutil.rmtree(root / "cache", ignore_errors=True)
        cold, peak = _command(command, root / (kept or "scratch/cold"), root / "cache")
        others = ["", "", ""]
        if not COLD_ONLY.value:
            warm, _ = _command(command, root / "scratch" / "warm", root / "cache")
            calls = json.loads(run_module("survey", f"--call={call}", SKELJAX_CACHE=str(root / "cache")))
            others = [f"{time:.2f}" for time in (warm, *calls)]
        shutil.rmtree(root / "scratch", ignore_errors=True)
        print(f"| {name} | {cold:.1f} | {' | '.join(others)} | {peak:.0f} |", flush=True)


def _command(command: str, new: Path, cache: Path) -> tuple[float, float]:
    arguments = shlex.split(command.format(new=repr(str(new))))
    return measure(lambda: run_module("skeljax", *arguments, SKELJAX_CACHE=str(cache)), count_this_process=False)


def _time_call(expression: str) -> None:
    import skeljax
    from skeljax.data.summary import summarize

    def call() -> None:
        if not expression.startswith(("summarize", "skeljax.prepare")):
            skeljax.tune()
        with tempfile.TemporaryDirectory() as folder:
            eval(expression.format(new=repr(str(Path(folder, "new")))), {"skeljax": skeljax, "summarize": summarize})

    json.dump([seconds(call), seconds(call)], sys.stdout)


def main(_: Sequence[str]) -> None:
    if CALL.value:
        return _time_call(CALL.value)
    print(processor())
    for clips in CLIPS.value:
        with tempfile.TemporaryDirectory() as folder:
            survey(Path(folder), int(clips))
    return None


if __name__ == "__main__":
    app.run(main)
