"""A data set on disk: a folder with the poses and their marks in two raw files, which are mapped, and a JSON index."""

import contextlib
import dataclasses
import io
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from skeljax.data.dataset import Dataset
from skeljax.data.packing import EXTENT, SURE, Extent
from skeljax.errors import SkeljaxError, Skipped
from skeljax.files import digest, sync, workspace_beside
from skeljax.formats.options import ReadOptions
from skeljax.options import from_keywords
from skeljax.skeleton import ClipInfo, Layout
from skeljax.skeleton.clip import fields_of

VERSION = 2  # raise it when the format changes, and keep the older versions opening
INDEX = "skeljax-store.jsonl"  # a line with the version, the `Stamp` and checksums, then a line with the clips
POSES = "poses.float32"
MARKS = "marks.uint8"
FILES = (INDEX, POSES, MARKS)
_SPOT_CHECKS = 32


class Stamp(NamedTuple):
    """Hashes of where a store's clips came from, and of all that decides what they are."""

    origin: str
    contents: str


class Streams(NamedTuple):
    """Where the rows of `Dataset.poses` and `Dataset.marks` are written as they are read."""

    poses: IO[bytes]
    marks: IO[bytes]


Fill = Callable[[Streams], Dataset]  # writes the rows, and gives the data set without them


def is_store(path: Path) -> bool:
    """Whether the path is a folder with a store's files, sound or not."""
    return path.is_dir() and any((path / name).is_file() for name in (INDEX, POSES))


def read_stamp(folder: Path) -> Stamp:
    """The stamp that the store in this folder was written with. A store of an older format is never up to date."""
    with _intact(folder), (folder / INDEX).open("rb") as index:
        head = _head(folder, index)
        return Stamp(head["origin"], head["contents"] if head["version"] == VERSION else "")


def open_store(folder: Path) -> Dataset:
    """The data set in a store, after checking the whole index, the files' sizes and a sample of the clips."""
    with _intact(folder), (folder / INDEX).open("rb") as index:
        head, body = _head(folder, index), index.read()
        if digest(body) != head["index"] or (folder / POSES).stat().st_size != head["bytes"]:
            raise ValueError
        entries, poses = json.loads(body), np.memmap(folder / POSES, "<f4", "r")
        if head["version"] == 1:
            return _open_format_1(entries, poses)
        dataset = _with_rows(_from_index(entries), poses, np.memmap(folder / MARKS, np.uint8, "r"))
        if _sample_digest(dataset) != head["sample"]:
            raise ValueError
        return dataset


def in_memory(fill: Fill) -> Dataset:
    """The data set that `write_store` would store, with nothing written to disk."""
    poses, marks = io.BytesIO(), io.BytesIO()
    dataset = fill(Streams(poses, marks))
    return _with_rows(dataset, np.frombuffer(poses.getvalue(), "<f4"), np.frombuffer(marks.getvalue(), np.uint8))


def write_store(folder: Path, stamp: Stamp, fill: Fill) -> None:
    """Makes the store appear in `folder` whole or not at all, in place of any that is there."""
    try:
        with workspace_beside(folder) as workspace:
            (draft := workspace / "new").mkdir()
            with (draft / POSES).open("w+b") as poses, (draft / MARKS).open("w+b") as marks:
                dataset = fill(Streams(poses, marks))
            (draft / INDEX).write_bytes(_index(draft, dataset, stamp))
            sync(*(draft / name for name in FILES))
            _take_place(draft, folder, workspace)
    except OSError as error:
        raise SkeljaxError(
            f"{folder}: cannot write the store ({error.strerror}); make room, or choose another folder"
        ) from None


def _take_place(draft: Path, folder: Path, workspace: Path) -> None:
    """Puts the draft in the folder's place. Another process may be doing the same, and then the first one's stays."""
    with contextlib.suppress(SkeljaxError):
        if read_stamp(folder) == read_stamp(draft) and open_store(folder):
            return
    with contextlib.suppress(FileNotFoundError):
        folder.rename(workspace / "old")
    try:
        draft.rename(folder)
    except OSError:
        if not is_store(folder):
            raise


def _index(draft: Path, dataset: Dataset, stamp: Stamp) -> bytes:
    entries = {
        "layout": dataclasses.asdict(dataset.layout),
        "options": dataclasses.asdict(dataset.options),
        "extents": dataset.extents.tolist(),
        "infos": list(map(fields_of, dataset.infos)),
        **{name: getattr(dataset, name) for name in ("classes", "recordings", "skipped", "corpus")},
        **{name: getattr(dataset, name) for name in ("read_as", "coverage", "unseen")},
    }
    body = json.dumps(entries, separators=(",", ":")).encode()
    dataset = _with_rows(dataset, np.memmap(draft / POSES, "<f4", "r"), np.memmap(draft / MARKS, np.uint8, "r"))
    checks = {"bytes": dataset.poses.nbytes, "index": digest(body), "sample": _sample_digest(dataset)}
    return json.dumps({"version": VERSION, **stamp._asdict(), **checks}).encode() + b"\n" + body


def _from_index(entries: dict[str, Any]) -> Dataset:
    """The data set without its rows."""
    layout = Layout.from_dict(entries["layout"])
    return Dataset(
        poses=np.empty((0, len(layout.joints), 3), np.float32),
        marks=np.empty((0, len(layout.joints)), np.uint8),
        extents=np.array(list(map(tuple, entries["extents"])), EXTENT),
        infos=[ClipInfo(*fields) for fields in entries["infos"]],
        layout=layout,
        classes=tuple(entries["classes"]),
        recordings={name: Extent(*extent) for name, extent in entries["recordings"].items()},
        skipped=tuple(Skipped(*pair) for pair in entries["skipped"]),
        corpus=entries["corpus"],
        read_as=entries["read_as"],
        unseen=entries["unseen"],
        coverage=entries["coverage"],
        options=from_keywords(entries["options"], ReadOptions)[0],
    )


def _open_format_1(entries: dict[str, Any], poses: np.ndarray) -> Dataset:
    """Format 1 has no marks, so every joint counts as seen, and no roles, so a second body is a partner."""

    def with_roles(extent: list[Any]) -> Extent:
        return Extent(*extent)._replace(partner=1 if extent[2] > 1 else -1)

    changes = {
        "extents": list(map(with_roles, entries["extents"])),
        "recordings": {name: with_roles(extent) for name, extent in entries["recordings"].items()},
        "read_as": entries["readings"],
        "coverage": {},
        "unseen": {},
    }
    dataset = _with_rows(_from_index(entries | changes), poses, np.full(len(poses) // 3, SURE, np.uint8))
    if any(digest(dataset[index].joints) != dataset.infos[index].digest for index in _spots(dataset)):
        raise ValueError
    return dataset


def _with_rows(dataset: Dataset, poses: np.ndarray, marks: np.ndarray) -> Dataset:
    poses = poses.reshape(-1, len(dataset.layout.joints), 3)
    return dataclasses.replace(dataset, poses=poses, marks=marks.reshape(poses.shape[:2]))


def _spots(dataset: Dataset) -> list[int]:
    return np.unique(np.linspace(0, len(dataset) - 1, _SPOT_CHECKS, dtype=int)).tolist()


def _sample_digest(dataset: Dataset) -> str:
    rows = [Extent(*extent).rows for extent in dataset.extents[_spots(dataset)].tolist()]
    return digest("".join(digest(array[part]) for part in rows for array in (dataset.poses, dataset.marks)).encode())


def _head(folder: Path, index: IO[bytes]) -> dict[str, Any]:
    head = json.loads(index.readline(1024))
    if head["version"] > VERSION:
        raise SkeljaxError(f"{folder}: the store has format version {head['version']}, not {VERSION}; upgrade skeljax")
    return head


@contextlib.contextmanager
def _intact(folder: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise SkeljaxError(f"{folder}: cannot read the store ({error.strerror})") from None
    except (OSError, ValueError, LookupError, TypeError):
        raise SkeljaxError(f"{folder}: the store is damaged; delete it and prepare it again") from None
