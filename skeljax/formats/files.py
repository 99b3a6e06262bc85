"""Files on disk and in zips. A file in a zip has the path that it would have if the zip were a folder."""

import contextlib
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from skeljax.errors import SkeljaxError, naming, readable


class File(NamedTuple):
    path: str  # with forward slashes
    size: int  # inflated
    stamp: int  # changes when the contents do
    archive: str = ""  # the zip that holds it
    frames: tuple["File", ...] = ()  # where it stands for a clip that has a file for each frame
    labels: "File | None" = None  # the file beside a data set that labels its clips

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def suffix(self) -> str:
        if self.frames:
            return self.frames[0].suffix
        return "." + self.name.rpartition(".")[2].lower()


class Files(contextlib.ExitStack):
    """Finds and opens files. Zips stay open until the block ends, since reading a large one's index is slow."""

    def __init__(self) -> None:
        super().__init__()
        self._archives: dict[str, tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]] = {}

    def find(self, path: str | Path) -> File | None:
        """The file at a path, which may lead through a zip."""
        path = Path(path)
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
            return _on_disk(path.as_posix())
        for parent in path.parents:
            if parent.suffix.lower() == ".zip" and parent.is_file():
                member = os.path.normpath(path.relative_to(parent)).replace("\\", "/")
                return self._member(parent.as_posix(), member) if member in self._index(parent.as_posix())[1] else None
        return None

    def within(self, path: Path) -> Iterator[File]:
        """Every visible file in a zip or under a folder. Links to folders are followed, once each."""
        if path.is_file():
            members = self._index(path.as_posix())[1]
            visible = (name for name in members if not any(map(_hidden, name.split("/"))))
            yield from (self._member(path.as_posix(), name) for name in visible)
            return
        visited = set()
        for folder, folders, names in os.walk(path, onerror=_refuse, followlinks=True):
            if (real := os.path.realpath(folder)) in visited:
                folders.clear()
                continue
            visited.add(real)
            folders[:] = sorted(name for name in folders if not _hidden(name))
            prefix = path_prefix(Path(folder))
            yield from (_on_disk(prefix + name) for name in names if not _hidden(name))

    def open(self, file: File) -> IO[bytes]:
        """A zip gives no more than the size that it states, so a limit on `file.size` holds."""
        if not file.archive:
            return open(file.path, "rb")  # noqa: PTH123 (a Path for each of 100,000 files is slow)
        archive, members = self._index(file.archive)
        return archive.open(members[file.path[len(file.archive) + 1 :]])

    def read(self, file: File, size: int | None = None) -> bytes:
        if not file.size:  # opening a pipe would block
            return b""
        with readable(), self.open(file) as stream:
            return stream.read(size or file.size)

    def _member(self, archive: str, name: str) -> File:
        info = self._index(archive)[1][name]
        return File(f"{archive}/{name}", info.file_size, info.CRC, archive)

    def _index(self, path: str) -> tuple[zipfile.ZipFile, dict[str, zipfile.ZipInfo]]:
        if path not in self._archives:
            with naming(path), readable("zip"):
                archive = self.enter_context(zipfile.ZipFile(path))
            members = {info.filename.replace("\\", "/").removeprefix("./"): info for info in archive.infolist()}
            self._archives[path] = archive, {name: info for name, info in members.items() if not name.endswith("/")}
        return self._archives[path]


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
