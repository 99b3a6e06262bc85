"""A synthetic table of each kind, with the bare parse that its reader is measured against."""

import io
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from openpyxl import Workbook
from python_calamine import CalamineWorkbook

from reader_cases import KINECT, Case
from skeljax import load_layout
from skeljax.data.synthetic import perform
from skeljax.formats.options import DEFAULT_OPTIONS, ReadOptions

Rows = list[list[Any]]
JOINTS = load_layout("kinect_v2").joints
NAMES = [f"{joint}_{axis}" for joint in JOINTS for axis in "xyz"]
MARKERS = [cell for joint in JOINTS for cell in (joint, "", "")]
DEEPLABCUT = [
    ["scorer", *["DLC"] * 75],
    ["bodyparts", *np.repeat(JOINTS, 3)],
    ["coords", *["x", "y", "likelihood"] * 25],
]
TRC = [["PathFileType", 4], ["DataRate", "Units"], [30, "m"], ["Frame#", "Time", *MARKERS], ["", "", *"XYZ" * 25]]
VICON = [["Trajectories"], [100], ["", "", *MARKERS], ["Frame", "Sub Frame", *"XYZ" * 25], ["", "", *["mm"] * 75]]
MOTIVE = [
    ["Format Version", 1.23, "Export Frame Rate", 30, "Length Units", "Meters"],
    [],
    ["", "Type", *["Marker"] * 75],
    ["", "Name", *np.repeat(JOINTS, 3)],
    ["", "", *["Position"] * 75],
    ["Frame", "Time (Seconds)", *"XYZ" * 25],
]


def _metres(frames: int) -> np.ndarray:
    wave = perform(23, 1)[:, 0]
    return np.concatenate([wave, wave[::-1]] * (frames // len(wave) + 1))[:frames]


def _fractions(frames: int) -> np.ndarray:
    """x, y and a confidence."""
    poses = _metres(frames)
    return np.dstack([0.5 + (poses[..., :2] - poses[0, 0, :2]) * [0.2, -0.35], np.full(poses.shape[:2], 0.93)])


def _decimals(values: np.ndarray) -> Rows:
    return [[f"{value:.6f}" for value in row] for row in values.reshape(len(values), -1).tolist()]


def _timed(frames: int) -> Rows:
    return [[frame, f"{frame / 30:.4f}", *row] for frame, row in enumerate(_decimals(_metres(frames)))]


def _labelled(frames: int) -> Rows:
    return [[*row, "wave"] for row in _decimals(_metres(frames))]


def _two_people(frames: int) -> Rows:
    poses = _metres(frames)[:, None] + np.array([[[0, 0, 0]], [[2, 0, 0]]])
    return [[at // 2, at % 2, *row] for at, row in enumerate(_decimals(poses.reshape(2 * frames, -1)))]


def _landmarks(frames: int) -> Rows:
    """With all the digits that Python prints, as MediaPipe's tutorials save them."""
    points = _fractions(frames)[:, np.arange(33) % 25].reshape(-1, 3).astype(np.float32)
    return [[at // 33, at % 33, *point] for at, point in enumerate(points.tolist())]


def _pixels(frames: int) -> Rows:
    return [[frame, *row] for frame, row in enumerate(_decimals(_fractions(frames) * [1280, 720, 1]))]


def _millimetres(frames: int) -> Rows:
    rows = _decimals(_metres(frames)[..., [0, 2, 1]] * [1000, -1000, 1000])
    return [[frame, 0, *row] for frame, row in enumerate(rows)]


def _with_gaps(frames: int) -> Rows:
    return [row if at % 10 else [*row[:8], "", "", "", *row[11:]] for at, row in enumerate(_millimetres(frames))]


def _write(path: Path, rows: Iterable[Sequence[Any]], delimiter: str) -> Path:
    path.write_text("".join(delimiter.join(map(str, row)) + "\n" for row in rows))
    return path


def _load(path: Path, **settings: Any) -> np.ndarray:
    return np.loadtxt(io.BytesIO(path.read_bytes()), **settings)


def _text(
    header: Rows,
    rows: Callable[[int], Rows],
    options: ReadOptions = DEFAULT_OPTIONS,
    delimiter: str = ",",
    **settings: Any,
) -> Callable[[Path, int], Case]:
    """`settings` are what `np.loadtxt` needs beside the delimiter and the header's length."""

    def case(folder: Path, frames: int) -> Case:
        path = _write(folder / "table.csv", header + rows(frames), delimiter)
        return Case(path, lambda: _load(path, skiprows=len(header), delimiter=delimiter, **settings), options)

    return case


def _workbook(folder: Path, frames: int) -> Case:
    book, path = Workbook(), folder / "table.xlsx"
    for row in [["frame", "time", *NAMES], *np.array(_timed(frames), float).tolist()]:
        book.active.append(row)
    book.save(path)

    def bare() -> object:
        opened = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
        return opened.get_sheet_by_index(0, load_merged_cells=False).to_python()

    return Case(path, bare)


def _yolo(folder: Path, frames: int) -> Case:
    (labels := folder / "take").mkdir(exist_ok=True)
    points = _fractions(frames)[:, :17]
    low, high = points[..., :2].min(1), points[..., :2].max(1)
    rows = _decimals(np.hstack([(low + high) / 2, high - low, points.reshape(frames, -1)]))
    paths = [_write(labels / f"take_{at}.txt", [[0, *row]], " ") for at, row in enumerate(rows, 1)]
    return Case(labels, lambda: [_load(path) for path in paths])


CASES: dict[str, Callable[[Path, int], Case]] = {
    "table, named columns": _text([["frame", "time", *NAMES]], _timed),
    "table, bare columns": _text([], lambda frames: _decimals(_metres(frames)), KINECT, " "),
    "table, a class in each row": _text([[*NAMES, "class"]], _labelled, usecols=range(75)),
    "table, two people": _text([["frame", "person", *NAMES]], _two_people),
    "MediaPipe, a joint in each row": _text(
        [["frame", "landmark", "x", "y", "visibility"]],
        _landmarks,
        ReadOptions("mediapipe_image", image_size="1280x720"),
    ),
    "DeepLabCut": _text(DEEPLABCUT, _pixels),
    "TRC": _text(TRC, _timed, delimiter="\t"),
    "Vicon": _text(VICON, _millimetres),
    "Vicon, with gaps": _text(VICON, _with_gaps, converters=lambda cell: float(cell or "nan")),
    "OptiTrack": _text(MOTIVE, _timed),
    "workbook": _workbook,
    "YOLO, a file a frame": _yolo,
}
