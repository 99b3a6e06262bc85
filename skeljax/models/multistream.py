"""The multi-stream network: a small temporal network for each stream, fused in one embedding.

A frame's joints are folded into channels at once, so nearly all the work is in large plain matmuls.
"""

import functools
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray

from skeljax import preprocess
from skeljax.data.packing import ClipArrays
from skeljax.detection.windows import AHEAD
from skeljax.errors import SkeljaxError
from skeljax.models.network import Network, Output
from skeljax.preprocess import anatomy
from skeljax.preprocess.checks import check_shape
from skeljax.preprocess.geometry import Joints
from skeljax.preprocess.normalize import normalize_clip, present
from skeljax.preprocess.padding import Length
from skeljax.preprocess.streams import STREAMS
from skeljax.skeleton import Layout

EMBEDDING = 128
SAMPLES = 16  # the frames that the network sees
DROPOUT = 0.3
HIDDEN = "hidden"  # the tag of kernels that map tokens to tokens, which get another optimiser
_FOLLOW = 0.6  # how far frames are chosen by movement rather than by time
_MARGIN = 0.06  # left out at each end of a clip: about what training crops on average

Streams = list[Float[Array, "*batch perspectives sides samples bodies _features"]]
Samples = Float[Array, "samples bodies joints 3"]
Tokens = Float[Array, "batch time width"]


class MultiStream(Network):
    """Streams of joints, bones and motion, from any layout and viewpoint, for one or two bodies.

    Two bodies give two perspectives, each from one body's place and heading. Inference averages both, so their order
    is irrelevant, and training draws one, so a second body widens only the first layers.
    With `windows`, an input's label is the action at one moment, so its frames stay as given and pooling reads there.
    """

    frames = 64

    def __init__(
        self,
        layout: Layout,
        classes: int,
        *,
        bodies: int = 1,
        streams: Sequence[str] = tuple(STREAMS),
        depth: int = 2,
        width: int = 64,
        windows: bool = False,
        precision: str = "float32",
        rngs: nnx.Rngs,
    ) -> None:
        if not streams or not set(streams) <= set(STREAMS):
            raise SkeljaxError(f"MultiStream's streams are {streams!r}; give a list of some of {', '.join(STREAMS)}")
        if bodies not in (1, 2):
            raise SkeljaxError(f"MultiStream takes 1 or 2 bodies, not {bodies}")
        self.layout, self.bodies, self.windows = layout, bodies, windows
        if windows:
            self.frames = SAMPLES
        self.streams = tuple(name for name in STREAMS if name in streams)
        clip = jax.ShapeDtypeStruct((SAMPLES, bodies, len(layout.joints), 3), jnp.float32)
        sizes = [stream.shape[-1] for stream in jax.eval_shape(self._features, clip)]
        self.branches = nnx.List([Branch(bodies, size, depth, width, precision, rngs) for size in sizes])
        self.head = nnx.Linear(EMBEDDING, classes, kernel_init=_normal(0.3), rngs=rngs)

    def preprocess(self, clip: ClipArrays, key: PRNGKeyArray | None = None) -> Streams:
        """One clip's streams, each (perspectives, sides, samples, bodies, features). A key augments the clip."""
        self.check_clip(clip, self.layout, SAMPLES if self.windows else "frames")
        joints = jnp.asarray(clip.joints)
        if key is None:
            poses = self._sample(joints, clip.length)
            clips = [normalize_clip(_from_body(poses, body == 1), self.layout) for body in range(self.bodies)]
        else:
            clips = [self._augment(key, joints, clip.length)]
        return jax.vmap(self._features)(jnp.stack(clips))

    def __call__(self, inputs: Streams, key: PRNGKeyArray | None = None) -> Output:
        """The logits and the embedding of a batch of what `preprocess` gives. A key switches dropout on."""
        embedding = self.embed_streams(inputs, key).mean(0)
        return Output(self.head(embedding), embedding)

    def embed_streams(self, inputs: Streams, key: PRNGKeyArray | None = None) -> Float[Array, "streams batch 128"]:
        """Each stream's own embedding. Their mean is the network's."""
        self._check_streams(inputs)
        streams = [stream.reshape(-1, *stream.shape[2:]) for stream in inputs]
        pooled = jnp.stack([self._pool(branch(stream)) for branch, stream in zip(self.branches, streams, strict=True)])
        if key is not None:
            pooled *= jax.random.bernoulli(key, np.float32(1 - DROPOUT), pooled.shape) / np.float32(1 - DROPOUT)
        embeddings = jnp.stack([branch.embed(values) for branch, values in zip(self.branches, pooled, strict=True)])
        return embeddings.reshape(len(streams), -1, inputs[0].shape[1], EMBEDDING).mean(2)

    def _check_streams(self, inputs: Streams) -> None:
        remedy = "pass what preprocess_batch gives"
        if not isinstance(inputs, list | tuple) or len(inputs) != len(self.streams):
            raise SkeljaxError(f"MultiStream takes a list of {len(self.streams)} streams; {remedy}")
        for name, branch, stream in zip(self.streams, self.branches, inputs, strict=True):
            axes = "batch", "perspectives", 2, SAMPLES, self.bodies, branch.stems[0].in_features
            check_shape(f"MultiStream's {name} stream", stream, *axes, remedy=remedy)

    def _features(self, clip: Joints) -> list[Float[Array, "sides samples bodies _features"]]:
        """Half of the skeleton twice: its left, and its right as a mirror shows it."""
        layout, half = self.layout, anatomy.one_side(self.layout)
        sides = jnp.stack([clip, preprocess.mirror(clip, layout)])
        return jax.vmap(lambda side: [STREAMS[name](side, layout, half) for name in self.streams])(sides)

    def _pool(self, x: Tokens) -> Float[Array, "batch pooled"]:
        overall = x[:, int((1 - AHEAD) * x.shape[1])] if self.windows else x.mean(1)
        return jnp.concatenate([overall, x.max(1)], -1)

    def _sample(self, joints: Joints, length: Length, key: PRNGKeyArray | None = None) -> Samples:
        if self.windows:
            return joints
        if key is not None:
            return preprocess.random_resample(key, joints, length, count=SAMPLES, follow=_FOLLOW)
        even = np.linspace(_MARGIN, 1 - _MARGIN, SAMPLES, dtype=np.float32)
        return preprocess.resample(joints, length, preprocess.follow_motion(joints, length, even, share=_FOLLOW))

    def _augment(self, key: PRNGKeyArray, joints: Joints, length: Length) -> Samples:
        layout, keys = self.layout, jax.random.split(key, 7)
        clip = self._sample(joints, length, keys[0])
        clip = normalize_clip(_from_body(clip, jax.random.bernoulli(keys[1], np.float32(0.5))), layout)
        clip = preprocess.random_rebuild(keys[2], clip, layout)
        clip = preprocess.random_hide_joints(keys[3], clip, layout)
        clip = preprocess.random_stretch(keys[4], clip)
        clip = preprocess.random_noise(keys[5], clip, layout)
        return preprocess.random_rotate(keys[6], clip, **_turns(layout))


class Branch(nnx.Module):
    """One stream's network: a layer shared by the body's two sides, then residual blocks that halve time between them.

    Most channels take the stronger side, so what one arm has taught holds for the other. A quarter take the sides'
    difference, so left and right can still be told apart.
    """

    def __init__(self, bodies: int, features: int, depth: int, width: int, precision: str, rngs: nnx.Rngs) -> None:
        # The partner's starts at zero, so a network trained on one body transfers to two unchanged.
        starts = (_normal(1.0), _normal(0.0))[:bodies]
        self.stems = nnx.List([nnx.Linear(features, width, kernel_init=s, dtype=precision, rngs=rngs) for s in starts])
        self.blocks = nnx.List([Block(width, precision, rngs) for _ in range(depth)])
        self.embed = nnx.Linear(2 * width, EMBEDDING, kernel_init=_normal(), rngs=rngs)

    def __call__(self, stream: Float[Array, "batch sides samples bodies features"]) -> Tokens:
        sides = functools.reduce(jnp.add, (_dense(stem, stream[..., body, :]) for body, stem in enumerate(self.stems)))
        left, right, signed = sides[:, 0], sides[:, 1], sides.shape[-1] // 4
        x = jnp.concatenate([jnp.maximum(left, right)[..., signed:], (left - right)[..., :signed] / 2], -1)
        for index, block in enumerate(self.blocks):
            if index and x.shape[1] > 4:
                x = x.reshape(-1, x.shape[1] // 2, 2, x.shape[2]).max(2)
            x = block(x)
        return _rms_norm(x)


class Block(nnx.Module):
    """A residual convolution over three frames, written as a matmul since XLA's is slow on CPUs."""

    def __init__(self, width: int, precision: str, rngs: nnx.Rngs) -> None:
        linear = functools.partial(nnx.Linear, kernel_metadata={"tag": HIDDEN}, dtype=precision, rngs=rngs)
        self.convolve = linear(3 * width, width, kernel_init=_normal())
        self.project = linear(width, width, kernel_init=_normal(0.5))

    def __call__(self, x: Tokens) -> Tokens:
        normed = _rms_norm(x)
        padded = jnp.concatenate([normed[:, :1], normed, normed[:, -1:]], 1)
        taps = jnp.concatenate([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], -1)
        return x + _dense(self.project, jax.nn.relu(_dense(self.convolve, taps)))


def _from_body(clip: Joints, second: bool | Array) -> Joints:
    """The clip with the chosen body first, or with the only one that is there."""
    if clip.shape[1] == 1:
        return clip
    there = present(clip)
    return jnp.where(there[1] & (second | ~there[0]), jnp.concatenate([clip[:, 1:], clip[:, :1]], 1), clip)


def _turns(layout: Layout) -> dict[str, float]:
    """The limits of `random_rotate`. Trackers misjudge a heading widely, and a body without sides has none."""
    if layout.dimensions == 2:
        return {"yaw": 0.0, "pitch": 0.0}
    return {"yaw": 1.2 if anatomy.pairs(layout) else np.pi}


def _dense(layer: nnx.Linear, x: Float[Array, "batch *rows features"]) -> Float[Array, "batch *rows width"]:
    return layer(x.reshape(-1, x.shape[-1])).astype(x.dtype).reshape(-1, *x.shape[1:-1], layer.out_features)


def _rms_norm(x: Tokens) -> Tokens:
    return x * jax.lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + 1e-5)


def _normal(gain: float = 1.0) -> nnx.Initializer:
    return nnx.initializers.variance_scaling(gain**2, "fan_in", "normal")
