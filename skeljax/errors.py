"""The one exception that users are meant to see, and the ways of wording it."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple


class SkeljaxError(Exception):
    """A fault that the user can mend. Its message is one line: where, what is wrong, and the remedy."""


@contextlib.contextmanager
def readable(kind: str = "file") -> Iterator[None]:
    """Libraries raise nearly every kind of exception on damaged input: this makes one line of any."""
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
    file: str
    reason: str
