"""Clips that have a file for each frame: OpenPose's JSON, and the arrays of the MediaPipe Holistic tutorials."""

import dataclasses
import io
import re
from collections.abc import Iterator

import numpy as np

from skeljax.errors import SkeljaxError, naming, readable
from skeljax.formats.axes import arrange
from skeljax.formats.documents import estimators_file, load_json
from skeljax.formats.estimators import from_openpose
from skeljax.formats.files import File
from skeljax.formats.frames import numbered_places
from skeljax.formats.handle import Handle
from skeljax.formats.stored import read_npy_header
from skeljax.limits import check_shape, check_size
from skeljax.skeleton import builtin_layouts
from skeljax.skeleton.clip import DEFAULT_FPS
from skeljax.skeleton.recording import Recording

_OPENPOSE = re.compile(rb'"people"\s*:\s*\[\s*(\]|\{[^}]{0,200}"pose_keypoints)')
_HAND_ROWS = {63: "mediapipe_hand", 126: "mediapipe_hands"}  # what the tutorials save when they keep only the hands


def frame_number(name: str) -> tuple[str, int] | None:
    """What the names of one clip's files begin with, and this one's number. None for a name without a number.

    >>> frame_number("wave_000000000012_keypoints.json"), frame_number("7.npy"), frame_number("wave.npy")
    (('wave', 12), ('', 7), None)
    """
    stem = name.removesuffix(".gz").rpartition(".")[0].removesuffix("_keypoints")
    start = stem.rstrip("0123456789")
    return (start.rstrip("_-. "), int(stem[len(start) :])) if 0 < len(stem) - len(start) < 19 else None


def frame_contents(handle: Handle) -> tuple[list[int], Iterator[tuple[File, bytes]]]:
    """The number of each of a clip's files, in order, and each file with its bytes."""
    check_shape(len(handle.file.frames))

    def contents() -> Iterator[tuple[File, bytes]]:
        size = 0
        for file in handle.file.frames:
            data = handle.files.read(file)
            check_size(size := size + len(data))  # they may be compressed
            yield file, data

    return [(frame_number(file.name) or ("", 0))[1] for file in handle.file.frames], contents()


def is_openpose_frame(head: bytes) -> bool:
    """Whether a JSON file that begins so is one frame of OpenPose's."""
    return head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{") and bool(_OPENPOSE.search(head))


def parse_openpose_frames(handle: Handle) -> Recording:
    """The files `VIDEO_000000000000_keypoints.json` and onwards."""
    numbers, contents = frame_contents(handle)
    frames = []
    for file, data in contents:
        with naming(file.name):
            frames.append(frame := load_json(data))
            if not isinstance(frame, dict) or not isinstance(frame.get("people"), list):
                raise SkeljaxError("not a frame of OpenPose's: it has no list of people")
    with estimators_file():
        return from_openpose(frames, handle, numbers)


def is_array_frame(head: bytes) -> bool:
    """Whether a `.npy` file that begins so holds a single row of coordinates."""
    try:
        with readable():
            shape, _, dtype = read_npy_header(io.BytesIO(head))
    except SkeljaxError:
        return False
    return len(shape) == 1 and dtype.kind == "f"


def parse_array_frames(handle: Handle) -> Recording:
    """The files `0.npy`, `1.npy` and onwards, each a row of one frame's values."""
    numbers, contents = frame_contents(handle)
    rows: list[np.ndarray] = []
    for file, data in contents:
        with naming(file.name), readable(".npy file of numbers"):
            shape, _, dtype = read_npy_header(stream := io.BytesIO(data))
            if len(shape) != 1 or dtype.kind not in "fiu" or (rows and shape != rows[0].shape):
                raise SkeljaxError(f"its shape, {shape}, is not that of the clip's other frames")
            rows.append(np.frombuffer(data, dtype, shape[0], stream.tell()))
    (places, stride), width, layout = numbered_places(numbers, 0), len(rows[0]), handle.layout
    check_shape(places[-1] + 1, 1, width // 4)
    table = np.zeros((places[-1] + 1, width), np.float32)
    for place, row in zip(places, rows, strict=True):
        table[place] = row
    if width in _HAND_ROWS and not (layout and width % len(layout.joints) == 0):
        layout = builtin_layouts()[_HAND_ROWS[width]]
    recording = arrange(table, ("frames", "values"), layout, handle.options)
    return dataclasses.replace(recording, fps=(handle.options.fps or DEFAULT_FPS) / stride)
