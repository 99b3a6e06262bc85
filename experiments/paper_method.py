"""The paper's whole method in one script, to copy and change. Only reading and splitting are left to skeljax.

python experiments/paper_method.py --data=runs/demo/synthetic --out=runs/mine --epochs=50
"""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

import jax
import numpy as np
import optax
import orbax.checkpoint as ocp
from absl import app, flags, logging
from flax import nnx

import skeljax
from skeljax.models import CNN_RNN_1, CNN_RNN_2
from skeljax.preprocess import paper_features, tree_walk

DATA = flags.DEFINE_list("data", None, "Files, folders, zips or a store.", required=True)
OUT = flags.DEFINE_string("out", None, "A new folder for the checkpoint.", required=True)
EPOCHS = flags.DEFINE_integer("epochs", 500, "Passes over the training clips, for each network.", lower_bound=1)
BATCH_SIZE = flags.DEFINE_integer("batch_size", 128, "Clips in a step.", lower_bound=1)
LEARNING_RATE = flags.DEFINE_float("learning_rate", 1e-4, "Adam's.")
SEED = flags.DEFINE_integer("seed", 0, "Of the weights, the batches and dropout.", lower_bound=0)
skeljax.define_flags("reading", "splitting")  # --layout, --protocol, --test_subjects and the rest

Logits = Callable[[nnx.Module, jax.Array, jax.Array], jax.Array]  # of a model, its inputs and a dropout key


def features_of(clips: skeljax.Dataset) -> jax.Array:
    """(clips, 10, columns): ten frames of each main actor, with the joints in the order of the tree walk."""
    joints, lengths = clips.gather(np.arange(len(clips)), frames=10, bodies=1)
    return jax.jit(jax.vmap(functools.partial(paper_features, layout=clips.layout)))(joints[:, :, 0], lengths)


def fit(model: nnx.Module, logits_of: Logits, inputs: jax.Array, labels: np.ndarray) -> nnx.Module:
    """The model after training with Adam, and MATLAB's L2 on the weights."""
    is_weight = jax.tree.map(lambda leaf: leaf.ndim > 1, model)
    adam = optax.chain(optax.add_decayed_weights(1e-4, lambda _: is_weight), optax.adam(LEARNING_RATE.value))

    @jax.jit
    def step(model: nnx.Module, state: optax.OptState, x: jax.Array, y: jax.Array, number: int) -> tuple:
        def loss(model: nnx.Module) -> jax.Array:
            key = jax.random.fold_in(jax.random.key(SEED.value), number)
            return optax.softmax_cross_entropy_with_integer_labels(logits_of(model, x, key), y).mean()

        updates, state = adam.update(jax.grad(loss)(model), state, model)
        return optax.apply_updates(model, updates), state

    rng, size, state = np.random.default_rng(SEED.value), min(BATCH_SIZE.value, len(labels)), adam.init(model)
    order = np.concatenate([rng.permutation(len(labels)) for _ in range(EPOCHS.value)])
    for number in range(len(order) // size):  # a batch runs on into the next epoch, so all have one shape
        rows = order[number * size : (number + 1) * size]
        model, state = step(model, state, inputs[rows], labels[rows], number)
    return model


@jax.jit
def embed(extractor: CNN_RNN_1, features: jax.Array) -> jax.Array:
    """(clips, 1, 128): each clip's reduced features, as a sequence of one step."""
    return jax.lax.map(lambda clip: extractor(clip[None]).embedding, features)


def main(_: Sequence[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    if Path(OUT.value).exists():
        raise app.UsageError(f"{OUT.value} exists; choose a new folder for --out")
    data = skeljax.open_data(DATA.value, **skeljax.flag_keywords("reading"))
    split = skeljax.split(data, **skeljax.flag_keywords("splitting"))
    classes, rngs = np.array(split.classes), nnx.Rngs(SEED.value)
    features = features_of(split.train)
    labels = np.array([split.classes.index(label) for label in split.train.column("label")])

    extractor = CNN_RNN_1(len(classes), walk_length=len(tree_walk(data.layout)), rngs=rngs)
    extractor = fit(extractor, lambda model, x, key: model(x, key).logits, features, labels)
    classifier = CNN_RNN_2(len(classes), rngs=rngs)
    classifier = fit(classifier, lambda model, x, key: model(x, key), embed(extractor, features), labels)

    weights = {"extractor": nnx.state(extractor), "classifier": nnx.state(classifier)}
    with ocp.StandardCheckpointer() as checkpointer:
        checkpointer.save(Path(OUT.value).absolute(), weights)
    for side in ("train", "validation", "test"):
        if len(clips := getattr(split, side)):
            predicted = classes[classifier(embed(extractor, features_of(clips))).argmax(-1)]
            print(f"{side} accuracy: {np.mean(predicted == clips.column('label')):.1%}")


if __name__ == "__main__":
    app.run(main)
