"""C3D, the markers' file of motion capture systems."""

import dataclasses
import functools
import re
import warnings
from collections import defaultdict
from typing import Any

import numpy as np
from jaxtyping import Float

from skeljax.errors import SkeljaxError, readable
from skeljax.formats.handle import Handle
from skeljax.formats.named import from_named_joints, upright_axis
from skeljax.limits import FASTEST, SLOWEST, check_shape
from skeljax.skeleton.recording import Recording

_METRES = {"mm": 0.001, "cm": 0.01, "m": 1.0, "in": 0.0254}
# The parameters that list which points are a model's results, and no places.
_RESULTS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS")
_UNLABELLED = re.compile(r"\*?\d*|(unlabell?ed|unnamed|new).?\d+", re.IGNORECASE)


def parse_c3d(handle: Handle) -> Recording:
    """The labelled markers of the subject who has the most, and of any others who wear the same set."""
    with readable("C3D file"), handle.open() as stream, warnings.catch_warnings(action="ignore"):
        reader = _lenient_reader()(stream)
        frames, count, fps = int(reader.frame_count), int(reader.point_used), float(reader.point_rate)
        if not frames > 0 < count:
            raise SkeljaxError("it has no markers, and analog channels are not read")
        if not SLOWEST <= fps <= FASTEST:
            raise SkeljaxError(f"its POINT:RATE, {fps:g}, is not a frame rate")
        check_shape(frames, 1, count)
        points, markers = _points(reader, frames, count), _markers(reader, count)
        unit, vertical = (_text(reader, name).lower() for name in ("UNITS", "Y_SCREEN"))
    names, values, others = _bodies(markers, points)
    up = upright_axis(values[:, 0], {"+y": "y", "-y": "-y", "-z": "-z"}.get(vertical, "z"))
    recording = from_named_joints(names, values, "xyz", handle.options, fps=fps, up=up, unit=_METRES.get(unit, 0.001))
    reading = f"C3D: markers, {handle.options.up_axis or up} up" + (f"; without {', '.join(others)}" if others else "")
    ids = np.broadcast_to(np.arange(values.shape[1]), values.shape[:2])
    return dataclasses.replace(recording, ids=ids, read_as=reading)


@functools.cache
def _lenient_reader() -> Any:
    """The library's reader, without its refusals of flaws that real systems' files have and that harm no marker."""
    import c3d

    class Reader(c3d.Reader):
        def add_group(self, *arguments: Any, **keywords: Any) -> Any:
            """Vicon Nexus writes some parameters twice, as `BodyMass` and `Bodymass`."""
            group = super().add_group(*arguments, **keywords)
            add = group.add_param
            group.add_param = lambda name, **contents: group.get(name) or add(name, **contents)
            return group

        @property
        def analog_per_frame(self) -> int:
            return int(self.header.analog_count) // max(int(self.analog_used), 1)

        def _check_metadata(self) -> None:
            if self.header.point_count != self.point_used or self.header.analog_count % max(self.analog_used, 1):
                raise ValueError("its header and its parameters disagree on the size of a frame")

    return Reader


def _points(reader: Any, frames: int, count: int) -> Float[np.ndarray, "frames points 3"]:
    """With NaN where the residual is negative, which marks a point that was not seen."""
    rows, done = np.empty((frames, count, 5), np.float32), 0
    for done, (_, points, _) in enumerate(reader.read_frames(copy=False, analog_transform=False), 1):
        rows[done - 1] = points
    if done < max(frames - 1, 1):  # writers that count from 0 claim one too many
        raise SkeljaxError(f"the file ends after {done:,} of its {frames:,} frames; copy it again")
    return np.where(rows[:done, :, 3:4] < 0, np.nan, rows[:done, :, :3])


def _text(reader: Any, name: str) -> str:
    parameter = reader.get(f"POINT:{name}")
    return parameter.string_value.strip("\0 ") if parameter else ""


def _texts(reader: Any, name: str) -> list[str]:
    parameter = reader.get(f"POINT:{name}")
    return [text.strip("\0 ") for text in parameter.string_array.ravel()] if parameter and parameter.bytes else []


def _markers(reader: Any, count: int) -> dict[str, int]:
    """The index of each labelled marker among the points. One parameter holds at most 255 labels."""
    labels = [label for part in ("", *range(2, count // 255 + 2)) for label in _texts(reader, f"LABELS{part}")][:count]
    results = {label for name in _RESULTS for label in _texts(reader, name)}
    markers: dict[str, int] = {}
    for index, label in enumerate(labels):
        if label not in results and not _UNLABELLED.fullmatch(label):
            markers.setdefault(label, index)
    if not markers:
        raise SkeljaxError("none of its markers has a label; label them in the capture software")
    return markers


def _bodies(
    markers: dict[str, int], points: Float[np.ndarray, "frames points 3"]
) -> tuple[list[str], Float[np.ndarray, "frames bodies markers 3"], list[str]]:
    """The markers' names, each body's markers, and the subjects that are left out, such as props."""
    subjects: dict[str, dict[str, int]] = defaultdict(dict)
    for label, index in markers.items():
        subject, _, name = label.rpartition(":")
        subjects[subject][name] = index
    names = max((list(own) for own in subjects.values()), key=len)
    bodies = {subject: own for subject, own in subjects.items() if 2 * len(own.keys() & names) > len(names)}
    check_shape(len(points), len(bodies), len(names))
    columns = np.array([[own.get(name, -1) for name in names] for own in bodies.values()])
    values = points[:, columns]
    values[:, columns < 0] = np.nan
    return names, values, [subject or "the markers of no subject" for subject in subjects if subject not in bodies]
