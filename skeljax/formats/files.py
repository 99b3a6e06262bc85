"""Files on disk and in zips. A file in a zip has the path that it would have if the zip were a folder."""

import bisect
import contextlib
import copy
import functools
import gzip
import io
import itertools
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from skeljax.errors import SkeljaxError, naming, readable
from skeljax.limits import check_size

_PART_BYTES = 16 * 2**20


class File(NamedTuple):
    """A file to read, or the files that make one recording."""

    path: str  # with forward slashes
    size: int  # out of its zip
    stamp: int  # changes when the contents do
    archive: str = ""  # the zip that holds it
    frames: tuple["File", ...] = ()  # where it stands for a clip that has a file for each frame
    labels: "File | None" = None  # the file beside a data set that labels its clips

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def suffix(self) -> str:
        """In lower case, and of the contents: `.csv` for `a.CSV.gz`, and `.json` for a folder of such frames."""
        if self.frames:
            return self.frames[0].suffix
        return "." + self.name.lower().removesuffix(".gz").rpartition(".")[2]

    @property
    def is_gzip(self) -> bool:
        return self.path[-3:].lower() == ".gz"


class Files(contextlib.ExitStack):
    """Finds and opens files. Zips stay open until the block ends, since reading a large one's index is slow.

    Attributes:
        clips_in: For a folder that has been searched, the clips of frame files that share it, by their names.
    """

    def __init__(self) -> None:
        super().__init__()
        self.clips_in: dict[str, dict[str, File]] = {}
        self._archives: dict[str, _Archive] = {}

    def find(self, path: str | Path) -> File | None:
        """The file at a path, which may lead through a zip."""
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            return _on_disk(Path(path).as_posix())
        archive, member = _through_zip(path)
        return (
            self._member(archive, member) if archive and member in self._archive(archive, keep=True).members else None
        )

    def within(self, path: Path, *, deep: bool = True) -> Iterator[File]:
        """Every visible file in a zip, or under a folder on disk or in a zip. Links to folders are followed once."""
        archive, folder = _through_zip(path / "_")
        if archive:
            start = folder.removesuffix("_")
            names = self._archive(archive, keep=bool(start)).names
            inside = itertools.takewhile(
                lambda name: name.startswith(start),
                (names[at] for at in range(bisect.bisect(names, start), len(names))),
            )
            visible = (name for name in inside if not any(map(_hidden, name.split("/"))))
            yield from (self._member(archive, name) for name in visible if deep or "/" not in name[len(start) :])
        elif os.path.isdir(path):  # noqa: PTH112
            yield from _walk(path, deep)

    def open(self, file: File) -> IO[bytes]:
        """The contents as a stream that can seek. A `.gz` file is inflated, up to the limit."""
        return io.BytesIO(self.read(file)) if file.is_gzip else self._open_raw(file)

    def read(self, file: File, size: int | None = None) -> bytes:
        """The contents, or their first `size` bytes."""
        if not file.size:  # opening a pipe would block
            return b""
        if file.is_gzip:
            with readable(".gz file"), self._open_raw(file) as stream:
                return gzip.GzipFile(fileobj=stream).read(size) if size else _inflate(stream, file)
        with readable(), self.open(file) as stream:
            return stream.read(size or file.size)

    def _open_raw(self, file: File) -> IO[bytes]:
        """A zip gives no more than the size that it states, so a limit on `file.size` holds."""
        if not file.archive:
            return open(file.path, "rb")  # noqa: PTH123 (a Path for each of 100,000 files is slow)
        archive = self._archive(file.archive)
        return archive.zip.open(archive.members[file.path[len(file.archive) + 1 :]])

    def _member(self, archive: str, name: str) -> File:
        info = self._archive(archive).members[name]
        return File(f"{archive}/{name}", info.file_size, info.CRC, archive)

    def _archive(self, path: str, keep: bool = False) -> "_Archive":
        """Members that are named one by one come in a block each, so for them the index is kept between blocks."""
        if path not in self._archives:
            with naming(path), readable("zip"):
                index = _kept_index(_on_disk(path)) if keep else _read_index(_on_disk(path))
                opened = copy.copy(index.zip)
                opened.fp = self.enter_context(Path(path).open("rb"))  # noqa: SIM115 (the block closes it)
            self._archives[path] = index._replace(zip=opened)
        return self._archives[path]


class _Archive(NamedTuple):
    zip: zipfile.ZipFile
    members: dict[str, zipfile.ZipInfo]
    names: list[str]  # sorted


def _read_index(file: File) -> _Archive:
    """Its zip holds no file open, and reads from whichever stream it is given as `fp`."""
    with Path(file.path).open("rb") as stream:
        archive = zipfile.ZipFile(stream)
    named = {info.filename.replace("\\", "/").removeprefix("./"): info for info in archive.infolist()}
    members = {name: info for name, info in named.items() if not name.endswith("/")}
    return _Archive(archive, members, sorted(members))


_kept_index = functools.lru_cache(maxsize=2)(_read_index)


def _through_zip(path: str | Path) -> tuple[str, str]:
    """The zip that a path leads through and the rest of the path, or two empty texts."""
    for parent in Path(path).parents if ".zip" in str(path).lower() else ():
        if parent.suffix.lower() == ".zip" and os.path.isfile(parent):  # noqa: PTH113
            return parent.as_posix(), os.path.normpath(Path(path).relative_to(parent)).replace("\\", "/")
    return "", ""


def _walk(path: Path, deep: bool) -> Iterator[File]:
    visited = set()
    for folder, folders, names in os.walk(path, onerror=_refuse, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if deep and not _hidden(name))
        prefix = path_prefix(Path(folder))
        yield from (_on_disk(prefix + name) for name in names if not _hidden(name))


def _inflate(stream: IO[bytes], file: File) -> bytes:
    """The last four bytes state the inflated size, which refuses most files that are too large at once."""
    check_size(file.size)
    stream.seek(max(file.size - 4, 0))
    stated = int.from_bytes(stream.read(4), "little")
    stream.seek(0)
    inflating, parts = gzip.GzipFile(fileobj=stream), []
    while part := inflating.read(_PART_BYTES):
        parts.append(part)
        # In a file that is cut off those bytes are anything, so they count only once it proves to be large.
        check_size(max(len(parts) * _PART_BYTES - _PART_BYTES + len(part), stated if len(parts) > 1 else 0))
    return b"".join(parts)


def path_prefix(folder: Path) -> str:
    """What the paths of the files in a folder begin with: `data/` for `data`, and nothing for `.`."""
    return (folder / "_").as_posix().removesuffix("_")


def _on_disk(path: str) -> File:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:  # a broken link, which is listed as skipped when it is read
        return File(path, 1, 0)
    # Files out of an archive share their time, so it alone would not show that two of them have swapped places.
    return File(path, status.st_size, hash((status.st_mtime_ns, status.st_ctime_ns, status.st_ino)))


def _hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"


def _refuse(error: OSError) -> None:
    raise SkeljaxError(f"{error.filename}: cannot list this folder ({error.strerror})")
