"""Flax modules. They do no I/O."""
