"""Writing files so that they appear whole, replace nothing of the user's, and stay text in a spreadsheet."""

import contextlib
import csv
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from skeljax.errors import SkeljaxError

SIGNATURE = "Written by skeljax"  # in the metadata of each file that a command may write again


@contextlib.contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` if the block ends well."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
            yield Path(folder, path.name)
            Path(folder, path.name).replace(path)
    except OSError as error:
        raise SkeljaxError(f"cannot write {path}: {error.strerror or error}") from None


def check_replaceable(path: Path, suffix: str) -> None:
    """Refuses an output of the wrong kind, or one that would replace a file without the signature."""
    if path.suffix.lower() != suffix:
        raise SkeljaxError(f"{path}: the output's name must end in {suffix}")
    if path.exists() and not (path.is_file() and SIGNATURE.encode() in path.read_bytes()):
        raise SkeljaxError(f"{path} exists and skeljax did not write it; move it or choose another name")


def as_text(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r", "'")) else cell


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    with whole_file(path) as partial, partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
