"""The weights of BlazePose, which Google publishes under the Apache License 2.0."""

import functools
import hashlib
import http.client
import logging
import os
import urllib.error
import urllib.request
import zipfile
from pathlib import Path
from typing import NamedTuple

from skeljax.cache import required_cache_folder
from skeljax.errors import SkeljaxError, naming, readable
from skeljax.files import digest, whole_file
from skeljax.limits import check_size

URL = (
    "https://storage.googleapis.com/mediapipe-models/pose_landmarker/"
    "pose_landmarker_full/float16/1/pose_landmarker_full.task"
)
SHA256 = "5134a3aad27a58b93da0088d431f366da362b44e3ccfbe3462b3827a839011b1"
IN_BUNDLE = ("pose_detector.tflite", "pose_landmarks_detector.tflite")
IN_FOLDER = ("pose_detection.tflite", "pose_landmark_full.tflite")
MAX_BYTES = 64 * 2**20  # twice the largest bundle that Google publishes

logger = logging.getLogger(__name__)


class Weights(NamedTuple):
    """The two networks as TFLite files, and a digest of both."""

    detector: bytes
    landmarks: bytes
    digest: str


def load_weights(pose_model: str | None = None) -> Weights:
    """The weights at `pose_model`, or else at `$SKELJAX_POSE_MODEL`, or else the makers', downloaded once.

    Args:
        pose_model: A `.task` bundle, or a folder with the two files of `IN_FOLDER`.
    """
    given = pose_model or os.environ.get("SKELJAX_POSE_MODEL")
    path = Path(given).expanduser() if given else _makers_bundle()
    if not path.exists():
        raise SkeljaxError(f"the pose model {path} does not exist; give a .task bundle or a folder of .tflite files")
    with naming(path), readable("pose model"):
        files = [path / name for name in IN_FOLDER] if path.is_dir() else [path]
        if not all(file.is_file() for file in files):
            raise SkeljaxError(f"a folder of pose weights must hold {' and '.join(IN_FOLDER)}")
        return _read(*((file, file.stat().st_mtime_ns) for file in files))


@functools.lru_cache(maxsize=1)
def _read(*dated_files: tuple[Path, int]) -> Weights:
    """One bundle, or two networks. The dates only renew the cache."""
    files = [file for file, _ in dated_files]
    check_size(sum(file.stat().st_size for file in files), MAX_BYTES)
    if len(files) == 2:
        detector, landmarks = map(Path.read_bytes, files)
    else:
        with zipfile.ZipFile(files[0]) as bundle:
            check_size(sum(bundle.getinfo(name).file_size for name in IN_BUNDLE), MAX_BYTES)
            detector, landmarks = map(bundle.read, IN_BUNDLE)
    return Weights(detector, landmarks, digest(detector + landmarks))


def _makers_bundle() -> Path:
    path = required_cache_folder("weights") / URL.rpartition("/")[2]
    if not path.exists():
        _download(path)
    elif hashlib.sha256(path.read_bytes()).hexdigest() != SHA256:
        raise SkeljaxError(f"{path} is not the file at {URL}; delete it, or name it with --pose_model")
    return path


def _download(path: Path) -> None:
    remedy = f"fetch {URL} and put it at {path}, or name your copy with --pose_model"
    try:
        with urllib.request.urlopen(URL, timeout=20) as response:
            logger.info("Downloading BlazePose (Google, Apache License 2.0; 9 MB) to %s", path)
            content = response.read(MAX_BYTES)
    except (OSError, http.client.HTTPException) as error:
        if isinstance(error, urllib.error.HTTPError):  # it holds the connection
            error.close()
        raise SkeljaxError(f"cannot download the pose model ({getattr(error, 'reason', error)}); {remedy}") from None
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise SkeljaxError(f"the pose model that was downloaded has the wrong SHA-256; {remedy}")
    with whole_file(path) as draft:
        draft.write_bytes(content)
