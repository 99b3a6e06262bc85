import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

from skeljax.models.paper.layers import LSTM, ConvStack, drop
from tests.compiling import AS_FOR_USERS


def randomized(build):
    """Biases too, and in NumPy, which compiles nothing."""
    graph, shapes = nnx.split(nnx.eval_shape(build))
    rng = np.random.default_rng(0)
    return nnx.merge(graph, jax.tree.map(lambda leaf: rng.normal(0, 0.3, leaf.shape).astype(np.float32), shapes))


def plain(module):
    module = nnx.clone(module)
    module.set_attributes(plain=True)
    return module


def assert_same_outputs_and_gradients(ours, x):
    def results(function):
        y, pull = jax.vjp(function, ours, x)
        return y, pull(np.random.default_rng(1).normal(size=y.shape).astype(np.float32))

    def both():
        return (ours(x), results(lambda m, x: m(x))), (plain(ours)(x), results(lambda m, x: plain(m)(x)))

    got, expected = jax.jit(both, compiler_options=AS_FOR_USERS)()
    for a, b in zip(jax.tree.leaves(got), jax.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(a, b, atol=2e-5 * np.abs(b).max())


def normal(*shape):
    return np.random.default_rng(2).normal(size=shape).astype(np.float32)


@pytest.fixture(autouse=True)
def full_precision_on_gpus():
    with jax.default_matmul_precision("highest"):
        yield


@pytest.mark.parametrize(
    ("shape", "channels", "round_up"),
    [((37, 49, 3), (4, 5, 6), True), ((1, 10, 147), (4, 5, 6), False), ((3, 2, 9), (4, 5), True)],
    ids=["frames in uneven chunks", "one image", "short axes"],
)
def test_convolutions_equal_flaxs(shape, channels, round_up):
    stack = randomized(lambda: ConvStack(*shape[1:], channels, round_up=round_up))
    assert_same_outputs_and_gradients(stack, normal(*shape))


def test_ties_and_exact_zeros_pass_gradients_as_in_flax():
    stack = randomized(lambda: ConvStack(6, 6, (4,), round_up=True))
    stack.blocks[0].bias.set_value(np.zeros(4, np.float32))
    assert_same_outputs_and_gradients(stack, np.float32([np.zeros((6, 6)), np.ones((6, 6))]))


@pytest.mark.parametrize("round_up", [True, False])
def test_a_nan_at_any_pixel_shows_in_its_own_image_alone(round_up):
    images = normal(2 * 55, 11 * 5)
    images[2 * np.arange(55), np.arange(55)] = np.nan
    stack = jax.jit(randomized(lambda: ConvStack(11, 5, (4, 5), round_up=round_up)))
    for signed in (images, -images):
        assert np.isnan(stack(signed.reshape(-1, 11, 5))).any(1).tolist() == [True, False] * 55


@pytest.mark.parametrize(("steps", "batch"), [(1, 3), (7, 1)])
def test_the_lstm_equals_flaxs(steps, batch):
    assert_same_outputs_and_gradients(randomized(lambda: LSTM(5, 6)), normal(steps, batch, 5))


@pytest.mark.parametrize(("rate", "scale"), [(0.5, 2), (0.2, 1.25)])
def test_dropout_keeps_each_unit_on_its_own_coin(rate, scale):
    dropped = np.asarray(jax.jit(drop, static_argnums=1)(jnp.ones((4001, 33)), rate, jax.random.key(0)))
    assert set(np.unique(dropped)) == {0, scale}
    np.testing.assert_allclose(dropped.mean(0), 1, atol=0.07)
    np.testing.assert_allclose(np.corrcoef(dropped.T), np.eye(33), atol=0.07)
