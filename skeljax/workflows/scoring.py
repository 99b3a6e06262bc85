"""A recognizer's verdicts on labelled clips, and the scores that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float

from skeljax import metrics
from skeljax.data.batches import encode_labels
from skeljax.data.dataset import Dataset
from skeljax.detection.windows import segments, segments_outside
from skeljax.files import write_table
from skeljax.inference.recognizer import Recognizer
from skeljax.metrics.calibration import softmax
from skeljax.splits.groups import find_groups


@dataclass(frozen=True, eq=False)
class Verdicts:
    dataset: Dataset
    logits: Float[np.ndarray, "clips classes"]
    classes: Sequence[str]
    temperature: float = 1.0

    @property
    def probabilities(self) -> Float[np.ndarray, "clips classes"]:
        return softmax(self.logits, self.temperature)

    def fused(self) -> "Verdicts":
        """One verdict for each performance, from the mean logits of its views."""
        groups = find_groups(self.dataset.infos, np.arange(len(self.dataset)), ("performance",))
        same_label = [
            [clip for clip in group if self.dataset.infos[clip].label == label]
            for group in groups
            for label in dict.fromkeys(self.dataset.infos[clip].label for clip in group)
        ]
        logits = np.stack([self.logits[views].mean(0) for views in same_label])
        first = self.dataset.subset(np.array([views[0] for views in same_label]))
        return Verdicts(first, logits, self.classes, self.temperature)

    def score(self, majority: str) -> dict[str, Any]:
        """A clip of a class that the model does not know counts as an error."""
        if not len(self.dataset):
            return {"clips": 0, "accuracy": None}
        classes = list(dict.fromkeys([*self.classes, *self.dataset.column("label")]))
        probabilities = np.pad(self.probabilities, ((0, 0), (0, len(classes) - len(self.classes))))
        groups = {"subjects": self.dataset.column("subject"), "views": self.dataset.column("view")}
        labels = encode_labels(self.dataset, classes)
        return metrics.score(labels, probabilities, classes, **groups, majority=classes.index(majority))


def write_predictions(path: Path, sides: dict[str, Verdicts]) -> None:
    rows = (
        (
            info.name,
            side,
            info.subject,
            info.view,
            info.label,
            verdicts.classes[chances.argmax()],
            round(chances.max(), 6),
        )
        for side, verdicts in sides.items()
        for info, chances in zip(verdicts.dataset.infos, verdicts.probabilities, strict=True)
    )
    write_table(path, ("name", "split", "subject", "view", "label", "predicted", "probability"), rows)


def find_actions(recognizer: Recognizer, dataset: Dataset, test: Dataset) -> list[dict[str, Any]]:
    """A timeline for each long recording that lies wholly in `test`: the true and the found segments, in seconds."""
    timelines, shared = [], segments_outside(dataset, test)
    for name, labelled in segments(test).items():
        if name in shared:
            continue
        clip = dataset.recording(name)
        true = [(start / clip.fps, end / clip.fps, label) for start, end, label in labelled]
        found = [event.to_timeline() for event in recognizer.detect(clip) if event.body == 0]  # of the main actor
        timelines.append({"name": name, "seconds": len(clip.joints) / clip.fps, "true": true, "found": found})
    return timelines


def score_detection(timelines: list[dict[str, Any]]) -> dict[str, Any]:
    """The `detection` entry of the metrics, where there is any long recording."""
    if not timelines:
        return {}
    recordings = [(timeline["true"], timeline["found"], timeline["seconds"]) for timeline in timelines]
    return {"detection": metrics.score_segments(recordings) | {"timelines": timelines}}
