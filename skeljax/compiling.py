"""Spending less time in XLA's compiler, which is most of a short job's time on a CPU."""

import enum
import functools
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax


class Tuning(enum.Enum):
    """How a program is compiled for a CPU.

    Attributes:
        USUAL: With XLA's own settings.
        SMALL_KERNELS: For hundreds of small operations, as the default network has. It compiles in two thirds of the
            time, and runs faster.
        BRIEF: The same without LLVM's optimisations, for a program that is called only a few times. It compiles in
            0.4 of the usual time, and runs for four times as long.
    """

    USUAL = enum.auto()
    SMALL_KERNELS = enum.auto()
    BRIEF = enum.auto()


def options(tuning: Tuning, *, fills_cores: bool = False) -> dict[str, Any]:
    """The `compiler_options` of `jax.jit`, which only the outermost jitted function may have.

    Args:
        tuning: What kind of program it is.
        fills_cores: Whether every core runs a copy. Splitting each operation over the cores then makes them contend.

    >>> jax.jit(lambda x: 2 * x, compiler_options=options(Tuning.BRIEF))(3).item()
    6
    """
    if jax.default_backend() != "cpu":
        return {}
    skipped, chosen = ["cpu-parallel-task-assigner"] if fills_cores else [], dict[str, Any]()
    if tuning is not Tuning.USUAL:
        skipped.append("cse_barrier_expander")  # which would undo `preprocess.fusion.once`
        # XLA's own loops make small sums faster than its library YNNPACK does.
        chosen = _if_known("xla_cpu_experimental_ynn_fusion_type", "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT")
        chosen["xla_backend_optimization_level"] = 0 if tuning is Tuning.BRIEF else 1
    if tuning is Tuning.BRIEF:  # XLA_FLAGS may turn these off, and at this level jaxlib 0.10.2 then computes wrongly
        chosen |= _if_known("xla_cpu_use_fusion_emitters", True)
    return chosen | {"xla_disable_hlo_passes": ",".join(skipped)} if skipped else chosen


def compile_ahead(jitted: Any, *arguments: Any) -> None:
    """Traces a function now, and compiles it on another thread, since compiling leaves Python free to go on.

    A later call with arguments like these compiles nothing: if need be, JAX waits for that thread.
    """
    worker = ThreadPoolExecutor(1, "compiling")
    worker.submit(jitted.lower(*arguments).compile)
    worker.shutdown(wait=False)


def _if_known(name: str, value: Any) -> dict[str, Any]:
    """XLA's options come and go between its versions."""
    return {name: value} if _is_known(name, value) else {}


@functools.cache
def _is_known(name: str, value: Any) -> bool:
    try:
        with jax.set_mesh(None):
            jax.jit(lambda: (), compiler_options={name: value}).lower().compile()
    except jax.errors.JaxRuntimeError:
        return False
    return True
