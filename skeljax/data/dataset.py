"""A set of clips in one ragged array, which may be in memory or mapped from a store."""

import dataclasses
import hashlib
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int, Shaped

from skeljax.data.names import natural
from skeljax.data.options import DEFAULT_OPTIONS, ReadOptions
from skeljax.errors import SkeljaxError
from skeljax.skeleton import Clip, ClipInfo, Layout
from skeljax.skeleton.mapping import convert, joint_map

# Where a clip lies in `Dataset.poses`: body b of frame f is at `offset + f * bodies + b`.
EXTENT = np.dtype([("offset", "<i8"), ("frames", "<i8"), ("bodies", "<i8"), ("fps", "<f8")])


def digest(data: bytes | np.ndarray) -> str:
    return hashlib.sha256(data if isinstance(data, bytes) else np.ascontiguousarray(data).data).hexdigest()[:20]


class Skipped(NamedTuple):
    file: str
    reason: str


@dataclass(frozen=True, eq=False)
class Dataset:
    """Clips of one layout. A long recording is held whole, once, and its segments point into it."""

    poses: Float[np.ndarray, "rows joints 3"]
    extents: Shaped[np.ndarray, " clips"]  # of EXTENT
    infos: Sequence[ClipInfo]
    layout: Layout
    classes: tuple[str, ...]
    recordings: Mapping[str, tuple[int, int, int, float]] = field(default_factory=dict)  # an EXTENT for each name
    skipped: tuple[Skipped, ...] = ()
    corpus: str = ""  # "ntu" or "nw-ucla" where the files are those of a data set with official protocols
    readings: Mapping[str, int] = field(default_factory=dict)  # how columns were read, and in how many files
    options: ReadOptions = DEFAULT_OPTIONS  # how its files were read, `layout` and `exclude` aside
    stored_layout: Layout | None = None  # of `poses`, where `as_layout` has put another in its place

    @classmethod
    def from_clips(cls, clips: Sequence[Clip]) -> "Dataset":
        """Clips of one layout as a data set to train on. A clip without a name of its own is named by its position."""
        if len({clip.layout for clip in clips}) != 1:
            raise SkeljaxError("a data set needs some clips, all of one layout")
        dataset, names = cls.stack(clips), Counter(clip.info.name for clip in clips)
        infos = [
            dataclasses.replace(
                clip.info,
                name=clip.info.name if clip.info.name and names[clip.info.name] == 1 else f"{clip.info.name}~{index}",
                digest=digest(clip.joints),
            )
            for index, clip in enumerate(dataset)
        ]
        classes = sorted({info.label for info in infos} - {""}, key=natural)
        return dataclasses.replace(dataset, infos=infos, classes=tuple(classes))

    @classmethod
    def stack(cls, clips: Sequence[Clip]) -> "Dataset":
        """Clips of one layout, with only what is needed to gather them."""
        poses = [clip.joints.reshape(-1, *clip.joints.shape[2:]) for clip in clips]
        offsets = itertools.accumulate(map(len, poses), initial=0)
        extents = [(offset, *clip.joints.shape[:2], clip.fps) for offset, clip in zip(offsets, clips, strict=False)]
        infos = [clip.info for clip in clips]
        return cls(np.concatenate(poses, dtype=np.float32), np.array(extents, EXTENT), infos, clips[0].layout, ())

    def __len__(self) -> int:
        return len(self.infos)

    def __getitem__(self, index: int) -> Clip:
        return self._clip(self.extents[index].item(), self.infos[index])

    def __iter__(self) -> Iterator[Clip]:
        return map(self.__getitem__, range(len(self)))

    def recording(self, name: str) -> Clip:
        """The whole of a long recording."""
        return self._clip(self.recordings[name], ClipInfo(name))

    def column(self, name: str) -> Shaped[np.ndarray, " clips"]:
        """One field of `ClipInfo` for every clip, as an array of Python strings."""
        return np.array([getattr(info, name) for info in self.infos], object)

    def subset(self, indices: Int[np.ndarray, " chosen"]) -> "Dataset":
        """Some of the clips. No joints are copied."""
        return dataclasses.replace(self, extents=self.extents[indices], infos=[self.infos[i] for i in indices])

    def as_layout(self, layout: Layout) -> "Dataset":
        """The same clips in another layout's joints, which are derived as they are read."""
        stored = self.stored_layout or self.layout
        joint_map(stored, layout)  # refuses now what it would refuse later
        return dataclasses.replace(self, layout=layout, stored_layout=stored)

    def gather(
        self, indices: Int[np.ndarray, "*batch"], frames: int, bodies: int
    ) -> tuple[Float[np.ndarray, "*batch frames bodies joints 3"], Int[np.ndarray, "*batch"]]:
        """Clips in one fixed shape, and how many frames of each are real.

        A longer clip gives the frames `floor(i * length / frames)` and a shorter one repeats its last.
        A body that a clip does not have is all zeros.
        """
        length = self.extents[indices]["frames"][..., None]
        chosen = np.minimum(np.arange(frames) * np.maximum(length, frames) // frames, length - 1)
        return self._frames(indices, chosen, bodies), np.minimum(length[..., 0], frames).astype(np.int32)

    def _frames(
        self, indices: Int[np.ndarray, "*batch"], chosen: Int[np.ndarray, "*batch frames"], bodies: int
    ) -> Float[np.ndarray, "*batch frames bodies joints 3"]:
        extent, body = self.extents[indices][..., None, None], np.arange(bodies)
        rows = extent["offset"] + chosen[..., None] * extent["bodies"] + np.minimum(body, extent["bodies"] - 1)
        joints = np.asarray(self.poses).take(rows, axis=0)
        if bodies > 1:
            joints[np.broadcast_to(body >= extent["bodies"], rows.shape)] = 0
        return self._converted(joints)

    def _clip(self, extent: tuple[int, int, int, float], info: ClipInfo) -> Clip:
        offset, frames, bodies, fps = extent
        poses = self._converted(np.asarray(self.poses[offset : offset + frames * bodies]))
        return Clip(poses.reshape(frames, bodies, *poses.shape[1:]), self.layout, fps, info)

    def _converted(self, poses: Float[np.ndarray, "*shape stored 3"]) -> Float[np.ndarray, "*shape joints 3"]:
        return convert(poses, self.stored_layout, self.layout) if self.stored_layout else poses
