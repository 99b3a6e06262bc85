"""The default recipe: a size and schedule from the amount of data, and the loss."""

import math
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from skeljax.data.batches import Batch
from skeljax.models.keys import cheap_key
from skeljax.models.multistream import MultiStream
from skeljax.preprocess import mix
from skeljax.preprocess.fusion import once
from skeljax.training.step import Scalar

MIRRORED = 0.3
MOST_MIXED = 0.25
SMOOTHING = 0.1

Losses = Float[Array, "streams batch"]


@dataclass(frozen=True)
class Plan:
    epochs: int
    batch_size: int
    learning_rate: float
    depth: int
    width: int
    strided: bool


# By training clips: the clips seen in all, batch size, learning rate, depth and width.
_SIZES = {
    20: (15_000, 32, 1e-2, 2, 64),
    500: (70_000, 64, 1e-2, 2, 64),
    2000: (120_000, 64, 1.2e-2, 2, 64),
    40_000: (4_000_000, 128, 4e-3, 3, 96),
}
STRIDED_FROM = 1500  # training clips. Strides halve the blocks' work, but cost up to a point on small data


def plan(clips: int) -> Plan:
    """The schedule and size for this many training clips, interpolated between a few sizes on a log scale."""
    columns = np.log(list(_SIZES.values())).T
    seen, batch, rate, depth, width = (math.exp(np.interp(np.log(clips), np.log(list(_SIZES)), c)) for c in columns)
    return Plan(
        epochs=max(10, round(seen / clips)),
        batch_size=min(clips, 16 * round(batch / 16)),
        learning_rate=round(rate, 4),
        depth=round(depth),
        width=16 * round(width / 16),
        strided=clips >= STRIDED_FROM,
    )


def objective(model: MultiStream, batch: Batch, key: PRNGKeyArray) -> tuple[Scalar, Scalar]:
    """The weighted sums of loss and accuracy over a batch, which is augmented, partly mirrored and mixed.

    Each stream must classify alone, so that together they act as an ensemble.

    A mirror can change a class, as from waving left to waving right. So a mirrored clip counts only as far as the
    stream itself believes its label. Where real clips say otherwise, that belief and with it the pull go to zero.

    The streams are judged together with the cues, so they need not memorise what only a cue can tell.
    """
    count = len(batch.labels)
    draw_key, preprocess_key, network_key = jax.random.split(cheap_key(key), 3)
    chance, share = jax.random.uniform(draw_key, (2, count), jnp.float32)
    mirrored, share = chance < MIRRORED, MOST_MIXED * share**1.5
    inputs = jax.vmap(model.preprocess)(batch.clips, jax.random.split(preprocess_key, count), mirrored)
    logits = model.head(model.embed_streams(inputs, network_key, share))
    logits, mirrored, share = once((logits, mirrored, share))

    def loss(labels: Array, weights: Array, rivals: Array, mirrored: Array, evidence: Array | None) -> Losses:
        scores = jnp.where(rivals, jax.nn.log_softmax(logits, where=rivals), 0)
        weighed = scores if evidence is None else model.weigh(jnp.where(rivals, scores, -40), evidence)
        score = jnp.sum(weighed * jax.nn.one_hot(labels, logits.shape[-1]), -1)
        belief = jnp.where(mirrored, jax.lax.stop_gradient(jnp.exp(score)), 1)
        return -weights * ((1 - SMOOTHING) * belief * score + SMOOTHING * scores.sum(-1) / rivals.sum(-1))

    own = (*map(jnp.asarray, (batch.labels, batch.weights, batch.rivals)), mirrored, inputs.evidence)
    losses = jax.vmap(mix, (1, 1, 0), 1)(loss(*own), loss(*jax.tree.map(lambda rows: rows[::-1], own)), share)
    guesses = model.weigh(model.fuse(logits), inputs.evidence).argmax(-1)
    return losses.mean(0).sum(), jnp.sum((guesses == batch.labels) * batch.weights)
