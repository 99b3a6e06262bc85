"""A synthetic file of each format that is no text table, with the bare parse that its reader is measured against."""

import gzip
import json
import pickle
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import c3d
import h5py
import numpy as np
import scipy.io

from skeljax.formats.options import ReadOptions
from tests.formats import writers
from tests.people import save

KINECT = ReadOptions(layout="kinect_v2")
CLIP_FRAMES = 100  # in a data set, which has as many clips as a recording has frames


class Case(NamedTuple):
    path: Path
    bare: Callable[[], object]  # the library's parse of the same bytes, from the disk
    options: ReadOptions = ReadOptions()


def _metres(frames: int, joints: int = 25) -> np.ndarray:
    rng = np.random.default_rng(0)
    return (rng.normal([0, 0, 3], 0.3, (joints, 3)) + rng.normal(0, 0.01, (frames, 1, joints, 3))).astype(np.float32)


def _pixels(frames: int, joints: int) -> np.ndarray:
    """Two people, to the six digits that the estimators write."""
    return np.random.default_rng(0).uniform([100, 100, 0], [900, 700, 1], (frames, 2, joints, 3)).round(3)


def _file(name: str, write: Callable[[int], Any], parse: Callable[[Path], object], options: ReadOptions) -> Callable:
    def case(folder: Path, frames: int) -> Case:
        path = save(folder / name, write(frames))
        return Case(path, lambda: parse(path), options)

    return case


def _clip(name: str, parse: Callable[[Path], object]) -> Callable:
    return _file(name, lambda frames: writers.WRITERS[name](_metres(frames)), parse, KINECT)


def _estimator(write: Callable[[int], str]) -> Callable:
    return _file("a.json", write, _json, ReadOptions())


def _json(path: Path) -> object:
    return json.loads(path.read_bytes())


def _npz(path: Path) -> object:
    with np.load(path) as arrays:
        return dict(arrays)


def _hdf5(key: str) -> Callable[[Path], object]:
    def parse(path: Path) -> object:
        with h5py.File(path) as file:
            return file[key][()]

    return parse


def _c3d(path: Path) -> object:
    with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        return [points for _, points, _ in c3d.Reader(stream).read_frames()]


def _bvh(frames: int) -> str:
    """A trunk with four limbs: 31 joints, as in CMU's files."""
    rng, parents = np.random.default_rng(0), [joint - 1 if joint % 6 != 1 else 0 for joint in range(31)]
    return writers.bvh(rng.normal(0, 9, (31, 3)), ["ZXY"] * 31, rng.normal(0, 30, (frames, 96)), parents=parents)


def _motion(path: Path) -> object:
    return np.loadtxt(path.read_bytes().partition(b"Frame Time")[2].splitlines()[1:])


def _openpose(folder: Path, frames: int) -> Case:
    texts = map(writers.openpose_frame, _pixels(frames, 25))
    paths = [save(folder / f"a_{frame:012}_keypoints.json", text) for frame, text in enumerate(texts)]
    return Case(folder, lambda: list(map(_json, paths)))


def _holistic(folder: Path, frames: int) -> Case:
    paths = [save(folder / f"{n}.npy", row) for n, row in enumerate(np.random.default_rng(0).random((frames, 1662)))]
    return Case(folder, lambda: list(map(np.load, paths)), ReadOptions(image_size="640x480"))


def _stgcn(folder: Path, clips: int) -> Case:
    clip = np.concatenate([_metres(CLIP_FRAMES), np.zeros((CLIP_FRAMES, 1, 25, 3), np.float32)], 1)
    path = save(folder / "train_data.npy", np.stack([clip.transpose(3, 0, 2, 1)] * clips))
    labels = save(folder / "train_label.pkl", pickle.dumps(([f"clip{n}" for n in range(clips)], [0] * clips)))
    return Case(path, lambda: (np.load(path), pickle.loads(labels.read_bytes())))


def _ctrgcn(clips: int) -> bytes:
    rows = np.pad(_metres(CLIP_FRAMES).reshape(CLIP_FRAMES, 75), ((0, 0), (0, 75)))
    x, y = np.stack([rows] * (clips // 2)), np.eye(60)[np.arange(clips // 2) % 60]
    return writers.written(lambda file: np.savez(file, x_train=x, y_train=y, x_test=x, y_test=y))


def _pyskl(clips: int) -> bytes:
    keypoints = _metres(CLIP_FRAMES).swapaxes(0, 1).astype(np.float16)
    return pickle.dumps([{"frame_dir": f"clip{n}", "label": 0, "keypoint": keypoints.copy()} for n in range(clips)])


CASES: dict[str, Callable[[Path, int], Case]] = {
    "JSON array": _clip("a.json", _json),
    "JSON lines": _clip("a.jsonl", lambda path: list(map(json.loads, path.read_bytes().splitlines()))),
    "JSON, gzipped": _file(
        "a.json.gz",
        lambda frames: gzip.compress(writers.WRITERS["a.json"](_metres(frames))),
        lambda path: json.loads(gzip.decompress(path.read_bytes())),
        KINECT,
    ),
    "OpenPose folder": _openpose,
    "AlphaPose": _estimator(lambda frames: writers.alphapose(_pixels(frames, 17) + 1e-11)),  # it writes every digit
    "MMPose": _estimator(lambda frames: writers.mmpose(_pixels(frames, 17) + 1e-11)),
    "Azure Kinect": _estimator(lambda frames: writers.azure(1000 * _metres(frames, 32))),
    "Kinetics-skeleton": _estimator(lambda frames: writers.kinetics((_pixels(frames, 18) / [1e3, 1e3, 1]).round(3))),
    "Holistic folder": _holistic,
    "BVH": _file("a.bvh", _bvh, _motion, ReadOptions()),
    "C3D": _file(
        "a.c3d",
        lambda frames: writers.markers([f"M{n}" for n in range(39)], 1000 * _metres(frames, 39)[:, 0]),
        _c3d,
        ReadOptions(),
    ),
    ".npy": _clip("a.npy", np.load),
    ".npz, compressed": _clip("a.npz", _npz),
    ".mat": _clip("a.mat", scipy.io.loadmat),
    "MATLAB 7.3": _clip("v73.mat", _hdf5("pose")),
    "HDF5": _clip("a.h5", _hdf5("take/pose")),
    "ST-GCN data set": _stgcn,
    "CTR-GCN data set": _file("a.npz", _ctrgcn, _npz, ReadOptions()),
    "pyskl data set": _file("a.pkl", _pyskl, lambda path: pickle.loads(path.read_bytes()), KINECT),
}
