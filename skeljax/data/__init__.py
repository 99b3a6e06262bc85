"""From files to fixed-shape batches, in NumPy: nothing here imports JAX."""
