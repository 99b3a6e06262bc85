"""What detection learns from the training clips: how long actions are, how much they move, and who takes part."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from jaxtyping import Bool, Float

from skeljax.data.batches import encode_labels
from skeljax.data.dataset import Dataset
from skeljax.detection import windows
from skeljax.detection.timing import HOP

MEASURED_CLIPS = 4096  # enough to tell how much each class moves
# Seconds that an action may have to last before it is announced. A classifier of trimmed clips knows an action only
# while most of it is in the window, so it cannot be asked to hold for as long as a detector.
CLASSIFIER_WAIT, DETECTOR_WAIT = 0.9, 1.1
WINDOW_HOP = 2 * HOP  # a window of a second or more changes little in this time, and each look runs the network
_FURTHER = 1.3  # than in training: two people may stay so much further apart
_NEVER = 1e9  # the motion asked of a class with no clips, as in a fold


@dataclass(frozen=True)
class Detection:
    """What the training data taught about finding its actions in time."""

    windows: list[float]  # the lengths, in seconds, that are looked at around each moment
    least_motion: list[float]  # for each class: a stiller person is not doing it
    least_seconds: list[float]  # for each class: a shorter stretch is no event
    paired: list[float]  # for each class: the share of its clips with two people
    detector: dict[str, Any] | None = None  # the options of a second network, whose last class is "nothing"
    thresholds: list[float] = field(default_factory=list)  # for each class; only a run with a `Detector` has them
    # For each class that takes two: how far apart they may stay, in body sizes, and whether they must face each other.
    apart: list[float] = field(default_factory=list)
    face_to_face: list[bool] = field(default_factory=list)
    hop: float = HOP  # seconds from one look at the windows to the next. A `Detector` has its own clock

    @property
    def takes_two(self) -> Bool[np.ndarray, " classes"]:
        """Which classes had a partner in most of their clips."""
        return np.array(self.paired) > 0.5


def describe_actions(training: Dataset, classes: tuple[str, ...], longest_wait: float = CLASSIFIER_WAIT) -> Detection:
    """The settings with which a classifier of trimmed clips detects. A detector has its own wait and window."""
    labels, moments = encode_labels(training, classes), windows.middle_parts(training, windows.MOMENT)
    least_motion, least_seconds, paired, apart, face_to_face = [], [], [], [], []
    for label in range(len(classes)):
        clips = np.flatnonzero(labels == label)
        clips = clips[:: 1 + len(clips) * len(classes) // MEASURED_CLIPS]
        motions = windows.motion(moments.gather(clips, windows.MOMENT_FRAMES, 1)[0][:, :, 0])
        least_motion.append(float(np.quantile(motions, 0.1)) / 2 if len(clips) else _NEVER)
        seconds = np.quantile(_durations(training)[clips], 0.1) if len(clips) else 0
        least_seconds.append(min(0.7 * float(seconds), longest_wait))
        paired.append(float(np.sum(training.paired[clips]) / max(len(clips), 1)))
        pairs = training.gather(clips[training.paired[clips]], windows.MOMENT_FRAMES, 2)[0]
        distances, facing = windows.meeting(pairs, training.layout) if len(pairs) else ([0], [False])
        apart.append(_FURTHER * float(np.quantile(distances, 0.9)))
        face_to_face.append(bool(np.mean(facing) > 0.9))
    lengths = np.unique(np.clip(np.quantile(_durations(training), [0.25, 0.75]), 0.5, 5).round(1))
    return Detection(
        lengths.tolist(), least_motion, least_seconds, paired, apart=apart, face_to_face=face_to_face, hop=WINDOW_HOP
    )


def _durations(dataset: Dataset) -> Float[np.ndarray, " clips"]:
    return dataset.extents["frames"] / dataset.extents["fps"]
