"""Writing files so that they appear whole, replace nothing of the user's, and keep names as text."""

import contextlib
import csv
import glob
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from skeljax.errors import SkeljaxError

PARTIAL = ".partial-"  # in the name of a folder that holds unfinished output
SIGNATURE = "Written by skeljax"  # in the metadata of each file that a command may write again


@contextlib.contextmanager
def workspace_beside(path: Path) -> Iterator[Path]:
    """A hidden temporary folder in which to make `path`. Any that killed processes left, unlocked, are removed."""
    import filelock  # slow to import

    path.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{path.name}{PARTIAL}"
    for lock in path.parent.glob(f"{glob.escape(prefix)}*/lock"):
        with contextlib.suppress(OSError):  # a held lock raises Timeout, which is an OSError
            filelock.FileLock(lock).acquire(timeout=0).lock.release()
            shutil.rmtree(lock.parent)
    with (
        tempfile.TemporaryDirectory(prefix=prefix, dir=path.parent, ignore_cleanup_errors=True) as workspace,
        filelock.FileLock(Path(workspace, "lock")),
    ):
        yield Path(workspace)


def sync(*paths: Path) -> None:
    """Waits until these files are on the disk, so that a power cut after renaming them cannot leave them empty."""
    for path in filter(Path.is_file, paths):
        with path.open("r+b") as file:
            os.fsync(file.fileno())


@contextlib.contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A path to write to, which replaces `path` if the block raises nothing."""
    try:
        with workspace_beside(path) as workspace:
            yield (draft := workspace / f"new{path.suffix}")
            sync(draft)
            draft.replace(path)
    except OSError as error:
        raise SkeljaxError(f"cannot write {path}: {error.strerror or error}") from None


def check_replaceable(path: Path, suffix: str) -> None:
    """Refuses an output of the wrong kind, or one that would replace a file without the signature."""
    if path.suffix.lower() != suffix:
        raise SkeljaxError(f"{path}: the output's name must end in {suffix}")
    if path.exists() and not (path.is_file() and SIGNATURE.encode() in path.read_bytes()):
        raise SkeljaxError(f"{path} exists and skeljax did not write it; move it or choose another name")


def as_cell(cell: str) -> str:
    """A name as a table's cell. A leading apostrophe keeps a spreadsheet from running it as a formula.

    >>> as_cell("=1+1"), as_cell("wave")
    ("'=1+1", 'wave')
    """
    return f"'{cell}" if cell.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r", "'")) else cell


def from_cell(cell: str) -> str:
    """The name that `as_cell` was given."""
    return cell[1:] if cell == as_cell(cell[1:]) else cell


def printable(line: str) -> str:
    """The line with its control characters spelled out: names are the user's text, and must not steer the terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in line)


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    """Writes a CSV file in UTF-8. The bytes of a file's name that are not UTF-8 are spelled out, as in `\\udce9`."""
    with whole_file(path) as draft, draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows([as_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def digest(data: bytes | np.ndarray) -> str:
    """Twenty hexadecimal digits of the SHA-256 of some bytes, or of an array's."""
    return hashlib.sha256(data if isinstance(data, bytes) else np.ascontiguousarray(data).data).hexdigest()[:20]


@contextlib.contextmanager
def redirected(descriptor: int, into: int) -> Iterator[None]:
    """Sends what is written to one file descriptor, by native code too, to another."""
    usual = os.dup(descriptor)
    os.dup2(into, descriptor)
    try:
        yield
    finally:
        os.dup2(usual, descriptor)
        os.close(usual)
