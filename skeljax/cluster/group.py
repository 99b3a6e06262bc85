"""The processes of one training keep in touch, so that all stop with one line when one of them does.

Left to JAX, the others wait for minutes and then abort with pages of its internals.
"""

import atexit
import contextlib
import os
import queue
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any, NoReturn

from skeljax.cluster.link import Link
from skeljax.errors import SkeljaxError

SILENCE_SECONDS = 40  # after which a process counts as lost, as when its machine is switched off
_BEAT_SECONDS = 2
_GRACE_SECONDS = 3  # for the main thread to notice a fault by itself. It cannot while it waits inside JAX
_REMEDY = "run the same commands again to go on from the last checkpoint"

_group: "Group | None" = None


def keep_in_touch(links: dict[int, Link], processes: int, index: int) -> None:
    """Makes this process one of a group until it exits. The arguments are those of `Group`."""
    global _group
    _group = Group(links, processes, index)
    atexit.register(_group.leave)  # it runs before JAX's own, which waits for every process


def exchange(value: Any = None) -> list[Any]:
    """Waits until every process has got here, and gives the value of each, in order. It must be one that JSON holds."""
    return _group.exchange(value) if _group else [value]


def together() -> contextlib.AbstractContextManager[None]:
    """A block that all the processes leave at once. A fault in one of them is a fault in all."""
    return _group.together() if _group else contextlib.nullcontext()


class Group:
    """Each message reaches every process, since the first passes it on.

    A message says whom it is `from`, and holds a `value` to exchange, the line of a `fault`, or why it is that
    process's `last`. An empty one is a heartbeat.

    Args:
        links: Those of the meeting.
        processes: How many there are.
        index: Which of them this is.
    """

    def __init__(self, links: dict[int, Link], processes: int, index: int) -> None:
        self._links, self._index = links, index
        self._inboxes: list[queue.SimpleQueue] = [queue.SimpleQueue() for _ in range(processes)]
        self._cause = ""  # the first fault of another process
        self._alarmed = threading.Event()  # another process has had a fault
        self._failing = threading.Event()  # the main thread is raising an error, and so will say why it stops
        self._exiting = threading.Lock()
        self._left = False
        for task in (self._beat, self._exit_if_stuck):
            threading.Thread(target=task, daemon=True).start()
        for other in links:
            threading.Thread(target=self._listen, args=(other,), daemon=True).start()

    def exchange(self, value: Any) -> list[Any]:
        """As the function `exchange`."""
        self._announce({"from": self._index, "value": value})
        values = []
        for inbox in self._inboxes:
            if "value" not in (message := inbox.get()):
                inbox.put(message)  # it stays the last word
                raise SkeljaxError(message.get("fault") or f"process {message['from']} has ended before the others")
            values.append(message["value"])
        return values

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        """As the function `together`."""
        try:
            yield
            self.exchange(None)
        except BaseException as error:
            self._failing.set()
            # JAX may find that a process is gone a moment before the link does.
            is_anothers = not isinstance(error, SkeljaxError | KeyboardInterrupt) and self._alarmed.wait(1)
            self._announce({"from": self._index, "fault": self._cause or _fault(self._index, error)})
            if is_anothers:
                raise SkeljaxError(self._cause) from None
            raise

    def leave(self) -> None:
        """Waits until all are exiting. If one is lost, this one ends at once, or JAX would wait for that one."""
        self._announce({"from": self._index, "last": "exiting"})
        for inbox in self._inboxes:
            while "last" not in (message := inbox.get()):
                pass
            if message["last"] == "lost":
                self._exit()
        self._left = True

    def _announce(self, message: dict[str, Any], but: int | None = None) -> None:
        for other, link in self._links.items():
            if other != but:
                link.send(message)
        if "fault" in message and message["from"] != self._index:
            self._cause = self._cause or message["fault"]
            self._alarmed.set()
        self._inboxes[message["from"]].put(message)

    def _listen(self, other: int) -> None:
        try:
            while True:
                if message := self._links[other].receive(SILENCE_SECONDS):
                    self._announce(message, but=other)
        except OSError as error:
            fate = f"has been silent for {SILENCE_SECONDS} seconds" if isinstance(error, TimeoutError) else "is gone"
        # Without the first process, nothing more is heard of any.
        for lost in [other] if other else set(range(len(self._inboxes))) - {self._index}:
            self._announce({"from": lost, "fault": f"process {other} {fate}; {_REMEDY}", "last": "lost"}, but=other)

    def _beat(self) -> None:
        while True:
            for link in self._links.values():
                link.send({})
            time.sleep(_BEAT_SECONDS)

    def _exit_if_stuck(self) -> None:
        self._alarmed.wait()
        if not self._failing.wait(_GRACE_SECONDS) and not self._left:
            self._exit()

    def _exit(self) -> NoReturn:
        with self._exiting:
            try:
                if not self._failing.is_set():
                    print(f"\nskeljax: {self._cause}", file=sys.stderr)  # the progress bar has left its line open
                sys.stderr.flush()
                sys.stdout.flush()
            finally:
                os._exit(1)


def _fault(index: int, error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return f"process {index} was interrupted; {_REMEDY}"
    return f"process {index} has stopped: {' '.join(str(error).split()) or type(error).__name__}"
