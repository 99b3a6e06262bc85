"""Keeping XLA from computing one value many times."""

import jax
from jaxtyping import PyTree


def once(values: PyTree) -> PyTree:
    """The same values, which are stored before they are used.

    On a CPU, XLA copies a chain of cheap operations into each of its users. A clip goes through hundreds, so the
    copies take longer to compile and to run than all the rest. It heeds this only in a program with the
    `compiler_options` that `skeljax.compiling.options` gives for `Tuning.SMALL_KERNELS`.
    """
    return jax.lax.optimization_barrier(values)
