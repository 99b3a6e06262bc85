"""Layers that give the results of Flax's own, arranged for what XLA does well on a CPU.

With `plain`, a layer hands the same weights to Flax's own. Kernels start as zeros, which `initialize` fills for a whole
network at once.
"""

from skeljax.models.paper.layers.convolution import TUNED_KERNEL, ConvStack
from skeljax.models.paper.layers.dropout import drop
from skeljax.models.paper.layers.initializer import initialize
from skeljax.models.paper.layers.lstm import LSTM

__all__ = ["LSTM", "TUNED_KERNEL", "ConvStack", "drop", "initialize"]
