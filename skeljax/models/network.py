"""What training and inference need of a model."""

from typing import Generic, NamedTuple, TypeVar

import jax
from flax import nnx
from jaxtyping import Array, Float, Int, PRNGKeyArray, PyTree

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

    def preprocess(
        self, joints: Float[Array, "frames bodies joints 3"], length: Int[Array, ""], key: PRNGKeyArray | None = None
    ) -> PyTree[Float[Array, "..."]]:
        """The input for one padded clip, of which `length` frames are real."""
        raise NotImplementedError

    def __call__(self, inputs: PyTree[Float[Array, "batch ..."]], key: PRNGKeyArray | None = None) -> Output:
        raise NotImplementedError

    def preprocess_batch(
        self,
        joints: Float[Array, "batch frames bodies joints 3"],
        lengths: Int[Array, " batch"],
        key: PRNGKeyArray | None = None,
    ) -> PyTree[Float[Array, "batch ..."]]:
        keys = None if key is None else jax.random.split(key, len(joints))
        return jax.vmap(self.preprocess)(joints, lengths, keys)
