"""A split as a CSV table, which other runs and other tools can read."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jaxtyping import Shaped

from skeljax.errors import SkeljaxError, naming, readable
from skeljax.files import as_text, write_table
from skeljax.formats.tables.delimited import find_header, split_rows
from skeljax.names import split_name
from skeljax.skeleton import ClipInfo

_UNUSED = ("", "duplicate")


def write_sides(
    path: Path, infos: Sequence[ClipInfo], sides: Shaped[np.ndarray, " clips"], folds: Shaped[np.ndarray, " clips"]
) -> None:
    rows = zip(infos, sides, folds, strict=True)
    write_table(
        path,
        ("name", "split", "fold", "label", "subject", "view", "digest"),
        ((info.name, side, fold, info.label, info.subject, info.view, info.digest) for info, side, fold in rows),
    )


def read_rows(path: Path) -> list[dict[str, str]]:
    """The cells of each row by their column, with `split` in its plain spelling."""
    with naming(path):
        with readable("UTF-8 table"):
            rows = split_rows(path.read_text(encoding="utf-8-sig"))
        if not (header := find_header(rows, "name", "split")):
            raise SkeljaxError("a split needs the columns name and split, as in a run's split.csv")
        records = []
        for line, cells in rows:
            record = dict(itertools.zip_longest(header, map(str.strip, cells), fillvalue=""))
            side = record["split"].lower()
            with naming(f"line {line}"):
                records.append(record | {"split": side if side in _UNUSED else split_name(side)})
    return records


def read_sides(path: Path, infos: Sequence[ClipInfo], *, only: str = "") -> Shaped[np.ndarray, " clips"]:
    """The side that the table gives each clip. One that it does not name, or that is not on side `only`, is unused."""
    positions = {spell(info.name).strip(): index for spell in (str, as_text) for index, info in enumerate(infos)}
    sides = np.full(len(infos), "", object)
    for row in (row for row in read_rows(path) if only in ("", row["split"])):
        position = positions.get(row["name"], positions.get(row["name"].replace("\\", "/")))
        if position is None:
            if row["split"] in _UNUSED:
                continue
            raise SkeljaxError(
                f"{path} names {row['name']!r}, which the data lacks; its clips are like {infos[0].name}"
            )
        if sides[position] not in ("", row["split"]):
            raise SkeljaxError(f"{path} puts {row['name']!r} on two sides; name each clip once")
        sides[position] = row["split"]
    return sides


def digests_on(path: Path, *sides: str) -> set[str]:
    """The digests of the clips that a run's table has on these sides."""
    return {row.get("digest", "") for row in read_rows(path) if row["split"] in sides} - {""}
