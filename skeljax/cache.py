"""The per-user folder for what can be made again: prepared stores, compiled programs, poses and weights."""

import os
from pathlib import Path

import platformdirs

from skeljax.errors import SkeljaxError


def cache_folder(kind: str) -> Path:
    """A folder under `$SKELJAX_CACHE` or the system's cache. It is private, since compiled programs are code."""
    folder = Path(os.environ.get("SKELJAX_CACHE") or platformdirs.user_cache_dir("skeljax", appauthor=False)) / kind
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def required_cache_folder(kind: str) -> Path:
    """As `cache_folder`, for work that cannot go on without it: a fault says what to do."""
    try:
        return cache_folder(kind)
    except OSError as error:
        raise SkeljaxError(f"{error.filename}: {error.strerror}; set SKELJAX_CACHE to a writable folder") from None
