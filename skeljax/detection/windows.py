"""Windows of long recordings, as training for detection and detection itself both see them."""

import dataclasses

import numpy as np
from jaxtyping import Float, Shaped
from numpy.typing import ArrayLike

from skeljax.data.dataset import Dataset
from skeljax.data.packing import EXTENT, ClipArrays, Extent
from skeljax.skeleton import ClipInfo

NOTHING = "\nnothing"  # the label of a moment outside every segment; no label that is read has a line break
MOMENT = 1.0  # seconds: motion is measured over this long
MOMENT_FRAMES = 8
AHEAD = 1 / 3  # the share of a detector's frames that come after the moment that it judges
STRIDE = 0.05  # seconds between training windows
PACE = 1.55  # a training window is played up to this many times faster or slower

# A whole recording, with the frame that the window is about and the recording's frames in each of its own seconds.
_WINDOW = np.dtype([*EXTENT.descr, ("moment", "<i8"), ("rate", "<f8")])

Segment = tuple[int, int, str]  # its first frame, the frame after its last, and its label


def frame_times(seconds: float, frames: int) -> Float[np.ndarray, " frames"]:
    """The times of a detector's frames from its moment: close together there, and reaching about `seconds` back.

    A longer reach scores better on scripted recordings only because it learns the order of their actions.
    """
    return seconds / 3 * np.sinh(2.85 * np.linspace(AHEAD - 1, AHEAD, frames))


@dataclasses.dataclass(frozen=True, eq=False)
class Windows(Dataset):
    """Moments of recordings, gathered as a stream reads them: between frames, and held at a recording's ends."""

    seconds: float = 1.0

    def sample(self, indices: ArrayLike, frames: int, bodies: int) -> ClipArrays:
        extents, times = self.extents[np.asarray(indices)], frame_times(self.seconds, frames)
        window = extents[..., None]
        places = np.clip(window["moment"] + window["rate"] * times, 0, window["frames"] - 1)
        before, after = (self.frames_at(extents, edge(places).astype(int), bodies) for edge in (np.floor, np.ceil))
        share = (places % 1).astype(np.float32)[..., None, None, None]
        return before._replace(joints=before.joints + share * (after.joints - before.joints))


def motion(poses: Float[np.ndarray, "*batch frames joints 3"]) -> Float[np.ndarray, "*batch"]:
    """How far the three liveliest joints stray from their mean, in body sizes."""
    spread = np.sqrt(poses.var(-3).sum(-1))
    size = np.linalg.norm(np.ptp(poses, axis=-2), axis=-1).mean(-1)
    return np.sort(spread, -1)[..., -3:].mean(-1) / np.maximum(size, 1e-12)


def segments(dataset: Dataset) -> dict[str, list[Segment]]:
    """The labelled segments of each long recording that has any."""
    found: dict[str, list[Segment]] = {}
    for info, (offset, frames, bodies, *_) in zip(dataset.infos, dataset.extents.tolist(), strict=True):
        if info.label and info.recording in dataset.recordings:
            start = (offset - dataset.recordings[info.recording][0]) // bodies
            found.setdefault(info.recording, []).append((start, start + frames, info.label))
    return found


def segments_outside(dataset: Dataset, side: Dataset) -> dict[str, list[Segment]]:
    inside = set(side.column("name"))
    return segments(dataset.subset(np.flatnonzero([info.name not in inside for info in dataset.infos])))


def labelled_windows(dataset: Dataset, side: Dataset, seconds: float) -> Windows:
    """Windows of the long recordings in `side`, each at a pace of its own and labelled with its moment's action.

    Those that touch a segment on another side of the split are left out. Any trimmed clips beside the recordings
    give windows too, or their classes would never be found.
    """
    own, others = segments(side), segments_outside(dataset, side)
    parts = [_windows(dataset.recordings[name], own[name], others.get(name, []), seconds) for name in own]
    for info, extent in zip(side.infos, side.extents.tolist(), strict=True):
        if own and info.recording not in own:
            parts.append(_windows(extent, [(0, extent[1], info.label)], [], seconds))
    infos = {label: ClipInfo(label=label) for label in (*side.column("label"), NOTHING)}
    extents = np.concatenate([np.empty(0, _WINDOW), *(extents for extents, _ in parts)])
    windows = Windows(**vars(dataset), seconds=seconds)
    return dataclasses.replace(windows, extents=extents, infos=[infos[label] for _, part in parts for label in part])


def _windows(
    extent: Extent, labelled: list[Segment], barred: list[Segment], seconds: float
) -> tuple[Shaped[np.ndarray, " windows"], list[str]]:
    _, frames, _, fps, *_ = extent
    truth, is_barred = np.full(frames, NOTHING, object), np.zeros(frames + 1, int)
    for start, end, label in sorted(labelled, key=lambda segment: segment[0] - segment[1]):  # the shorter wins
        truth[start:end] = label
    for start, end, _ in barred:
        is_barred[start + 1 : end + 1] = 1
    moments = np.arange(0, frames, max(1, round(STRIDE * fps)))
    windows = np.full(len(moments), np.array((*extent, 0, 0), _WINDOW))
    windows["moment"] = moments
    windows["rate"] = fps * PACE ** np.random.default_rng(0).uniform(-1, 1, len(moments))
    first, last = moments + windows["rate"] * frame_times(seconds, 2)[:, None]
    starts, ends = np.clip([np.floor(first), np.ceil(last) + 1], 0, frames).astype(int)
    free = np.equal(*is_barred.cumsum()[[starts, ends]])
    return windows[free], truth[moments[free]].tolist()


def middles(dataset: Dataset, seconds: float) -> Dataset:
    """The middle of each clip, where it is longer than this."""
    extents = dataset.extents.copy()
    kept = np.clip(np.rint(seconds * extents["fps"]).astype(int) + 1, 1, extents["frames"])
    extents["offset"] += (extents["frames"] - kept) // 2 * extents["bodies"]
    extents["frames"], extents["away"] = kept, 0
    return dataclasses.replace(dataset, extents=extents)
