"""The per-user folder for what can be made again: prepared stores and compiled programs."""

import os
from pathlib import Path

import platformdirs


def cache_folder(kind: str) -> Path:
    """A folder under `$SKELJAX_CACHE` or the system's cache. It is private, since compiled programs are code."""
    folder = Path(os.environ.get("SKELJAX_CACHE") or platformdirs.user_cache_dir("skeljax", appauthor=False)) / kind
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
