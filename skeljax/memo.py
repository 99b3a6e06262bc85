"""What the commands keep of Python's work for the next process: the traces of networks.

JAX's own cache spares the compiler, but finds a program only by tracing it again. Here the key is the source code,
so only the commands use it: a program of one's own may have changed that code in memory.
"""

import contextlib
from collections.abc import Callable
from pathlib import Path

from skeljax.cache import cache_folder
from skeljax.errors import SkeljaxError
from skeljax.files import digest, whole_file

MOST_ENTRIES = 64

_source: str | None = None  # the digest of the package's code, once `enable` has been called


def enable() -> None:
    """Lets `remembered` use the user's cache. Call it as the process starts, while the files are its code."""
    global _source
    _source = digest(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))))


def is_enabled() -> bool:
    """Whether `remembered` keeps anything."""
    return _source is not None


def remembered(key: str, make: Callable[[], bytes]) -> bytes:
    """What `make` gives, or gave to an earlier process with the same source code and `key`.

    Args:
        key: Everything that the result depends on, beside the package's code.
        make: Is called if there is no sound entry. Where the cache cannot be written, it is called each time.
    """
    name = digest(f"{_source} {key}".encode())
    with contextlib.suppress(OSError):
        seal, _, content = (cache_folder("traced") / name).read_bytes().partition(b"\n")
        if seal == digest(content).encode():
            return content
    content = make()
    with contextlib.suppress(OSError, SkeljaxError):
        folder = cache_folder("traced")
        for old in sorted(folder.iterdir(), key=lambda entry: -entry.stat().st_mtime)[MOST_ENTRIES - 1 :]:
            old.unlink()
        with whole_file(folder / name) as partial:
            partial.write_bytes(digest(content).encode() + b"\n" + content)
    return content
