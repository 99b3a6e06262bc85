"""Tables with a single pose in each row, which are examples one by one and no recording."""

import dataclasses

import numpy as np
from jaxtyping import Float

from skeljax.cleaning.mending import carry, sure_joints
from skeljax.data.packing import Extent, pack_marks
from skeljax.errors import Skipped
from skeljax.files import digest
from skeljax.formats.options import ReadOptions
from skeljax.formats.reader import TABLE_SUFFIXES
from skeljax.skeleton import ClipInfo
from skeljax.skeleton.clip import merge
from skeljax.skeleton.recording import Recording
from skeljax.sources.cutting import Loaded
from skeljax.sources.manifest import Entry
from skeljax.sources.videos import is_video

SINGLE_POSES = "a single pose in each row (--rows=frames reads them as a recording)"
_LEAST_ROWS = 20  # fewer do not show whether each follows from the one before


def holds_single_poses(recording: Recording, entry: Entry, options: ReadOptions) -> bool:
    """Whether `options.rows` says so, or else the table has a label in each row, no clock, and no sign of a recording.

    Its rows then show several signs of the hands alone, or change their label all the time, or are no more like
    their neighbours than like other rows.
    """
    if entry.segments or is_video(entry.file) or options.rows == "frames":
        return False
    if options.rows == "poses":
        return True
    rows, slots = recording.joints.shape[:2]
    has_labels = recording.segments or (recording.info.label and entry.file.suffix in TABLE_SUFFIXES)
    if not has_labels or recording.times is not None or slots > 1 or entry.stated.label:
        return False
    joints = recording.layout.joints
    is_hands = any(name.endswith("index_4") for name in joints) and not any("shoulder" in name for name in joints)
    changes_often = len(recording.segments) >= max(4, rows / 3)
    return (
        (is_hands and len(recording.segments) > 1)
        or changes_often
        or (rows >= _LEAST_ROWS and _are_unrelated(recording))
    )


def load_poses(recording: Recording, entry: Entry) -> Loaded | Skipped:
    """Each row with a body as a clip of one frame. A missing joint lies on its neighbour: other rows have no say."""
    layout, info = recording.layout, merge(entry.stated, recording.info, entry.guessed, ClipInfo(entry.name))
    joints, confidence = sure_joints(recording)
    rows, slots = np.nonzero(confidence.any(-1))
    if not len(rows):
        return Skipped(entry.name, "no row has a body in it")
    poses, confidence = joints[rows, slots], confidence[rows, slots]
    for index in np.flatnonzero(~confidence.all(-1)).tolist():
        poses[index] = carry(poses[index, None], layout)[0]
    infos = [dataclasses.replace(info, performance=info.performance or info.name, file="")] * len(joints)
    for segment in () if entry.stated.label else recording.segments:
        span = slice(int(segment.start), len(infos) if segment.end is None else int(segment.end))
        infos[span] = [merge(segment.info, infos[span.start])] * len(infos[span])
    clips = []
    for index, (row, slot) in enumerate(zip(rows.tolist(), slots.tolist(), strict=True)):
        name = f"{info.name}#{row}" + (f"@{slot}" if slot else "")
        own = dataclasses.replace(infos[row], name=name, digest=digest(poses[index]))
        clips.append((Extent(index, 1, 1, recording.fps), own))
    marks, whole = pack_marks(confidence, np.ones(len(poses), bool)), Extent(0, len(poses), 1, recording.fps)
    coverage = len(set(rows)) / len(joints)
    return Loaded(poses, marks, layout, whole, clips, recording.corpus, SINGLE_POSES, coverage, unseen=[])


def _are_unrelated(recording: Recording) -> bool:
    """Whether rows differ from the next few nearly as much as from far ones of the same label, as photographs do."""
    spans = [slice(int(segment.start), segment.end and int(segment.end)) for segment in recording.segments]
    poses = max((recording.joints[span, 0] for span in spans or [slice(None)]), key=len)[:1000]
    if len(poses) < _LEAST_ROWS / 2:
        return False
    near = min(_typical_step(poses, lag) for lag in (1, 2, 3))
    return near > 0.8 * np.median([_typical_step(poses, lag) for lag in range(4, len(poses) // 2 + 1)[:50]])


def _typical_step(poses: Float[np.ndarray, "rows joints 3"], lag: int) -> float:
    return float(np.median(np.nansum(np.abs(poses[lag:] - poses[:-lag]), (1, 2))))
