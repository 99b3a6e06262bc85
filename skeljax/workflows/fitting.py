"""Training all that a recognizer needs on one split: the classifier, its calibration, and detection."""

import dataclasses
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skeljax.data.checks import is_upright
from skeljax.detection.settings import CLASSIFIER_WAIT, DETECTOR_WAIT, describe_actions, has_background, window_seconds
from skeljax.detection.windows import NOTHING, labelled_windows
from skeljax.formats.options import ReadOptions
from skeljax.inference.recognizer import Recognizer
from skeljax.models.network import Network
from skeljax.runs.card import ModelCard
from skeljax.skeleton import Layout, load_layout
from skeljax.splits.split import Split
from skeljax.training.trainer import History, train_stages
from skeljax.training.transfer import inherit
from skeljax.workflows.job import Job


class Fitted(NamedTuple):
    """What training on one split gives."""

    card: ModelCard
    network: Network
    detector: Network | None
    history: History

    def recognizer(self) -> Recognizer:
        return Recognizer(self.card, self.network, self.detector)

    def calibrated(self, temperature: float) -> "Fitted":
        """The same model, with its logits divided by `temperature`."""
        return self._replace(card=dataclasses.replace(self.card, temperature=temperature))


def fit_split(job: Job, start: Network, split: Split, folder: Path, prefix: str = "") -> Fitted:
    """Nothing here looks at the split's test side."""
    classes, stages, seed = job.split.classes, job.recipe.stages, job.options.seed
    network, history = train_stages(start, stages, split.train, split.validation, classes, seed, folder, prefix)
    seconds = window_seconds(split.train)
    examples, watched = (labelled_windows(split.dataset, side, seconds) for side in (split.train, split.validation))
    detector_stages = job.detector_stages() if has_background(examples) else ()
    detects = bool(detector_stages)
    detection = describe_actions(split.train, classes, DETECTOR_WAIT if detects else CLASSIFIER_WAIT)
    card = ModelCard(
        job.architecture, classes, *_reading(job), 1.0, detection, job.window_seconds, is_upright(split.train)
    )
    if not detects:
        return Fitted(card, network, None, history)

    options = job.architecture.options | job.recipe.for_windows
    card = dataclasses.replace(card, detection=dataclasses.replace(detection, windows=[seconds], detector=options))
    assert card.detector is not None
    detector = inherit(card.detector.initialize(seed, job.module), network)
    classes, prefix = (*classes, NOTHING), f"{prefix}detector-"
    detector, curves = train_stages(detector, detector_stages, examples, watched, classes, seed, folder, prefix)
    return Fitted(card, network, detector, history | curves)


def _reading(job: Job) -> tuple[Layout, ReadOptions]:
    """How the run will read new files: as its own, or as the camera of --as_layout writes them."""
    options = job.split.dataset.options  # a store has those that it was prepared with
    fps = options.fps or float(np.median(job.split.train.extents["fps"]))
    if job.options.as_layout:
        return load_layout(job.options.as_layout), ReadOptions(
            fps=fps, image_size=job.reading.image_size or options.image_size
        )
    return job.data_layout, dataclasses.replace(options, fps=fps)
