"""The paper's networks written the usual way, in Flax and in PyTorch, to check and time ours against."""
