"""The pure training step, the one loop, and each model's recipe."""
