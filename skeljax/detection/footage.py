"""The footage that a detector may learn from: unbroken stretches of one person, and what they do in them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool

from skeljax.data.dataset import Dataset
from skeljax.data.packing import Extent
from skeljax.detection.truth import is_nothing, segments_by_recording

UNKNOWN = -1  # the class of moments that teach nothing
_RECOGNISABLE = 0.4  # the share of an action that must be seen for its label to count


class Action(NamedTuple):
    """In seconds from the start of its footage."""

    start: float
    end: float
    label: int
    partner: int = -1  # the other person's slot


class Footage(NamedTuple):
    """Frames in which the actor is present throughout. Outside its actions, nothing happens."""

    extent: Extent
    actions: tuple[Action, ...]
    is_trimmed: bool = False  # it is one action from end to end

    @property
    def seconds(self) -> float:
        return self.extent.frames / self.extent.fps


def footage_of(dataset: Dataset, side: Dataset, classes: Sequence[str], paired: Sequence[bool]) -> list[Footage]:
    """All the footage of one side of a split. No frame of a segment that lies on another side is in it.

    Args:
        dataset: All the clips.
        side: Those to learn from.
        classes: The labels of actions, which `Action.label` indexes.
        paired: Whether each class takes two people, who then both do it.
    """
    own, everyone = segments_by_recording(side), segments_by_recording(dataset)
    found = []
    for name, segments in own.items():
        whole, names = dataset.recordings[name], {segment.name for segment in segments}
        allowed = np.ones(whole.frames, bool)
        for other in (other for other in everyone[name] if other.name not in names):
            allowed[other.start : other.end] = False
        for slot in range(whole.bodies):
            actions = []
            for segment in (segment for segment in segments if not is_nothing(segment.label)):
                label, people = classes.index(segment.label), [segment.actor, segment.partner]
                if slot in people:
                    partner = people[1 - people.index(slot)] if paired[label] else -1
                    label = label if slot == segment.actor or paired[label] else UNKNOWN
                    actions.append(Action(segment.start / whole.fps, segment.end / whole.fps, label, partner))
            found += _unbroken(dataset, whole._replace(actor=slot), actions, allowed)
    for info, fields in zip(side.infos, side.extents.tolist(), strict=True):
        if info.recording not in own:
            extent, actions = Extent(*fields), []
            if not is_nothing(info.label):
                label = classes.index(info.label)
                actions.append(Action(0, extent.frames / extent.fps, label, extent.partner if paired[label] else -1))
            for slot in [extent.actor] if actions else range(extent.bodies):  # in `none` footage no one does anything
                parts = _unbroken(dataset, extent._replace(actor=slot), actions, np.ones(extent.frames, bool))
                found += [part._replace(is_trimmed=bool(actions)) for part in parts]
    return found


def _unbroken(
    dataset: Dataset, extent: Extent, actions: list[Action], allowed: Bool[np.ndarray, " frames"]
) -> list[Footage]:
    usable = allowed & (dataset.marks[extent.rows, 0][extent.actor :: extent.bodies] > 0)
    parts = []
    for first, last in np.flatnonzero(np.diff(usable, prepend=False, append=False)).reshape(-1, 2).tolist():
        start, end = first / extent.fps, last / extent.fps
        inside = [
            Action(
                max(action.start, start) - start,
                min(action.end, end) - start,
                action.label if _share_within(action, start, end) > _RECOGNISABLE else UNKNOWN,
                action.partner,
            )
            for action in actions
            if _share_within(action, start, end) > 0
        ]
        part = extent._replace(offset=extent.offset + first * extent.bodies, frames=last - first, partner=-1, away=0)
        parts.append(Footage(part, tuple(sorted(inside))))
    return parts


def _share_within(action: Action, start: float, end: float) -> float:
    return (min(action.end, end) - max(action.start, start)) / (action.end - action.start)
