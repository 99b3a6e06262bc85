import jax
import numpy as np
import optax
import pytest
from flax import nnx

from skeljax import devices
from skeljax.data.batches import Shuffle
from skeljax.training import paper
from skeljax.training.feed import Feed
from skeljax.training.stage import Stage
from skeljax.training.step import compile_chunk, cross_entropy

INPUTS = np.random.default_rng(0).normal(size=(30, 4)).astype(np.float32)
LABELS = np.arange(30, dtype=np.int32) % 3


@pytest.mark.parametrize("looped", [True, False])
@pytest.mark.parametrize("batch_size", [5, 17, 24])
def test_steps_over_any_devices_are_plain_gradient_descent(looped, batch_size):
    model = nnx.Linear(4, 3, rngs=nnx.Rngs(0))
    kernel, bias = np.array(model.kernel[...]), np.array(model.bias[...])
    stage = Stage("test", cross_entropy(lambda model, x, _: model(x)), optax.sgd(0.5), 61, batch_size, looped=looped)
    feed, (task, state) = Feed(stage, INPUTS.__getitem__, LABELS, np.ones((30, 3), bool), seed=1), stage.begin(model)
    run, state = compile_chunk(task, feed.mesh), devices.replicate(state, feed.mesh)
    with jax.default_matmul_precision("highest"):
        for chunk in range(feed.chunks):
            state, _ = run(state, feed.load(chunk), 1, feed.steps(chunk).start, len(feed.steps(chunk)))

    for clips in Shuffle(np.arange(30), 1).take(0, 61 * batch_size).reshape(61, -1):
        odds = np.exp(INPUTS[clips] @ kernel + bias)
        error = (odds / odds.sum(1, keepdims=True) - np.eye(3)[LABELS[clips]]) / batch_size
        kernel, bias = kernel - 0.5 * INPUTS[clips].T @ error, bias - 0.5 * error.sum(0)
    np.testing.assert_allclose(state.trained["kernel"][...], kernel, atol=1e-4)


def test_the_papers_l2_acts_on_weights_and_not_on_biases():
    optimizer, parameters = paper.stages(1)[0].optimizer, {"kernel": np.ones((2, 2)), "bias": np.ones(2)}
    updates, _ = optimizer.update(jax.tree.map(np.zeros_like, parameters), optimizer.init(parameters), parameters)
    np.testing.assert_allclose(updates["kernel"], -1e-4, rtol=1e-3)
    assert not updates["bias"].any()
