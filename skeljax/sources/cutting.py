"""From one recording, and what is stated about it, to the clips that a data set holds of it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, UInt8

from skeljax.cleaning.clean import clean_and_locate
from skeljax.data.packing import Extent, pack_marks
from skeljax.errors import SkeljaxError, Skipped
from skeljax.files import digest
from skeljax.formats.reader import PICKLE_SUFFIXES
from skeljax.skeleton import ClipInfo, Layout
from skeljax.skeleton.clip import merge
from skeljax.skeleton.recording import Recording, Segment
from skeljax.sources.manifest import Entry


class Loaded(NamedTuple):
    """A cleaned recording as rows of a data set, and the clips that lie in it. Offsets count from its first row."""

    poses: Float[np.ndarray, "rows joints 3"]
    marks: UInt8[np.ndarray, "rows joints"]
    layout: Layout
    whole: Extent
    clips: list[tuple[Extent, ClipInfo]]
    corpus: str
    read_as: str


def cut_clips(recording: Recording, entry: Entry) -> Iterator[Loaded | Skipped]:
    try:
        clip, places = clean_and_locate(recording)
    except SkeljaxError as error:
        yield Skipped(recording.info.name if entry.file.suffix in PICKLE_SUFFIXES else entry.name, str(error))
        return
    segments = entry.segments or (() if entry.stated.label else recording.segments)
    file = "" if segments or entry.file.suffix in PICKLE_SUFFIXES else entry.file.path
    own = ClipInfo(entry.name, digest="" if segments else digest(clip.joints), file=file)
    info, whole = merge(entry.stated, recording.info, entry.guessed, own), Extent.of(clip)
    clips = [] if segments else [(whole, info)]
    for segment in segments:
        last = _end(segment, len(places))
        name = f"{info.name}#{segment.start}-{last}"
        start, end = max(int(places[int(segment.start)]), 0), min(int(places[last - 1]) + 1, len(clip.joints))
        if start < end:
            own = ClipInfo(name, recording=info.name, digest=digest(clip.joints[start:end]))
            extent = whole._replace(offset=start * whole.bodies, frames=end - start)
            clips.append((extent, merge(own, segment.info, info)))
        else:
            yield Skipped(name, "no frame of this segment has a body in it")
    count = len(clip.layout.joints)
    rows = clip.joints.reshape(-1, count, 3), pack_marks(clip.confidence, clip.present).reshape(-1, count)
    yield Loaded(*rows, clip.layout, whole, clips, recording.corpus, recording.read_as)


def _end(segment: Segment, frames: int) -> int:
    end = frames if segment.end is None else int(segment.end)
    if not segment.start < end <= frames:
        raise SkeljaxError(
            f"{segment.where}: the segment {segment.start} to {end} lies outside its recording of {frames} frames; "
            "start and end count frames from 0"
        )
    return end
