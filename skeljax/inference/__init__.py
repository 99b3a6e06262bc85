"""Putting a trained model to work. Nothing here imports the training code."""
