"""A recognizer's logits for labelled clips, and the scores that follow from them."""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Bool, Float, Int

from skeljax import metrics
from skeljax.data.batches import encode_labels
from skeljax.data.dataset import Dataset
from skeljax.files import write_table
from skeljax.metrics.calibration import fit_temperature, softmax
from skeljax.metrics.doubts import doubted
from skeljax.names import natural
from skeljax.reporting.review import Doubt
from skeljax.splits.groups import find_groups


@dataclass(frozen=True, eq=False)
class LabelledLogits:
    """The logits of the clips of a data set.

    Attributes:
        dataset: The clips, whose labels are spelled as `classes` are.
        logits: (clips, classes), before calibration.
        classes: The model's.
        temperature: What divides the logits.
        taught: (clips,): whether the model that gave a clip's logits had training clips of its class. Only the model
            of a fold may lack one of `classes`.
    """

    dataset: Dataset
    logits: Float[np.ndarray, "clips classes"]
    classes: Sequence[str]
    temperature: float = 1.0
    taught: Bool[np.ndarray, " clips"] | bool = True

    @functools.cached_property
    def labels(self) -> Int[np.ndarray, " clips"]:
        """Each clip's position in `classes`, or -1."""
        return encode_labels(self.dataset, self.classes)

    @property
    def probabilities(self) -> Float[np.ndarray, "clips classes"]:
        """(clips, classes), calibrated."""
        return softmax(self.logits, self.temperature)

    def best_temperature(self) -> float:
        """The temperature that suits these clips. Those of a class that the model does not know have no say."""
        known = self.labels >= 0
        return fit_temperature(self.logits[known], self.labels[known])

    def fused(self) -> "LabelledLogits":
        """One answer for each performance, from the mean logits of its views. Its view is all of them, as in `1+2`."""
        infos = self.dataset.infos
        performances = [
            [clip for clip in group if infos[clip].label == label]
            for group in find_groups(self.dataset, np.arange(len(infos)), ("performance",))
            for label in dict.fromkeys(infos[clip].label for clip in group)
        ]
        views = ["+".join(sorted({infos[clip].view for clip in clips} - {""}, key=natural)) for clips in performances]
        first = self.dataset.subset([clips[0] for clips in performances])
        renamed = [dataclasses.replace(info, view=view) for info, view in zip(first.infos, views, strict=True)]
        logits = np.stack([self.logits[clips].mean(0) for clips in performances])
        return dataclasses.replace(self, dataset=dataclasses.replace(first, infos=renamed), logits=logits)

    def score(self, majority: str) -> dict[str, Any]:
        """One side of the metrics. `majority` is the commonest class in training; an unknown class is an error."""
        if not len(self.dataset):
            return {"clips": 0, "accuracy": None}
        classes = list(dict.fromkeys([*self.classes, *self.dataset.column("label")]))
        probabilities = np.pad(self.probabilities, ((0, 0), (0, len(classes) - len(self.classes))))
        groups = {"subjects": self.dataset.column("subject"), "views": self.dataset.column("view")}
        labels = encode_labels(self.dataset, classes)
        return metrics.score(labels, probabilities, classes, **groups, majority=classes.index(majority))


def write_predictions(path: Path, sides: dict[str, LabelledLogits]) -> None:
    """Writes predictions.csv: a row for each clip of these sides, with its likeliest class."""
    rows = (
        (info.name, side, info.subject, info.view, info.label, scored.classes[p.argmax()], round(p.max(), 6))
        for side, scored in sides.items()
        for info, p in zip(scored.dataset.infos, scored.probabilities, strict=True)
    )
    write_table(path, ("name", "split", "subject", "view", "label", "predicted", "probability"), rows)


def find_doubts(*held_out: LabelledLogits) -> list[Doubt]:
    """The clips whose labels are probably wrong, the likeliest first, among clips that were not trained on."""
    infos, classes = [info for scored in held_out for info in scored.dataset.infos], held_out[0].classes
    labels = np.concatenate([np.where(scored.taught, scored.labels, -1) for scored in held_out])
    chances = np.concatenate([scored.probabilities for scored in held_out])
    doubts = []
    for clip in doubted(labels, chances):
        info, best = infos[clip], chances[clip].argmax()
        doubts.append(
            Doubt(info.name, info.label, classes[best], *chances[clip, [best, labels[clip]]].round(6).tolist())
        )
    return doubts
