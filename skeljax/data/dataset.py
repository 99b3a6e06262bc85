"""A set of clips in one ragged array, which may be in memory or mapped from a store."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from jaxtyping import Bool, Float, Int, Shaped, UInt8
from numpy.typing import ArrayLike

from skeljax.data.packing import EXTENT, ClipArrays, Extent, frame_places, pack_marks, unpack_marks
from skeljax.data.unsure import mend_unsure
from skeljax.errors import SkeljaxError, Skipped
from skeljax.files import digest
from skeljax.formats.options import DEFAULT_OPTIONS, ReadOptions
from skeljax.names import natural, usual_spellings
from skeljax.skeleton import Clip, ClipInfo, Layout
from skeljax.skeleton.clip import roles_of
from skeljax.skeleton.mapping import convert, convert_confidence, joint_map
from skeljax.skeleton.sharing import shared_layout


@dataclass(frozen=True, eq=False)
class Dataset:
    """A sequence of clips of one layout: `dataset[i]` is a `Clip`.

    A long recording is held whole, once, and its segments point into it.

    Attributes:
        infos: The `ClipInfo` of each clip.
        layout: Which joints the clips have.
        classes: The labels that occur.
        skipped: The files that could not be used, each with its `file` and `reason`.
    """

    poses: Float[np.ndarray, "rows joints 3"]
    marks: UInt8[np.ndarray, "rows joints"]  # confidence and presence, as `pack_marks` gives them
    extents: Shaped[np.ndarray, " clips"]  # of EXTENT
    infos: Sequence[ClipInfo]
    layout: Layout
    classes: tuple[str, ...]
    recordings: Mapping[str, Extent] = field(default_factory=dict)  # the long ones, by name
    skipped: tuple[Skipped, ...] = ()
    corpus: str = ""  # "ntu" or "nw-ucla" where the files are those of a data set with official protocols
    read_as: Mapping[str, int] = field(default_factory=dict)  # how columns were understood, and in how many files
    unseen: Mapping[str, list[str]] = field(default_factory=dict)  # by recording: labels of segments with no person
    coverage: Mapping[str, float] = field(default_factory=dict)  # each file's share of frames with a person, if below 1
    options: ReadOptions = DEFAULT_OPTIONS  # how its files were read, `layout` and `exclude` aside
    stored_layout: Layout | None = None  # of `poses`, where `as_layout` has put another in its place

    @classmethod
    def from_clips(cls, clips: Sequence[Clip]) -> "Dataset":
        """Clips as a data set to train on, in the joints that they share. One without a name is named by position."""
        if not len(clips):
            raise SkeljaxError("a data set needs some clips")
        layout = shared_layout(list(dict.fromkeys(clip.layout for clip in clips)))
        clips = [clip if clip.layout == layout else _in_layout(clip, layout) for clip in clips]
        dataset, names = cls.stack(clips), Counter(clip.info.name for clip in clips)
        usual = {name: usual_spellings(dataset.column(name)) for name in ("label", "subject", "view")}
        infos = [
            dataclasses.replace(
                clip.info,
                name=clip.info.name if clip.info.name and names[clip.info.name] == 1 else f"{clip.info.name}~{index}",
                digest=digest(clip.joints),
                **{name: usual[name].get(text := getattr(clip.info, name), text) for name in usual},
            )
            for index, clip in enumerate(dataset)
        ]
        classes = sorted({info.label for info in infos} - {""}, key=natural)
        return dataclasses.replace(dataset, infos=infos, classes=tuple(classes))

    @classmethod
    def stack(cls, clips: Sequence[Clip]) -> "Dataset":
        """Clips of one layout as a data set to predict on: it has no classes, and their names stay as they are.

        Joints that are less sure than the layout's `min_confidence` are mended, as those of a file are.
        """
        clips = [mend_unsure(clip) for clip in clips]
        poses = [clip.joints.reshape(-1, *clip.joints.shape[2:]) for clip in clips]
        marks = [pack_marks(clip.confidence, clip.present).reshape(-1, clip.joints.shape[2]) for clip in clips]
        offsets = itertools.accumulate(map(len, poses), initial=0)
        extents = np.array([Extent.of(clip, offset) for offset, clip in zip(offsets, clips, strict=False)], EXTENT)
        infos = [clip.info for clip in clips]
        return cls(np.concatenate(poses, dtype=np.float32), np.concatenate(marks), extents, infos, clips[0].layout, ())

    def __len__(self) -> int:
        return len(self.infos)

    def __getitem__(self, index: int) -> Clip:
        return self._clip(Extent(*self.extents[index].item()), self.infos[index])

    def __iter__(self) -> Iterator[Clip]:
        return map(self.__getitem__, range(len(self)))

    @property
    def paired(self) -> Bool[np.ndarray, " clips"]:
        """Which clips have a partner. Bystanders do not count."""
        return self.extents["partner"] >= 0

    def recording(self, name: str) -> Clip:
        """The whole of the long recording of this name."""
        return self._clip(self.recordings[name], ClipInfo(name))

    def column(self, name: str) -> Shaped[np.ndarray, " clips"]:
        """The field of `ClipInfo` of this name for every clip, as an array of Python strings."""
        return np.array([getattr(info, name) for info in self.infos], object)

    def subset(self, indices: ArrayLike) -> "Dataset":
        """The clips at these positions, in their order. No joints are copied."""
        chosen = np.asarray(indices, int)
        return dataclasses.replace(self, extents=self.extents[chosen], infos=[self.infos[i] for i in chosen])

    def as_layout(self, layout: Layout) -> "Dataset":
        """The same clips in another layout's joints, which are derived as they are read."""
        stored = self.stored_layout or self.layout
        joint_map(stored, layout)  # refuses now what it would refuse later
        return dataclasses.replace(self, layout=layout, stored_layout=stored)

    def sample(self, indices: ArrayLike, frames: int, bodies: int, *, closely: bool = False) -> ClipArrays:
        """Clips in one fixed shape, as networks take them.

        Frames in which the actor is away are left out first. A clip that is then longer than `frames` gives those at
        `floor(i * length / frames)`, and a shorter one repeats its last.

        Args:
            indices: The clips' positions, in any shape, which leads the shape of every result.
            frames: How many frames to give of each.
            bodies: 1 for the actor alone, or 2 for the partner too.
            closely: Whether three quarters of a long clip's frames lie close together in its middle, to show rhythm.
        """
        extents = self.extents[np.asarray(indices, int)]
        length = (extents["frames"] - extents["away"])[..., None]
        places = frame_places(length, frames, extents["fps"][..., None] if closely else None)
        chosen = (places // frames).astype(int)
        for at in map(tuple, np.argwhere(extents["away"])):
            extent = Extent(*extents[at].item())
            chosen[at] = np.flatnonzero(self.marks[extent.rows, 0][extent.actor :: extent.bodies])[chosen[at]]
        return self.frames_at(extents, chosen, bodies)._replace(length=np.int32(np.minimum(length[..., 0], frames)))

    def gather(
        self, indices: ArrayLike, frames: int, bodies: int
    ) -> tuple[Float[np.ndarray, "*batch frames bodies joints 3"], Int[np.ndarray, "*batch"]]:
        """The joints of `sample(indices, frames, bodies)`, and how many frames of each clip are real."""
        clips = self.sample(indices, frames, bodies)
        return clips.joints, clips.length

    def frames_at(
        self, extents: Shaped[np.ndarray, "*batch"], chosen: Int[np.ndarray, "*batch frames"], bodies: int
    ) -> ClipArrays:
        """The `chosen` frames of each of `extents`: those of the actor and, if `bodies` is 2, of the partner."""
        extent, nobody = extents[..., None, None], np.full(extents.shape, -1)
        slots = np.stack([extents["actor"], extents["partner"], *[nobody] * (bodies - 2)][:bodies], -1)[..., None, :]
        rows = extent["offset"] + chosen[..., None] * extent["bodies"] + np.maximum(slots, 0)
        joints, marks = self._converted(*(np.asarray(array).take(rows, axis=0) for array in (self.poses, self.marks)))
        if bodies > 1:
            absent = np.broadcast_to(slots < 0, rows.shape)
            joints[absent] = marks[absent] = 0
        times = (chosen / extents["fps"][..., None]).astype(np.float32)
        return ClipArrays(joints, *unpack_marks(marks), times, np.full(extents.shape, chosen.shape[-1], np.int32))

    def _clip(self, extent: Extent, info: ClipInfo) -> Clip:
        arrays = self._converted(np.asarray(self.poses[extent.rows]), np.asarray(self.marks[extent.rows]))
        joints, marks = (array.reshape(extent.frames, extent.bodies, *array.shape[1:]) for array in arrays)
        roles = roles_of(extent.actor, extent.partner, marks[..., 0].max(0) > 0)
        if list(roles) != list(range(extent.bodies)):
            joints, marks = joints[:, list(roles)], marks[:, list(roles)]
        return Clip(joints, self.layout, extent.fps, info, *unpack_marks(marks), tuple(roles.values()))

    def _converted(
        self, poses: Float[np.ndarray, "*shape stored 3"], marks: UInt8[np.ndarray, "*shape stored"]
    ) -> tuple[Float[np.ndarray, "*shape joints 3"], UInt8[np.ndarray, "*shape joints"]]:
        if self.stored_layout is None:
            return poses, marks
        return convert(poses, self.stored_layout, self.layout), convert_confidence(
            marks, self.stored_layout, self.layout
        )


def _in_layout(clip: Clip, layout: Layout) -> Clip:
    joints, confidence = (
        convert(clip.joints, clip.layout, layout),
        convert_confidence(clip.confidence, clip.layout, layout),
    )
    return dataclasses.replace(clip, joints=joints, layout=layout, confidence=confidence)
