"""Under every transformation the tuned layers give what the plain ones do, or a refusal that names them."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

from skeljax import SkeljaxError
from skeljax.models import CNN_RNN_1, CNN_RNN_2
from tests.compiling import UNOPTIMISED

X = np.random.default_rng(0).normal(size=(6, 3, 9)).astype(np.float32)  # 18 images, so more than one chunk
KEY = jax.random.key(0)


def build(plain):
    sizes, rngs = {"units": 4, "plain": plain}, nnx.Rngs(0)
    first = CNN_RNN_1(3, channels=(2, 3), frames=3, walk_length=3, **sizes, rngs=rngs)
    return first, CNN_RNN_2(3, **sizes, rngs=rngs)


@pytest.fixture(scope="module")
def models():
    """The tuned pair and the plain pair."""
    return nnx.jit(lambda: (build(False), build(True)))()


def loss(pair, x):
    output = pair[0](x, KEY)
    return jnp.sum(output.logits**2) + jnp.sum(pair[1](output.embedding[:, None], KEY) ** 2)


def penalty(pair, x):
    return jnp.sum(jax.grad(loss, 1)(pair, x) ** 2)


def hessian_vector_product(pair, x):
    return jax.jvp(jax.grad(lambda x: loss(pair, x)), (x,), (x[::-1],))[1]


def assert_close(got, expected):
    assert any(leaf.any() for leaf in jax.tree.leaves(expected))
    for a, b in zip(jax.tree.leaves(got), jax.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(a, b, atol=1e-4 * np.abs(b).max())


def test_the_same_rngs_give_the_same_weights(models):
    np.testing.assert_equal(*(jax.device_get([nnx.to_pure_dict(nnx.state(m)) for m in pair]) for pair in models))


@pytest.mark.parametrize(
    "transformed",
    [
        jax.grad(penalty),
        hessian_vector_product,
        lambda pair, x: jax.vmap(jax.grad(jax.checkpoint(loss), 1), (None, 0))(pair, x[:, None]),
    ],
    ids=["gradient penalty", "Hessian", "rematerialised gradients of each clip"],
)
def test_derivatives_equal_those_of_plain_flax(models, transformed):
    with jax.default_matmul_precision("highest"):
        assert_close(*(jax.jit(transformed, compiler_options=UNOPTIMISED)(pair, X) for pair in models))


@pytest.mark.parametrize("argument", [0, 1], ids=["weights", "input"])
def test_forward_mode_is_refused_with_the_remedy(models, argument):
    with pytest.raises(SkeljaxError, match="plain=True"):
        jax.jit(jax.jacfwd(loss, argument)).lower(models[0], X[:1])


def test_forward_mode_is_refused_in_and_outside_jit(models):
    with pytest.raises(TypeError, match="plain=True"):
        jax.jvp(models[0][1], (X[:, :, :4],), (X[:, :, :4],))
    with pytest.raises(SkeljaxError, match="plain=True"):
        jax.jit(lambda x: jax.jvp(models[0][0], (x,), (x,))).lower(X)


def test_plain_layers_give_a_hessian_in_float64(models):
    with jax.enable_x64():
        x, direction = np.float64(X[:2, None])
        derivatives = jax.jit(
            lambda x: jax.jvp(jax.grad(lambda x: loss(models[1], x)), (x,), (direction,)), compiler_options=UNOPTIMISED
        )
        differences = (derivatives(x + 1e-6 * direction)[0] - derivatives(x - 1e-6 * direction)[0]) / 2e-6
        assert_close(derivatives(x)[1], differences)
