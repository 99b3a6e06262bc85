"""A data set on disk: a folder with all the poses in one raw float32 file, which is mapped, and a JSON index."""

import contextlib
import dataclasses
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from skeljax.data.dataset import EXTENT, Dataset, Skipped, digest
from skeljax.data.names import fields_of
from skeljax.data.options import ReadOptions
from skeljax.errors import SkeljaxError
from skeljax.files import sync, workspace_beside
from skeljax.options import from_keywords
from skeljax.skeleton import ClipInfo, Layout

VERSION = 1  # raise it when the format changes, or what reading and cleaning make of a file
INDEX = "skeljax-store.jsonl"  # a line of `Stamp`, then a line with the clips
POSES = "poses.float32"
_SPOT_CHECKS = 32


class Stamp(NamedTuple):
    """Hashes of where a store's clips came from, and of all that decides what they are."""

    origin: str
    contents: str


def is_store(path: Path) -> bool:
    return path.is_dir() and any((path / name).is_file() for name in (INDEX, POSES))


def read_stamp(folder: Path) -> Stamp:
    with _intact(folder), (folder / INDEX).open("rb") as index:
        head = _head(folder, index)
        return Stamp(head["origin"], head["contents"])


def open_store(folder: Path) -> Dataset:
    """Checks the whole index, the size of the poses and a sample of the clips."""
    with _intact(folder), (folder / INDEX).open("rb") as index:
        head, body = _head(folder, index), index.read()
        if digest(body) != head["index"] or (folder / POSES).stat().st_size != head["bytes"]:
            raise ValueError
        entries = json.loads(body)
        layout = Layout.from_dict(entries["layout"])
        dataset = Dataset(
            poses=np.memmap(folder / POSES, "<f4", "r").reshape(-1, len(layout.joints), 3),
            extents=np.array(list(map(tuple, entries["extents"])), EXTENT),
            infos=[ClipInfo(*fields) for fields in entries["infos"]],
            layout=layout,
            classes=tuple(entries["classes"]),
            recordings={name: tuple(extent) for name, extent in entries["recordings"].items()},
            skipped=tuple(Skipped(*pair) for pair in entries["skipped"]),
            corpus=entries["corpus"],
            readings=entries["readings"],
            options=from_keywords(entries["options"], ReadOptions)[0],
        )
        sample = (dataset[index] for index in np.linspace(0, len(dataset) - 1, _SPOT_CHECKS, dtype=int))
        if any(digest(clip.joints) != clip.info.digest for clip in sample):
            raise ValueError
        return dataset


def write_store(folder: Path, stamp: Stamp, fill: Callable[[IO[bytes]], Dataset]) -> None:
    """Makes the store appear whole or not at all, in place of any that is there. `fill` writes the poses."""
    try:
        with workspace_beside(folder) as workspace:
            (draft := workspace / "new").mkdir()
            with (draft / POSES).open("wb") as poses:
                dataset = fill(poses)
                size = poses.tell()
            (draft / INDEX).write_bytes(_index(dataset, stamp, size))
            sync(draft / POSES, draft / INDEX)
            if folder.exists():
                folder.rename(workspace / "old")
            draft.rename(folder)
    except OSError as error:
        raise SkeljaxError(
            f"{folder}: cannot write the store ({error.strerror}); make room, or choose another folder"
        ) from None


def _index(dataset: Dataset, stamp: Stamp, size: int) -> bytes:
    entries = {
        "layout": dataclasses.asdict(dataset.layout),
        "options": dataclasses.asdict(dataset.options),
        "extents": dataset.extents.tolist(),
        "infos": list(map(fields_of, dataset.infos)),
        **{name: getattr(dataset, name) for name in ("classes", "recordings", "skipped", "corpus", "readings")},
    }
    body = json.dumps(entries, separators=(",", ":")).encode()
    head = {"version": VERSION, **stamp._asdict(), "bytes": size, "index": digest(body)}
    return json.dumps(head).encode() + b"\n" + body


def _head(folder: Path, index: IO[bytes]) -> dict[str, Any]:
    head = json.loads(index.readline(1024))
    if head["version"] != VERSION:
        remedy = "upgrade skeljax" if head["version"] > VERSION else "delete it and prepare it again"
        raise SkeljaxError(f"{folder}: the store has format version {head['version']}, not {VERSION}; {remedy}")
    return head


@contextlib.contextmanager
def _intact(folder: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise SkeljaxError(f"{folder}: cannot read the store ({error.strerror})") from None
    except (OSError, ValueError, LookupError, TypeError):
        raise SkeljaxError(f"{folder}: the store is damaged; delete it and prepare it again") from None
