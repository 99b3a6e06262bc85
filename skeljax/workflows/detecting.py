"""Training a run's detector, and trying it on recordings."""

import dataclasses
from pathlib import Path

import numpy as np

from skeljax.data.dataset import Dataset
from skeljax.detection.footage import footage_of
from skeljax.detection.montage import Montage
from skeljax.detection.scoring import USUAL_THRESHOLD, Trial, fit_thresholds, run_trials
from skeljax.detection.settings import DETECTOR_WAIT, describe_actions
from skeljax.inference.recognizer import Recognizer
from skeljax.models.network import Network
from skeljax.runs.card import ModelCard
from skeljax.runs.config import TrainOptions
from skeljax.splits.split import Split
from skeljax.training.detector import DetectorFeed, detector_stage
from skeljax.training.loop import fit
from skeljax.training.trainer import History, curves_by_side

_FITTING_SECONDS = 1800  # of the training and of the validation recordings, on which the thresholds are fitted


def train_detector(
    card: ModelCard, classifier: Network, split: Split, options: TrainOptions, folder: Path
) -> tuple[ModelCard, Network, History]:
    """The card with a detector, that detector, and its curves. Its checkpoints go into `folder`."""
    classes, detection = card.classes, describe_actions(split.train, card.classes, DETECTOR_WAIT)
    bodies = 1 + int(detection.takes_two.any())
    detection = dataclasses.replace(detection, detector={"bodies": bodies}, thresholds=[USUAL_THRESHOLD] * len(classes))
    card = dataclasses.replace(card, detection=detection)
    assert card.detector is not None
    footage = footage_of(split.dataset, split.train, classes, detection.takes_two.tolist())
    stage = detector_stage(footage, options.epochs)
    feed = DetectorFeed(stage, Montage(split.dataset, footage, len(classes), bodies), options.seed)
    detector, curves = fit(card.detector.initialize(options.seed), stage, feed, None, seed=options.seed, folder=folder)

    recognizer, sides = Recognizer(card, classifier, detector), (split.train, split.validation)
    trained_on, held_out = (try_detector(recognizer, split.dataset, side, _FITTING_SECONDS) for side in sides)
    detection = dataclasses.replace(detection, thresholds=fit_thresholds(trained_on, held_out, classes))
    return dataclasses.replace(card, detection=detection), detector, {folder.name: curves_by_side(curves)}


def try_detector(recognizer: Recognizer, dataset: Dataset, side: Dataset, most_seconds: float = np.inf) -> list[Trial]:
    """What `detect` finds in the long recordings of one `side` of a data set, beside what is there."""
    if recognizer.card.window_seconds:  # its clips are windows of takes, in which something always happens
        return []
    paired = np.compress(recognizer.card.detection.takes_two, recognizer.classes).tolist()
    return run_trials(
        lambda clip, least: recognizer.detect(clip, thresholds=least), dataset, side, paired, most_seconds
    )
