"""A trained model at work."""

import dataclasses
import functools
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Float

from skeljax.data.dataset import Dataset
from skeljax.data.packing import ClipArrays
from skeljax.detection.events import Event
from skeljax.detection.scanning import DetectorWatcher
from skeljax.detection.stream import Stream, replay
from skeljax.detection.watcher import WindowWatcher
from skeljax.detection.watching import Thresholds, Watcher
from skeljax.errors import SkeljaxError
from skeljax.extras import require_modules
from skeljax.inference.inputs import Clips, Inputs, Item
from skeljax.metrics.calibration import softmax
from skeljax.metrics.retrieval import unit_rows
from skeljax.models.familiarity import FAMILIAR, Signs, familiarity
from skeljax.models.forward import as_function
from skeljax.models.network import Network, Result
from skeljax.models.runner import Runner
from skeljax.runs.card import DETECTOR_WEIGHTS, WEIGHTS, ModelCard, load_card, load_network
from skeljax.runs.folder import RunFolder
from skeljax.skeleton import ClipInfo
from skeljax.skeleton.recording import Recording
from skeljax.sources.takes import windows_of


class Outputs(NamedTuple):
    infos: list[ClipInfo]
    logits: Float[np.ndarray, "clips classes"]
    embedding: Float[np.ndarray, "clips features"]
    signs: Signs


class Prediction(NamedTuple):
    """A model's answer for one clip.

    Attributes:
        file: The clip's path, or else its name.
        label: The likeliest class.
        probability: Of that class, calibrated.
        top: The likeliest classes, in order, each with its probability.
        unfamiliar: Whether the clip is unlike every class. The label is then only the nearest one.
        familiarity: From 0 to 1, and below 0.5 for an unfamiliar clip.
    """

    file: str
    label: str
    probability: float
    top: list[tuple[str, float]]
    unfamiliar: bool = False
    familiarity: float = 1.0


class Match(NamedTuple):
    """A clip that a search found.

    Attributes:
        file: Its path, or else its name.
        label: Its own label, if it has one.
        similarity: The cosine of the angle between its embedding and the query's, from -1 to 1.
    """

    file: str
    label: str
    similarity: float


class Recognizer:
    """Labels, embeds, searches and detects. `skeljax.load` makes one from a run.

    Wherever a method takes `clips`, they are a `Clip`, a `Dataset`, the path of any source, an array of (frames,
    [bodies,] joints, channels) in the layout's own units, or a list of those.
    """

    def __init__(self, card: ModelCard, network: Network, detector: Network | None = None, **reading: Any) -> None:
        self.card, self.network, self.classes = card, network, card.classes
        self.inputs = Inputs(card.layout, card.reading, card.upright).changed(reading)
        self._runner = Runner(network)
        self._detector = Runner(detector) if detector else self._runner

    def predict(self, clips: Clips, *, top: int = 5, fuse: bool = False) -> list[Prediction]:
        """Labels clips.

        Args:
            clips: Paths, clips or arrays.
            top: How many of the likeliest classes each prediction lists.
            fuse: Whether the clips are views of one performance, which get one answer together.

        Returns:
            A list with a `Prediction` for each clip, in order.
        """
        infos, logits, _, signs = self.outputs(clips)
        files = [info.file or info.name for info in infos]
        if fuse and files:
            files, logits, signs = [" + ".join(files)], logits.mean(0, keepdims=True), signs.mean(0, keepdims=True)
        predictions, scores = [], familiarity(signs, self.card.least_signs).tolist()
        for file, chances, score in zip(files, softmax(logits, self.card.temperature), scores, strict=True):
            best = [(self.classes[index], float(chances[index])) for index in _highest(chances, top)]
            predictions.append(Prediction(file, *best[0], best, score < FAMILIAR, score))
        return predictions

    def probabilities(self, clips: Clips) -> Float[np.ndarray, "clips classes"]:
        """(clips, classes), calibrated, in the order of `classes`."""
        return softmax(self.outputs(clips).logits, self.card.temperature)

    def embed(self, clips: Clips) -> Float[np.ndarray, "clips features"]:
        """The values from which each clip's label is computed: (clips, 128) with the default sizes."""
        return self.outputs(clips).embedding

    def search(self, clip: Clips, gallery: Clips, *, top: int = 10) -> list[Match]:
        """Finds the clips whose embeddings are most like one clip's.

        Args:
            clip: The query.
            gallery: The clips to search.
            top: How many to give.

        Returns:
            A list of `Match`, the most similar first.
        """
        if len(query := self.embed(clip)) != 1:
            raise SkeljaxError(f"a search starts from one clip, not from {len(query)}")
        infos, _, embeddings, _ = self.outputs(gallery)
        similarities = unit_rows(embeddings) @ unit_rows(query)[0]
        best = _highest(similarities, top)
        return [Match(infos[i].file or infos[i].name, infos[i].label, float(similarities[i])) for i in best]

    def stream(self, *, fps: float | None = None, thresholds: Thresholds = None, live: bool = True) -> Stream:
        """A detector to push frames into.

        Args:
            fps: The rate of frames that have no time.
            thresholds: The probability that starts an event: one for all classes, or one for each class named.
            live: Whether frames come one by one. The network is then compiled now, so that the first ones do not wait.
        """
        inputs, watcher = self.inputs.changed({"fps": fps}), self._watcher(live)
        stream = Stream(watcher, inputs.layout, inputs.options, thresholds)
        if live:
            watcher.warm_up()
        return stream

    def detect(self, recording: Item | Recording, *, thresholds: Thresholds = None) -> list[Event]:
        """Finds the actions in a long recording. A stream of the same frames would give the same events.

        Args:
            recording: A path, a `Clip` or an array.
            thresholds: As for `stream`.

        Returns:
            A list of `Event`, in the order of their starts.
        """
        stream = Stream(self._watcher(live=False), self.card.architecture.layout, self.inputs.options, thresholds)
        return replay(stream, self.inputs.recording(recording))

    def _watcher(self, live: bool) -> Watcher:
        card, runner = self.card, self._detector
        if card.detection.thresholds:
            return DetectorWatcher(runner.one, card.architecture.layout, card.classes, card.detection)
        shape, temperature = (runner.network.frames, runner.network.bodies), 1.0 if card.detector else card.temperature
        logits = functools.partial(runner.logits, batched=not live)
        return WindowWatcher(logits, shape, card.architecture.layout, card.classes, card.detection, temperature)

    def export(self, path: str | Path) -> None:
        """Writes one ONNX file from raw joints to probabilities and familiarity. It needs the `onnx` extra."""
        require_modules("jax2onnx", "onnx", "onnxruntime", extra="onnx", purpose="export")
        from skeljax.inference.export import export_onnx  # its libraries are optional, and slow to import

        card = dataclasses.replace(self.card, layout=self.inputs.layout, reading=self.inputs.options)
        export_onnx(card, self.network, Path(path), reference=self._exported)

    def outputs(self, clips: Clips, *, batched: bool = False) -> Outputs:
        """The `ClipInfo`, the logits before calibration, the embedding and the signs of familiarity of each clip.

        A few clips are run one at a time, which rounds a little differently. `batched` runs them as training does.
        """
        infos: list[ClipInfo] = []
        parts = []
        for dataset in filter(len, self.inputs.datasets(clips)):
            infos += dataset.infos
            parts.append(self._run(dataset.as_layout(self.card.architecture.layout), batched))
        if not parts:
            shape = (1, self.network.frames, self.network.bodies, len(self.card.architecture.layout.joints), 3)
            blank = jax.eval_shape(*as_function(self.network), ClipArrays.of(np.ones(shape, np.float32)))
            return Outputs([], *(np.empty((0, part.shape[1]), np.float32) for part in blank))
        return Outputs(infos, *map(np.concatenate, zip(*parts, strict=True)))

    def _exported(self, clips: Clips) -> tuple[Float[np.ndarray, "clips classes"], Float[np.ndarray, " clips"]]:
        _, logits, _, signs = self.outputs(clips)
        return softmax(logits, self.card.temperature), familiarity(signs, self.card.least_signs)

    def _run(self, dataset: Dataset, batched: bool) -> Result:
        """A run that was trained on windows of long takes gives each clip the mean over its windows."""
        if self.card.window_seconds is None:
            return self._runner(dataset, batched=batched)
        windows, owners = windows_of(dataset, self.card.window_seconds)
        firsts, counts = np.unique(owners, return_index=True, return_counts=True)[1:]
        found = self._runner(windows, batched=batched)
        return Result(*(np.add.reduceat(values, firsts) / np.float32(counts[:, None]) for values in found))


def load(run: str | Path, *, module: Any = None, **reading: Any) -> Recognizer:
    """Opens the model of a finished run, as a `Recognizer`.

    Args:
        run: The folder that `train` wrote.
        module: The Flax module, if the run was trained with one of your own.
        **reading: Reading flags such as `layout` and `fps`, for files that differ from the run's.
    """
    folder = RunFolder.finished_at(run)
    card = load_card(folder)
    network = load_network(folder, WEIGHTS, card.architecture, module)
    detector = load_network(folder, DETECTOR_WEIGHTS, card.detector, module) if card.detector else None
    return Recognizer(card, network, detector, **reading)


def _highest(values: Float[np.ndarray, " all"], top: int) -> list[int]:
    if top < 1:
        raise SkeljaxError(f"--top is {top}; it must be at least 1")
    return np.argsort(-values, stable=True)[:top].tolist()
