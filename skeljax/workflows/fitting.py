"""Training all that a recognizer needs on one split: the classifier, its calibration, and detection."""

import dataclasses
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from flax import nnx

from skeljax.data.checks import is_upright
from skeljax.detection.settings import describe_actions
from skeljax.detection.truth import has_long_recordings
from skeljax.formats.options import ReadOptions
from skeljax.inference.recognizer import Recognizer
from skeljax.models.architecture import Architecture
from skeljax.models.multistream import MultiStream
from skeljax.models.network import Network
from skeljax.runs.card import ModelCard
from skeljax.skeleton import Layout, load_layout
from skeljax.splits.split import Split
from skeljax.training.cues import fit_cues
from skeljax.training.trainer import History, train_stages
from skeljax.workflows.detecting import train_detector
from skeljax.workflows.job import Job


class Fitted(NamedTuple):
    """What training on one split gives."""

    card: ModelCard
    network: Network
    detector: Network | None
    history: History

    def recognizer(self) -> Recognizer:
        return Recognizer(self.card, self.network, self.detector)

    def with_card(self, **changes: Any) -> "Fitted":
        """The same model with other values on its card, such as the `temperature` that divides its logits."""
        return self._replace(card=dataclasses.replace(self.card, **changes))


def fit_split(job: Job, start: Network, split: Split, folder: Path, prefix: str = "") -> Fitted:
    """Nothing here looks at the split's test side."""
    classes, stages, seed = job.split.classes, job.recipe.stages, job.options.seed
    architecture, start = _with_cues(job, start, split)
    network, history = train_stages(start, stages, split.train, split.validation, classes, seed, folder, prefix)
    detection, upright = describe_actions(split.train, classes), is_upright(split.train)
    card = ModelCard(architecture, classes, *_reading(job), 1.0, detection, job.window_seconds, upright)
    if job.window_seconds or not has_long_recordings(split.dataset):
        return Fitted(card, network, None, history)
    card, detector, curves = train_detector(card, network, split, job.options, folder / f"{prefix}detector")
    return Fitted(card, network, detector, history | curves)


def _with_cues(job: Job, start: Network, split: Split) -> tuple[Architecture, Network]:
    """The default model with the cues that this split's training clips need. Other models have none."""
    if not isinstance(start, MultiStream) or job.options.recipe == "paper":
        return job.architecture, start
    network, cues = nnx.clone(start), fit_cues(split.train, job.split.classes)
    network.set_cues(cues)
    options = job.architecture.options | {"cues": cues.names if cues else ()}
    return dataclasses.replace(job.architecture, options=options), network


def _reading(job: Job) -> tuple[Layout, ReadOptions]:
    """How the run will read new files: as its own, or as the camera of --as_layout writes them."""
    options = job.split.dataset.options  # a store has those that it was prepared with
    fps = options.fps or float(np.median(job.split.train.extents["fps"]))
    if job.options.as_layout:
        return load_layout(job.options.as_layout), ReadOptions(
            fps=fps, image_size=job.reading.image_size or options.image_size
        )
    return job.data_layout, dataclasses.replace(options, fps=fps)
