"""From the options and the training data to a network's settings and its stages."""

from dataclasses import dataclass, replace
from typing import Any

import jax
import optax
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray

from skeljax.data.packing import ClipArrays
from skeljax.errors import SkeljaxError
from skeljax.models.network import Network
from skeljax.models.paper.layers import TUNED_KERNEL
from skeljax.runs.config import PAPER_SIZES, STREAMS, TrainOptions
from skeljax.training import multistream, paper
from skeljax.training.optimizer import optimizer
from skeljax.training.stage import Stage
from skeljax.training.step import cross_entropy


@dataclass(frozen=True)
class Recipe:
    """How to build a network and train it.

    Attributes:
        network: The keywords of its constructor.
        stages: What is trained, in order.
        schedule: The epochs, batch size and learning rate that the stages use.
    """

    network: dict[str, Any]
    stages: tuple[Stage, ...]
    schedule: dict[str, float]


def make_recipe(model: str, clips: int, bodies: int, options: TrainOptions) -> Recipe:
    """A model's own recipe, changed wherever the user gave an option.

    Args:
        model: `paper`, `multistream`, or `custom` for a user's module.
        clips: How many training clips there are.
        bodies: 2 if any of them has a partner, else 1.
        options: The flags of training.

    >>> make_recipe("paper", 640, 1, TrainOptions(epochs=10)).schedule
    {'epochs': 10, 'batch_size': 128, 'learning_rate': 0.0001}
    """
    recipe = {"paper": _paper, "multistream": _multistream, "custom": _custom}[model](clips, bodies, options)
    return _as_in_paper(recipe, clips, options) if options.recipe == "paper" and model != "paper" else recipe


def _as_in_paper(recipe: Recipe, clips: int, options: TrainOptions) -> Recipe:
    """The same network, trained as the paper trains its own."""
    schedule, steps = _schedule(clips, options, paper.EPOCHS, paper.BATCH_SIZE, paper.LEARNING_RATE)
    own, arguments = recipe.stages[-1], (steps, schedule["batch_size"], schedule["learning_rate"])
    stage = paper.stage(own.name, paper.unaugmented_logits, *arguments, trains=own.trains, looped=own.looped)
    return replace(recipe, stages=(stage,), schedule=schedule)


def _paper(clips: int, bodies: int, options: TrainOptions) -> Recipe:
    schedule, steps = _schedule(clips, options, paper.EPOCHS, paper.BATCH_SIZE, paper.LEARNING_RATE)
    is_tuned = options.kernel in (None, TUNED_KERNEL)
    stages = paper.stages(steps, schedule["batch_size"], schedule["learning_rate"], looped=is_tuned)
    network = {
        "reading": options.reading or "frames",
        "centre": options.centre,
        "random_frames": options.random_frames,
        "precision": _precision(options),
        **options.given(PAPER_SIZES),
    }
    return Recipe(network, stages[1:] if options.freeze else stages, schedule)


def _multistream(clips: int, bodies: int, options: TrainOptions) -> Recipe:
    plan = multistream.plan(clips)
    schedule, steps = _schedule(clips, options, plan.epochs, plan.batch_size, plan.learning_rate)
    updates = optimizer(schedule["learning_rate"], steps)
    stage = Stage("multistream", multistream.objective, updates, steps, schedule["batch_size"], _trained(options))
    network = {
        "bodies": bodies,
        "streams": [name for name in STREAMS if name in (options.streams or STREAMS)],
        "depth": options.depth or plan.depth,
        "width": options.width or plan.width,
        "strided": plan.strided,
        "precision": _precision(options),
    }
    return Recipe(network, (stage,), schedule)


def _custom(clips: int, bodies: int, options: TrainOptions) -> Recipe:
    if options.precision == "bfloat16":
        raise SkeljaxError("a module of your own sets its own precision; give its layers a dtype")
    schedule, steps = _schedule(clips, options, epochs=50, batch_size=32, learning_rate=3e-3)
    if warmup := steps // 20:
        rate = optax.warmup_cosine_decay_schedule(0, schedule["learning_rate"], warmup, steps)
    else:  # Optax would note a warm-up of no steps in the caller's log
        rate = optax.cosine_decay_schedule(schedule["learning_rate"], steps)
    stage = Stage(
        "custom",
        cross_entropy(_logits),
        optax.adamw(rate),
        steps,
        schedule["batch_size"],
        _trained(options),
        looped=False,
    )
    return Recipe({"bodies": bodies}, (stage,), schedule)


def _schedule(
    clips: int, options: TrainOptions, epochs: int, batch_size: int, learning_rate: float
) -> tuple[dict[str, Any], int]:
    """The schedule, with the user's values in place of these defaults, and how many steps it makes."""
    epochs, batch_size = options.epochs or epochs, min(options.batch_size or batch_size, clips)
    schedule = {"epochs": epochs, "batch_size": batch_size, "learning_rate": options.learning_rate or learning_rate}
    return schedule, -(-epochs * clips // batch_size)


def _precision(options: TrainOptions) -> str:
    """`auto` is float32, since no processor has been shown to train faster in bfloat16 (docs/performance.md)."""
    return "float32" if options.precision == "auto" else options.precision


def _trained(options: TrainOptions) -> nnx.filterlib.Filter:
    return nnx.All(nnx.Param, nnx.PathContains("head")) if options.freeze else nnx.Param


def _logits(network: Network, clips: ClipArrays, key: PRNGKeyArray) -> Float[Array, "batch classes"]:
    preprocess_key, network_key = jax.random.split(key)
    return network(network.preprocess_batch(clips, preprocess_key), network_key).logits
