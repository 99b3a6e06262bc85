"""A table's column of labels as the label of a recording, of its stretches, or of each of its people."""

import dataclasses
from collections.abc import Hashable

import numpy as np
from jaxtyping import Int

from skeljax.cleaning.tracking import NOBODY, Tracker
from skeljax.skeleton import ClipInfo
from skeljax.skeleton.recording import Recording, Segment


def label_segments(recording: Recording, labels: list[str], codes: Int[np.ndarray, "frames slots"]) -> Recording:
    """The recording with a segment for each run of one label, or with that label if there is only one run.

    Args:
        recording: Has no labels yet.
        labels: The distinct labels. An empty one is none.
        codes: The index of each body's label, and -1 in an empty slot. Where the bodies of a frame differ in it,
            each person gets segments of their own.
    """
    if ((codes == codes[:, :1]) | (codes < 0)).all():
        segments = _runs(np.arange(len(codes)), codes[:, 0], labels)
        if len(segments) == 1 and segments[0][:2] == (0, len(codes)):
            return dataclasses.replace(
                recording, info=dataclasses.replace(recording.info, label=segments[0].info.label)
            )
        return dataclasses.replace(recording, segments=tuple(segments))
    ids = _followed(recording) if recording.ids is None else recording.ids
    frames, slots = np.nonzero(codes >= 0)
    people: dict[Hashable, list[int]] = {}
    for index, body in enumerate(ids[frames, slots].tolist()):
        people.setdefault(body, []).append(index)
    for nobody in (None, NOBODY):
        people.pop(nobody, None)
    segments = [
        segment
        for body, own in people.items()
        for segment in _runs(frames[own], codes[frames[own], slots[own]], labels, body)
    ]
    return dataclasses.replace(recording, ids=ids, segments=tuple(segments))


def _followed(recording: Recording) -> Int[np.ndarray, "frames slots"]:
    """Ids for people who have none, since a segment names its person by one."""
    times = np.arange(len(recording.joints)) / recording.fps if recording.times is None else recording.times
    return Tracker(recording.layout, recording.fps).follow(times, recording.joints)


def _runs(
    frames: Int[np.ndarray, " frames"], codes: Int[np.ndarray, " frames"], labels: list[str], body: Hashable = None
) -> list[Segment]:
    starts = np.flatnonzero(np.diff(codes, prepend=-1))
    ends = np.append(starts[1:], len(codes)) - 1
    infos = {code: ClipInfo(label=labels[code]) for code in set(codes[starts].tolist())}
    runs = zip(frames[starts].tolist(), frames[ends].tolist(), codes[starts].tolist(), strict=True)
    return [Segment(first, last + 1, infos[code], body=body) for first, last, code in runs if labels[code]]
