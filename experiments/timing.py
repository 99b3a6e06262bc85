"""Timing on a busy machine: rivals take turns, and each is given its median."""

import ctypes
import os
import platform
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from skeljax.cores import available_cores

# By default glibc hands each freed activation back to the system, which slows PyTorch by a fifth.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**30), "MALLOC_TRIM_THRESHOLD_": str(2**32)}

Work = Callable[[], object]  # which must wait for its result, as with `jax.block_until_ready`


def keep_memory() -> None:
    """Gives this process the settings of `KEEP_MEMORY`, which only a new one would read from its environment."""
    if platform.libc_ver()[0] == "glibc":
        for option, name in ((-3, "MALLOC_MMAP_THRESHOLD_"), (-1, "MALLOC_TRIM_THRESHOLD_")):  # as in malloc.h
            ctypes.CDLL(None).mallopt(option, min(int(KEEP_MEMORY[name]), 2**31 - 1))


def seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def interleaved(rivals: Mapping[str, Work], *, rounds: int, calls: int = 1, warm: bool = True) -> dict[str, float]:
    """The median seconds of a call, over `rounds` turns of `calls` calls each.

    With `warm`, a turn opens with an untimed call, which pays for compiling, for cold caches, and for the threads
    that the rival before has left spinning.
    """
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(rounds):
        for name, work in rivals.items():
            if warm:
                work()
            times[name] += [seconds(work) for _ in range(calls)]
    return {name: statistics.median(values) for name, values in times.items()}


def run_module(module: str, *arguments: str, **environment: str) -> str:
    """Runs `python -m module` from this folder in a new process, and returns what it printed."""
    command, root = [sys.executable, "-m", module, *arguments], Path(__file__).parent
    result = subprocess.run(command, cwd=root, env=os.environ | environment, capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{result.stderr}")
    return result.stdout


def processor() -> str:
    """The processor and the cores in use. A virtual machine may hide the model, but not the family's number."""
    cpuinfo = Path("/proc/cpuinfo")
    fields = dict(re.findall(r"^(.+?)\s*: (.+)$", cpuinfo.read_text() if cpuinfo.exists() else "", re.MULTILINE))
    name = fields.get("model name") or platform.processor() or platform.machine()
    family = [f"family {fields['cpu family']} model {fields['model']}"] if "cpu family" in fields else []
    vectors = [flag for flag in ("avx2", "avx512f", "avx512_bf16") if flag in fields.get("flags", "").split()]
    return ", ".join([name, *family, *vectors, f"{available_cores()} cores"])


def duration(value: float) -> str:
    return f"{value:.2f} s" if value >= 1 else f"{1e3 * value:.3g} ms"
