"""Shields JAX from the end of the first process.

JAX's client aborts with a stack trace the moment that its connection to the first process closes, before anything
can say what happened. So it connects to a relay in its own process, which never passes on that it has closed.
"""

import contextlib
import socket
import threading
import time

_open: list[socket.socket] = []  # so that none is collected, which would close it


def relay_to(address: str, port: int) -> int:
    """Passes connections on to this address, from a port of 127.0.0.1, which it gives."""
    server = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=_serve, args=(server, (address, port)), daemon=True).start()
    return server.getsockname()[1]


def _serve(server: socket.socket, target: tuple[str, int]) -> None:
    while True:
        ends = server.accept()[0], _connect(target)
        _open.extend(ends)
        for source, sink in (ends, ends[::-1]):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=_copy, args=(source, sink), daemon=True).start()


def _connect(target: tuple[str, int]) -> socket.socket:
    while True:  # the first process is about to listen, and if it fails, the group ends this one
        with contextlib.suppress(OSError):
            return socket.create_connection(target)
        time.sleep(0.05)


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(2**16):
            sink.sendall(data)
