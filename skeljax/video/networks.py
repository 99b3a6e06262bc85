"""BlazePose's two networks on LiteRT: one finds people, and the other finds the joints of one person."""

import contextlib
import os
import re
import tempfile
import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from jaxtyping import Float
from PIL import Image

from skeljax.errors import SkeljaxError, readable
from skeljax.files import redirected
from skeljax.video.regions import Box, Region
from skeljax.video.weights import Weights

JOINTS = 33
_POINTS = 39  # the joints, two points that give the next region, and four that are not used
_DETECTOR_PIXELS, _LANDMARK_PIXELS, _HEAT_PIXELS = 224, 256, 64
_ANCHORS = np.array(
    [
        ((x + 0.5) / cells, (y + 0.5) / cells)
        for cells, anchors_a_cell in ((28, 2), (14, 2), (7, 6))
        for y, x, _ in np.ndindex(cells, cells, anchors_a_cell)
    ]
)
_SAME_FACE = 0.3  # intersection over union
_STDERR_LOCK = threading.Lock()


class Sighting(NamedTuple):
    """What the landmark network makes of a region."""

    score: float  # the probability that a person is there
    joints: Float[np.ndarray, "33 4"]  # x, y and depth in pixels, and the probability that the joint is visible
    region: Region  # the one that fits this pose

    @property
    def box(self) -> Box:
        """Around the joints."""
        return np.array([self.joints[:, :2].min(0), self.joints[:, :2].max(0)])

    def overlaps(self, other: "Sighting") -> bool:
        """Whether most of the smaller body lies within the larger, so that the two are one."""
        low, high = np.stack([self.box, other.box], 1)
        return bool((high.min(0) - low.max(0)).clip(0).prod() >= 0.6 * (high - low).prod(-1).min())


class Networks:
    """Both networks, ready to run on `threads` threads. One instance serves one picture at a time."""

    def __init__(self, weights: Weights, threads: int = 1) -> None:
        with readable("pose model"):
            self._detector = _Network(weights.detector, (len(_ANCHORS), len(_ANCHORS) * 12), threads)
            self._landmarks = _Network(weights.landmarks, (1, _POINTS * 5, _POINTS * _HEAT_PIXELS**2), threads)

    def detect(self, picture: Image.Image, view: Region, gain: float = 1.0) -> list[tuple[float, Region]]:
        """The probability and the region of each person in `view`, the likeliest first. `gain` brightens it."""
        pixels = np.minimum(view.crop(picture, _DETECTOR_PIXELS) * np.float32(gain / 127.5), 2) - 1
        logits, offsets = self._detector(pixels)
        likely = np.flatnonzero(logits >= 0)
        # Each anchor gives a face's centre and size, and then the two points of `Region.of_body`.
        points = offsets.reshape(-1, 6, 2)[likely, :4] / _DETECTOR_PIXELS
        points[:, (0, 2, 3)] += _ANCHORS[likely, None]
        return [(score, Region.of_body(*view.to_picture(mean[2:]))) for score, mean in _merged(points, logits[likely])]

    def locate(self, picture: Image.Image, region: Region, gain: float = 1.0) -> Sighting:
        """The joints of the person who fills `region`."""
        pixels = np.minimum(region.crop(picture, _LANDMARK_PIXELS) * np.float32(gain / 255), 1)
        score, values, heat = self._landmarks(pixels)
        values = values.reshape(_POINTS, 5)
        places = region.to_picture(_refined(values[:, :2] / _LANDMARK_PIXELS, heat.reshape(_HEAT_PIXELS, -1, _POINTS)))
        joints = np.column_stack([places, values[:, 2] * region.side / _LANDMARK_PIXELS, _sigmoid(values[:, 3])])
        return Sighting(float(score[0]), joints[:JOINTS], Region.of_body(*places[JOINTS : JOINTS + 2]))


class _Network:
    """Gives the outputs of these sizes, flat. Releases of the weights differ in their outputs' order and names."""

    def __init__(self, content: bytes, sizes: tuple[int, ...], threads: int) -> None:
        self._interpreter = Interpreter(model_content=_with_outputs(content, sizes), num_threads=threads)
        with _without_greeting():
            self._interpreter.allocate_tensors()
        self._input = self._interpreter.get_input_details()[0]["index"]
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()[: len(sizes)]]

    def __call__(self, pixels: Float[np.ndarray, "pixels pixels 3"]) -> list[np.ndarray]:
        self._interpreter.set_tensor(self._input, pixels[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index).ravel() for index in self._outputs]


@contextlib.contextmanager
def _without_greeting() -> Iterator[None]:
    """LiteRT announces its kernels on standard error, and no setting stops it. Other threads' lines are kept."""
    with _STDERR_LOCK, tempfile.TemporaryFile() as held:
        try:
            with redirected(2, held.fileno()):
                yield
        finally:
            held.seek(0)
            os.write(2, re.sub(rb"INFO: .*\n", b"", held.read()))


def _with_outputs(content: bytes, sizes: tuple[int, ...]) -> bytes:
    """The model with the outputs of these sizes first, and the first again in place of any others.

    LiteRT then leaves out the operators that only the others need. The person's mask takes a third of the time.
    """
    edited = bytearray(content)
    graph = schema.Model.GetRootAs(edited).Subgraphs(0)
    outputs = graph.OutputsAsNumpy()  # a view of `edited`
    by_size = {int(graph.Tensors(tensor).ShapeAsNumpy().prod()): tensor for tensor in outputs.tolist()}
    if not by_size.keys() >= set(sizes):
        raise SkeljaxError("the pose model's outputs are not BlazePose's; give MediaPipe's pose landmarker")
    outputs[:] = by_size[sizes[0]]
    outputs[: len(sizes)] = [by_size[size] for size in sizes]
    return bytes(edited)


def _merged(
    points: Float[np.ndarray, "anchors 4 2"], logits: Float[np.ndarray, " anchors"]
) -> Iterator[tuple[float, Float[np.ndarray, "4 2"]]]:
    """The best probability and the weighted mean of each group of anchors whose faces overlap, the best first."""
    low, high, areas = points[:, 0] - points[:, 1] / 2, points[:, 0] + points[:, 1] / 2, points[:, 1].prod(-1)
    left, scores = np.argsort(-logits), _sigmoid(logits)
    while len(left):
        shared = (np.minimum(high[left], high[left[0]]) - np.maximum(low[left], low[left[0]])).clip(0).prod(-1)
        same = (shared > _SAME_FACE * (areas[left] + areas[left[0]] - shared)) | (left == left[0])
        yield float(scores[left[0]]), np.average(points[left[same]], 0, scores[left[same]])
        left = left[~same]


def _refined(
    points: Float[np.ndarray, "points 2"], heat: Float[np.ndarray, "rows columns points"]
) -> Float[np.ndarray, "points 2"]:
    """Moves each point to the centre of the heat in the 7 x 7 cells around it, where that heat is sure."""
    cells = np.floor(points * _HEAT_PIXELS).astype(int)[..., None] + np.arange(-3, 4)  # (points, 2, 7)
    inside, safe = (cells >= 0) & (cells < _HEAT_PIXELS), cells.clip(0, _HEAT_PIXELS - 1)
    near = _sigmoid(heat[safe[:, 1, :, None], safe[:, 0, None, :], np.arange(len(points))[:, None, None]])
    near *= inside[:, 1, :, None] & inside[:, 0, None, :]
    along_axes = np.stack([near.sum(1), near.sum(2)], 1)
    centres = (along_axes * cells).sum(-1) / along_axes.sum(-1).clip(1e-6) / _HEAT_PIXELS
    is_sure = (near.max((1, 2)) >= 0.5) & inside[..., 3].all(-1)
    return np.where(is_sure[:, None], centres, points)


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2  # SciPy's takes longer to import than a short video takes to estimate
