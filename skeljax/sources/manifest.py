"""Manifests: tables that list files with their labels, and perhaps the segments of long recordings."""

import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from skeljax.errors import SkeljaxError, naming
from skeljax.formats.files import File, Files
from skeljax.formats.reader import TABLE_SUFFIXES
from skeljax.formats.tables.delimited import find_header, split_rows
from skeljax.limits import check_size
from skeljax.names import STATED_FIELDS, split_name
from skeljax.skeleton import ClipInfo
from skeljax.skeleton.recording import Segment

COLUMNS = ("path", "start", "end", *STATED_FIELDS)


class Entry(NamedTuple):
    """A file to read. What is `stated` overrides what the file says, and what is `guessed` does not."""

    file: File
    name: str
    stated: ClipInfo = ClipInfo()
    guessed: ClipInfo = ClipInfo()
    segments: tuple[Segment, ...] = ()
    listed: bool = False  # in a manifest


def is_manifest(file: File, files: Files) -> bool:
    """Whether a table's header has `path` and no coordinates."""
    if file.suffix not in TABLE_SUFFIXES:
        return False
    try:
        header = find_header(split_rows(files.read(file, 2**16).decode("utf-8-sig", "replace")), "path")
    except SkeljaxError:
        return False  # the reader of tables will say what is wrong
    return bool(header) and not any(re.search(r"(\b|_)x(\b|_|\d)", name) for name in header)


def read_manifest(file: File, files: Files) -> list[Entry]:
    """An entry for each row without `start` and `end`, and one for all the segments of a recording."""
    entries: dict[object, Entry] = {}
    segments: dict[str, list[Segment]] = {}
    with naming(file.path):
        for line, cells in _records(file, files):
            with naming(f"line {line}"):
                name = os.path.normpath(cells["path"].replace("\\", "/")).replace("\\", "/")
                listed = files.find(Path(file.path).parent / name) if cells["path"] else None
                if listed is None:
                    raise SkeljaxError(f"no file {cells['path']!r:.200}; paths are relative to the manifest")
                cells["split"] = split_name(cells.get("split", ""))
                info = ClipInfo(**{field: cells.get(field, "") for field in STATED_FIELDS})
                if cells.get("start") or cells.get("end"):
                    segments.setdefault(name, []).append(Segment(*_span(cells), info, f"{file.path}: line {line}"))
                    entries.setdefault(name, Entry(listed, name, listed=True))
                else:
                    entries[line] = Entry(listed, name, info, listed=True)
        if not entries:
            raise SkeljaxError("the manifest lists no files")
    return [
        entry._replace(segments=tuple(segments[key])) if isinstance(key, str) else entry
        for key, entry in entries.items()
    ]


def _records(file: File, files: Files) -> Iterator[tuple[int, dict[str, str]]]:
    check_size(file.size)
    try:
        rows = split_rows(files.read(file).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise SkeljaxError("not UTF-8 text; save it as CSV UTF-8") from None
    header = find_header(rows, "path")
    if "label" not in header:
        raise SkeljaxError(f"a manifest needs a column named label; this one has {', '.join(map(repr, header)):.200}")
    if repeated := [name for name in COLUMNS if header.count(name) > 1]:
        raise SkeljaxError(f"two columns are named {repeated[0]}")
    for line, cells in rows:
        if any(map(str.strip, cells[len(header) :])):
            raise SkeljaxError(f"line {line}: more cells than the header has; put quotes around text with a comma")
        yield (
            line,
            {
                name: " ".join(cell.split()) if name != "path" else cell.strip()
                for name, cell in itertools.zip_longest(header, cells, fillvalue="")
            },
        )


def _span(cells: dict[str, str]) -> tuple[int, int | None]:
    start, end = (_frame(name, cells.get(name, "")) for name in ("start", "end"))
    if end is not None and end <= (start or 0):
        raise SkeljaxError(f"the segment {start or 0} to {end} is empty; end is excluded and must be above start")
    return start or 0, end


def _frame(column: str, text: str) -> int | None:
    if not text:
        return None
    if not (match := re.fullmatch(r"(\d{1,12})(?:[.,]00?)?", text)):  # 1.000 may be a thousand
        raise SkeljaxError(f"{column} is {text!r:.30}; give a frame's index as a plain whole number, counted from 0")
    return int(match[1])
