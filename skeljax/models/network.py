"""What training and inference need of a model."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray, PyTree
from numpy.typing import ArrayLike

from skeljax.compiling import Tuning
from skeljax.data.activity import trimmed
from skeljax.data.dataset import Dataset
from skeljax.data.packing import ClipArrays
from skeljax.devices import keeps_batch_sharding
from skeljax.preprocess.checks import check_shape
from skeljax.skeleton import Layout


class Output(NamedTuple):
    """What a network gives for a batch. The arrays are JAX's in a network, and NumPy's once they are on the host.

    Attributes:
        logits: (batch, classes).
        embedding: (batch, features), from which the logits are computed.
    """

    logits: Any
    embedding: Any


class Result(NamedTuple):
    """An `Output`, and the `signs` of familiarity: (batch, 2), which are zeros where a network has none."""

    logits: Any
    embedding: Any
    signs: Any


class Network(nnx.Module):
    """A model with its one preprocessing path, which serves training, prediction, streams and export.

    A key switches on what is random in training (augmentation, dropout). With none, both methods are deterministic.
    """

    frames: int  # how many frames of a clip the host gathers
    bodies: int  # and how many bodies; one that is absent is all zeros
    trims = False  # whether the host first cuts off the standing about before and after an action
    closely = False  # as for `Dataset.sample`
    tuning = Tuning.USUAL  # how its forward pass and its training step are compiled

    def reader(self, dataset: Dataset) -> Callable[[ArrayLike], ClipArrays]:
        """A function from some of a data set's indices to those clips, as this network takes them."""
        dataset = trimmed(dataset, self.bodies) if self.trims else dataset
        return functools.partial(dataset.sample, frames=self.frames, bodies=self.bodies, closely=self.closely)

    def preprocess(self, clip: ClipArrays, key: PRNGKeyArray | None = None) -> PyTree[Float[Array, "..."]]:
        """The network's input for one clip."""
        raise NotImplementedError

    def __call__(self, inputs: PyTree[Float[Array, "batch ..."]], key: PRNGKeyArray | None = None) -> Output:
        raise NotImplementedError

    @keeps_batch_sharding
    def preprocess_batch(self, clips: ClipArrays, key: PRNGKeyArray | None = None) -> PyTree[Float[Array, "batch ..."]]:
        """`preprocess` for each clip of a batch, with a key of its own."""
        axes, remedy = ("batch", "frames", "bodies", "joints", 3), "use preprocess for one clip"
        check_shape("preprocess_batch's joints", clips.joints, *axes, remedy=remedy)
        keys = None if key is None else jax.random.split(key, len(clips.joints))
        return jax.vmap(self.preprocess)(clips, keys)

    def signs(self, clips: ClipArrays, output: Output) -> Float[Array, "batch 2"]:
        """Each clip's lead and movement, as `skeljax.models.familiarity` reads them."""
        return 0 * jnp.stack([clips.times[:, 0]] * 2, 1)

    def check_clip(self, clip: ClipArrays, layout: Layout, frames: int | str = "frames") -> None:
        """Refuses a clip with other joints or another number of bodies than the network was made for."""
        axes, remedy = (
            (frames, self.bodies, len(layout.joints), 3),
            "take it from Dataset.sample, in the network's layout",
        )
        check_shape(f"a clip for {type(self).__name__}", clip.joints, *axes, remedy=remedy)
