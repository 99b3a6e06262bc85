"""Times the paper's method in skeljax, in plain Flax layers and in PyTorch, on synthetic data.

    python experiments/benchmark_jit.py --json=benchmark.json

Training through the command takes about ten minutes a round; `--part` and `--epochs` shorten the run.
Rivals take turns within one run, and each figure is a median. Trust the ratios more than the times.
"""

import dataclasses
import importlib.metadata
import importlib.util
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import jax
import numpy as np
from absl import app, flags, logging
from flax import nnx

from skeljax import devices
from skeljax.cores import available_cores
from skeljax.data.batches import encode_labels
from skeljax.data.dataset import Dataset
from skeljax.data.packing import ClipArrays
from skeljax.data.store import open_store
from skeljax.data.synthetic import write_dataset
from skeljax.models.paper import READINGS, PaperNetwork
from skeljax.models.runner import Runner
from skeljax.preprocess import paper_features, tree_walk
from skeljax.runtime import tune
from skeljax.skeleton import Clip, ClipInfo, load_layout
from skeljax.training import paper
from skeljax.training.trainer import feed_for
from stepping import stepper
from timing import Work, duration, interleaved, processor, run_module, seconds

PARTS = ("preprocessing", *READINGS, "command")
_PARTS = flags.DEFINE_multi_enum("part", PARTS, PARTS, "What to time. Repeat the flag for several.")
_PRECISION = flags.DEFINE_enum(
    "precision", "float32", ["float32", "bfloat16"], "The type of the large products' factors."
)
_ROUNDS = flags.DEFINE_integer("rounds", 7, "How many turns each rival takes.", lower_bound=1)
_EPOCHS = flags.DEFINE_integer("epochs", paper.EPOCHS, "Of each stage, in training through the command.", lower_bound=1)
_COMMAND_ROUNDS = flags.DEFINE_integer("command_rounds", 1, "Turns at training through the command.", lower_bound=1)
_JSON = flags.DEFINE_string("json", None, "A file for the results.")

CLASSES = 60
STEPS = 4  # in a call, as the training loop runs several at a time
# By default glibc hands each freed activation back to the system, which slows PyTorch by a fifth.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**30), "MALLOC_TRIM_THRESHOLD_": str(2**32)}
HAS_TORCH = importlib.util.find_spec("torch") is not None

Rows = Iterator[tuple[str, dict[str, float]]]  # what was timed, and each rival's seconds, ours first


def time_preprocessing(clips: int = 10_000, frames: int = 100) -> Rows:
    rng, walk = np.random.default_rng(0), np.array(tree_walk())
    joints, lengths = rng.random((clips, frames, 25, 3), np.float32), rng.integers(30, frames, clips, np.int32)
    on_device = jax.device_put((joints, lengths))
    clip = on_device[0][0], on_device[1][0]

    def in_numpy(joints: np.ndarray, length: int) -> np.ndarray:
        return joints[np.arange(10) * length // 10][:, walk].swapaxes(1, 2).reshape(10, -1)

    jitted, mapped = jax.jit(paper_features), jax.vmap(paper_features)
    jitted_mapped = jax.jit(mapped)
    one = {
        "jit": lambda: jitted(*clip).block_until_ready(),
        "eager": lambda: paper_features(*clip).block_until_ready(),
        "NumPy": lambda: in_numpy(joints[0], lengths[0]),
    }
    mesh = devices.make_mesh(jax.devices(), clips)
    spread = devices.distribute(lambda rows: (joints[rows], lengths[rows]), np.arange(clips - clips % mesh.size), mesh)
    many = {
        "jit, all devices": lambda: jitted_mapped(*spread).block_until_ready(),
        "jit": lambda: jitted_mapped(*on_device).block_until_ready(),
        "eager": lambda: mapped(*on_device).block_until_ready(),
        "NumPy": lambda: np.stack(list(map(in_numpy, joints, lengths))),
    }
    yield "preprocessing, compilation", {"jit": seconds(many["jit"])}
    yield "preprocessing, one clip", interleaved(one, rounds=_ROUNDS.value, calls=50)
    yield f"preprocessing, {clips:,} clips", interleaved(many, rounds=_ROUNDS.value)


@dataclasses.dataclass
class Rival:
    train: Work  # STEPS steps of CNN_RNN_1
    infer_batch: Work  # through both networks
    infer_one: Work


def jax_rival(network: PaperNetwork, data: Dataset, *, looped: bool) -> Rival:
    """The product's own step and runner. Unlike PyTorch's, their times include preprocessing."""
    stage, _ = paper.stages(1000, looped=looped)
    feed = feed_for(network, stage, data, data.classes, seed=0)
    step, batches = stepper(network, stage, feed), feed.load(0)
    runner, clip = Runner(network), data[0].joints
    return Rival(lambda: step(batches, STEPS), lambda: runner(data), lambda: runner.one(ClipArrays.of(clip)))


def torch_rival(reading: str, data: Dataset) -> Rival:
    import torch

    from baselines import torch_paper

    torch.set_num_threads(available_cores())
    bfloat16 = _PRECISION.value == "bfloat16"
    device = "cpu" if jax.default_backend() == "cpu" else "cuda"
    features = torch.tensor(features_of(data), device=device)
    labels = torch.tensor(encode_labels(data, data.classes), device=device).long()
    step = torch_paper.training_step(torch_paper.Extractor(CLASSES, reading).to(device), bfloat16=bfloat16)
    infer, one = torch_paper.inference(torch_paper.Both(CLASSES, reading).to(device), bfloat16=bfloat16), features[:1]
    return Rival(  # `cpu` waits for a GPU
        lambda: [step(features, labels) for _ in range(STEPS)][-1].cpu(),
        lambda: infer(features)[0].cpu(),
        lambda: infer(one)[0].cpu(),
    )


def time_networks(reading: str) -> Rows:
    layout, rounds = load_layout("kinect_v2"), _ROUNDS.value
    joints = np.random.default_rng(0).standard_normal((paper.BATCH_SIZE, 10, 1, 25, 3), np.float32)
    data = Dataset.from_clips([Clip(j, layout, info=ClipInfo(label=str(i % CLASSES))) for i, j in enumerate(joints)])
    ours = nnx.jit(
        lambda: PaperNetwork(layout, CLASSES, reading=reading, precision=_PRECISION.value, rngs=nnx.Rngs(0))
    )()
    plain = nnx.clone(ours)
    plain.set_attributes(plain=True)
    # Inside a compiled loop XLA's own convolutions are many times slower, so plain Flax steps from Python.
    rivals = {"skeljax": jax_rival(ours, data, looped=True), "plain Flax": jax_rival(plain, data, looped=False)}
    first = {name: seconds(rival.train) for name, rival in rivals.items()}
    if HAS_TORCH:
        rivals["PyTorch"] = torch_rival(reading, data)

    training = interleaved({name: rival.train for name, rival in rivals.items()}, rounds=rounds)
    batch = interleaved({name: rival.infer_batch for name, rival in rivals.items()}, rounds=rounds, calls=3)
    one = interleaved({name: rival.infer_one for name, rival in rivals.items()}, rounds=rounds, calls=50)
    yield f"{reading}, compilation of the step", {name: first[name] - training[name] for name in first}
    yield f"{reading}, training step, batch {len(data)}", {name: time / STEPS for name, time in training.items()}
    yield f"{reading}, inference, batch {len(data)}", batch
    yield f"{reading}, inference, one clip", one


def time_command() -> Rows:
    """Whole processes, both stages. Ours compiles afresh and writes checkpoints and a report; PyTorch gets features."""
    with tempfile.TemporaryDirectory() as folder:
        files, store, features = (Path(folder, name) for name in ("files", "store", "features.npz"))
        write_dataset(files, subjects=32)
        run_module("skeljax", "prepare", str(files), f"--out={store}")
        data = open_store(store)
        is_test = data.column("view") == "1"
        np.savez(features, features=features_of(data), labels=encode_labels(data, data.classes), is_test=is_test)
        common = f"--epochs={_EPOCHS.value}", f"--precision={_PRECISION.value}"

        def train() -> None:
            fresh = Path(tempfile.mkdtemp(dir=folder))
            arguments = f"--data={store}", f"--out={fresh / 'run'}", "--model=paper", "--test_views=1", "--validation=0"
            run_module("skeljax", "train", *arguments, *common, SKELJAX_CACHE=str(fresh / "cache"))

        rivals: dict[str, Work] = {"skeljax": train}
        if HAS_TORCH:
            theirs = f"--features={features}", f"--threads={available_cores()}", *common
            rivals["PyTorch"] = lambda: run_module("baselines.torch_train", *theirs, **KEEP_MEMORY)
        name = f"training through the command, {sum(~is_test)} clips, {_EPOCHS.value} epochs"
        yield name, interleaved(rivals, rounds=_COMMAND_ROUNDS.value, warm=False)


def features_of(data: Dataset) -> np.ndarray:
    joints, lengths = data.gather(np.arange(len(data)), 10, 1)
    return np.asarray(jax.jit(jax.vmap(paper_features))(joints[:, :, 0], lengths))


def describe(times: dict[str, float]) -> str:
    """Each time, and for a rival how many times as long as ours it is."""
    (name, ours), *others = times.items()
    cells = [f"{name} {duration(ours)}", *(f"{other} {duration(time)} ({time / ours:.2f}x)" for other, time in others)]
    return "".join(cell.ljust(30) for cell in cells).rstrip()


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    tune()
    jax.config.update("jax_enable_compilation_cache", False)  # so that compilation can be timed
    if not HAS_TORCH:
        logging.warning("PyTorch is left out; pip install -e '.[benchmark]' adds it.")
    versions = {name: importlib.metadata.version(name) for name in ("jax", "flax", *["torch"] * HAS_TORCH)}
    setting = {"processor": processor(), "backend": jax.default_backend(), "precision": _PRECISION.value, **versions}
    print(*(f"{name}: {value}" for name, value in setting.items()), sep="; ")
    parts = {
        "preprocessing": time_preprocessing(),
        **{r: time_networks(r) for r in READINGS},
        "command": time_command(),
    }
    results = {}
    for part in _PARTS.value:
        for name, results[name] in parts[part]:
            print(f"{name:38}  {describe(results[name])}", flush=True)
    if _JSON.value:
        Path(_JSON.value).write_text(json.dumps({**setting, "seconds": results}, indent=2) + "\n")


if __name__ == "__main__":
    app.run(main)
