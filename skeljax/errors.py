"""The one exception that users are meant to see, and the ways of wording it."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple


class SkeljaxError(Exception):
    """Bad input, or another fault that the user can fix. The message is one line: where, what, and the remedy."""


@contextlib.contextmanager
def readable(kind: str = "file") -> Iterator[None]:
    """Turns any exception into a `SkeljaxError`, since libraries raise all kinds on a damaged file of this `kind`."""
    try:
        yield
    except SkeljaxError:
        raise
    except MemoryError:
        raise SkeljaxError(f"the {kind} is damaged, or claims more than fits in memory") from None
    except Exception as error:
        cause = " ".join(str(getattr(error, "strerror", None) or error).split())[:120] or type(error).__name__
        raise SkeljaxError(f"not a readable {kind} ({cause})") from None


@contextlib.contextmanager
def naming(place: object) -> Iterator[None]:
    """Puts a file or a line in front of the message of a fault."""
    try:
        yield
    except SkeljaxError as error:
        raise SkeljaxError(f"{place}: {error}") from None


class Skipped(NamedTuple):
    """A file that could not be used, and why."""

    file: str
    reason: str
