"""The multi-stream network: a small temporal network for each stream, fused in one embedding.

A frame's joints are folded into channels at once, so nearly all the work is in large plain matmuls.
"""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from skeljax.compiling import Tuning
from skeljax.data.packing import ClipArrays
from skeljax.detection.windows import AHEAD
from skeljax.devices import keeps_batch_sharding
from skeljax.errors import SkeljaxError
from skeljax.models import variation
from skeljax.models.branch import EMBEDDING, Branches, Tokens, normal
from skeljax.models.cues import FRAMES, Cues
from skeljax.models.familiarity import lead, movement
from skeljax.models.network import Network, Output
from skeljax.models.variation import SAMPLES, Confidence, Samples
from skeljax.preprocess import anatomy, mix
from skeljax.preprocess.checks import check_shape
from skeljax.preprocess.fusion import once
from skeljax.preprocess.normalize import normalize_clip, present
from skeljax.preprocess.padding import mean_frame
from skeljax.preprocess.streams import STREAMS, stream_width, travel
from skeljax.skeleton import Layout

DROPOUT = 0.3
SUMMARY_SHARE = 0.5  # of another stream's weight, since it cannot see the order of events


class Features(NamedTuple):
    """What the network reads of a clip or, with a leading axis, of a batch.

    Attributes:
        streams: Each is (perspectives, sides, samples, bodies, features).
        evidence: (classes,): what the cues say, or None where the network has none.
    """

    streams: list[Any]
    evidence: Any = None


class MultiStream(Network):
    """Streams of joints, bones, motion and a summary, from any layout and viewpoint, for one or two bodies.

    Args:
        layout: The clips' joints.
        classes: How many there are.
        bodies: Two give two perspectives, each from one body's place and heading. Inference averages both, so their
            order is irrelevant, and training draws one, so a second body widens only the first layers.
        streams: Some of `joint`, `bone`, `motion` and `summary`.
        depth, width, strided, precision: As for `Branches`.
        cues: Some of `pace`, `direction`, `lean` and `rhythm`, as training found them to be needed.
        trims: Whether standing about before and after an action is cut off.
        always_mirrors: Whether a layout without left and right is also read together with its mirror image.
        windows: For the detectors of format 1, whose input is a window of 16 frames around one moment.
    """

    frames = 64
    tuning = Tuning.SMALL_KERNELS

    def __init__(
        self,
        layout: Layout,
        classes: int,
        *,
        bodies: int = 1,
        streams: Sequence[str] = tuple(STREAMS),
        depth: int = 2,
        width: int = 64,
        strided: bool = True,
        precision: str = "float32",
        cues: Sequence[str] = (),
        trims: bool = True,
        always_mirrors: bool = False,
        windows: bool = False,
        rngs: nnx.Rngs,
    ) -> None:
        if not streams or not set(streams) <= set(STREAMS):
            raise SkeljaxError(f"MultiStream's streams are {streams!r}; give a list of some of {', '.join(STREAMS)}")
        if bodies not in (1, 2):
            raise SkeljaxError(f"MultiStream takes 1 or 2 bodies, not {bodies}")
        self.layout, self.bodies, self.trims, self.windows = layout, bodies, trims and not windows, windows
        self.streams = tuple(name for name in STREAMS if name in streams)
        self.sides = 2 if always_mirrors or anatomy.pairs(layout) else 1
        self.shapes = tuple(map(self._shape, self.streams))
        alike = itertools.groupby(self.shapes, key=lambda shape: shape[0])
        self.branches = nnx.List([Branches(list(some), depth, width, strided, precision, rngs) for _, some in alike])
        self.head = nnx.Linear(EMBEDDING, classes, kernel_init=normal(0.3), rngs=rngs)
        self.set_cues(Cues(layout, classes, cues) if cues else None)

    def set_cues(self, cues: Cues | None) -> None:
        """Gives the network these cues or none, and with them the frames that it needs."""
        self.cues, self.closely = nnx.data(cues), cues is not None
        self.frames = SAMPLES if self.windows else FRAMES if self.closely else MultiStream.frames

    def preprocess(
        self, clip: ClipArrays, key: PRNGKeyArray | None = None, mirror: Bool[Array, ""] | None = None
    ) -> Features:
        """One clip's features. A key augments the streams, and `mirror` says whether they show its mirror image."""
        self.check_clip(clip, self.layout, SAMPLES if self.windows else "frames")
        keys = (None, None) if key is None else jax.random.split(key)
        view = self._sample(clip, keys[0]), mean_frame(jnp.asarray(clip.confidence), clip.length)
        if mirror is not None:
            view = jax.tree.map(lambda *both: jnp.where(mirror, *both), variation.mirrored(*view, self.layout), view)
        if keys[1] is None:
            views = [variation.from_body(*view, body == 1) for body in range(self.bodies)]
            views = [(normalize_clip(poses, self.layout), confidence) for poses, confidence in views]
        else:
            views = [variation.vary(keys[1], *view, self.layout)]
        streams = jax.vmap(self._streams)(*map(jnp.stack, zip(*views, strict=True)))
        return Features(streams, self.cues.evidence(clip) if self.cues else None)

    @keeps_batch_sharding
    def __call__(self, inputs: Features, key: PRNGKeyArray | None = None) -> Output:
        """The logits and the embedding of a batch of what `preprocess` gives. A key switches dropout on."""
        embedding = self.fuse(self.embed_streams(inputs, key))
        return Output(self.weigh(self.head(embedding), inputs.evidence), embedding)

    def signs(self, clips: ClipArrays, output: Output) -> Float[Array, "batch 2"]:
        """The lead is the streams' own, since cues choose between classes whether or not any of them fits."""
        return jnp.stack([lead(self.head(output.embedding)), jax.vmap(movement)(clips)], 1)

    def fuse(self, values: Float[Array, "streams batch width"]) -> Float[Array, "batch width"]:
        """The weighted mean of the streams' embeddings or logits."""
        weights = np.array([SUMMARY_SHARE if name == "summary" else 1 for name in self.streams], np.float32)
        return jnp.sum(values * (weights / weights.sum())[:, None, None], 0)

    def weigh(self, logits: Float[Array, "*batch classes"], evidence: Any) -> Float[Array, "*batch classes"]:
        """The head's logits with the evidence of the cues, if there are any."""
        return self.cues.weigh(logits, evidence) if self.cues else logits

    def embed_streams(
        self, inputs: Features, key: PRNGKeyArray | None = None, shares: Float[Array, " batch"] | None = None
    ) -> Float[Array, "streams batch 128"]:
        """Each stream's own embedding. `fuse` makes them the network's.

        With `shares`, each clip is mixed with so much of the clip that is as far from the batch's other end.
        """
        self._check_streams(inputs)
        streams, embeddings = (stream.reshape(-1, *stream.shape[2:]) for stream in inputs.streams), []
        for index, branches in enumerate(self.branches):
            first = once(branches.read([next(streams) for _ in branches.stems]))
            if shares is not None:
                first = jax.vmap(mix, (3, 3, 0), 3)(first, first[..., ::-1, :], shares)
            pooled = self._pool(branches(once(first)))
            if key is not None:
                kept = jax.random.bernoulli(jax.random.fold_in(key, index), np.float32(1 - DROPOUT), pooled.shape)
                pooled *= kept / np.float32(1 - DROPOUT)
            embeddings.append(branches.embed(pooled))
        return jnp.concatenate(embeddings).reshape(len(self.streams), -1, inputs.streams[0].shape[1], EMBEDDING).mean(2)

    def _check_streams(self, inputs: Features) -> None:
        remedy = "pass what preprocess_batch gives"
        if not isinstance(inputs, Features) or len(inputs.streams) != len(self.streams):
            raise SkeljaxError(f"MultiStream takes the features of {len(self.streams)} streams; {remedy}")
        for name, shape, stream in zip(self.streams, self.shapes, inputs.streams, strict=True):
            check_shape(
                f"MultiStream's {name} stream", stream, "batch", "perspectives", self.sides, *shape, remedy=remedy
            )

    def _sample(self, clip: ClipArrays, key: PRNGKeyArray | None) -> Samples:
        if self.windows:
            return jnp.asarray(clip.joints)
        if self.closely:
            return variation.sample(variation.evenly_in_time(clip, MultiStream.frames), MultiStream.frames, key)
        return variation.sample(jnp.asarray(clip.joints), clip.length, key)

    def _streams(self, poses: Samples, confidence: Confidence) -> list[Float[Array, "sides _samples bodies _features"]]:
        """Half of the skeleton twice: its left, and its right as a mirror shows it. One without sides is read once."""
        views = [(poses, confidence), variation.mirrored(poses, confidence, self.layout)][: self.sides]
        return jax.vmap(self._one_side)(*once(list(map(jnp.stack, zip(*views, strict=True)))))

    def _one_side(self, poses: Samples, confidence: Confidence) -> list[Float[Array, "_samples bodies _features"]]:
        """Each stream, and after it the bodies' travel or, after the summary, how unsure each joint is."""
        layout, half = self.layout, anatomy.one_side(self.layout)
        path, doubt = travel(poses, layout), (1 - confidence[None, :, half]) * present(poses)[None, :, None]
        return [
            jnp.concatenate([STREAMS[name](poses, layout, half), doubt if name == "summary" else path], -1)
            for name in self.streams
        ]

    def _shape(self, name: str) -> tuple[int, int, int]:
        """The shape of a stream from `_one_side`. Tracing to find it would slow the loading of every run."""
        half = len(anatomy.one_side(self.layout))
        samples, after = (1, half) if name == "summary" else (SAMPLES, 6)
        return samples, self.bodies, stream_width(name, half) + after

    def _pool(self, x: Tokens) -> Float[Array, "streams batch pooled"]:
        if (count := x.shape[1]) == 1:
            return x[:, 0]
        return jnp.concatenate([x[:, int((1 - AHEAD) * count)] if self.windows else x.mean(1), x.max(1)], -1)
