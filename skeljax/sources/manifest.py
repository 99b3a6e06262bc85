"""Manifests: tables that list files with their labels, and perhaps the segments of long recordings."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from skeljax.errors import SkeljaxError, naming
from skeljax.formats.files import File, Files
from skeljax.formats.finding import find_recording
from skeljax.formats.reader import TABLE_SUFFIXES
from skeljax.formats.tables.delimited import find_header, split_rows
from skeljax.limits import check_size
from skeljax.names import STATED_FIELDS, name_key, split_name
from skeljax.skeleton import ClipInfo, Layout
from skeljax.skeleton.recording import Segment
from skeljax.sources.columns import COLUMNS, SPAN_COLUMNS, known_columns


class Entry(NamedTuple):
    """A file to read. What is `stated` overrides what the file says, and what is `guessed` does not."""

    file: File
    name: str
    stated: ClipInfo = ClipInfo()
    guessed: ClipInfo = ClipInfo()
    segments: tuple[Segment, ...] = ()
    listed: bool = False  # in a manifest
    layout: Layout | None = None  # of the layout.json in its source


def is_manifest(file: File, files: Files) -> bool:
    """Whether the file is a table whose header has `path` and no coordinates."""
    if file.frames or file.suffix not in TABLE_SUFFIXES:
        return False
    try:
        header = find_header(split_rows(files.read(file, 2**16).decode("utf-8-sig", "replace")), "path")
    except SkeljaxError:
        return False  # the reader of tables will say what is wrong
    return bool(header) and not any(re.search(r"(\b|_)x(\b|_|\d)", name) for name in header)


def read_manifest(file: File, files: Files) -> list[Entry]:
    """An entry for each row without a span, and one for all the segments of a recording, in the order of the rows."""
    entries: list[Entry] = []
    segments: dict[str, list[Segment]] = {}
    whole_labels: dict[str, str] = {}
    with naming(file.path):
        for line, cells in _records(file, files):
            with naming(f"line {line}"):
                entry = _listed(cells["path"], file, files)
                cells["split"] = split_name(cells["split"])
                info = ClipInfo(**{field: cells[field] for field in STATED_FIELDS})
                if not any(cells[column] for column in SPAN_COLUMNS):
                    _check_one_label(entry.name, info.label, whole_labels)
                    entries.append(entry._replace(stated=info))
                    continue
                if entry.name not in segments:
                    segments[entry.name] = []
                    entries.append(entry._replace(segments=(Segment(0, None, info),)))  # until all are known
                segments[entry.name].append(_segment(cells, info, f"{file.path}: line {line}"))
        if not entries:
            raise SkeljaxError("the manifest lists no files")
    return [entry._replace(segments=tuple(segments[entry.name])) if entry.segments else entry for entry in entries]


def _listed(path: str, manifest: File, files: Files) -> Entry:
    name = os.path.normpath(path.replace("\\", "/")).replace("\\", "/")
    file = find_recording(Path(manifest.path).parent / name, files) if path else None
    if file is None:
        raise SkeljaxError(f"no file {path!r:.200}; paths are relative to the manifest")
    return Entry(file, name, listed=True)


def _check_one_label(name: str, label: str, labels: dict[str, str]) -> None:
    if label and name_key(earlier := labels.setdefault(name, label)) != name_key(label):
        raise SkeljaxError(
            f"all of {name:.200} is labelled both {earlier!r:.40} and {label!r:.40}; give each row its span, in the "
            "columns start and end (frames) or start_seconds and end_seconds"
        )


def _records(file: File, files: Files) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line, and its cell for every one of `COLUMNS`."""
    check_size(file.size)
    try:
        rows = split_rows(files.read(file).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise SkeljaxError("not UTF-8 text; save it as CSV UTF-8") from None
    header = find_header(rows, "path")
    places = known_columns(header)
    for line, cells in rows:
        if any(map(str.strip, cells[len(header) :])):
            raise SkeljaxError(f"line {line}: more cells than the header has; put quotes around text with a comma")
        given = {column: cells[place] for column, place in places.items() if place < len(cells)}
        record = {column: " ".join(given.get(column, "").split()) for column in COLUMNS}
        yield line, record | {"path": given.get("path", "").strip()}


def _segment(cells: dict[str, str], info: ClipInfo, where: str) -> Segment:
    """A row may give its span in both units, and then the frames count, being exact."""
    in_seconds = not (cells["start"] or cells["end"])
    if in_seconds:
        start, end = (_seconds(column, cells[column]) for column in ("start_seconds", "end_seconds"))
    elif any(cells[f"{bound}_seconds"] and not cells[bound] for bound in ("start", "end")):
        raise SkeljaxError("one end of the segment is in frames and the other in seconds; give both in one unit")
    else:
        start, end = (_frame(column, cells[column]) for column in ("start", "end"))
    if end is not None and end <= (start or 0):
        raise SkeljaxError(f"the segment {start or 0} to {end} is empty; end is excluded and must be above start")
    return Segment(start or 0, end, info, where, in_seconds=in_seconds)


def _frame(column: str, text: str) -> float | None:
    if not text:
        return None
    if not (match := re.fullmatch(r"(\d{1,12})(?:[.,]00?)?", text)):  # 1.000 may be a thousand
        raise SkeljaxError(
            f"{column} is {text!r:.30}; give a frame's index as a plain whole number, counted from 0, "
            f"or name the column {column}_seconds"
        )
    return int(match[1])


def _seconds(column: str, text: str) -> float | None:
    if not text:
        return None
    if not re.fullmatch(r"(\d{1,9}:){0,2}\d{0,9}[.,]?\d{1,20}([eE][+-]?0?\d)?", text):
        raise SkeljaxError(f"{column} is {text!r:.30}; give seconds from the first frame, as in 65.5 or 1:05.5")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(text.replace(",", ".").split(":"))))
