"""The networks of Bhogal and Devendran (2023), and the layers that serve only them."""

from skeljax.models.paper.method import PaperNetwork
from skeljax.models.paper.networks import CNN_RNN_1, CNN_RNN_2, READINGS

__all__ = ["CNN_RNN_1", "CNN_RNN_2", "READINGS", "PaperNetwork"]
