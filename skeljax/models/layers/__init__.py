"""Layers that give the results of Flax's own, arranged for what XLA does well on a CPU.

They start with kernels of zeros, which `initialize` fills for a whole network at once.
"""

from skeljax.models.layers.convolution import ConvStack
from skeljax.models.layers.dropout import drop_half
from skeljax.models.layers.initializer import initialize
from skeljax.models.layers.lstm import LSTM

__all__ = ["LSTM", "ConvStack", "drop_half", "initialize"]
