import jax
import numpy as np
import pytest
from flax import nnx

import skeljax
from skeljax import compiling
from skeljax.compiling import Tuning
from skeljax.data.batches import Batch
from skeljax.data.synthetic import perform
from skeljax.models.architecture import Architecture
from skeljax.models.forward import as_function
from skeljax.training.multistream import objective
from tests.compiling import AS_FOR_USERS
from tests.people import KINECT


def test_the_default_network_computes_the_same_with_any_tuning():
    """A tuning once gave wrong features in training alone, for clips without their second body."""
    sizes = {"bodies": 2, "streams": ["joint"], "depth": 1, "width": 16}
    network = Architecture("multistream", KINECT, 3, sizes).initialize(0)
    dataset = skeljax.Dataset.stack([skeljax.Clip(perform(action, 1), KINECT) for action in (23, 43, 58)])
    labels, clips = np.arange(24, dtype=np.int32) % 3, network.reader(dataset)(np.arange(24) % 3)
    batch = Batch(clips, labels, np.ones(24, np.float32), np.ones((24, 3), bool))
    (graph, state), (forward, weights) = nnx.split(network), as_function(network)

    def everything(state, weights, batch, key):
        loss = jax.value_and_grad(lambda state: objective(nnx.merge(graph, state), batch, key)[0])
        return loss(state), forward(weights, batch.clips)

    arguments = state, weights, batch, jax.random.key(0)
    lowered = jax.jit(everything).lower(*arguments)
    usual, *tuned = (lowered.compile(AS_FOR_USERS | compiling.options(tuning))(*arguments) for tuning in Tuning)
    for results in tuned:
        for found, wanted in zip(jax.tree.leaves(results), jax.tree.leaves(usual), strict=True):
            np.testing.assert_allclose(found, wanted, atol=2e-3 * np.abs(wanted).max())


def test_an_option_that_xla_lacks_is_left_out():
    assert compiling._if_known("xla_no_such_option", True) == {}
    assert compiling._if_known("xla_backend_optimization_level", 1) == {"xla_backend_optimization_level": 1}


@pytest.mark.parametrize(("size", "compilations"), [(3, 1), (4, 2)])
def test_what_is_compiled_ahead_is_not_compiled_again(size, compilations):
    compiled, jitted = [], jax.jit(lambda values: 2 * values)

    def note(event, _, **__):
        compiled.append(event.endswith("backend_compile_duration"))

    jax.monitoring.register_event_duration_secs_listener(note)
    try:
        compiling.compile_ahead(jitted, np.ones(3, np.float32))
        assert jitted(np.ones(size, np.float32)).tolist() == [2] * size
        jitted(np.ones(3, np.float32))
    finally:
        jax.monitoring.unregister_event_duration_listener(note)
    assert sum(compiled) == compilations
