"""The detector's recipe: how its sequences are varied, its loss and its schedule."""

import functools
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float, Int, PRNGKeyArray

from skeljax import devices
from skeljax.data.batches import Batch
from skeljax.data.packing import ClipArrays
from skeljax.detection.footage import UNKNOWN, Footage
from skeljax.detection.montage import FRAMES, MOMENTS, Montage, Scenes
from skeljax.detection.timing import AHEAD, HOP
from skeljax.models.detector import Detector
from skeljax.preprocess import anatomy
from skeljax.skeleton import Layout
from skeljax.training.feed import CHUNK_STEPS, LEAST_CHUNKS, Feed
from skeljax.training.optimizer import optimizer
from skeljax.training.stage import Stage
from skeljax.training.step import Scalar

BATCH_SIZE = 16
LEARNING_RATE = 6e-3
EPOCHS, LEAST_STEPS, MOST_STEPS = 120, 600, 1500
MIRRORED = 0.4
POSTURE, VIGOUR = 0.12, 0.25  # how far a bone leans, in its own length; and by what share movements grow or shrink
SMOOTHING = 0.02
_USES = 4  # of a spliced sequence
_CAMERAS = 1024
_WARM = 6  # the first outputs of a sequence have seen too little of the past to be held to their labels

_optimizer = functools.lru_cache(maxsize=4)(optimizer)  # the same object, so that seeds and folds share a compiled step


def detector_stage(footage: Sequence[Footage], epochs: int | None) -> Stage:
    """The stage that trains a detector. An epoch is as many seconds of sequences as there are of footage."""
    steps_a_pass = sum(part.seconds for part in footage) / (BATCH_SIZE * MOMENTS * HOP)
    steps = int(np.ceil(epochs * steps_a_pass) if epochs else np.clip(EPOCHS * steps_a_pass, LEAST_STEPS, MOST_STEPS))
    return Stage("detector", objective, _optimizer(LEARNING_RATE, steps), steps, BATCH_SIZE)


class DetectorFeed(Feed):
    """The detector's batches. Each sequence depends only on the seed, its step and its row."""

    def __init__(self, stage: Stage, montage: Montage, seed: int) -> None:
        self.mesh = devices.make_mesh(jax.devices(), stage.batch_size)
        self._stage, self._montage, self._seed = stage, montage, seed
        self._chunk_steps = max(1, min(CHUNK_STEPS, stage.steps // LEAST_CHUNKS))
        self.chunks = -(-stage.steps // self._chunk_steps)

    def load(self, chunk: int) -> Batch:
        """Arrays of (steps, rows, ...). Splicing is slow, so a chunk varies each of its splices several times."""
        steps, rows = self._chunk_steps, devices.round_up(self._stage.batch_size, self.mesh)
        splices = -(-steps // _USES) * rows
        splice = functools.cache(lambda number: self._montage.draw(np.random.default_rng([self._seed, chunk, number])))

        def sequence(number: int) -> Scenes:
            rng = np.random.default_rng([self._seed, chunk, number, 1])
            return vary(rng, splice(number % splices), self._montage.dataset.layout)

        def gather(numbers: Int[np.ndarray, "steps rows"]) -> Batch:
            fields = zip(*map(sequence, numbers.ravel().tolist()), strict=True)
            scenes = Scenes(*(np.reshape(values, numbers.shape + np.shape(values[0])) for values in fields))
            unused = np.zeros(numbers.shape, np.int32)
            return Batch(scenes, unused, (numbers % rows < self._stage.batch_size).astype(np.float32), unused)

        return devices.distribute(gather, np.arange(steps * rows).reshape(steps, rows), self.mesh)


def vary(rng: np.random.Generator, scene: Scenes, layout: Layout) -> Scenes:
    """The sequence with another build, vigour, camera and jitter, and perhaps mirrored or without its legs."""
    joints, count, has_depth = scene.joints, len(layout.joints), layout.dimensions == 3
    to_bones, to_joints, opposites, legs = _anatomy(layout)
    scales = rng.uniform(0.87, 1.13, count)[np.minimum(np.arange(count), opposites)]
    scales[legs] *= rng.random() > 0.1  # behind furniture, or below the picture
    rebuild = np.eye(count) + to_joints @ ((scales - 1)[:, None] * to_bones)
    lengths = np.linalg.norm(to_bones @ joints[0, 0], axis=-1, keepdims=True) * scales[:, None]
    posture = to_joints @ (rng.normal(0, POSTURE, (count, 3)) * lengths) * [1, 1, has_depth]
    camera = _cameras(layout)[rng.integers(_CAMERAS)] * rng.uniform(0.87, 1.13, 3)
    if mirrored := bool((opposites != np.arange(count)).any()) and rng.random() < MIRRORED:
        rebuild, posture, camera = rebuild[opposites], posture[opposites], camera * [-1, 1, 1]
    # Both changes are linear, so one product makes them.
    both = np.einsum("ij,ab->jbia", rebuild.astype(np.float32), camera.astype(np.float32)).reshape(3 * count, -1)
    # In pieces, since a large product wakes a thread of BLAS, which then spins on a core that the step needs.
    varied = (joints.reshape(-1, 16, 3 * count) @ both).reshape(len(joints), -1)
    varied += (varied - varied.mean(0)) * np.float32(rng.uniform(-VIGOUR, VIGOUR))
    noise = _noise(3 * count * joints.shape[1])[(start := rng.integers(FRAMES)) : start + FRAMES]
    jitter = np.float32(0.008 * rng.random() ** 2) * noise.reshape(joints.shape) * scene.present[..., None, None]
    joints = varied.reshape(joints.shape) + posture.astype(np.float32) + jitter
    return scene._replace(joints=joints, mirrored=np.array(mirrored))


def objective(model: Detector, batch: Batch, key: PRNGKeyArray) -> tuple[Scalar, Scalar]:
    """The weighted sums of each sequence's loss and of its share of moments that are rightly labelled.

    As for the classifier, a mirrored action counts only as far as the network already believes its label.
    """
    scenes: Scenes = batch.clips
    output = model(model.preprocess_batch(ClipArrays.of(scenes.joints)._replace(present=scenes.present)), key)
    logits, reaches = output.logits[:, _WARM + AHEAD :], output.embedding[:, _WARM + AHEAD :]
    labels, true_reaches = scenes.labels[:, _WARM:-AHEAD], scenes.reaches[:, _WARM:-AHEAD]
    is_known, scores = labels != UNKNOWN, jax.nn.log_softmax(logits)
    is_action = is_known & (labels < logits.shape[-1] - 1)
    score = jnp.sum(scores * jax.nn.one_hot(labels, logits.shape[-1]), -1)
    share_of_actions = jnp.exp(score - jax.nn.logsumexp(scores[..., :-1], -1))
    belief = jnp.where(scenes.mirrored[:, None] & is_action, jax.lax.stop_gradient(share_of_actions), 1)
    # A moment of a short action weighs more, so that every action counts about alike.
    weights = belief * jnp.where(is_action, jnp.clip(1.5 / true_reaches.sum(-1), 1, 2.5), is_known)
    misplaced = jnp.abs(reaches - jnp.log(true_reaches + HOP)).mean(-1)
    losses = is_action * misplaced - (1 - SMOOTHING) * score - SMOOTHING * scores.mean(-1)
    right = ((logits.argmax(-1) == labels) | ~is_known).mean(1)
    return jnp.sum((losses * weights).mean(1) * batch.weights), jnp.sum(right * batch.weights)


@functools.cache
def _cameras(layout: Layout) -> Float[np.ndarray, "cameras 3 3"]:
    """Other viewpoints. A body with guessed depth is turned any way, since the network then sees a flat image."""
    from scipy.spatial.transform import Rotation

    limits = (np.pi, 0.5, 0.15) if layout.centred == "z" else (0.4, 0.2, 0.1)
    limits = (0, 0, 0.15) if layout.dimensions == 2 else limits
    return Rotation.from_euler("yxz", np.random.default_rng(0).uniform(-1, 1, (_CAMERAS, 3)) * limits).as_matrix()


@functools.cache
def _anatomy(layout: Layout) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The matrices from joints to bones and back, each joint's opposite, and which joints are of the legs."""
    identity, chains = np.eye(len(layout.joints)), anatomy.chains(layout)
    legs = chains[:, anatomy.find(layout, "knee")].sum(1) > 0
    return identity - identity[anatomy.parents(layout)], chains.astype(float), anatomy.opposites(layout), legs


@functools.cache
def _noise(width: int) -> Float[np.ndarray, "frames width"]:
    """Drawn once and read from anywhere, since drawing takes longer than all else that is done to a sequence."""
    return np.random.default_rng(0).laplace(size=(2 * FRAMES, width)).astype(np.float32)
