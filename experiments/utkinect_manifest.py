"""Writes a manifest of UTKinect-Action3D's labelled segments, from its zip or its folder.

    python experiments/utkinect_manifest.py --data=utkinect.zip --out=data/utkinect
    skeljax train --data=data/utkinect/manifest.csv --flagfile=experiments/datasets/utkinect.flags --out=runs/utkinect

The labels count in the frame numbers of each file's first column, with both ends included; a manifest counts rows.
Odd subjects are marked for training and even ones for testing.
"""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from absl import app, flags

from skeljax.errors import SkeljaxError
from skeljax.formats.files import Files

DATA = flags.DEFINE_string("data", None, "The zip or folder with actionLabel.txt and the joints files.", required=True)
OUT = flags.DEFINE_string("out", None, "The folder for manifest.csv.", required=True)

# As published, this push would contain the throw before it.
CORRECTED_STARTS = {("s03_e01", "push", 2556): 3556}


def labelled_spans(text: str) -> Iterator[tuple[str, str, int, int]]:
    """Each (recording, action, first, last). The one span that is `NaN NaN` is left out."""
    parts = re.split(r"(s\d\d_e\d\d)", text)
    for recording, lines in zip(parts[1::2], parts[2::2], strict=True):
        for action, first, last in re.findall(r"(\w+):\s*(\d+)\s+(\d+)", lines):
            yield recording, action, CORRECTED_STARTS.get((recording, action, int(first)), int(first)), int(last)


def manifest_rows(source: Path) -> Iterator[tuple[object, ...]]:
    yield "path", "label", "subject", "split", "start", "end"
    with Files() as files:
        found = {file.name: file for file in files.within(source.resolve())}
        numbers = {
            name: np.loadtxt(io.BytesIO(files.read(file)), usecols=0)
            for name, file in found.items()
            if name.startswith("joints_")
        }
        if "actionLabel.txt" not in found or len(numbers) != 20:
            raise SkeljaxError(f"{source}: expected actionLabel.txt and 20 files such as joints_s01_e01.txt")
        for recording, action, first, last in labelled_spans(files.read(found["actionLabel.txt"]).decode()):
            name, subject = f"joints_{recording}.txt", int(recording[1:3])
            rows = np.flatnonzero((numbers[name] >= first) & (numbers[name] <= last))
            yield found[name].path, action, subject, "train" if subject % 2 else "test", rows[0], rows[-1] + 1


def write_manifest(source: Path, folder: Path) -> Path:
    text, path = io.StringIO(), folder / "manifest.csv"
    csv.writer(text, lineterminator="\n").writerows(manifest_rows(source))
    if path.exists() and path.read_text("utf-8") != text.getvalue():
        raise SkeljaxError(f"{path} exists and differs; choose another --out")
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text(text.getvalue(), "utf-8")
    return path


def main(_: list[str]) -> None:
    try:
        print(write_manifest(Path(DATA.value), Path(OUT.value)))
    except SkeljaxError as error:
        raise SystemExit(str(error)) from None


if __name__ == "__main__":
    app.run(main)
