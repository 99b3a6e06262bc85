"""What a data set's labels say happens, and when, in its long recordings."""

import dataclasses
from typing import NamedTuple

import numpy as np

from skeljax.data.dataset import Dataset
from skeljax.data.packing import EXTENT, Extent
from skeljax.files import digest
from skeljax.names import name_key

NOTHING = "none"  # the label of footage in which nothing happens
_QUIET_CLIPS = 3  # of a recording, for each of its segments


class TrueSegment(NamedTuple):
    """A clip as a part of its recording: its frames there, and the slots of its people."""

    name: str
    start: int
    end: int
    label: str
    actor: int
    partner: int


def is_nothing(label: str) -> bool:
    """Whether a label is `none`, in any letter case."""
    return name_key(label) == NOTHING


def has_long_recordings(dataset: Dataset) -> bool:
    """Whether the data calls for a detector: it has segments of recordings, or footage in which nothing happens."""
    return bool(dataset.recordings) or any(map(is_nothing, dataset.classes))


def segments_by_recording(dataset: Dataset) -> dict[str, list[TrueSegment]]:
    """The labelled segments of each long recording that has any."""
    found: dict[str, list[TrueSegment]] = {}
    for info, fields in zip(dataset.infos, dataset.extents.tolist(), strict=True):
        if info.label and info.recording in dataset.recordings:
            extent = Extent(*fields)
            start = (extent.offset - dataset.recordings[info.recording].offset) // extent.bodies
            segment = TrueSegment(info.name, start, start + extent.frames, info.label, extent.actor, extent.partner)
            found.setdefault(info.recording, []).append(segment)
    return found


def with_quiet_clips(dataset: Dataset) -> Dataset:
    """Data that marks one class alone, with clips labelled `none` cut from between its segments; other data as it is.

    A classifier needs something to tell that class from.
    """
    if len(dataset.classes) != 1 or is_nothing(dataset.classes[0]):
        return dataset
    infos, extents, by_name = [], [], {info.name: info for info in dataset.infos}
    for name, segments in segments_by_recording(dataset).items():
        whole, length = dataset.recordings[name], int(np.median([s.end - s.start for s in segments]))
        quiet = dataset.marks[whole.rows, 0][whole.actor :: whole.bodies] > 0
        for segment in segments:
            quiet[segment.start : segment.end] = False
        starts = [start for start in range(0, whole.frames - length + 1, length) if quiet[start : start + length].all()]
        for start in starts[:: max(1, len(starts) // (_QUIET_CLIPS * len(segments)))]:
            extent = whole._replace(offset=whole.offset + start * whole.bodies, frames=length, partner=-1, away=0)
            own = {"name": f"{name}#{start}-{start + length}", "digest": digest(np.asarray(dataset.poses[extent.rows]))}
            infos.append(dataclasses.replace(by_name[segments[0].name], label=NOTHING, **own))
            extents.append(extent)
    if not infos:
        return dataset
    more = np.concatenate([dataset.extents, np.array(extents, EXTENT)])
    return dataclasses.replace(
        dataset, extents=more, infos=[*dataset.infos, *infos], classes=(*dataset.classes, NOTHING)
    )
