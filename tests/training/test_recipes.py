import logging

import jax
import numpy as np
import pytest
from flax import nnx

from skeljax import SkeljaxError, load_layout
from skeljax.models.custom import CustomNetwork
from skeljax.runs.config import TrainOptions
from skeljax.training.feed import Feed
from skeljax.training.recipes import make_recipe
from skeljax.training.saving import Saver
from skeljax.training.step import TrainState
from skeljax.training.transfer import inherit

LABELS = np.int32([0] * 14 + [1] * 2)


def draws(stage):
    """How often each clip is drawn in the whole stage."""
    feed = Feed(stage, np.arange(len(LABELS)).__getitem__, LABELS, np.ones((len(LABELS), 2), bool), seed=0)
    return np.bincount(np.concatenate([np.ravel(feed.load(chunk).clips) for chunk in range(feed.chunks)]))


@pytest.mark.parametrize("model", ["paper", "custom"])
def test_the_papers_recipe_is_adam_at_its_rate_with_every_clip_once_an_epoch(model):
    recipe = make_recipe(model, len(LABELS), 1, TrainOptions(recipe="paper" if model == "custom" else None, epochs=3))
    for stage in recipe.stages:
        assert draws(stage).tolist() == [3] * len(LABELS)
        bias = np.zeros(2, np.float32)
        updates, _ = stage.optimizer.update(np.float32([5, -0.1]), stage.optimizer.init(bias), bias)
        np.testing.assert_allclose(updates, [-1e-4, 1e-4], rtol=1e-3)


def test_other_recipes_draw_a_rare_class_more_often():
    counts = draws(make_recipe("custom", len(LABELS), 1, TrainOptions(epochs=5)).stages[0])
    assert counts[-2:].min() > 2 * counts[:-2].max()


class Flat(nnx.Module):
    frames = 1

    def __init__(self, classes, *, rngs, bodies=1):
        self.hidden = nnx.Linear(bodies * 51, 4, rngs=rngs)
        self.last = nnx.Linear(4, classes, rngs=rngs)

    def __call__(self, x):
        return self.last(self.hidden(x.reshape(len(x), -1)))


def flat(classes, bodies, seed):
    rngs = nnx.Rngs(seed)
    return CustomNetwork(
        Flat(classes, rngs=rngs, bodies=bodies), load_layout("coco"), classes, bodies=bodies, rngs=rngs
    )


def test_transfer_renews_only_the_layer_that_gives_the_classes():
    source, fresh = flat(3, 1, seed=0), flat(5, 1, seed=1)
    inherited = inherit(fresh, source).module
    np.testing.assert_array_equal(inherited.hidden.kernel[...], source.module.hidden.kernel[...])
    np.testing.assert_array_equal(inherited.last.kernel[...], fresh.module.last.kernel[...])
    with pytest.raises(SkeljaxError, match=r"module.hidden.kernel has the shape \(51, 4\) .* \(102, 4\)"):
        inherit(flat(3, 2, seed=1), source)


@pytest.mark.parametrize("devices", [2, 3])
def test_going_on_with_another_number_of_devices_is_said(devices, tmp_path, caplog):
    state, curves = TrainState({"kernel": np.ones(2)}, {}, {}, ()), np.zeros((4, 5), np.float32)
    Saver(tmp_path, 4, 2).save(1, state, curves)
    with caplog.at_level(logging.WARNING, "skeljax"):
        done, restored, _ = Saver(tmp_path, 4, devices).restore(jax.tree.map(np.zeros_like, state), curves)
    assert (done, restored.trained["kernel"].tolist()) == (1, [1, 1])
    assert ("began on 2 cores or devices and goes on with 3" in caplog.text) == (devices == 3)
    assert len(caplog.records) == (devices == 3)
