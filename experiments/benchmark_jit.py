"""What `jax.jit` costs and gains on this machine: tracing, compiling, the first call and the steady call.

    python experiments/benchmark_jit.py --json=jit.json --chart=jit.png
    python experiments/benchmark_jit.py --module=my_model.py:Perceptron --batch_sizes=1,32,512

It times these ways of calling a function:

    eager     one clip, without jax.jit
    jit       one clip, compiled
    vmap      a batch, without jax.jit. It is left out unless --ways names it, since its first calls take long
    jit+vmap  a batch, compiled
    sharded   the same, with a share of the batch on each core, as skeljax trains and predicts

The clips and the weights are random, and are on the device before the clock starts.
"""

import importlib.metadata
import json
import platform
import runpy
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jax
from absl import app, flags, logging

import skeljax
from figures import print_table
from jit_cases import ON_ONE_CLIP, WAYS, Case, network_case, preprocessing_cases
from jit_chart import draw
from jit_timing import first_call, steady_call
from skeljax import SkeljaxError
from skeljax.models.architecture import Architecture
from timing import duration, processor

PARTS = ("preprocessing", "paper", "default")
PART = flags.DEFINE_multi_enum("part", None, PARTS, "What to time; repeat it for several. By default all, or --module.")
MODULE = flags.DEFINE_string("module", None, "FILE.py:NAME, a Flax module of your own, as skeljax.train takes it.")
BATCH_SIZES = flags.DEFINE_list("batch_sizes", ["16", "128"], "The numbers of clips in a batch.")
CHOSEN_WAYS = flags.DEFINE_list("ways", [way for way in WAYS if way != "vmap"], f"Some of {', '.join(WAYS)}.")
GRADIENT = flags.DEFINE_bool("gradient", False, "Time each network with its gradient, as in a training step.")
LAYOUT = flags.DEFINE_string("layout", "kinect_v2", "The joints of the clips: a layout's name or its file.")
CLASSES = flags.DEFINE_integer("classes", 60, "How many classes the networks tell apart.", lower_bound=1)
SECONDS = flags.DEFINE_float("seconds", 0.3, "How long each steady call is repeated for.", lower_bound=0)
JSON = flags.DEFINE_string("json", None, "A file for the results, in seconds.")
CHART = flags.DEFINE_string("chart", None, "A file for the chart: .png, .svg or .pdf.")

flags.register_validator(
    BATCH_SIZES, lambda sizes: sizes and all(size.isdecimal() and int(size) for size in sizes), "give numbers above 0"
)
flags.register_validator(CHOSEN_WAYS, lambda ways: ways and {*ways} <= {*WAYS}, f"choose from {', '.join(WAYS)}")
flags.register_validator(
    CHART, lambda file: not file or file.lower().endswith((".png", ".svg", ".pdf")), "end it in .png, .svg or .pdf"
)
for _output in (JSON, CHART):
    flags.register_validator(_output, lambda file: not file or Path(file).parent.is_dir(), "its folder does not exist")

Row = dict[str, Any]


def users_module(file_and_name: str) -> Any:
    """What a Python file has under a name. The file is run as if it were imported, with its folder on the path."""
    file, _, name = file_and_name.rpartition(":")
    if not Path(file).is_file():
        raise SkeljaxError(f"--module={file_and_name}: give an existing file and a name in it, as in my_model.py:Net")
    sys.path.append(str(Path(file).parent))
    if name not in (names := runpy.run_path(file, run_name=Path(file).stem)):
        raise SkeljaxError(f"{file} defines no {name}")
    return names[name]


def chosen_cases() -> dict[str, Case]:
    layout, parts = skeljax.load_layout(LAYOUT.value), PART.value or (() if MODULE.value else PARTS)

    def network(model: str, module: Any = None, **options: Any) -> Case:
        return network_case(Architecture(model, layout, CLASSES.value, options), module, gradient=GRADIENT.value)

    cases = preprocessing_cases(layout) if "preprocessing" in parts else {}
    if "paper" in parts:
        cases["The paper's model"] = network("paper")
    if "default" in parts:
        cases["The default model"] = network("multistream")
    if MODULE.value:
        cases[MODULE.value.rpartition(":")[2]] = network("custom", users_module(MODULE.value), bodies=1)
    return cases


def measure(name: str, case: Case) -> Iterator[Row]:
    for way in dict.fromkeys(CHOSEN_WAYS.value):
        for size in [1] if way in ON_ONE_CLIP else sorted({*map(int, BATCH_SIZES.value)}):
            work = WAYS[way](case, case.clips(size))
            times = first_call(work)._asdict() | steady_call(work, SECONDS.value)._asdict()
            yield {"case": name, "way": way, "batch_size": size, **times}


def print_rows(name: str, rows: Sequence[Row]) -> None:
    def cells(row: Row) -> list[str]:
        first = [duration(row[part]) for part in ("tracing", "compiling", "first_call")]
        spread = (row["upper_quartile"] - row["lower_quartile"]) / 2 / row["steady_call"]
        steady = f"{duration(row['steady_call'])} ± {spread:.0%}"
        return [row["way"], row["batch_size"], *first, steady, f"{row['batch_size'] / row['steady_call']:,.0f}"]

    print_table([name, "Batch", "Tracing", "Compiling", "First call", "Steady call", "Clips/s"], map(cells, rows))


def benchmark() -> None:
    skeljax.tune()
    jax.config.update("jax_enable_compilation_cache", False)  # or nothing would be compiled a second time
    cases, rows = chosen_cases(), []
    jax.jit(jax.numpy.negative)(0)  # the compiler's own start is no cost of the first case
    versions = {name: importlib.metadata.version(name) for name in ("jax", "jaxlib", "flax", "numpy")}
    machine = {"processor": processor(), "backend": jax.default_backend(), "python": platform.python_version()}
    print(*(f"{name}: {value}" for name, value in (machine | versions).items()), sep="; ")
    print("A steady call is a median, ± half the range between its quartiles.\n", flush=True)
    for name, case in cases.items():
        print_rows(name, measured := list(measure(name, case)))
        rows += measured
    if JSON.value:
        work = {"layout": LAYOUT.value, "classes": CLASSES.value, "gradient": GRADIENT.value}
        Path(JSON.value).write_text(json.dumps({**machine, **versions, **work, "rows": rows}, indent=2) + "\n")
    if CHART.value:
        draw(rows, f"{machine['processor']}; JAX {versions['jax']} on the {machine['backend'].upper()}", CHART.value)


def main(_: Sequence[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    try:
        benchmark()
    except SkeljaxError as error:
        sys.exit(f"benchmark_jit: {error}")


if __name__ == "__main__":
    app.run(main)
