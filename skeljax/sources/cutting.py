"""From one recording, and what is stated about it, to the clips that a data set holds of it."""

import dataclasses
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int, UInt8

from skeljax.cleaning.clean import Scene, follow_and_mend
from skeljax.data.packing import Extent, pack_marks
from skeljax.errors import SkeljaxError, Skipped
from skeljax.files import digest
from skeljax.skeleton import ClipInfo, Layout
from skeljax.skeleton.clip import merge
from skeljax.skeleton.recording import Recording, Segment
from skeljax.sources.manifest import Entry

_LATE = 1.0  # seconds by which a segment's end may overshoot, as when it was read off a player's rounded clock


class Loaded(NamedTuple):
    """A cleaned recording as rows of a data set, and the clips that lie in it. Offsets count from its first row."""

    poses: Float[np.ndarray, "rows joints 3"]
    marks: UInt8[np.ndarray, "rows joints"]
    layout: Layout
    whole: Extent
    clips: list[tuple[Extent, ClipInfo]]
    corpus: str
    read_as: str
    coverage: float  # the share of the recording's frames that have a person
    unseen: list[str]  # the labels of the segments in which there is no one


def cut_clips(recording: Recording, entry: Entry) -> Iterator[Loaded | Skipped]:
    """The recording cleaned, as one clip or as the segments that `entry` or the file states; and what was skipped."""
    try:
        scene = follow_and_mend(recording)
    except SkeljaxError as error:
        yield Skipped(entry.name if recording.info.file else recording.info.name, str(error))
        return
    segments = entry.segments or (() if entry.stated.label else recording.segments)
    info = merge(entry.stated, recording.info, entry.guessed, ClipInfo(entry.name))
    recorded, whole = scene.as_recorded(), _extent(scene, slice(0, len(scene.joints)))
    clips = [] if segments else [(whole, dataclasses.replace(info, digest=_digest(recorded, whole)))]
    unseen = []
    for segment in segments:
        first, last = _recorded_frames(segment, scene)
        name = f"{info.name}#{first}-{last}" + ("" if segment.body is None else f"@{segment.body}")
        frames = slice(max(round(scene.places[first]), 0), max(round(scene.places[last - 1]) + 1, 0))
        bodies = _bodies_of(segment.body, scene, slice(first, last))
        if not len(bodies):
            yield Skipped(name, "no frame of this segment has a body in it")
            unseen.append(merge(segment.info, info).label)
            continue
        extent = _extent(scene, frames, None if segment.body is None else int(np.bincount(bodies).argmax()))
        own = ClipInfo(name, recording=info.name, digest=_digest(recorded[frames], extent))
        clips.append((extent, merge(own, segment.info, dataclasses.replace(info, file=""))))
    count = len(recording.layout.joints)
    rows = scene.joints.reshape(-1, count, 3), pack_marks(scene.confidence, scene.present).reshape(-1, count)
    coverage = np.count_nonzero(scene.body_in_slot.max(1) >= 0) / len(scene.places)
    yield Loaded(*rows, recording.layout, whole, clips, recording.corpus, recording.read_as, coverage, unseen)


def _bodies_of(person: Hashable, scene: Scene, recorded: slice) -> Int[np.ndarray, " sightings"]:
    """The scene's body for each sighting, in some of the file's frames, of the person with this id or of anyone."""
    bodies, ids = scene.body_in_slot[recorded], scene.recording.ids
    return bodies[bodies >= 0] if person is None or ids is None else bodies[(bodies >= 0) & (ids[recorded] == person)]


def _extent(scene: Scene, frames: slice, actor: int | None = None) -> Extent:
    """Each segment is cast by itself, since people take turns in a long recording."""
    present, (actor, partner) = scene.present[frames], scene.cast(frames, actor)
    away = len(present) - int(np.count_nonzero(present[:, actor]))
    length, bodies = present.shape
    return Extent(frames.start * bodies, length, bodies, scene.fps, actor, partner, away)


def _digest(recorded: Float[np.ndarray, "frames bodies joints 3"], extent: Extent) -> str:
    """Of the actor, and of the partner or the only other body."""
    other = 1 - extent.actor if extent.bodies == 2 else extent.partner
    return digest(recorded if recorded.shape[1] == 1 else recorded[:, [extent.actor, other][: 1 + (other >= 0)]])


def _recorded_frames(segment: Segment, scene: Scene) -> tuple[int, int]:
    """A segment's first frame in its file, and the one after its last."""
    frames, end = len(scene.places), segment.end
    if segment.in_seconds:
        seconds = (scene.places - scene.places[0]) / scene.fps
        length = seconds[-1] + 1 / scene.fps
        first, last = seconds.searchsorted(np.array([segment.start, length if end is None else end]) - 1e-6).tolist()
        if first < frames and (end is None or end <= length + _LATE):
            is_in_a_gap = first == last and seconds[first] - segment.start > 1 / scene.fps
            return first, first if is_in_a_gap else max(last, first + 1)
        lies = f"{segment.start:g} to {end or length:g} s lies outside its recording of {length:.2f} s"
        raise SkeljaxError(f"{segment.where}: the segment {lies}; times count from its first frame")
    first, last = int(segment.start), frames if end is None else int(end)
    if not first < last <= frames:
        raise SkeljaxError(
            f"{segment.where}: the segment {first} to {last} lies outside its recording of {frames} frames; "
            "start and end count frames from 0"
        )
    return first, last
