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
    """The flags that belong to the commands themselves, and to no options class."""

    data: list[str] | None = option(
        None, "A file, folder, zip, manifest or store. For several, repeat the flag or separate them with commas."
    )
    run: str | None = option(None, "The folder that `train` wrote.")
    out: str | None = option(None, "The file or folder to write.")
    json: bool = option(False, "Print the result as JSON.")
    top: int | None = option(None, "How many of the best answers to give.")
    fuse: bool = option(False, "Give one answer for clips that show the same performance from several cameras.")
    keep_duplicates: bool = option(False, "Also score the clips that the run was trained on.")
    animate: str | None = option(None, "Draw a clip into this GIF file.")
    clip: str | None = option(None, "With --animate: the clip's name, or a part of it. By default the first clip.")
    thresholds: tuple[str, ...] = option(
        (),
        "How probable an action must be to start an event. 0.6,falling=0.4 sets 0.4 for falling and 0.6 for the rest.",
    )
    timeline: str | None = option(None, "Draw the actions or repetitions that were found into this PNG file.")
    report: str | None = option(None, "Also write a report of these scores, with the mistakes, into this HTML file.")
    camera: str | None = option(
        None, "Detect live, from a camera's number, a stream's URL, or a video that is played in real time."
    )
    annotate: str | None = option(None, "Write the recording as this MP4 file, with skeletons and labels drawn in.")
    plain: bool = option(False, "With --annotate: draw on a plain background in place of the video's picture.")
    coordinator: str | None = option(
        None, "To train on several machines: HOST:PORT, where HOST runs process 0 and PORT is free there."
    )
    processes: int = option(1, "With --coordinator: how many processes train together.")
    process_index: int = option(0, "With --coordinator: this process's number, from 0. Process 0 writes the run.")


@dataclass(frozen=True)
class Command:
    """What a command runs, how `--help` describes it, and the names of its own flags beside those of `options`."""

    function: Callable[..., int | None]
    summary: str
    usage: str
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    options: tuple[type, ...] = (ReadOptions,)
    files: tuple[int, float] = (0, 0)  # the least and the most arguments that are not flags

    @property
    def own_fields(self) -> list[dataclasses.Field]:
        """The flags that belong to no options class."""
        return [_Flags.__dataclass_fields__[name] for name in self.required + self.optional]

    @property
    def fields(self) -> list[dataclasses.Field]:
        """All of the command's flags."""
        return self.own_fields + [field for options in self.options for field in dataclasses.fields(options)]


_ANY = (1, math.inf)
COMMANDS = {
    "demo": Command(
        commands.demo, "Train both models on synthetic recordings, with no download.", "[--out=DIR]", (), ("out",), ()
    ),
    "poses": Command(
        commands.poses,
        "Find the skeletons in videos, and write an .npz file for each video.",
        "SOURCE... --out=DIR",
        ("out",),
        files=_ANY,
    ),
    "prepare": Command(
        commands.prepare,
        "Read data once into a store, which later commands open at once.",
        "SOURCE... --out=STORE",
        ("out",),
        files=_ANY,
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
        "Score a run on its own test clips, or on other data.",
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
        "Name the action in each clip.",
        "--run=RUN FILE... [--json] [--annotate=OUT.mp4]",
        ("run",),
        ("json", "top", "fuse", "annotate", "plain"),
        files=_ANY,
    ),
    "embed": Command(
        commands.embed,
        "Write each clip's embedding: the numbers from which its label is computed.",
        "--run=RUN --data=DATA --out=FILE.npz",
        ("run", "data", "out"),
    ),
    "search": Command(
        commands.search,
        "Find the clips in some data that are most like a given one.",
        "--run=RUN --data=DATA FILE [--json]",
        ("run", "data"),
        ("json", "top"),
        files=(1, 1),
    ),
    "detect": Command(
        detecting.detect,
        "Find what happens when, in a long recording or live from a camera or standard input.",
        "--run=RUN FILE|-|--camera=0 [--json] [--annotate=OUT.mp4]",
        ("run",),
        ("json", "thresholds", "timeline", "camera", "annotate", "plain"),
        files=(0, 1),
    ),
    "count": Command(
        counting.count,
        "Count repetitions, with no training. With --run, name the exercise too.",
        "FILE... [--run=RUN] [--json] [--timeline=FILE.png] [--annotate=OUT.mp4]",
        optional=("run", "json", "timeline", "annotate", "plain"),
        files=_ANY,
    ),
    "export": Command(
        commands.export,
        "Write a run as one ONNX file, which takes raw joints and gives probabilities.",
        "--run=RUN --out=FILE.onnx",
        ("run", "out"),
    ),
}
