"""The commands and their flags."""

import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass

from skeljax.cli import commands, comparing, counting, detecting
from skeljax.formats.options import ReadOptions
from skeljax.options import option
from skeljax.runs.config import TrainOptions
from skeljax.splits.options import SplitOptions


@dataclass(frozen=True)
class _Flags:
    """Those that are not the options of a workflow."""

    data: list[str] | None = option(None, "A file, folder, zip, manifest or store. Repeat it, or use commas, for more.")
    run: str | None = option(None, "The folder that `train` wrote.")
    out: str | None = option(None, "Where to write.")
    json: bool = option(False, "Print JSON.")
    top: int | None = option(None, "How many of the best answers to give.")
    fuse: bool = option(False, "Give one answer for the simultaneous views of a performance.")
    keep_duplicates: bool = option(False, "Score the clips that the run was trained on too.")
    animate: str | None = option(None, "Draw a clip into this GIF file.")
    clip: str | None = option(None, "The name of the clip to draw. By default the first.")
    thresholds: tuple[str, ...] = option((), "The probability that starts an event, and any by class: 0.6,falling=0.4.")
    timeline: str | None = option(None, "Draw the segments or repetitions found into this PNG file.")
    report: str | None = option(None, "Also write a report of these scores, with the mistakes, into this HTML file.")
    camera: str | None = option(
        None, "Detect live: a device's number, a stream's URL, or a video to play in real time."
    )
    annotate: str | None = option(None, "Write this MP4 file, with the skeletons and the labels drawn in.")
    plain: bool = option(False, "With --annotate: draw on a plain background, and leave the picture out.")
    coordinator: str | None = option(None, "To train in several processes: the first one's HOST:PORT.")
    processes: int = option(1, "How many processes train together.")
    process_index: int = option(0, "Which of them this is. Process 0 writes the run.")


@dataclass(frozen=True)
class Command:
    function: Callable[..., int | None]
    summary: str
    usage: str
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    options: tuple[type, ...] = (ReadOptions,)
    files: tuple[int, float] = (0, 0)  # the least and the most arguments that are not flags

    @property
    def own_fields(self) -> list[dataclasses.Field]:
        return [_Flags.__dataclass_fields__[name] for name in self.required + self.optional]

    @property
    def fields(self) -> list[dataclasses.Field]:
        return self.own_fields + [field for options in self.options for field in dataclasses.fields(options)]


_ANY = (1, math.inf)
COMMANDS = {
    "demo": Command(
        commands.demo, "Train both models on synthetic recordings, with no download.", "[--out=DIR]", (), ("out",), ()
    ),
    "poses": Command(
        commands.poses,
        "Write the skeletons in videos, as an .npz file for each.",
        "SOURCE... --out=DIR",
        ("out",),
        files=_ANY,
    ),
    "prepare": Command(
        commands.prepare, "Read sources once into a memory-mapped store.", "SOURCE... --out=STORE", ("out",), files=_ANY
    ),
    "inspect": Command(
        commands.inspect,
        "Show what is in some data and what was skipped, or draw a clip.",
        "DATA... [--json] [--animate=FILE.gif]",
        optional=("json", "animate", "clip"),
        files=_ANY,
    ),
    "train": Command(
        commands.train,
        "Train a model and write its report, or go on with a run that was stopped.",
        "--data=DATA --out=RUN",
        ("data", "out"),
        ("json", "coordinator", "processes", "process_index"),
        (TrainOptions, SplitOptions, ReadOptions),
    ),
    "evaluate": Command(
        commands.evaluate,
        "Score a run, by default on its own test split.",
        "--run=RUN [--data=DATA] [--json] [--report=FILE.html]",
        ("run",),
        ("data", "json", "fuse", "keep_duplicates", "timeline", "report"),
    ),
    "compare": Command(
        comparing.compare,
        "Put runs side by side, and say whether their accuracies differ by more than chance.",
        "RUN RUN... [--json]",
        optional=("json",),
        options=(),
        files=(0, math.inf),
    ),
    "predict": Command(
        commands.predict,
        "Label clips, in the order given.",
        "--run=RUN FILE... [--json] [--annotate=OUT.mp4]",
        ("run",),
        ("json", "top", "fuse", "annotate", "plain"),
        files=_ANY,
    ),
    "embed": Command(
        commands.embed,
        "Write the 128 values of each clip.",
        "--run=RUN --data=DATA --out=FILE.npz",
        ("run", "data", "out"),
    ),
    "search": Command(
        commands.search,
        "Find the clips most like this one.",
        "--run=RUN --data=DATA FILE [--json]",
        ("run", "data"),
        ("json", "top"),
        files=(1, 1),
    ),
    "detect": Command(
        detecting.detect,
        "Find timed actions in a long recording, or live from a camera or standard input.",
        "--run=RUN FILE|-|--camera=0 [--json] [--annotate=OUT.mp4]",
        ("run",),
        ("json", "thresholds", "timeline", "camera", "annotate", "plain"),
        files=(0, 1),
    ),
    "count": Command(
        counting.count,
        "Count repetitions, with no training; with --run, name each set too.",
        "FILE... [--run=RUN] [--json] [--timeline=FILE.png] [--annotate=OUT.mp4]",
        optional=("run", "json", "timeline", "annotate", "plain"),
        files=_ANY,
    ),
    "export": Command(
        commands.export,
        "Write one ONNX file from raw joints to probabilities.",
        "--run=RUN --out=FILE.onnx",
        ("run", "out"),
    ),
}
