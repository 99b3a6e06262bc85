"""Writes manifests of UR Fall: whole clips labelled `fall` or `daily`, and the timed falls for a detector.

    python experiments/ur_fall_manifest.py --data=ur-fall.zip --out=data/ur-fall
    skeljax train --data=data/ur-fall/clips.csv --folds=5 --out=runs/ur-fall

The zip or folder holds the videos and a `manifest.csv` of their falls and folds. The folds share people and rooms.
"""

import csv
import io
from pathlib import Path

from absl import app, flags

from skeljax.errors import SkeljaxError
from skeljax.formats.files import Files

DATA = flags.DEFINE_string("data", None, "The zip or folder with manifest.csv and videos/.", required=True)
OUT = flags.DEFINE_string("out", "data/ur-fall", "The folder for clips.csv and segments.csv.")
POSES = flags.DEFINE_string("poses", None, "Name the files that `skeljax poses DATA` wrote here, not the videos.")


def timed_rows(source: Path) -> list[dict[str, str]]:
    """The rows of the data's own manifest: path, label (`fall` or `none`), start, end and fold."""
    with Files() as files:
        if (manifest := files.find(source / "manifest.csv")) is None:
            raise SkeljaxError(f"{source}: expected a manifest.csv beside the videos")
        return list(csv.DictReader(io.StringIO(files.read(manifest).decode())))


def write_manifests(source: Path, folder: Path, poses: Path | None = None) -> list[Path]:
    segments = timed_rows(source)
    for row in segments:
        path = (poses / row["path"]).with_suffix(".npz") if poses else source / row["path"]
        row["path"] = path.resolve().as_posix()
    clips = [
        {"path": row["path"], "label": "fall" if row["label"] == "fall" else "daily", "fold": row["fold"]}
        for row in segments
    ]
    return [_write(folder / "clips.csv", clips), _write(folder / "segments.csv", segments)]


def _write(path: Path, rows: list[dict[str, str]]) -> Path:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([rows[0], *(row.values() for row in rows)])
    if path.exists() and path.read_text("utf-8") != text.getvalue():
        raise SkeljaxError(f"{path} exists and differs; choose another --out")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text.getvalue(), "utf-8")
    return path


def main(_: list[str]) -> None:
    try:
        print(*write_manifests(Path(DATA.value), Path(OUT.value), POSES.value and Path(POSES.value)), sep="\n")
    except SkeljaxError as error:
        raise SystemExit(str(error)) from None


if __name__ == "__main__":
    app.run(main)
