"""The optimiser of the default model and the detector: Muon for the kernels inside blocks, and AdamW for the rest."""

import jax
import jax.numpy as jnp
import optax
from flax import nnx
from jaxtyping import Array, PyTree

from skeljax.models.branch import HIDDEN

WEIGHT_DECAY = 0.1


def optimizer(learning_rate: float, steps: int) -> optax.GradientTransformation:
    """Its rate rises briefly and then falls linearly to 0.

    The rate and the steps are part of its state and not of the program, which therefore serves other data too.
    """
    matrices = optax.contrib.MuonDimensionNumbers(-2, -1)
    muon = optax.contrib.muon(
        1.0,
        ns_steps=3,
        beta=0.9,
        weight_decay=WEIGHT_DECAY,
        muon_weight_dimension_numbers=lambda stacks: [matrices] * len(stacks),
        consistent_rms=0.2,
    )
    adamw = optax.adamw(1.0, b2=0.99, weight_decay=WEIGHT_DECAY, nesterov=True)
    directions = optax.partition({"muon": _stacked(muon), "adamw": optax.flatten(adamw)}, _labels)
    return optax.chain(directions, optax.inject_hyperparams(_schedule)(learning_rate, float(steps)))


def _schedule(peak: Array, steps: Array) -> optax.GradientTransformation:
    warmup = steps // 20
    return optax.scale_by_schedule(
        lambda step: peak * jnp.minimum((step + 1) / (warmup + 1), (steps - step) / (steps - warmup))
    )


def _labels(params: nnx.State) -> PyTree:
    def label(param: nnx.Param) -> PyTree:
        return jax.tree.map(lambda _: "muon" if nnx.WithTag(HIDDEN)((), param) else "adamw", param)

    return jax.tree.map(label, params, is_leaf=lambda node: isinstance(node, nnx.Param))


def _stacked(inner: optax.GradientTransformation) -> optax.GradientTransformation:
    """`inner` on a list with one stack for each shape of array, so that XLA compiles it once for each shape."""

    def stack(tree: PyTree) -> list[Array]:
        leaves = jax.tree.leaves(tree)
        return [jnp.stack([leaf for leaf in leaves if leaf.shape == shape]) for shape in _shapes(tree)]

    def update(updates: PyTree, state: optax.OptState, params: PyTree = None) -> tuple[PyTree, optax.OptState]:
        stacks, state = inner.update(stack(updates), state, stack(params))
        remaining = dict(zip(_shapes(updates), map(iter, stacks), strict=True))
        return jax.tree.map(lambda leaf: next(remaining[leaf.shape]), updates), state

    return optax.GradientTransformation(lambda params: inner.init(stack(params)), update)


def _shapes(tree: PyTree) -> list[tuple[int, ...]]:
    return sorted({leaf.shape for leaf in jax.tree.leaves(tree)})
