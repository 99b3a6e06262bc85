"""A trained model at work."""

import dataclasses
import functools
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from skeljax.detection.events import Event
from skeljax.detection.stream import Stream, replay
from skeljax.detection.watcher import WindowWatcher
from skeljax.detection.watching import Thresholds, Watcher
from skeljax.errors import SkeljaxError
from skeljax.inference.batching import logits_of
from skeljax.inference.inputs import Clips, Inputs, Item
from skeljax.metrics.calibration import softmax
from skeljax.metrics.retrieval import unit_rows
from skeljax.models.network import Network
from skeljax.models.runner import Runner
from skeljax.runs.card import DETECTOR_WEIGHTS, WEIGHTS, ModelCard, load_card, load_network
from skeljax.runs.folder import RunFolder
from skeljax.skeleton import ClipInfo
from skeljax.skeleton.recording import Recording


class Outputs(NamedTuple):
    infos: list[ClipInfo]
    logits: Float[np.ndarray, "clips classes"]
    embedding: Float[np.ndarray, "clips 128"]


class Prediction(NamedTuple):
    file: str
    label: str
    probability: float
    top: list[tuple[str, float]]  # the likeliest labels, in order


class Match(NamedTuple):
    file: str
    label: str
    similarity: float


class Recognizer:
    """Labels, embeds, searches and detects. `skeljax.load` makes one from a run."""

    def __init__(self, card: ModelCard, network: Network, detector: Network | None = None, **reading: Any) -> None:
        self.card, self.network, self.classes = card, network, card.classes
        self.inputs = Inputs(card.layout, card.reading).changed(reading)
        self._runner = Runner(network)
        self._detector = Runner(detector) if detector else self._runner

    def predict(self, clips: Clips, *, top: int = 5, fuse: bool = False) -> list[Prediction]:
        """A prediction for each clip, in order. With `fuse` they are views of one performance, and get one."""
        infos, logits, _ = self.outputs(clips)
        files = [info.file or info.name for info in infos]
        if fuse and files:
            files, logits = [" + ".join(files)], logits.mean(0, keepdims=True)
        predictions = []
        for file, chances in zip(files, softmax(logits, self.card.temperature), strict=True):
            best = [(self.classes[index], float(chances[index])) for index in _highest(chances, top)]
            predictions.append(Prediction(file, *best[0], best))
        return predictions

    def probabilities(self, clips: Clips) -> Float[np.ndarray, "clips classes"]:
        """In the order of `classes`."""
        return softmax(self.outputs(clips).logits, self.card.temperature)

    def embed(self, clips: Clips) -> Float[np.ndarray, "clips 128"]:
        return self.outputs(clips).embedding

    def search(self, clip: Clips, gallery: Clips, *, top: int = 10) -> list[Match]:
        """The clips of the gallery whose embeddings are nearest to this one's, by cosine similarity."""
        if len(query := self.embed(clip)) != 1:
            raise SkeljaxError(f"a search starts from one clip, not from {len(query)}")
        infos, _, embeddings = self.outputs(gallery)
        similarities = unit_rows(embeddings) @ unit_rows(query)[0]
        best = _highest(similarities, top)
        return [Match(infos[i].file or infos[i].name, infos[i].label, float(similarities[i])) for i in best]

    def stream(self, *, fps: float | None = None, thresholds: Thresholds = None) -> Stream:
        """A live detector. `thresholds` is one probability, or one for each class named; `fps` paces untimed frames."""
        inputs = self.inputs.changed({"fps": fps})
        return Stream(self.watcher, inputs.layout, inputs.options, thresholds)

    def detect(self, recording: Item | Recording, *, thresholds: Thresholds = None) -> list[Event]:
        """The actions in a long recording, by their start: what a stream of its frames would have closed."""
        return replay(self.stream(thresholds=thresholds), self.inputs.recording(recording))

    @functools.cached_property
    def watcher(self) -> Watcher:
        """What judges the moments of a stream."""
        card, runner = self.card, self._detector
        shape, temperature = (runner.network.frames, runner.network.bodies), 1.0 if card.detector else card.temperature
        logits = functools.partial(logits_of, runner)
        return WindowWatcher(logits, shape, card.architecture.layout, card.classes, card.detection, temperature)

    def export(self, path: str | Path) -> None:
        """Writes one ONNX file from raw joints to probabilities. It needs the `onnx` extra."""
        from skeljax.inference.export import export_onnx  # its libraries are optional, and slow to import

        card = dataclasses.replace(self.card, layout=self.inputs.layout, reading=self.inputs.options)
        export_onnx(card, self.network, Path(path), reference=self.probabilities)

    def outputs(self, clips: Clips) -> Outputs:
        infos: list[ClipInfo] = []
        parts = []
        for dataset in filter(len, self.inputs.datasets(clips)):
            infos += dataset.infos
            parts.append(self._runner(dataset.as_layout(self.card.architecture.layout)))
        if not parts:
            return Outputs([], np.empty((0, len(self.classes))), np.empty((0, 128), np.float32))
        return Outputs(infos, *map(np.concatenate, zip(*parts, strict=True)))


def load(run: str | Path, *, module: Any = None, **reading: Any) -> Recognizer:
    """The model of a finished run. Keywords such as `layout` and `fps` describe files that differ from the run's."""
    folder = RunFolder.finished_at(run)
    card = load_card(folder)
    network = load_network(folder, WEIGHTS, card.architecture, module)
    detector = load_network(folder, DETECTOR_WEIGHTS, card.detector, module) if card.detector else None
    return Recognizer(card, network, detector, **reading)


def _highest(values: Float[np.ndarray, " all"], top: int) -> list[int]:
    if top < 1:
        raise SkeljaxError(f"--top is {top}; it must be at least 1")
    return np.argsort(-values, stable=True)[:top].tolist()
