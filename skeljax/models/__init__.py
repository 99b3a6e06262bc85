"""Flax modules. They do no I/O."""

from skeljax.models.multistream import MultiStream
from skeljax.models.paper import CNN_RNN_1, CNN_RNN_2, PaperNetwork

__all__ = ["CNN_RNN_1", "CNN_RNN_2", "MultiStream", "PaperNetwork"]
