"""The survey's synthetic inputs, and each job as a command and as a Python call.

The inputs are untidy, as real ones are: joints are lost, and a second person comes and goes in the long recording.
"""

import dataclasses
import functools
import itertools
import json
import shlex
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import reader_cases
import skeljax
import table_cases
from marked import ALONE, write_marked
from skeljax.data.summary import summarize
from skeljax.data.synthetic import ACTIONS, long_recording, perform
from skeljax.formats.options import DEFAULT_OPTIONS
from tests import footage

KINECT = {"layout": "kinect_v2"}
NAMED = KINECT | {"names": "{label}/{subject}_{take}"}


class Size(NamedTuple):
    """How much input there is. The usual amounts are `USUAL`."""

    clips: int
    recording: int  # frames of a long recording
    live: int  # frames of a stream or an exercise
    video: int  # frames
    file: int  # frames in a file of each format, or clips if it holds a data set

    def times(self, factor: float) -> "Size":
        return Size(*(round(factor * amount) for amount in self))


USUAL = Size(clips=250, recording=5400, live=400, video=40, file=300)


class Job(NamedTuple):
    """Paths are relative to the folder of the inputs, and `{out}` is one that does not exist yet."""

    command: str
    call: Callable[[str], object]  # given such a path
    grows: bool = True  # whether it has an input that can be larger
    keeps: str = ""  # the name under which later jobs use its output


def jobs() -> dict[str, Job]:
    """In an order in which each finds what earlier ones keep."""
    run, detector = (functools.cache(functools.partial(skeljax.load, name)) for name in ("run", "detector"))
    members = [f"clips.zip/{name}" for name in zipfile.ZipFile("clips.zip").namelist()[::3]]
    return {
        "prepare": Job(
            f"prepare clips --out={{out}} {_flags(NAMED)}", _with(skeljax.prepare, "clips", NAMED), True, "store"
        ),
        "inspect": Job("inspect store", lambda _: summarize(skeljax.open_data("store"))),
        "train": Job("train --data=store --out={out} --epochs=1", _train("store"), keeps="run"),
        "train --seeds=2": Job(
            "train --data=store --out={out} --epochs=1 --seeds=2", _train("store", seeds=2), False, "seeds"
        ),
        "train a detector": Job(
            f"train --data=marked --out={{out}} --epochs=1 {_flags(KINECT)}",
            _train("marked", **KINECT),
            False,
            "detector",
        ),
        "compare": Job("compare run seeds", lambda _: skeljax.compare("run", "seeds"), grows=False),
        "evaluate": Job("evaluate --run=run", lambda _: skeljax.evaluate("run")),
        "predict, one file": Job("predict --run=run one.npy", lambda _: run().predict("one.npy"), grows=False),
        "predict, a store": Job("predict --run=run store", lambda _: run().predict("store")),
        "predict, a third of a zip's members": Job(
            f"predict --run=run {shlex.join(members)}", lambda _: run().predict(members)
        ),
        "embed": Job("embed --run=run --data=store --out={out}.npz", lambda _: run().embed("store")),
        "search": Job("search --run=run --data=store one.npy", lambda _: run().search("one.npy", "store")),
        "detect": Job("detect --run=detector long.npy", lambda _: detector().detect("long.npy")),
        "detect, with no detector": Job("detect --run=run long.npy", lambda _: run().detect("long.npy")),
        "detect, live": Job("detect --run=detector - < live.jsonl", lambda _: _push_lines(detector())),
        "count": Job(f"count kicks.npy {_flags(KINECT)}", lambda _: skeljax.count("kicks.npy", **KINECT)),
        "count --run": Job("count --run=run kicks.npy", lambda _: skeljax.count("kicks.npy", run=run())),
        "export": Job("export --run=run --out={out}.onnx", lambda out: run().export(f"{out}.onnx"), grows=False),
        "poses": Job("poses walk.mp4 --out={out}", _with(skeljax.poses, "walk.mp4", {})),
    }


def format_jobs(size: Size, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, Job]]:
    """For each format, its name and the job of inspecting a file, which is written as it is asked for."""
    for number, (name, write) in enumerate((table_cases.CASES | reader_cases.CASES).items()):
        if is_wanted(name):
            (folder := Path(f"format-{number}")).mkdir()
            path, _, options = write(folder, size.file)
            given = {
                key: value
                for key, value in dataclasses.asdict(options).items()
                if value != getattr(DEFAULT_OPTIONS, key)
            }
            yield name, Job(f"inspect {path} {_flags(given)}", functools.partial(_inspect, path, given))


def write_inputs(size: Size) -> None:
    """Writes every input of `jobs` into the current folder."""
    rng = np.random.default_rng(0)

    def untidy(joints: np.ndarray) -> np.ndarray:
        return np.where(rng.random((*joints.shape[:3], 1)) < 0.01, np.float32(np.nan), joints)

    takes = ((action, subject, take) for take in itertools.count(1) for subject in range(1, 11) for action in ACTIONS)
    with zipfile.ZipFile("clips.zip", "w") as archive:
        for action, subject, take in itertools.islice(takes, size.clips):
            (path := Path("clips", ACTIONS[action], f"{subject}_{take}.npy")).parent.mkdir(parents=True, exist_ok=True)
            np.save(path, untidy(perform(action, subject, take)))
            archive.write(path)
    np.save("one.npy", untidy(perform(43, 11)))
    write_marked(Path("marked"))
    pair = np.concatenate([_repeated(long_recording(ALONE, subject)[0], size.recording) for subject in (12, 13)], 1)
    pair[:, 1] += np.where(np.arange(len(pair)) % 900 < 300, 3, np.nan)[:, None, None]
    np.save("long.npy", untidy(pair))
    frames = ({"time": frame / 30, "bodies": poses.tolist()} for frame, poses in enumerate(pair[: size.live, :1]))
    Path("live.jsonl").write_text("\n".join(map(json.dumps, frames)))
    np.save("kicks.npy", untidy(_repeated(perform(24, 11), size.live)))
    places = 160 + 80 * np.sin(np.arange(size.video) / 30)
    footage.write_video("walk.mp4", [footage.room((x, 120, 200)) for x in places])


def _repeated(joints: np.ndarray, frames: int) -> np.ndarray:
    return np.resize(joints, (frames, *joints.shape[1:]))


def _flags(options: dict[str, Any]) -> str:
    return shlex.join(f"--{name}={value}" for name, value in options.items()).replace("{", "{{").replace("}", "}}")


def _with(function: Callable, source: str, options: dict[str, Any]) -> Callable[[str], object]:
    return lambda out: function(source, out, **options)


def _train(data: str, **options: Any) -> Callable[[str], object]:
    return lambda out: skeljax.train(data, out, epochs=1, **options)


def _inspect(path: Path, options: dict[str, Any], _: str) -> object:
    return summarize(skeljax.open_data(path, **options))


def _push_lines(recognizer: "skeljax.Recognizer") -> None:
    stream = recognizer.stream()
    for line in Path("live.jsonl").read_text().splitlines():
        stream.push(json.loads(line))
