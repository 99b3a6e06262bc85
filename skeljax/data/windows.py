"""Windows of long recordings, as training for detection and detection itself both see them."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from skeljax.data.dataset import EXTENT, Dataset
from skeljax.skeleton import ClipInfo

NOTHING = "\0nothing"  # the label of a moment outside every segment; no file can spell it
MOMENT = 1.0  # seconds: motion is measured over this long
MOMENT_FRAMES = 8
AHEAD = 1 / 3  # the share of a detector's window that comes after the moment that it judges
STRIDE = 0.05  # seconds between training windows


def motion(poses: Float[np.ndarray, "*batch frames joints 3"]) -> Float[np.ndarray, "*batch"]:
    """How far the three liveliest joints stray from their mean, in body sizes."""
    spread = np.sqrt(poses.var(-3).sum(-1))
    size = np.linalg.norm(np.ptp(poses, axis=-2), axis=-1).mean(-1)
    return np.sort(spread, -1)[..., -3:].mean(-1) / np.maximum(size, 1e-12)


def whole_recordings(dataset: Dataset, side: Dataset) -> list[str]:
    """The long recordings that have all their segments in `side`."""
    inside = set(side.column("name"))
    elsewhere = {info.recording for info in dataset.infos if info.name not in inside}
    return [name for name in dict.fromkeys(side.column("recording")) if name and name not in elsewhere]


def segments_of(dataset: Dataset, recording: str) -> list[tuple[int, int, str]]:
    """Each labelled segment of a recording: its first frame, the frame after its last, and its label."""
    offset, _, bodies, _ = dataset.recordings[recording]
    clips = np.flatnonzero(dataset.column("recording") == recording).tolist()
    starts = (dataset.extents["offset"][clips] - offset) // bodies
    ends = starts + dataset.extents["frames"][clips]
    return [(int(a), int(b), dataset.infos[clip].label) for a, b, clip in zip(starts, ends, clips, strict=True)]


def labelled_windows(dataset: Dataset, side: Dataset, seconds: float) -> Dataset:
    """Windows of the recordings in `side`, each labelled with what happens at its moment.

    Those that touch a segment on another side of the split are left out.
    """
    inside = set(side.column("name"))
    others = dataset.subset(np.flatnonzero([info.name not in inside for info in dataset.infos]))
    extents, labels = [], []
    for name in filter(None, dict.fromkeys(side.column("recording"))):
        offset, frames, bodies, fps = dataset.recordings[name]
        truth, barred = np.full(frames, NOTHING, object), np.zeros(frames + 1, int)
        for start, end, label in sorted(segments_of(side, name), key=lambda s: s[0] - s[1]):  # the shorter wins
            truth[start:end] = label
        for start, end, _ in segments_of(others, name):
            barred[start + 1 : end + 1] = 1
        moments = np.arange(0, frames, max(1, round(STRIDE * fps)))
        starts = np.maximum(moments - round((1 - AHEAD) * seconds * fps), 0)
        ends = np.minimum(moments + round(AHEAD * seconds * fps) + 1, frames)
        free = np.equal(*barred.cumsum()[[starts, ends]])
        extents += [(offset + a * bodies, b - a, bodies, fps) for a, b in zip(starts[free], ends[free], strict=True)]
        labels += truth[moments[free]].tolist()
    return _with(dataset, extents, labels)


def _with(dataset: Dataset, extents: Sequence[tuple[int, int, int, float]], labels: Sequence[str]) -> Dataset:
    infos = {label: ClipInfo(label=label) for label in set(labels)}
    return dataclasses.replace(dataset, extents=np.array(extents, EXTENT), infos=[infos[label] for label in labels])


def middles(dataset: Dataset, seconds: float) -> Dataset:
    """The middle of each clip, where it is longer than this."""
    extents = dataset.extents.copy()
    kept = np.clip(np.rint(seconds * extents["fps"]).astype(int) + 1, 1, extents["frames"])
    extents["offset"] += (extents["frames"] - kept) // 2 * extents["bodies"]
    extents["frames"] = kept
    return dataclasses.replace(dataset, extents=extents)
