"""How well a detector does on labelled recordings, and the thresholds at which it does best."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from skeljax.data.dataset import Dataset
from skeljax.detection.events import Event
from skeljax.detection.truth import TrueSegment, is_nothing, segments_by_recording
from skeljax.metrics import score_segments
from skeljax.skeleton import Clip
from skeljax.skeleton.clip import roles_of

THRESHOLDS = np.arange(30, 100, 5) / 100  # that are tried, and drawn
USUAL_THRESHOLD = 0.8
_PULL = 25  # errors: to move a threshold by 0.1, a tenth of so many must be saved
_OF_A_CLASS = ("true", "found", "matched", "missed", "false_alarms", "false_alarms_per_hour", "median_delay", "f1")

Detect = Callable[[Clip, float | None], list[Event]]  # a recording and a threshold, or None for the run's own


class Trial(NamedTuple):
    """A recording, what happens in it, and what was found there at the run's thresholds and at the lowest."""

    name: str
    seconds: float
    true: list[tuple[float, float, str]]
    bodies: list[int]  # who does each of the true actions
    found: list[Event]
    candidates: list[Event]


def run_trials(
    detect: Detect, dataset: Dataset, side: Dataset, paired: Sequence[str], most_seconds: float = np.inf
) -> list[Trial]:
    """Detects in each long recording that lies wholly on one side of a split, and in its footage labelled `none`.

    Args:
        detect: Gives the events that users get, of every person.
        dataset: All the clips.
        side: Those of that side.
        paired: The classes that take two people. Each of the two has an event, so such a segment counts twice.
        most_seconds: If the recordings are longer in all, only some from across them are used.
    """
    own, everyone = segments_by_recording(side), segments_by_recording(dataset)
    names = [name for name in own if len(own[name]) == len(everyone[name])]
    quiet = [index for index, info in enumerate(side.infos) if is_nothing(info.label) and info.recording not in own]
    extents = [dataset.recordings[name] for name in names]
    seconds = sum(e.frames / e.fps for e in extents) + (side.extents["frames"] / side.extents["fps"])[quiet].sum()
    step, trials = 1 + int(seconds / most_seconds), []
    clips = [*(partial(dataset.recording, name) for name in names), *(partial(side.__getitem__, at) for at in quiet)]
    for clip in (read() for read in clips[::step]):
        true, bodies = _truth(dataset, clip, own.get(clip.info.name, []), paired)
        length = len(clip.joints) / clip.fps
        trials.append(Trial(clip.info.name, length, true, bodies, detect(clip, None), detect(clip, THRESHOLDS[0])))
    return trials


def _truth(
    dataset: Dataset, clip: Clip, segments: Sequence[TrueSegment], paired: Sequence[str]
) -> tuple[list[tuple[float, float, str]], list[int]]:
    """The actions in a recording, in seconds, and the clip's body that does each. One with no one in it is a miss."""
    if not segments:
        return [], []
    whole = dataset.recordings[clip.info.name]
    slots = list(roles_of(whole.actor, whole.partner, np.ones(whole.bodies, bool)))
    actions = [
        (segment.start / clip.fps, segment.end / clip.fps, segment.label, slots.index(slot))
        for segment in segments
        for slot in (segment.actor, segment.partner if segment.label in paired else -1)
        if slot >= 0
    ]
    actions += [(0.0, 1 / clip.fps, label, -1) for label in dataset.unseen.get(clip.info.name, [])]
    actions = [action for action in actions if action[2] and not is_nothing(action[2])]
    return [action[:3] for action in actions], [action[3] for action in actions]


def score_detection(trials: Sequence[Trial]) -> dict[str, Any]:
    """The `detection` entry of a run's metrics, or no entry if there are no trials.

    Beside the pooled scores it has them `by_class`, a `curve` of them as one threshold for all classes moves, and a
    timeline for each recording.
    """
    if not trials:
        return {}
    labels = dict.fromkeys(label for t in trials for label in [*(s[2] for s in t.true), *(e.label for e in t.found)])
    by_class = {label: _scores(trials, label) for label in sorted(labels)}
    curve = [{"threshold": threshold} | _scores(trials, threshold=threshold) for threshold in THRESHOLDS.tolist()]
    further = {
        "by_class": {label: {key: scores[key] for key in _OF_A_CLASS} for label, scores in by_class.items()},
        "curve": [{key: point[key] for key in ("threshold", "recall", "false_alarms_per_hour")} for point in curve],
        "timelines": [
            {"name": t.name, "seconds": t.seconds, "true": t.true, "found": [e.to_timeline() for e in t.found]}
            for t in trials
        ],
    }
    return {"detection": _scores(trials) | further}


def fit_thresholds(trained_on: Sequence[Trial], held_out: Sequence[Trial], classes: Sequence[str]) -> list[float]:
    """For each class, the threshold with the fewest misses and false alarms. Few trials leave it near the usual one.

    A detector is sure of what it was trained on, so there a high threshold seems to cost nothing. Only the
    `held_out` trials can therefore speak for one above the usual.
    """

    def errors(trials: Sequence[Trial], label: str, threshold: float) -> int:
        scores = _scores(trials, label, threshold)
        return scores["missed"] + scores["false_alarms"]

    def cost(label: str, threshold: float) -> float:
        if threshold > USUAL_THRESHOLD and not any(label == action[2] for trial in held_out for action in trial.true):
            return np.inf  # nothing would show what it misses
        found = errors(trained_on, label, min(threshold, USUAL_THRESHOLD)) + errors(held_out, label, threshold)
        return found + _PULL * abs(threshold - USUAL_THRESHOLD)

    return [float(THRESHOLDS[np.argmin([cost(label, threshold) for threshold in THRESHOLDS])]) for label in classes]


def _scores(trials: Sequence[Trial], label: str | None = None, threshold: float | None = None) -> dict[str, Any]:
    """Of one class or of all; at the run's thresholds, or of the candidates that reach this one."""

    def recording(trial: Trial) -> Any:
        events = trial.found if threshold is None else [e for e in trial.candidates if e.probability >= threshold]
        # An event matches only an action of the same person, so the person goes into the label.
        actions = zip(trial.true, trial.bodies, strict=True)
        true = [(start, end, f"{body} {name}") for (start, end, name), body in actions if label in (None, name)]
        found = [e._replace(label=f"{e.body} {e.label}").to_timeline() for e in events if label in (None, e.label)]
        return true, found, trial.seconds

    return score_segments(list(map(recording, trials)))
