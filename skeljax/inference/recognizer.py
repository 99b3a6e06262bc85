"""A trained model at work."""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from skeljax.data import sources
from skeljax.data.cleaning import clean
from skeljax.data.dataset import Dataset
from skeljax.data.files import naming
from skeljax.data.options import ReadOptions
from skeljax.data.recording import Recording, from_array
from skeljax.errors import SkeljaxError
from skeljax.inference.events import Event
from skeljax.inference.runner import Runner
from skeljax.inference.stream import Stream, replay
from skeljax.inference.watcher import Watcher
from skeljax.metrics.calibration import softmax
from skeljax.models.network import Network, Output
from skeljax.options import from_keywords
from skeljax.runs.card import DETECTOR_WEIGHTS, WEIGHTS, ModelCard, load_card, load_network
from skeljax.runs.folder import RunFolder
from skeljax.skeleton import Clip, Layout, load_layout

Item = Clip | str | Path | np.ndarray  # a path may be any source; an array is in the run's layout and units
Clips = Dataset | Item | Iterable[Item]
Thresholds = float | Mapping[str, float] | None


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

    def __init__(self, card: ModelCard, network: Network, detector: Network | None = None) -> None:
        self.card, self.network, self.classes = card, network, card.classes
        self._runner = Runner(network)
        self._detector = Runner(detector) if detector else self._runner

    def predict(self, clips: Clips, *, top: int = 5, fuse: bool = False) -> list[Prediction]:
        """A prediction for each clip, in order. With `fuse` they are views of one performance, and get one."""
        if top < 1:
            raise SkeljaxError(f"--top is {top}; it must be at least 1")
        names, _, output = self.outputs(clips)
        logits = output.logits
        if fuse and names:
            names, logits = [" + ".join(names)], logits.mean(0, keepdims=True)
        predictions = []
        for name, chances in zip(names, softmax(logits, self.card.temperature), strict=True):
            best = [(self.classes[index], float(chances[index])) for index in np.argsort(-chances, stable=True)[:top]]
            predictions.append(Prediction(name, *best[0], best))
        return predictions

    def probabilities(self, clips: Clips) -> Float[np.ndarray, "clips classes"]:
        """In the order of `classes`."""
        return softmax(self.outputs(clips)[2].logits, self.card.temperature)

    def embed(self, clips: Clips) -> Float[np.ndarray, "clips 128"]:
        return np.asarray(self.outputs(clips)[2].embedding)

    def search(self, clip: Clips, gallery: Clips, *, top: int = 10) -> list[Match]:
        """The clips of the gallery whose embeddings are nearest to this one's, by cosine similarity."""
        query = self.embed(clip)
        if len(query) != 1 or top < 1:
            raise SkeljaxError(f"a search needs one clip and --top of at least 1, not {len(query)} and {top}")
        names, labels, output = self.outputs(self.open(gallery) if isinstance(gallery, str | Path) else gallery)
        similarities = _unit(output.embedding) @ _unit(query)[0]
        return [
            Match(names[i], labels[i], float(similarities[i])) for i in np.argsort(-similarities, stable=True)[:top]
        ]

    def stream(self, *, fps: float | None = None, thresholds: Thresholds = None) -> Stream:
        """A live detector. `thresholds` is one probability, or one for each class named; `fps` paces untimed frames."""
        reading = dataclasses.replace(self.card.reading, fps=self.card.reading.fps if fps is None else fps)
        return Stream(Watcher(self.card, self._detector), self.card.layout, reading, thresholds)

    def detect(self, recording: Item | Recording, *, thresholds: Thresholds = None) -> list[Event]:
        """The actions in a long recording, by their start: what a stream of its frames would have closed."""
        if isinstance(recording, str | Path):
            recording = sources.read_recording(recording, self.card.reading, assume=self.card.layout)
        elif not isinstance(recording, Clip | Recording):
            recording = from_array(recording, self.card.layout, options=self.card.reading)
        return replay(self.stream(thresholds=thresholds), recording)

    def export(self, path: str | Path) -> None:
        """Writes one ONNX file from raw joints to probabilities. It needs the `onnx` extra."""
        from skeljax.inference.export import export_onnx  # its libraries are optional, and slow to import

        export_onnx(self.card, self.network, Path(path), reference=self.probabilities)

    def open(self, data: sources.Sources) -> Dataset:
        """Sources, read as the run's files are. Its pattern of names gives labels where the files follow it."""
        if self.card.reading.names:
            with contextlib.suppress(SkeljaxError):
                return sources.open_data(data, self.card.reading, assume=self.card.layout)
        return self._open_unnamed(data)

    def read(self, item: Dataset | Item) -> Dataset | Clip:
        """An item in memory, cleaned, in the model's joints, and named by its path."""
        if isinstance(item, str | Path):
            dataset = self._open_unnamed(item)
            alone = len(dataset) == 1 and not Path(item).is_dir() and Path(item).suffix.lower() != ".zip"
            names = [str(item)] if alone else [f"{Path(item).as_posix()}/{info.name}" for info in dataset.infos]
            infos = [dataclasses.replace(info, name=name) for info, name in zip(dataset.infos, names, strict=True)]
            with naming(item):
                dataset = dataclasses.replace(dataset, infos=infos).as_layout(self.card.architecture.layout)
            return dataset[0] if alone else dataset
        if isinstance(item, Dataset | Clip):
            return item
        return clean(from_array(item, self.card.layout, options=self.card.reading))

    def outputs(self, clips: Clips) -> tuple[list[str], list[str], Output]:
        """Each clip's name and given label, and the network's logits and embeddings."""
        names, labels, outputs = [], [], []
        for dataset in self._datasets(clips):
            names += [info.name for info in dataset.infos]
            labels += [info.label for info in dataset.infos]
            outputs += [self._runner(dataset.as_layout(self.card.architecture.layout))] if len(dataset) else []
        outputs = outputs or [Output(np.empty((0, len(self.classes))), np.empty((0, 128), np.float32))]
        return names, labels, Output(*map(np.concatenate, zip(*outputs, strict=True)))

    def _datasets(self, clips: Clips) -> Iterator[Dataset]:
        """Neighbouring clips of one layout go together, so that they can share batches."""
        items = [clips] if isinstance(clips, Dataset | Item) else clips
        for layout, parts in itertools.groupby(map(self.read, items), _layout_of_clip):
            if layout is None:
                yield from parts  # type: ignore[misc]
            else:
                while some := list(itertools.islice(parts, 1024)):
                    yield Dataset.from_clips(some)  # type: ignore[arg-type]

    def _open_unnamed(self, data: sources.Sources) -> Dataset:
        return sources.open_data(data, dataclasses.replace(self.card.reading, names=None), assume=self.card.layout)


def load(run: str | Path, *, module: Any = None, **reading: Any) -> Recognizer:
    """The model of a finished run. Keywords such as `layout` and `fps` describe files that differ from the run's."""
    folder = RunFolder.finished_at(run)
    card = load_card(folder)
    network = load_network(folder, WEIGHTS, card.architecture, module)
    detector = load_network(folder, DETECTOR_WEIGHTS, card.detector, module) if card.detector else None
    return Recognizer(_reading_as(card, reading), network, detector)


def _reading_as(card: ModelCard, reading: dict[str, Any]) -> ModelCard:
    """Files of another layout come from another exporter, so the run's own reading options do not carry over."""
    (given,) = from_keywords(reading, ReadOptions)
    layout = load_layout(given.layout or card.layout)
    inherited = card.reading if layout == card.layout else ReadOptions(fps=card.reading.fps)
    changes = {name: getattr(given, name) for name, value in reading.items() if name != "layout" and value is not None}
    return dataclasses.replace(card, layout=layout, reading=dataclasses.replace(inherited, **changes))


def _layout_of_clip(part: Dataset | Clip) -> Layout | None:
    return part.layout if isinstance(part, Clip) else None


def _unit(vectors: Float[Any, "clips features"]) -> Float[np.ndarray, "clips features"]:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
