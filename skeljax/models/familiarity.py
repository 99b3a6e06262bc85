"""Whether a clip is like those that a network was taught. Two signs say so, and each has a least value.

The lead is how far the best class's logit stands above the mean: it is low where no class fits, or several fit a
little. The movement is low for someone who stands still, to whom a network may still give a class with confidence.
"""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from skeljax.cleaning.casting import strays
from skeljax.data.packing import ClipArrays
from skeljax.preprocess.padding import hold_last, mean_frame

FAMILIAR = 0.5  # a clip with a lower `familiarity` is unfamiliar
RARE = 0.05  # the share of known clips that may lack the least lead
NEW_PEOPLE = 0.7  # new people's low leads are about this share of the training clips' low leads
NO_LEAD = 1.0  # training clips with less than this are told apart by cues alone, or not at all
STILL, MOVING = 0.04, 0.3  # in spreads of the body about its middle: 2 and 15 cm for an adult

Signs = Float[np.ndarray, "clips 2"]  # lead and movement


def lead(logits: Float[Array, "batch classes"]) -> Float[Array, " batch"]:
    """The largest logit, less their mean."""
    return logits.max(-1) - logits.mean(-1)


def movement(clip: ClipArrays) -> Float[Array, ""]:
    """How far the liveliest joint strays from its mean place, without its jitter, in spreads of the actor's body."""
    joints = hold_last(jnp.asarray(clip.joints), clip.length)
    real = jnp.where(jnp.arange(len(joints)) < clip.length, 1.0, 0.0)[:, None] * np.ones((1, joints.shape[1]), "f4")
    squares = strays(joints.reshape(*real.shape, -1), real, jnp).reshape(-1, 3).sum(-1).max()
    spread = mean_frame((joints[:, 0] - joints[:, 0].mean(1, keepdims=True)) ** 2, clip.length).sum(1).mean()
    return jnp.sqrt(jnp.maximum(squares, 0) / (spread + 1e-12))


def least_signs(training: Signs, labels: Sequence[str], held_out: Float[np.ndarray, "others 2"]) -> tuple[float, float]:
    """The least lead and movement of a familiar clip. A 0 asks for none, as where some class is a still one.

    Args:
        training: The signs of the training clips.
        labels: Their classes.
        held_out: The signs of other clips of those classes, if any. They can only lower the least lead.
    """
    low = np.quantile(training[:, 0], RARE)
    least_lead = min(NEW_PEOPLE * low, np.quantile(held_out[:, 0], RARE) if len(held_out) else low)
    stillest = min(np.quantile(training[np.asarray(labels) == label, 1], 0.1) for label in set(labels))
    return float(least_lead * (low >= NO_LEAD)), float(min(stillest, MOVING) / 2 * (stillest >= STILL))


def familiarity(signs: Any, least: Sequence[float], xp: Any = np) -> Any:
    """From 0 to 1 for each clip, and `FAMILIAR` where its weaker sign is at its least value. `xp` is the library.

    >>> familiarity(np.array([[3.0, 0.5], [3.0, 0.01], [1.0, 0.5]]), (2.0, 0.1)).round(2).tolist()
    [0.75, 0.05, 0.25]
    """
    limits = np.array([least], np.float32)
    return xp.minimum(xp.where(limits > 0, FAMILIAR * signs / np.where(limits > 0, limits, 1), 1.0).min(-1), 1.0)
