"""Pace, direction, lean and rhythm: what the streams leave out of a clip, for the classes that differ in nothing else.

A cue only shares out probability within a group of such classes. So it can do no harm to any other class, and no
augmentation reaches it. `skeljax.training.cues` finds the groups.
"""

from collections.abc import Callable, Sequence

import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float

from skeljax.data.activity import find_activity
from skeljax.data.packing import ClipArrays
from skeljax.preprocess import anatomy
from skeljax.preprocess.geometry import dot, norm, unit
from skeljax.preprocess.normalize import across, body_axes, body_size, centre
from skeljax.preprocess.padding import hold_last, mean_frame
from skeljax.skeleton import Layout

FRAMES = 128  # of a clip, chosen `closely`, from which cues are measured
_HERTZ = np.arange(0.25, 15, 0.25, dtype=np.float32)
_OCTAVES = np.log2(_HERTZ) - np.arange(-0.5, 3.6, 0.5, dtype=np.float32)[:, None]  # from each band's middle
_BANDS = np.clip(1.5 - 2 * np.abs(_OCTAVES), 0, 1)  # they overlap, so a frequency may wander a little

# A cue is a few measures of a clip, each in units of the least spread that one class is taken to have in it.
Measures = Float[Array, " measures"]


def pace(clip: ClipArrays, layout: Layout) -> Measures:
    """How long the actor's action takes and how fast the joints move in it, as logarithms. The unit is a tenth."""
    joints, times = clip.joints[:, 0], clip.times
    start, end = find_activity(joints, jnp.ones_like(joints[..., 0]), times, jnp)
    during = (times[1:] >= start) & (times[:-1] <= end)
    seconds = jnp.where(during, times[1:] - times[:-1], 0).sum() + 0.01
    path = jnp.where(during, norm(joints[1:] - joints[:-1], 1e-9).mean((1, 2)), 0).sum()
    return jnp.log(jnp.stack([seconds, path / body_size(clip.joints, layout, clip.length) / seconds + 0.01])) / 0.1


def direction(clip: ClipArrays, layout: Layout) -> Measures:
    """Which way the actor faces and travels, as the camera sees it. The unit is about 15 degrees."""
    body = clip.joints[:, 0] / body_size(clip.joints, layout, clip.length)
    facing = unit(mean_frame(across(body, layout), clip.length), 0.02)
    travel = unit(centre(body[-1], layout) - centre(body[0], layout), 0.5)
    return jnp.stack([facing[0], facing[2], travel[0], travel[2]]) / 0.25


def lean(clip: ClipArrays, layout: Layout) -> Measures:
    """The tilt that levelling takes out, along the camera's axes and along the body's. The unit is 4 degrees."""
    axes = body_axes(clip.joints[:, 0] / body_size(clip.joints, layout, clip.length), layout, clip.length)
    return jnp.stack([axes[1, 0], axes[1, 2], axes[0, 1], axes[2, 1]]) / 0.07 * (layout.dimensions == 3)


def rhythm(clip: ClipArrays, layout: Layout) -> Measures:
    """The strongest swing in each of nine bands from 0.7 to 11 Hz, as a logarithm of speed. The unit is a fifth.

    It is given for each joint, and for the stronger of each left and right pair. Only the frames that lie closest
    together are read, which `Dataset.sample(..., closely=True)` sees to.
    """
    body, steps = clip.joints[:, 0] / body_size(clip.joints, layout, clip.length), jnp.diff(clip.times)
    shortest = jnp.where(steps > 0, steps, 1).min()
    close = jnp.where((steps > 0) & (steps < 2.4 * shortest), 1.0, 0.0)
    moves = body[1:] - body[:-1]
    sizes = norm(moves, 1e-4)[..., 0]
    usual = jnp.exp(close @ jnp.log(sizes) / (close.sum() + 1e-6))[None]
    moves *= (usual / jnp.sqrt(sizes**2 + usual**2))[..., None]  # or one jerk would drown a lasting tremor
    window = close * jnp.sin(np.pi * jnp.cumsum(close) / (close.sum() + 1))
    phases = 2 * np.pi * _HERTZ[:, None] * (clip.times[1:] - clip.times[0])[None]
    waves = jnp.concatenate([jnp.cos(phases), jnp.sin(phases)]) * window[None] / (window @ steps + 1e-6)
    parts = (waves @ moves.reshape(len(steps), -1)).reshape(2, len(_HERTZ), -1, 3)
    power = dot(parts, parts).sum((0, 3)) * (_HERTZ * shortest < 0.49)[:, None]
    peaks = (_BANDS[:, :, None] * power[None]).max(1)
    either = [jnp.maximum(peaks[:, left], peaks[:, right])[:, None] for left, right in anatomy.pairs(layout)]
    return 0.5 * jnp.log(jnp.concatenate([peaks, *either], 1) + 0.005**2).ravel() / 0.2


CUES: dict[str, Callable[[ClipArrays, Layout], Measures]] = {
    "pace": pace,
    "direction": direction,
    "lean": lean,
    "rhythm": rhythm,
}


def measure(clip: ClipArrays, layout: Layout, names: Sequence[str]) -> list[Measures]:
    """The named cues of one clip, whose padding is never read."""
    joints, times = (hold_last(jnp.asarray(values), clip.length) for values in (clip.joints, clip.times))
    return [CUES[name](clip._replace(joints=joints, times=times), layout) for name in names]


class Fitted(nnx.Variable):
    """An array that is computed from the training clips, and not trained."""


class Cues(nnx.Module):
    """A linear discriminant on some cues, within each group of classes. At first no class is in a group."""

    def __init__(self, layout: Layout, classes: int, names: Sequence[str]) -> None:
        self.layout, self.names = layout, tuple(names)
        rhythms = len(_BANDS) * (len(layout.joints) + len(anatomy.pairs(layout)))
        count = sum({"pace": 2, "direction": 4, "lean": 4, "rhythm": rhythms}[name] for name in names)
        self.kernel, self.bias = Fitted(np.zeros((count, classes), np.float32)), Fitted(np.zeros(classes, np.float32))
        self.together = Fitted(np.eye(classes, dtype=np.float32))  # 1 for two classes of one group

    def evidence(self, clip: ClipArrays) -> Float[Array, " classes"]:
        """The log-likelihood of the clip's cues for each class, over that for the likeliest of its group."""
        scores = jnp.concatenate(measure(clip, self.layout, self.names)) @ self.kernel[...] + self.bias[...]
        return jnp.maximum(scores - jnp.where(self.together[...] > 0, scores[None], -1e9).max(1), -15)

    def weigh(
        self, logits: Float[Array, "*batch classes"], evidence: Float[Array, "*#batch classes"]
    ) -> Float[Array, "*batch classes"]:
        """Bayes' rule within each group, which keeps its total probability."""
        chances = jnp.exp(jnp.maximum(logits - logits.max(-1, keepdims=True), -40))
        before, after = chances @ self.together[...], (chances * jnp.exp(evidence)) @ self.together[...]
        return logits + evidence + jnp.log(before) - jnp.log(after)
