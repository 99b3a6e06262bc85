"""What a person is doing at one moment, judged from the windows around it."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from skeljax.cleaning.tracking import body_size
from skeljax.data.packing import ClipArrays
from skeljax.detection.history import Track
from skeljax.detection.windows import MOMENT, MOMENT_FRAMES, frame_times, motion
from skeljax.metrics.calibration import softmax
from skeljax.models.runner import Runner
from skeljax.runs.card import ModelCard

PARTNER_REACH = 2.0  # body sizes: two people farther apart are not acting together


class Watcher:
    def __init__(self, card: ModelCard, runner: Runner) -> None:
        self.card, self._runner = card, runner
        frames = runner.network.frames
        self._windows = [
            frame_times(seconds, frames) if card.detector else np.linspace(-seconds / 2, seconds / 2, frames)
            for seconds in card.detection.windows  # a trimmed clip has its action in the middle
        ]
        self.lookahead = max(float(np.max(self._windows)), MOMENT / 2)  # seconds
        self.span = self.lookahead + max(-float(np.min(self._windows)), MOMENT / 2)
        self._moment = np.linspace(-MOMENT / 2, MOMENT / 2, MOMENT_FRAMES)
        self._least_motion, paired = np.array(card.detection.least_motion), np.array(card.detection.paired)
        self._together = (paired > 0.5) & (runner.network.bodies > 1)
        # Where every class had a second person, that may have been a bystander, so none is ruled out without one.
        self._alone = ~self._together | (paired.min() > 0.25)
        self._temperature = 1.0 if card.detector else card.temperature
        network = runner.network  # compiling now spares the first frame the wait
        runner.one(
            ClipArrays.of(
                np.ones((network.frames, network.bodies, len(card.architecture.layout.joints), 3), np.float32)
            )
        )

    def __call__(self, track: Track, others: Sequence[Track], seconds: float) -> Float[np.ndarray, " classes"]:
        """The probability of each class. What they leave of 1 is the probability that nothing is happening."""
        alone = self._judge([track], self._alone, seconds)
        partner = self._partner(track, others) if self._together.any() else None
        if partner is None:
            return alone
        together = self._judge([track, partner], self._together, seconds)
        return together + (1 - together.sum()) * alone

    def _judge(self, tracks: list[Track], allowed: np.ndarray, seconds: float) -> Float[np.ndarray, " classes"]:
        allowed = allowed & (max(motion(track.at(seconds + self._moment)) for track in tracks) >= self._least_motion)
        if not allowed.any():
            return np.zeros(len(allowed))
        network, logits = self._runner.network, []
        joints = np.zeros((network.frames, network.bodies, *tracks[0].pose.shape), np.float32)
        for offsets in self._windows:
            for body, track in enumerate(tracks):
                joints[:, body] = track.at(seconds + offsets)
            logits.append(self._runner.one(ClipArrays.of(joints)).logits)
        return softmax(np.array(logits), self._temperature).mean(0)[: len(allowed)] * allowed

    @staticmethod
    def _partner(track: Track, others: Sequence[Track]) -> Track | None:
        def distance(other: Track) -> float:
            return float(np.linalg.norm(other.pose.mean(0) - track.pose.mean(0)))

        nearest = min(others, key=distance, default=None)
        return nearest if nearest and distance(nearest) <= PARTNER_REACH * body_size(track.pose) else None
