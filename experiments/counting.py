"""The figures of docs/counting.md: counts against the labels of public data.

    python experiments/counting.py --data=FOLDER_WITH_THE_ZIPS --ui_prmd="Segmented Movements/Vicon/Positions"

The method was developed on the parts called "development" here, and on nothing else.
"""

import csv
import io
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from absl import app, flags

from skeljax import Layout, SkeljaxError, count

DATA = flags.DEFINE_string("data", None, "The folder with repcount.zip and msrc12.zip.", required=True)
UI_PRMD = flags.DEFINE_string("ui_prmd", None, "The folder with UI-PRMD's segmented Vicon positions.")
MARKERS = Layout("markers", tuple(f"marker_{index}" for index in range(39)), tuple(range(-1, 38)))


class Take(NamedTuple):
    joints: np.ndarray
    reading: dict[str, Any]
    repetitions: int
    held_out: bool


def rows_by_file(archive: zipfile.ZipFile, table: str) -> dict[str, list[dict[str, str]]]:
    rows = defaultdict(list)
    for row in csv.DictReader(io.StringIO(archive.read(table).decode())):
        rows[row["path"]].append(row)
    return dict(sorted(rows.items()))


def repcount() -> Iterator[Take]:
    """Every third recording, in the order of their names, is for development."""
    with zipfile.ZipFile(Path(DATA.value, "repcount.zip")) as archive:
        for index, (path, rows) in enumerate(rows_by_file(archive, "repetitions.csv").items()):
            repetitions = sum(bool(row["start"]) for row in rows)
            yield Take(np.load(archive.open(path)), {"layout": "mediapipe_world"}, repetitions, index % 3 != 2)


def msrc12() -> Iterator[Take]:
    """A recording has as many repetitions as action points."""
    with zipfile.ZipFile(Path(DATA.value, "msrc12.zip")) as archive:
        for path, rows in rows_by_file(archive, "points.csv").items():
            is_even = int(rows[0]["subject"]) % 2 == 0
            yield Take(np.load(archive.open(path)), {"layout": "kinect_v1", "fps": 15}, len(rows), is_even)


def ui_prmd() -> Iterator[Take]:
    """The makers cut each take into its repetitions with no frame left out, so joining them gives the take again."""
    takes = defaultdict(list)
    for path in sorted(Path(UI_PRMD.value).glob("m*_s*_e*_positions.txt*")):
        movement, subject, *_ = path.name.split("_")
        takes[movement, int(subject[1:])].append(path)
    for (_, subject), paths in takes.items():
        z_up = np.concatenate([np.loadtxt(path, delimiter=",") for path in paths]).reshape(-1, 39, 3)
        yield Take(z_up[..., [1, 2, 0]], {"layout": MARKERS, "fps": 100}, len(paths), subject % 2 == 0)


def counted(take: Take) -> int:
    try:
        return count(take.joints, **take.reading).count
    except SkeljaxError as error:
        if "no frame has a body" not in str(error):
            raise
        return 0


def print_rows(name: str, takes: Callable[[], Iterator[Take]]) -> None:
    found, true, held_out = np.array([(counted(take), take.repetitions, take.held_out) for take in takes()]).T
    for part, chosen in (("held out", held_out == 1), ("development", held_out == 0), ("all", held_out >= 0)):
        errors = np.abs(found - true)[chosen]
        relative = errors / np.maximum(true[chosen], 1)
        figures = " | ".join(f"{values.mean():.3f}" for values in (errors == 0, errors <= 1, relative))
        print(f"| {name}, {part} | {len(errors)} | {figures} |", flush=True)


def main(_: list[str]) -> None:
    print("| Data | Recordings | Exact | Within one | Relative error |\n|---|---|---|---|---|")
    print_rows("RepCount-A", repcount)
    print_rows("MSRC-12", msrc12)
    if UI_PRMD.value:
        print_rows("UI-PRMD", ui_prmd)


if __name__ == "__main__":
    app.run(main)
