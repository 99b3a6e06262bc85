"""The detector: causal convolutions that say, ten times a second, what a person is doing and since and until when.

It measures in seconds and body lengths, and each output depends only on a fixed stretch of the past. So a long
recording in one piece gives the same as a live stream does moment by moment, for a fraction of the work.
"""

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray

from skeljax.data.packing import ClipArrays
from skeljax.detection.timing import DILATIONS, FRAME_RATE, SIZE_MOMENTS
from skeljax.models.branch import HIDDEN, normal, rms_norm
from skeljax.models.network import Network, Output
from skeljax.preprocess import anatomy
from skeljax.skeleton import Layout

DROPOUT = 0.15
_Axes = list[Float[Array, "moments bodies joints"]]  # x, y and z apart, which XLA computes fastest


class Detector(Network):
    """Reads frames at `FRAME_RATE`, two for each moment. The output at a moment is about the one `AHEAD` before it.

    Its `logits` are (batch, moments, classes), the last class being "nothing". Its `embedding` is (batch, moments, 2):
    the logarithms of the seconds since the action began, and of those until it ends.
    """

    frames = 0  # any even number will do

    def __init__(self, layout: Layout, classes: int, *, bodies: int = 1, width: int = 64, rngs: nnx.Rngs) -> None:
        self.layout, self.bodies = layout, bodies
        features = jax.eval_shape(self.preprocess, ClipArrays.of(np.ones((2, bodies, len(layout.joints), 3), "f4")))
        self.stem = nnx.Linear(features.shape[-1], width, kernel_init=normal(1), rngs=rngs)
        self.blocks = nnx.List([Block(width, dilation, rngs) for dilation in DILATIONS])
        self.head = nnx.Linear(width, classes + 2, kernel_init=normal(0.3), rngs=rngs)

    def preprocess(self, clip: ClipArrays, key: PRNGKeyArray | None = None) -> Float[Array, "moments features"]:
        """Each body's pose, bones, velocities and distances in each moment, as the first body faces then."""
        layout, identity = self.layout, np.eye(len(self.layout.joints), dtype=np.float32)
        # Where depth is measured from the hips, it is an estimator's guess, and differs from camera to camera.
        axes = range(3 if layout.dimensions == 3 and layout.centred != "z" else 2)
        early, late = ([clip.joints[first::2, ..., axis] for axis in axes] for first in (0, 1))
        places = [(before + after) / 2 for before, after in zip(early, late, strict=True)]
        bones = [place @ (identity - identity[anatomy.parents(layout)]).T for place in places]
        size, growth = _size(_length(bones)[:, :1])
        middle = identity[anatomy.middle(layout)].mean(0)[:, None]
        centres = [place @ middle for place in places]
        moves = [(after - before) * FRAME_RATE / size for before, after in zip(early, late, strict=True)]
        travel = [move @ middle for move in moves]
        vectors = [
            [(place - centre) / size for place, centre in zip(places, centres, strict=True)],
            [0.7 * bone / (_length(bones) + 0.01 * size) for bone in bones],
            _squashed([move - whole for move, whole in zip(moves, travel, strict=True)]),
            [2 * part for part in _squashed(travel)],
            _squashed([(centre - centre[:, :1]) / size for centre in centres]),
        ]
        features = [part for vector in vectors for part in _facing(vector, places, layout)]
        for landmark in anatomy.landmarks(layout):
            features.append(jnp.log(_length([place - place[:, :1, landmark, None] for place in places]) / size + 0.2))
        present = jnp.asarray(clip.present[1::2], jnp.float32)[..., None]
        rows = jnp.concatenate([*features, growth * present, 1 - present], -1)
        return jnp.concatenate([rows[:, 0], *(rows[:, body] * present[:, body] for body in range(1, self.bodies))], -1)

    def __call__(self, inputs: Float[Array, "batch moments features"], key: PRNGKeyArray | None = None) -> Output:
        x = self.stem(inputs)
        if key is not None:  # whole channels, since a neighbouring moment would stand in for a single value
            x *= jax.random.bernoulli(key, 1 - DROPOUT, (len(x), 1, x.shape[-1])) / (1 - DROPOUT)
        for block in self.blocks:
            x = block(x)
        outputs = self.head(rms_norm(x))
        return Output(outputs[..., :-2], outputs[..., -2:])


class Block(nnx.Module):
    """A residual convolution over a moment and two earlier ones, `dilation` apart."""

    def __init__(self, width: int, dilation: int, rngs: nnx.Rngs) -> None:
        self.dilation, hidden = dilation, {"tag": HIDDEN}
        self.convolve = nnx.Linear(3 * width, width, kernel_init=normal(1), kernel_metadata=hidden, rngs=rngs)
        self.project = nnx.Linear(width, width, kernel_init=normal(0.5), kernel_metadata=hidden, rngs=rngs)

    def __call__(self, x: Float[Array, "batch moments width"]) -> Float[Array, "batch moments width"]:
        step, moments = self.dilation, x.shape[1]
        padded = jnp.pad(rms_norm(x), ((0, 0), (2 * step, 0), (0, 0)))
        taps = jnp.concatenate([padded[:, start : start + moments] for start in (0, step, 2 * step)], -1)
        return x + self.project(jax.nn.relu(self.convolve(taps.reshape(-1, taps.shape[-1])))).reshape(x.shape)


def _size(lengths: Float[Array, "moments 1 bones"]) -> tuple[Float[Array, "moments 1 1"], Float[Array, "moments 1 1"]]:
    """About half the person's height, as a mean over the last moments; and how much larger they look now."""
    now = 3 * jnp.sum(lengths**2, -1, keepdims=True) / jnp.sum(lengths, -1, keepdims=True)
    padded = jnp.concatenate([now[:1].repeat(SIZE_MOMENTS - 1, 0), now])
    size = jnp.stack([padded[start : start + len(now)] for start in range(SIZE_MOMENTS)]).mean(0)
    return size, 4 * jnp.log(now / size)


def _facing(vectors: _Axes, places: _Axes, layout: Layout) -> _Axes:
    """Turned about the vertical so that x runs across the first body, where it has sides and depth."""
    if len(places) == 2 or not (sides := anatomy.sides(layout)):
        return vectors
    across = [sum(place[:, :1, right, None] - place[:, :1, left, None] for left, right in sides) for place in places]
    length = _length(across[::2]) + 0.1 * _length(across)
    cosine, sine, (x, y, z) = across[0] / length, across[2] / length, vectors
    return [x * cosine + z * sine, y, z * cosine - x * sine]


def _length(vectors: list) -> Array:
    return jnp.sqrt(sum(part * part for part in vectors) + 1e-12)


def _squashed(vectors: _Axes) -> _Axes:
    """With about the square root of their lengths, so that a gesture and a fall are on one scale."""
    shrink = jax.lax.rsqrt(_length(vectors) + 0.3)
    return [part * shrink for part in vectors]
