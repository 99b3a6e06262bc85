"""Ctrl-C and SIGTERM wait for the steps under way, so that those can be saved."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

from skeljax.cluster import group

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextlib.contextmanager
def deferred_interrupts() -> Iterator[Callable[[], bool]]:
    """Holds back the first signal until the block ends, and then lets it act. A second one acts at once.

    It gives a function that says whether this or any other process has had one. All must call it at the same points.
    """
    received: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()  # no other thread gets signals
    handlers = {number: signal.getsignal(number) or signal.SIG_DFL for number in _SIGNALS if is_main}

    def restore() -> None:
        for number, handler in handlers.items():
            signal.signal(number, handler)

    def note(number: int, _: Any) -> None:
        received.append(number)
        restore()

    def is_interrupted() -> bool:
        anywhere = [number for numbers in group.exchange(received[:1]) for number in numbers]
        received.extend(anywhere)
        return bool(anywhere)

    for number in handlers:
        signal.signal(number, note)
    try:
        yield is_interrupted
        is_interrupted()  # so no process leaves while the first is saving
    finally:
        restore()
    if received:
        if is_main:
            signal.raise_signal(received[0])
        raise KeyboardInterrupt  # the program's own handler let it go on, but the training is cut short
