"""What a person is doing at one moment, as a classifier of clips judges the windows around it."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from jaxtyping import Bool, Float

from skeljax.data.packing import ClipArrays
from skeljax.detection.events import Hysteresis
from skeljax.detection.history import History, Times
from skeljax.detection.settings import Detection
from skeljax.detection.watching import nearest_others
from skeljax.detection.windows import MOMENT, MOMENT_FRAMES, frame_times, meeting, motion
from skeljax.metrics.calibration import softmax
from skeljax.skeleton import Layout
from skeljax.skeleton.mapping import convert

THRESHOLD = 0.55

Chances = Float[np.ndarray, "times classes"]


class WindowWatcher:
    """Gives the probability of each class at each moment. What they leave of 1 is that of nothing happening.

    Args:
        logits: The network, from a function that gives clips by their indices, and their count, to (clips, classes).
        shape: The frames and bodies of those clips.
        layout: Their joints.
        classes: The names of the classes.
        detection: What training found of their lengths and motion.
        temperature: Calibrates the logits.
    """

    overrun, most_moments = 0.0, 2048

    def __init__(
        self,
        logits: Callable[[Callable[[Any], ClipArrays], int], np.ndarray],
        shape: tuple[int, int],
        layout: Layout,
        classes: Sequence[str],
        detection: Detection,
        temperature: float,
    ) -> None:
        self.layout, self.classes, self.thresholds = layout, classes, [THRESHOLD] * len(classes)
        self.hop = detection.hop
        self._logits, self._detection, self._temperature = logits, detection, temperature
        frames, self._bodies = shape
        self._windows = np.array(
            [  # a trimmed clip has its action in the middle
                frame_times(seconds, frames) if detection.detector else np.linspace(-seconds / 2, seconds / 2, frames)
                for seconds in detection.windows
            ]
        )
        self.lookahead = max(float(self._windows.max()), MOMENT / 2)
        self.lookback = max(-float(self._windows.min()), MOMENT / 2)
        paired = np.array(detection.paired)
        self._together = (paired > 0.5) & (self._bodies > 1)
        # Where every class had a second person, that may have been a bystander, so none is ruled out without one.
        self._alone = ~self._together | (paired.min() > 0.25)
        self.sees_others = bool(self._together.any())

    def warm_up(self) -> None:
        shape = (self._windows.shape[1], self._bodies, len(self.layout.joints), 3)
        self._logits(lambda rows: ClipArrays.of(np.ones(np.shape(rows) + shape, np.float32)), 1)

    def segmenter(self, body: Hashable, history: History, thresholds: Float[np.ndarray, " classes"]) -> Hysteresis:
        return Hysteresis(body, self.classes, thresholds, self._detection.least_seconds, self.hop)

    def judge(self, history: History, others: Sequence[History], moments: Times) -> Chances:
        chances = self._chances([history], self._alone, moments)
        for partner, near in nearest_others(history, others, moments):
            together = self._chances([history, partner], self._together, moments[near])
            chances[near] = together + (1 - together.sum(1, keepdims=True)) * chances[near]
        return chances

    def _chances(self, people: list[History], possible: Bool[np.ndarray, " classes"], moments: Times) -> Chances:
        """Of the classes that are `possible` and that call for no more motion than everyone shows."""
        least = np.min([self._motion(person, moments) for person in people], axis=0)
        allowed = possible & (least[:, None] >= self._detection.least_motion)
        if len(people) == 2 and self._detection.apart:
            allowed &= self._may_meet(people, moments)
        chances, lively = np.zeros(allowed.shape), allowed.any(1)
        if lively.any():
            times = (moments[lively, None, None] + self._windows).reshape(-1, self._windows.shape[1])
            logits = self._logits(lambda rows: self._clips(people, times[rows]), len(times))
            logits = logits.reshape(lively.sum(), len(self._windows), -1)
            chances[lively] = softmax(logits, self._temperature).mean(1)[:, : len(possible)]
        return chances * allowed

    def _clips(self, people: list[History], times: Float[np.ndarray, "*clips frames"]) -> ClipArrays:
        joints = np.zeros((*times.shape, self._bodies, len(self.layout.joints), 3), np.float32)
        for body, person in enumerate(people):
            joints[..., body, :, :] = self._poses(person, times)
        return ClipArrays.of(joints)._replace(times=np.float32(times - times[..., :1]))

    def _may_meet(self, people: list[History], moments: Times) -> Bool[np.ndarray, "times classes"]:
        """Whether two people stand to each other as each class's pairs did. A classifier never saw any who did not."""
        times = moments[:, None] + np.linspace(self._windows.min(), self._windows.max(), MOMENT_FRAMES)
        nearest, facing = meeting(np.stack([self._poses(person, times) for person in people], 2), self.layout)
        return (nearest[:, None] <= self._detection.apart) & (facing[:, None] >= self._detection.face_to_face)

    def _motion(self, person: History, moments: Times) -> Times:
        return motion(self._poses(person, moments[:, None] + np.linspace(-MOMENT / 2, MOMENT / 2, MOMENT_FRAMES)))

    def _poses(self, person: History, times: Float[np.ndarray, "*times"]) -> Float[np.ndarray, "*times joints 3"]:
        return convert(person.poses_at(times), person.layout, self.layout)
