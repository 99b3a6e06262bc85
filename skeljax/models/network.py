"""What training and inference need of a model."""

from typing import Generic, NamedTuple, TypeVar

import jax
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray, PyTree

from skeljax.data.packing import ClipArrays

Values = TypeVar("Values")  # JAX arrays in a network, and NumPy's once they are on the host


class Output(NamedTuple, Generic[Values]):
    logits: Float[Values, "batch classes"]
    embedding: Float[Values, "batch features"]


class Network(nnx.Module):
    """A model with its one preprocessing path, which serves training, prediction, streams and export.

    A key switches on what is random in training (augmentation, dropout). With none, both methods are deterministic.
    """

    frames: int  # how many frames of a clip the host gathers
    bodies: int  # and how many bodies; one that is absent is all zeros

    def preprocess(self, clip: ClipArrays, key: PRNGKeyArray | None = None) -> PyTree[Float[Array, "..."]]:
        """The network's input for one clip."""
        raise NotImplementedError

    def __call__(self, inputs: PyTree[Float[Array, "batch ..."]], key: PRNGKeyArray | None = None) -> Output:
        raise NotImplementedError

    def preprocess_batch(self, clips: ClipArrays, key: PRNGKeyArray | None = None) -> PyTree[Float[Array, "batch ..."]]:
        """`preprocess` for each clip of a batch, with a key of its own."""
        keys = None if key is None else jax.random.split(key, len(clips.joints))
        return jax.vmap(self.preprocess)(clips, keys)
