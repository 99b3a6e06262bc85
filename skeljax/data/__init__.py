"""Data sets of clips: in memory, in a store, and as batches. Nothing here imports JAX."""
