"""What a person is doing at each moment, as a trained detector judges it."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
from jaxtyping import Bool, Float

from skeljax.data.packing import ClipArrays
from skeljax.detection.history import History, Times
from skeljax.detection.settings import Detection
from skeljax.detection.timing import AHEAD, CONTEXT, FRAME_RATE, HOP
from skeljax.detection.truth import is_nothing
from skeljax.detection.voting import Voting
from skeljax.detection.watching import nearest_others
from skeljax.metrics.calibration import softmax
from skeljax.skeleton import Layout
from skeljax.skeleton.mapping import convert

_FEW, _MANY = 2, 464  # the moments that one call judges, live and in a file: only these two shapes are compiled

Verdicts = Float[np.ndarray, "times values"]  # each class's probability, and the seconds to the action's start and end


class DetectorWatcher:
    """Runs the detector on each person alone and, for the classes that take two, beside the nearest other person.

    Args:
        network: From one sequence to the logits and the reaches of each of its moments.
        layout: Its joints.
        classes: The run's classes, of which `none` is never found.
        detection: What training found of them.
    """

    hop, overrun, most_moments = HOP, 0.5, _MANY
    lookahead, lookback = AHEAD * HOP + 0.5 / FRAME_RATE, (CONTEXT - AHEAD + 1) * HOP

    def __init__(
        self, network: Callable[[ClipArrays], Sequence], layout: Layout, classes: Sequence[str], detection: Detection
    ) -> None:
        self.layout, self.classes, self.thresholds = layout, classes, detection.thresholds
        self._network, self._least_seconds = network, detection.least_seconds
        is_action, paired = np.array([not is_nothing(name) for name in classes]), detection.takes_two
        self._alone, self._together = is_action & ~paired, is_action & paired
        self.sees_others = bool(self._together.any())
        self._shape = (1 + self.sees_others, len(layout.joints), 3)

    def warm_up(self) -> None:
        for moments in (_FEW, _MANY):  # the last moments of someone who leaves are judged together
            self._network(ClipArrays.of(np.ones((2 * (CONTEXT + moments), *self._shape), np.float32)))

    def segmenter(self, body: Hashable, history: History, thresholds: Float[np.ndarray, " classes"]) -> Voting:
        return Voting(body, history, self.classes, thresholds, self._least_seconds)

    def judge(self, history: History, others: Sequence[History], moments: Times) -> Verdicts:
        verdicts = self._verdicts([history], self._alone, moments)
        for partner, near in nearest_others(history, others, moments):
            together = self._verdicts([history, partner], self._together, moments)[near]
            share = together[:, :-2].sum(1, keepdims=True)
            together[:, -2:] *= share
            verdicts[near] = together + (1 - share) * verdicts[near]
        return verdicts

    def _verdicts(self, people: list[History], possible: Bool[np.ndarray, " classes"], moments: Times) -> Verdicts:
        frames = 2 * (CONTEXT + (_FEW if len(moments) <= _FEW else _MANY))
        times = moments[0] + (AHEAD - CONTEXT) * HOP + (np.arange(frames) - 0.5) / FRAME_RATE
        clip = ClipArrays.of(np.zeros((frames, *self._shape), np.float32))
        clip.present[:] = False
        for body, person in enumerate(people):
            clip.joints[:, body] = convert(person.poses_at(times), person.layout, self.layout)
            clip.present[:, body] = person.present_at(times)
        clip.joints[:] -= clip.joints[0, 0, 0]  # float32 has few digits to spare far from the origin
        logits, reaches = (values[CONTEXT : CONTEXT + len(moments)] for values in self._network(clip))
        return np.concatenate([softmax(logits, 1.0)[:, :-1] * possible, np.maximum(np.exp(reaches) - HOP, 0)], 1)
