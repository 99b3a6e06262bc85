"""A connection between two processes, which carries lines of JSON."""

import contextlib
import json
import socket
import threading
from typing import Any

_LONGEST_LINE = 2**22  # bytes


class Link:
    """Any thread may send, and one receives."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.own_address: str = connection.getsockname()[0]  # by which the other end can reach this machine
        self._connection, self._lines, self._sending = connection, connection.makefile("rb"), threading.Lock()

    def send(self, message: dict[str, Any]) -> None:
        """Sends a message if it can. That the other end is gone is for `receive` to find."""
        with self._sending, contextlib.suppress(OSError):
            self._connection.sendall(json.dumps(message).encode() + b"\n")

    def receive(self, seconds: float) -> dict[str, Any]:
        """The next message. It raises `TimeoutError` after so long a silence, and another `OSError` at the end."""
        self._connection.settimeout(seconds)
        with contextlib.suppress(ValueError):
            if isinstance(message := json.loads(self._lines.readline(_LONGEST_LINE)), dict):
                return message
        raise ConnectionError

    def close(self) -> None:
        """Ends the connection."""
        self._lines.close()
        self._connection.close()
