"""Standard output and error that may be closed, at the start or along the way, without stopping the work."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any, TextIO

from skeljax.files import redirected


class ReaderGone(Exception):
    """No one reads the standard output any more."""


def guard() -> None:
    """Replaces `sys.stdout` and `sys.stderr`. Notices that no one can read are dropped, and results raise."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:  # or a file of the run would take a closed one's place
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    sys.stdout, sys.stderr = _Guarded(sys.stdout, 1), _Guarded(sys.stderr, 2)


def outlast_reader() -> None:
    """For a command that has a file to write as well: it goes on to its end though no one reads its results."""
    if isinstance(sys.stdout, _Guarded):
        sys.stdout.needs_reader = False


@contextlib.contextmanager
def standard_output_dropped() -> Iterator[None]:
    """Drops all that is written to the standard output, by native code too."""
    with open(os.devnull, "w") as nowhere, redirected(1, nowhere.fileno()):  # noqa: PTH123
        yield


class _Guarded:
    def __init__(self, stream: Any, descriptor: int) -> None:
        self._stream: TextIO = stream or open(descriptor, "w", closefd=False)  # noqa: SIM115
        # A name that the terminal cannot show is no reason to fail.
        self._stream.reconfigure(errors="backslashreplace")
        self._descriptor, self.needs_reader = descriptor, True

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[..., Any], *arguments: str) -> None:
        try:
            action(*arguments)
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._descriptor)  # what is still buffered goes there at exit
            if self._descriptor == 1 and not isinstance(error, BrokenPipeError):
                raise
            if self._descriptor == 1 and self.needs_reader:
                raise ReaderGone from None
