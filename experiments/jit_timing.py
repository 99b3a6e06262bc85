"""Where the time of a JAX call goes: tracing, compiling, the first call and the calls after it."""

import collections
import time
from typing import NamedTuple

import jax
import numpy as np

from timing import Work, seconds

# JAX reports these stages to whoever listens, also for the small programs of an eager call.
_TRACING = ("/jax/core/compile/jaxpr_trace_duration", "/jax/core/compile/jaxpr_to_mlir_module_duration")
_COMPILING = "/jax/core/compile/backend_compile_duration"
LEAST_CALLS = 3

Span = tuple[float, float]


class FirstCall(NamedTuple):
    """The seconds of a first call, and of its parts. Tracing includes writing the trace out for the compiler."""

    tracing: float
    compiling: float
    first_call: float
    programs: int


class SteadyCall(NamedTuple):
    """The median seconds of a later call, and the quartiles on either side."""

    steady_call: float
    lower_quartile: float
    upper_quartile: float
    calls: int


def first_call(work: Work) -> FirstCall:
    """Times one call, after making JAX forget all that it has traced and compiled."""
    spans: dict[str, list[Span]] = collections.defaultdict(list)

    def note(event: str, start: float, end: float, **_: object) -> None:
        spans[event].append((start, end))

    jax.clear_caches()
    jax.monitoring.register_event_time_span_listener(note)
    try:
        total = _finished_in(work)
    finally:
        jax.monitoring.unregister_event_time_span_listener(note)
    compiling, both = spans[_COMPILING], [span for event in (*_TRACING, _COMPILING) for span in spans[event]]
    return FirstCall(covered(both) - covered(compiling), covered(compiling), total, len(compiling))


def steady_call(work: Work, duration: float) -> SteadyCall:
    """Times calls for `duration` seconds, and at least `LEAST_CALLS` of them."""
    times, end = [], time.perf_counter() + duration
    while len(times) < LEAST_CALLS or time.perf_counter() < end:
        times.append(_finished_in(work))
    return SteadyCall(*np.quantile(times, [0.5, 0.25, 0.75]).tolist(), len(times))


def covered(spans: list[Span]) -> float:
    """The time that lies in any of the spans. They nest, as a function is traced inside its caller's trace."""
    total, reached = 0.0, -np.inf
    for start, end in sorted(spans):
        total += max(end - max(start, reached), 0)
        reached = max(reached, end)
    return total


def _finished_in(work: Work) -> float:
    return seconds(lambda: jax.block_until_ready(work()))  # JAX returns before it has computed
