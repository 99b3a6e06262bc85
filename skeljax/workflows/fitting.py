"""Training all that a recognizer needs on one split: the classifier, its calibration, and detection."""

import dataclasses
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skeljax.data import windows
from skeljax.data.batches import encode_labels
from skeljax.data.dataset import Dataset
from skeljax.data.options import ReadOptions
from skeljax.data.splits import Split
from skeljax.inference.recognizer import Recognizer
from skeljax.metrics.calibration import fit_temperature
from skeljax.models.network import Network
from skeljax.runs.card import Detection, ModelCard
from skeljax.skeleton import load_layout
from skeljax.training.trainer import History, train_stages
from skeljax.training.transfer import inherit
from skeljax.workflows.job import Job

MEASURED_CLIPS = 4096  # enough to tell how much each class moves
LEAST_BACKGROUND = 0.02  # of the windows: with fewer unlabelled ones, "nothing" cannot be learnt


class Fitted(NamedTuple):
    card: ModelCard
    network: Network
    detector: Network | None
    history: History

    def recognizer(self) -> Recognizer:
        return Recognizer(self.card, self.network, self.detector)


def fit_split(job: Job, start: Network, split: Split, folder: Path, prefix: str = "") -> Fitted:
    """Nothing here looks at the split's test side."""
    classes, training, settings = job.split.classes, split.train, {"seed": job.options.seed, "folder": folder}
    network, history = train_stages(
        start, job.recipe.stages, training, split.validation, classes, **settings, prefix=prefix
    )
    card = ModelCard(job.architecture, classes, *_reading(job), 1.0, _detection(training, classes))
    detector, window = None, _window(training)
    examples = windows.labelled_windows(split.dataset, training, window)
    if len(examples) and np.mean(examples.column("label") == windows.NOTHING) >= LEAST_BACKGROUND:
        options = job.architecture.options | job.recipe.for_windows
        card = dataclasses.replace(
            card, detection=dataclasses.replace(card.detection, windows=[window], detector=options)
        )
        assert card.detector is not None
        detector, curves = train_stages(
            inherit(card.detector.initialize(job.options.seed, job.module), network),
            job.recipe.stages,
            examples,
            windows.labelled_windows(split.dataset, split.validation, window),
            (*classes, windows.NOTHING),
            **settings,
            prefix=f"{prefix}detector-",
        )
        history |= curves
    return Fitted(card, network, detector, history)


def calibrated(fitted: Fitted, dataset: Dataset, logits: np.ndarray) -> Fitted:
    """With the temperature that suits these logits of held-out clips."""
    labels = encode_labels(dataset, fitted.card.classes)
    temperature = fit_temperature(logits[labels >= 0], labels[labels >= 0])
    return fitted._replace(card=dataclasses.replace(fitted.card, temperature=temperature))


def _reading(job: Job) -> tuple:
    """How the run will read new files: as its own, or as the camera of --as_layout writes them."""
    fps = job.reading.fps or float(np.median(job.split.train.extents["fps"]))
    if job.options.as_layout:
        return load_layout(job.options.as_layout), ReadOptions(fps=fps, image_size=job.reading.image_size)
    return job.data_layout, dataclasses.replace(job.reading, layout=None, exclude=None, fps=fps)


def _durations(training: Dataset) -> np.ndarray:
    return training.extents["frames"] / training.extents["fps"]


def _window(training: Dataset) -> float:
    return float(np.clip(np.median(_durations(training)), 1, 2))


def _detection(training: Dataset, classes: tuple[str, ...]) -> Detection:
    labels = encode_labels(training, classes)
    each = [np.flatnonzero(labels == label)[: MEASURED_CLIPS // len(classes) + 1] for label in range(len(classes))]
    moments = windows.middles(training, windows.MOMENT)
    least_motion = [
        float(np.quantile(windows.motion(moments.gather(clips, windows.MOMENT_FRAMES, 1)[0][:, :, 0]), 0.1)) / 2
        if len(clips)
        else 1e9
        for clips in each
    ]
    paired = [bool(len(clips) and np.mean(training.extents["bodies"][clips] > 1) > 0.5) for clips in each]
    lengths = np.unique(np.clip(np.quantile(_durations(training), [0.25, 0.75]), 0.5, 5).round(1))
    return Detection(lengths.tolist(), least_motion, paired)
