"""Times the paper's method in skeljax, in plain Flax layers and in PyTorch, on synthetic data.

    pip install -e ".[benchmark]"
    python experiments/benchmark_torch.py --json=results.json

It takes about five minutes on two cores, of which training through the command takes four. Rivals take turns within
one run, and each figure is a median. Trust the ratios more than the times.
"""

import importlib.metadata
import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np
import torch
from absl import app, flags, logging
from flax import nnx

import skeljax
from baselines import torch_paper
from figures import print_table
from skeljax.cores import available_cores
from skeljax.data.batches import encode_labels
from skeljax.data.packing import ClipArrays
from skeljax.data.synthetic import write_dataset
from skeljax.models.architecture import Architecture
from skeljax.models.network import Network
from skeljax.models.paper import READINGS
from skeljax.models.runner import Runner
from skeljax.preprocess import paper_features
from skeljax.training import paper
from skeljax.training.trainer import feed_for
from stepping import stepper
from timing import KEEP_MEMORY, Work, duration, interleaved, keep_memory, processor, run_module

PARTS = ("command", *READINGS)
PART = flags.DEFINE_multi_enum("part", PARTS, PARTS, "What to time. Repeat the flag for several.")
PRECISION = flags.DEFINE_enum("precision", "float32", ["float32", "bfloat16"], "For multiplying large matrices.")
ROUNDS = flags.DEFINE_integer("rounds", 5, "How many turns each rival takes.", lower_bound=1)
EPOCHS = flags.DEFINE_integer("epochs", 250, "Of each stage, in training through the command.", lower_bound=1)
COMMAND_ROUNDS = flags.DEFINE_integer("command_rounds", 1, "Turns at training through the command.", lower_bound=1)
JSON = flags.DEFINE_string("json", None, "A file for the results, which chart_speed.py can draw.")

CLASSES = 60
RIVALS = ("skeljax", "plain Flax", "PyTorch")

Rows = Iterator[tuple[str, dict[str, float]]]  # what was timed, and each rival's seconds


class Rival(NamedTuple):
    train: Work
    steps: int  # of CNN_RNN_1, in a call of `train`
    infer_batch: Work  # through both networks
    infer_one: Work


def jax_rival(network: Network, data: skeljax.Dataset, *, looped: bool) -> Rival:
    """The product's own step and runner. Unlike PyTorch's, their times include preprocessing."""
    stage, _ = paper.stages(1000, looped=looped)
    feed = feed_for(network, stage, data, data.classes, seed=0)
    step, batches, steps = stepper(network, stage, feed), feed.load(0), 8 if looped else 1
    runner, clip = Runner(network), data[0].joints
    return Rival(lambda: step(batches, steps), steps, lambda: runner(data), lambda: runner.one(ClipArrays.of(clip)))


def torch_rival(reading: str, data: skeljax.Dataset, steps: int = 3) -> Rival:
    torch.set_num_threads(available_cores())
    bfloat16 = PRECISION.value == "bfloat16"
    device = "cpu" if jax.default_backend() == "cpu" else "cuda"
    features = torch.tensor(features_of(data), device=device)
    labels = torch.tensor(encode_labels(data, data.classes), device=device).long()
    step = torch_paper.training_step(torch_paper.Extractor(CLASSES, reading).to(device), bfloat16=bfloat16)
    infer, one = torch_paper.inference(torch_paper.Both(CLASSES, reading).to(device), bfloat16=bfloat16), features[:1]
    return Rival(  # `cpu` waits for a GPU
        lambda: [step(features, labels) for _ in range(steps)][-1].cpu(),
        steps,
        lambda: infer(features)[0].cpu(),
        lambda: infer(one)[0].cpu(),
    )


def time_networks(reading: str) -> Rows:
    layout = skeljax.load_layout("kinect_v2")
    joints = np.random.default_rng(0).standard_normal((paper.BATCH_SIZE, 10, 1, 25, 3), np.float32)
    infos = (skeljax.ClipInfo(label=str(index % CLASSES)) for index in range(len(joints)))
    data = skeljax.Dataset.from_clips(
        [skeljax.Clip(j, layout, info=info) for j, info in zip(joints, infos, strict=True)]
    )
    ours = Architecture("paper", layout, CLASSES, {"reading": reading, "precision": PRECISION.value}).initialize(0)
    plain = nnx.clone(ours)
    plain.set_attributes(plain=True)
    # Inside a compiled loop XLA's own convolutions are many times slower, so plain Flax steps from Python.
    made = jax_rival(ours, data, looped=True), jax_rival(plain, data, looped=False), torch_rival(reading, data)
    rivals = dict(zip(RIVALS, made, strict=True))

    def timed(work_of: Callable[[Rival], Work], calls: int) -> dict[str, float]:
        return interleaved({name: work_of(rival) for name, rival in rivals.items()}, rounds=ROUNDS.value, calls=calls)

    title, training = f"Reading `{reading}`:", timed(lambda rival: rival.train, 1)
    yield f"{title} a training step, batch {len(data)}", {name: training[name] / rivals[name].steps for name in rivals}
    yield f"{title} inference, batch {len(data)}", timed(lambda rival: rival.infer_batch, 5)
    yield f"{title} inference, one clip", timed(lambda rival: rival.infer_one, 50)


def time_command() -> Rows:
    """Whole processes, both stages. Ours compiles afresh and writes checkpoints and a report; PyTorch gets features."""
    with tempfile.TemporaryDirectory() as folder:
        files, store, features = (Path(folder, name) for name in ("files", "store", "features.npz"))
        write_dataset(files, subjects=32)
        skeljax.prepare(files, store)
        data = skeljax.open_data(store)
        is_test = data.column("view") == "1"
        np.savez(features, features=features_of(data), labels=encode_labels(data, data.classes), is_test=is_test)
        common = f"--epochs={EPOCHS.value}", f"--precision={PRECISION.value}"

        def ours() -> None:
            fresh = Path(tempfile.mkdtemp(dir=folder))
            arguments = f"--data={store}", f"--out={fresh / 'run'}", "--model=paper", "--test_views=1", "--validation=0"
            run_module("skeljax", "train", *arguments, *common, SKELJAX_CACHE=str(fresh / "cache"))

        def theirs() -> None:
            arguments = f"--features={features}", f"--threads={available_cores()}"
            run_module("baselines.torch_train", *arguments, *common, **KEEP_MEMORY)

        name = f"Training through the command: {sum(~is_test)} clips, {EPOCHS.value} epochs"
        yield name, interleaved({"skeljax": ours, "PyTorch": theirs}, rounds=COMMAND_ROUNDS.value, warm=False)


def features_of(data: skeljax.Dataset) -> np.ndarray:
    joints, lengths = data.gather(np.arange(len(data)), 10, 1)
    return np.asarray(jax.jit(jax.vmap(paper_features))(joints[:, :, 0], lengths))


def cells(name: str, times: dict[str, float]) -> list[str]:
    durations = (duration(times[rival]) if rival in times else "" for rival in RIVALS)
    return [name, *durations, f"{times['PyTorch'] / times['skeljax']:.2f}x"]


def main(_: Sequence[str]) -> None:
    keep_memory()
    logging.set_verbosity(logging.WARNING)
    skeljax.tune()
    versions = {name: importlib.metadata.version(name) for name in ("jax", "flax", "torch")}
    setting = {"processor": processor(), "backend": jax.default_backend(), "precision": PRECISION.value, **versions}
    print(*(f"{name}: {value}" for name, value in setting.items()), sep="; ", end="\n\n", flush=True)
    parts = {"command": time_command(), **{reading: time_networks(reading) for reading in READINGS}}
    results = {name: times for part in PART.value for name, times in parts[part]}
    print_table(["Work", "skeljax", "Plain Flax", "PyTorch", "Speed-up"], map(cells, results, results.values()))
    if JSON.value:
        Path(JSON.value).write_text(json.dumps({**setting, "seconds": results}, indent=2) + "\n")


if __name__ == "__main__":
    app.run(main)
