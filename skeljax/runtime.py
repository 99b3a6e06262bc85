"""The tuned set-up of JAX. The commands use it; a program asks for it, since importing skeljax changes nothing."""

import contextlib
import os

import jax

from skeljax.cache import cache_folder
from skeljax.cluster.joining import join
from skeljax.cores import available_cores
from skeljax.errors import SkeljaxError

CACHE_BYTES = 256 * 2**20
# XLA ends the process on a flag that it does not know, so these are given only to versions that are known to have them.
_FLAGS_KNOWN_BEFORE = (0, 12)
_XLA_FLAGS = (
    # XLA aborts when one device waits 40 s for another, as it seems to after Ctrl-Z or a laptop's sleep.
    f"--xla_cpu_collective_call_terminate_timeout_seconds={7 * 24 * 3600} "
    "--xla_gpu_deterministic_ops=true"  # or a seed would not decide the weights there
)


def tune(*, coordinator: str | None = None, processes: int = 1, process_index: int = 0) -> None:
    """Makes each core a device, and keeps compiled programs between runs. Call it before JAX computes anything.

    Args:
        coordinator: To train in several processes, the HOST:PORT of process 0. The call waits for them all.
        processes: How many there are.
        process_index: Which of them this is, from 0.
    """
    given = os.environ.get("XLA_FLAGS", "").removeprefix(_XLA_FLAGS).strip()
    if jax.__version_info__ < _FLAGS_KNOWN_BEFORE:
        os.environ["XLA_FLAGS"] = f"{_XLA_FLAGS} {given}"
    if jax.config.jax_num_cpu_devices < 0 and "device_count" not in given:  # type: ignore[attr-defined]
        try:
            jax.config.update("jax_num_cpu_devices", available_cores())
        except RuntimeError:
            raise SkeljaxError("JAX has started already; call skeljax.tune() before it computes anything") from None
    if not jax.config.jax_compilation_cache_dir:  # type: ignore[attr-defined]
        with contextlib.suppress(OSError):  # without a cache it only starts slower
            jax.config.update("jax_compilation_cache_dir", str(cache_folder("compiled")))
            jax.config.update("jax_compilation_cache_max_size", CACHE_BYTES)
            jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)
    if coordinator or processes != 1 or process_index:
        join(coordinator or "", processes, process_index)
    if jax.default_backend() != "cpu":  # a GPU would round float32 factors to ten bits
        jax.config.update("jax_default_matmul_precision", "highest")
