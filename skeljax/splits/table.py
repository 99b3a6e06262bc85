"""A split as a CSV table, which other runs and other tools can read."""

import csv
import io
import itertools
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jaxtyping import Shaped

from skeljax.errors import SkeljaxError, naming, readable
from skeljax.files import from_cell, write_table
from skeljax.names import split_name
from skeljax.skeleton import ClipInfo

_COLUMNS = ("name", "split", "fold", "label", "subject", "view", "digest")
_UNUSED = ("", "duplicate")
_TITLE_ROWS = 30  # that may stand above the header

Row = dict[str, str]


def write_sides(path: Path, infos: Sequence[ClipInfo], sides: Sequence[str], folds: Sequence[str]) -> None:
    """Writes a row for each clip, with its side and its fold."""
    rows = zip(infos, sides, folds, strict=True)
    write_table(path, _COLUMNS, ((i.name, side, fold, i.label, i.subject, i.view, i.digest) for i, side, fold in rows))


def read_rows(path: Path) -> list[Row]:
    """The cells of each row by the columns of `write_sides`, empty where absent, with `split` in its plain spelling."""
    with naming(path), readable("UTF-8 table"):
        text = path.read_text(encoding="utf-8-sig")
        for delimiter in ",;\t| ":  # the header alone decides it, since names may hold any of them
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            titles = ([cell.strip().lower() for cell in cells] for cells in itertools.islice(reader, _TITLE_ROWS))
            if header := next((names for names in titles if {"name", "split"} <= set(names)), None):
                return [_row(header, cells, reader.line_num) for cells in reader if any(map(str.strip, cells))]
        raise SkeljaxError("a split needs the columns name and split, as in a run's split.csv")


def locate(rows: Sequence[Row], infos: Sequence[ClipInfo]) -> list[int | None]:
    """The position among `infos` of each row's clip, or None.

    A clip is known by its name and digest, else by its digest alone, as after a renaming, else by its name alone.
    """
    by_name = {_spelling(info.name): index for index, info in enumerate(infos)}
    named = [by_name.get(_spelling(row["name"])) for row in rows]
    found = [
        index if index is not None and row["digest"] in ("", infos[index].digest) else None
        for index, row in zip(named, rows, strict=True)
    ]
    free = defaultdict(list)
    for index in sorted(set(range(len(infos))).difference(found), reverse=True):
        free[infos[index].digest].append(index)
    for position, row in enumerate(rows):
        if found[position] is None and row["digest"] and free[row["digest"]]:
            found[position] = free[row["digest"]].pop()
    taken = set(found)
    return [name if index is None and name not in taken else index for index, name in zip(found, named, strict=True)]


def read_sides(path: Path, infos: Sequence[ClipInfo]) -> Shaped[np.ndarray, " clips"]:
    """The side that the table gives each clip. One that it does not name is unused."""
    rows, sides = read_rows(path), np.full(len(infos), "", object)
    for row, index in zip(rows, locate(rows, infos), strict=True):
        if index is None:
            if row["split"] in _UNUSED:
                continue
            raise SkeljaxError(
                f"{path} names {row['name']!r}, which the data lacks; its clips have names like {infos[0].name}"
            )
        if sides[index] not in ("", row["split"]):
            raise SkeljaxError(f"{path} puts {row['name']!r} on two sides; name each clip once")
        sides[index] = row["split"]
    return sides


def _row(header: list[str], cells: list[str], line: int) -> Row:
    row = dict.fromkeys(_COLUMNS, "") | {
        name: from_cell(cell.strip()) for name, cell in zip(header, cells, strict=False)
    }
    side = row["split"].lower()
    with naming(f"line {line}"):
        return row | {"split": side if side in _UNUSED else split_name(side)}


def _spelling(name: str) -> str:
    """A name as it comes back from a table, whichever system wrote it."""
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode()).replace("\\", "/").strip()
