"""The default model's training clips a second, gathering included, on synthetic clips, for small data and for NTU-60.

git worktree add ../before 229f388
python experiments/benchmark_default.py --before=../before
"""

import itertools
import json
import statistics
from collections.abc import Sequence
from pathlib import Path

from absl import app, flags
from flax import nnx

import skeljax
from figures import print_table
from skeljax.data.synthetic import ACTIONS, perform
from skeljax.models.multistream import MultiStream
from skeljax.runs.config import TrainOptions
from skeljax.training.recipes import make_recipe
from skeljax.training.trainer import feed_for
from stepping import stepper
from timing import interleaved, processor, run_module

BEFORE = flags.DEFINE_string("before", None, "A checkout of another version, to time on the same work.")
CLIPS = flags.DEFINE_list(
    "clips", ["2000", "40091"], "Numbers of training clips, from which the recipe takes its size."
)
ROUNDS = flags.DEFINE_integer("rounds", 2, "How many turns each version takes.", lower_bound=1)
TURN = flags.DEFINE_bool("turn", False, "Take one turn, and print its rates as JSON. The script calls itself so.")

CLASSES = 60
PAIRS_FROM = 10_000  # clips. Every fifth clip of a larger set has two people, as in NTU
HANDSHAKE = 58


def synthetic(bodies: int) -> skeljax.Dataset:
    layout, alone = skeljax.load_layout("kinect_v2"), [action for action in ACTIONS if action != HANDSHAKE]
    actions = [HANDSHAKE if bodies == 2 and i % 5 == 0 else alone[i % len(alone)] for i in range(40)]
    motions = itertools.cycle([perform(action, i % 8 + 1) for i, action in enumerate(actions)])
    infos = (skeljax.ClipInfo(str(i), label=str(i % CLASSES)) for i in range(600))
    return skeljax.Dataset.from_clips([skeljax.Clip(next(motions), layout, 30, info) for info in infos])


def clips_a_second(clips: int) -> float:
    bodies = 1 + (clips >= PAIRS_FROM)
    data, recipe = synthetic(bodies), make_recipe("multistream", clips, bodies, TrainOptions())
    network, (stage,) = MultiStream(data.layout, CLASSES, **recipe.network, rngs=nnx.Rngs(0)), recipe.stages
    feed = feed_for(network, stage, data, data.classes, seed=0)
    step, chunks, steps = stepper(network, stage, feed), itertools.count(), len(feed.steps(0))
    seconds = interleaved({"chunk": lambda: step(feed.load(next(chunks)), steps)}, rounds=1, calls=5)["chunk"]
    return steps * stage.batch_size / seconds


def main(_: Sequence[str]) -> None:
    if TURN.value:
        skeljax.tune()
        print(json.dumps([clips_a_second(int(clips)) for clips in CLIPS.value]))
        return
    checkouts = {"This one": Path(__file__).parents[1]} | ({"Before": Path(BEFORE.value)} if BEFORE.value else {})
    turns: dict[str, list[list[float]]] = {name: [] for name in checkouts}
    for name in [*checkouts] * ROUNDS.value:
        arguments = "benchmark_default", "--turn", f"--clips={','.join(CLIPS.value)}"
        turns[name].append(json.loads(run_module(*arguments, PYTHONPATH=str(checkouts[name].resolve()))))
    columns = ([f"{statistics.median(rates):,.0f}" for rates in zip(*each, strict=True)] for each in turns.values())
    print(f"{processor()}\n")
    print_table(["Training clips", *(f"{name}, clips/s" for name in turns)], zip(CLIPS.value, *columns, strict=True))


if __name__ == "__main__":
    app.run(main)
