"""Spending less time in XLA's compiler, which is most of a short job's time on a CPU."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax


def jit(function: Callable, *, optimized: bool, **keywords: Any) -> Any:
    """`jax.jit(function, **keywords)`, which on a CPU may leave out LLVM's optimisations.

    Without them a program compiles in about 0.4 of the time and runs for three times as long, which suits one that
    is called only a few times. JAX then refuses the result inside another jitted function.

    >>> jit(lambda x: 2 * x, optimized=False)(3).item()
    6
    """
    # Turning off `xla_cpu_use_fusion_emitters` too would be quicker still, but jaxlib 0.10.2 then computes wrongly.
    is_usual = optimized or jax.default_backend() != "cpu"
    return jax.jit(function, compiler_options=None if is_usual else {"xla_backend_optimization_level": 0}, **keywords)


def compile_ahead(jitted: Any, *arguments: Any) -> None:
    """Traces a function now, and compiles it on another thread, since compiling leaves Python free to go on.

    A later call with arguments like these compiles nothing: if need be, JAX waits for that thread.
    """
    worker = ThreadPoolExecutor(1, "compiling")
    worker.submit(jitted.lower(*arguments).compile)
    worker.shutdown(wait=False)
