import operator

import jax
import numpy as np
import optax
import pytest
from flax import nnx

from skeljax.data.batches import Batch
from skeljax.data.packing import ClipArrays
from skeljax.models.multistream import MultiStream
from skeljax.skeleton import Layout
from skeljax.training import multistream
from skeljax.training.optimizer import optimizer
from skeljax.training.step import Task, TrainState, train_step

NAMES = ("pelvis", "neck", "left_shoulder", "right_shoulder", "left_hand", "right_hand", "left_foot", "right_foot")
STICK = Layout("stick", NAMES, (-1, 0, 1, 1, 2, 3, 0, 0))
HALF = np.float32([[0.2, 0.5, 0], [0.25, -0.1, 0], [0.1, -0.9, 0]])
STANDING = np.float32([[0, 0, 0], [0, 0.6, 0], *(joint * [side, 1, 1] for joint in HALF for side in (-1, 1))])
STEPS = 300


def raised_hands(seed):
    """Three classes: the left hand rises, the right, or both. The first two are each other's mirror image."""
    labels = np.arange(24) % 3
    joints = STANDING + np.random.default_rng(seed).normal(0, 0.01, (24, MultiStream.frames, 1, 8, 3))
    rise = np.sin(np.linspace(0, np.pi, MultiStream.frames))
    joints[labels != 1, :, 0, 4, 1] += rise
    joints[labels != 0, :, 0, 5, 1] += rise
    inputs = np.float32(joints), np.full(24, MultiStream.frames)
    return Batch(ClipArrays.of(*inputs), labels, np.ones(24, np.float32), np.ones((24, 3), bool))


@pytest.fixture(scope="module")
def trainer():
    graph, weights = nnx.split(MultiStream(STICK, 3, streams=["joint"], depth=1, width=16, rngs=nnx.Rngs(0)))
    task = Task(graph, multistream.objective, optimizer(1e-2, STEPS))
    start = TrainState(weights, nnx.State({}), nnx.State({}), task.optimizer.init(weights))
    step = jax.jit(lambda state, batch, index: train_step(task, state, batch, jax.random.key(index))[0])

    def probabilities(batch):
        state, rng = start, np.random.default_rng(0)
        for index in range(STEPS):  # shuffled as in training, or mixup would always pair the same classes
            state = step(state, jax.tree.map(operator.itemgetter(rng.permutation(24)), batch), index)
        return np.asarray(predict(state, raised_hands(1).clips))

    @jax.jit
    def predict(state, inputs):
        network = task.merge(state)
        return jax.nn.softmax(network(network.preprocess_batch(inputs)).logits)

    return probabilities


def test_mirroring_leaves_left_and_right_distinct(trainer):
    batch = raised_hands(0)
    assert trainer(batch)[np.arange(24), batch.labels].min() > 0.75


def test_rows_of_no_weight_teach_nothing(trainer):
    batch = raised_hands(0)
    kept = np.arange(24) < 9
    wrong = batch._replace(labels=np.where(kept, batch.labels, (batch.labels + 1) % 3), weights=np.float32(kept))
    np.testing.assert_array_equal(trainer(wrong).argmax(1), batch.labels)


def test_a_clip_is_not_taught_against_a_class_that_is_no_rival():
    network, batch = MultiStream(STICK, 3, streams=["bone"], depth=1, width=8, rngs=nnx.Rngs(0)), raised_hands(0)
    batch = batch._replace(labels=batch.labels % 2, rivals=batch.rivals & [True, True, False])
    gradient = nnx.jit(nnx.grad(lambda network: multistream.objective(network, batch, jax.random.key(0))[0]))(network)
    assert (gradient["head"]["kernel"][...] != 0).any(0).tolist() == [True, True, False]


def test_more_data_gets_more_steps_and_no_smaller_a_network():
    sizes = np.array([2, 20, 100, 1000, 10_000, 60_000, 1_000_000])
    plans = [multistream.plan(clips) for clips in sizes]
    assert all(0 < plan.batch_size <= clips for plan, clips in zip(plans, sizes, strict=True))
    assert (np.diff(sizes * [plan.epochs for plan in plans]) >= 0).all()
    assert (np.diff([plan.depth * plan.width for plan in plans]) >= 0).all()


def test_muon_takes_the_blocks_kernels_and_the_rate_rises_and_falls():
    network = nnx.eval_shape(lambda: MultiStream(STICK, 3, streams=["bone"], depth=1, width=8, rngs=nnx.Rngs(0)))
    zeros = jax.tree.map(lambda leaf: np.zeros(leaf.shape, np.float32), nnx.state(network))
    rule, ones = optimizer(1.0, 40), jax.tree.map(np.ones_like, zeros)
    _, updates = jax.lax.scan(lambda state, _: rule.update(ones, state, zeros)[::-1], rule.init(zeros), length=40)
    rates = -updates["head"]["bias"][:, 0]
    assert rates.argmax() == 2
    np.testing.assert_allclose(rates[-20:], np.arange(20, 0, -1) / 38, rtol=0.02)
    others = [
        path for path, steps in nnx.to_flat_state(updates) if not np.allclose(-steps[...].reshape(40, -1)[:, 0], rates)
    ]
    assert [path[-2:] for path in others] == [("convolve", "kernel"), ("project", "kernel")]


def test_stacking_and_flattening_leave_the_updates_of_plain_muon():
    network = MultiStream(STICK, 3, streams=["bone", "motion"], depth=2, width=8, rngs=nnx.Rngs(0))
    weights = nnx.state(network)
    gradient = jax.tree.map(lambda leaf: np.cos(7 * leaf), weights)

    def axes(path, _):
        name = jax.tree_util.keystr(path)
        return optax.contrib.MuonDimensionNumbers(-2, -1) if "blocks" in name and "kernel" in name else None

    settings = {"ns_steps": 3, "beta": 0.9, "weight_decay": 0.1, "adam_b2": 0.99, "adam_weight_decay": 0.1}
    plain = optax.contrib.muon(
        0.01,
        consistent_rms=0.2,
        muon_weight_dimension_numbers=lambda tree: jax.tree.map_with_path(axes, tree),
        **settings,
    )
    found, expected = (
        jax.jit(lambda rule=rule: rule.update(gradient, rule.init(weights), weights)[0])()
        for rule in (optimizer(0.01, 10), plain)
    )
    jax.tree.map(lambda *both: np.testing.assert_allclose(*both, atol=1e-6), found, expected)


def test_the_rate_and_the_steps_are_not_part_of_the_program():
    weights = nnx.state(nnx.Linear(2, 3, rngs=nnx.Rngs(0)))
    first, second = (
        jax.jit(rule.update).lower(weights, rule.init(weights), weights).as_text()
        for rule in (optimizer(0.01, 100), optimizer(0.02, 345))
    )
    assert first == second
