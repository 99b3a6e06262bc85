"""Keeping Orbax out of the log of the program that uses skeljax."""

import contextlib
import logging
from collections.abc import Iterator
from pathlib import Path

from absl import logging as absl_logging


@contextlib.contextmanager
def quiet_orbax() -> Iterator[None]:
    """Orbax tells all that it does through absl, which also gives the root logger a handler if it has none."""
    root, absl, placeholder = logging.getLogger(), absl_logging.get_absl_logger(), logging.NullHandler()

    def is_not_orbaxs(record: logging.LogRecord) -> bool:
        return "orbax" not in Path(record.pathname).parts

    root.addHandler(placeholder)
    absl.addFilter(is_not_orbaxs)
    try:
        yield
    finally:
        absl.removeFilter(is_not_orbaxs)
        root.removeHandler(placeholder)
