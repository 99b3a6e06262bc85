"""The library inside a program with its own JAX settings, mesh, flags and log."""

import subprocess
import sys

import jax
import numpy as np
import pytest
from absl import flags
from flax import nnx

from skeljax import SkeljaxError, define_flags, flag_keywords, load_layout
from skeljax.data.packing import ClipArrays
from skeljax.models import MultiStream, PaperNetwork
from skeljax.options import from_keywords
from skeljax.runs.config import TrainOptions

HOST = """
import logging, sys, jax
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_optimization_level", "O0")
jax.set_mesh(jax.make_mesh((jax.device_count(),), ("data",)))
import skeljax
data, out = sys.argv[1:]
skeljax.train(data, out, model="paper", epochs=1, channels="2", kernel=2, units=4, dropout=0, frames=3, validation=0)
first = skeljax.load(out).network.extractor
print(first.convolutions.blocks[0].kernel.shape, first.head.kernel.dtype, first.dropout, first.input_shape)
print(logging.root.handlers, jax.sharding.get_mesh().axis_names)
"""


def test_a_varied_network_trains_under_x64_and_a_mesh_and_adds_no_log_handler(recordings, tmp_path):
    command = [sys.executable, "-c", HOST, recordings, tmp_path / "run [1]"]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert printed.splitlines() == ["(2, 2, 1, 2) float32 0.0 (3, 147)", "[] ('data',)"]


@pytest.mark.parametrize(
    ("model", "sizes"),
    [(PaperNetwork, {"channels": (2,), "units": 4, "frames": 2}), (MultiStream, {"streams": ["bone"], "depth": 1})],
)
def test_a_batch_that_is_split_over_the_callers_mesh_stays_so(model, sizes):
    graph, shapes = nnx.split(nnx.eval_shape(lambda: model(load_layout("coco"), 3, **sizes, rngs=nnx.Rngs(0))))
    rng = np.random.default_rng(0)
    network = nnx.merge(graph, jax.tree.map(lambda leaf: rng.normal(size=leaf.shape).astype(np.float32), shapes))
    clips = ClipArrays.of(rng.normal(size=(2 * jax.device_count(), 2, 1, 17, 3)).astype(np.float32))
    logits = jax.jit(lambda network, clips: network(network.preprocess_batch(clips)).logits)
    with jax.set_mesh(jax.make_mesh((jax.device_count(),), ("data",))):
        split = logits(network, jax.device_put(clips, jax.P("data")))
    assert split.sharding.spec[0] == "data"
    np.testing.assert_allclose(split, logits(network, clips), atol=1e-4)


def test_flags_of_the_callers_become_keywords():
    values = flags.FlagValues()
    flags.DEFINE_string("mine", None, "The caller's own.", flag_values=values)
    define_flags("training", flag_values=values)
    values.set_default("model", "paper")
    values(["script", "--mine=x", "--channels=8,16", "--nocentre"])
    keywords = flag_keywords("training", flag_values=values)
    assert from_keywords(keywords, TrainOptions) == [TrainOptions(model="paper", channels=(8, 16))]
    with pytest.raises(SkeljaxError, match="is not defined"):
        flag_keywords(flag_values=values)


@pytest.mark.parametrize(("given", "meant"), [("False", False), ("0", False), ("true", True), (np.True_, True)])
def test_a_switch_may_be_spelled_as_a_flag(given, meant):
    assert from_keywords({"model": "paper", "centre": given}, TrainOptions)[0].centre is meant


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"centre": "maybe"}, "true or false"),
        ({"epochs": 2.5}, "a whole number"),
        ({"model": "paper", "channels": "8,x"}, "a whole number"),
        ({"model": "paper", "dropout": 1}, "below 1"),
        ({"dropout": 0}, "a setting of --model=paper"),
    ],
)
def test_options_that_cannot_work_are_refused(keywords, message):
    with pytest.raises(SkeljaxError, match=message):
        from_keywords(keywords, TrainOptions)
