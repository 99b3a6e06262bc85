"""How clips lie in a data set's arrays, and the fixed-shape record in which networks get them."""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, UInt8

from skeljax.errors import SkeljaxError
from skeljax.skeleton.clip import PARTNER, Clip

STEPS = 254  # of confidence. A mark of 0 is a person who is away, 1 a joint that was filled in, and 255 a sure one
SURE = STEPS + 1


class ClipArrays(NamedTuple):
    """What a network gets of a clip or, with leading axes, of a batch. The arrays are NumPy's or JAX's.

    Attributes:
        joints: (frames, bodies, joints, 3): the actor, and then the partner, who is all zeros if there is none.
        confidence: (frames, bodies, joints), from 0 to 1, and 0 where the position was filled in.
        present: (frames, bodies), false where the person is away.
        times: (frames,), in seconds. They step further where frames without the actor were left out.
        length: How many of the frames are real. The others repeat the last.
    """

    joints: Any
    confidence: Any
    present: Any
    times: Any
    length: Any

    @classmethod
    def of(cls, joints: Any, length: Any = None, fps: float = 30.0) -> "ClipArrays":
        """The record of (..., frames, bodies, joints, 3) that were all seen at `fps`, with `length` real frames.

        >>> ClipArrays.of(np.ones((8, 3, 1, 25, 3)), fps=2).times[0].tolist()
        [0.0, 0.5, 1.0]
        """
        *batch, frames, bodies, count, _ = joints.shape
        return cls(
            joints,
            np.ones((*batch, frames, bodies, count), np.float32),
            np.ones((*batch, frames, bodies), bool),
            np.broadcast_to(np.arange(frames, dtype=np.float32) / fps, (*batch, frames)),
            np.full(batch, frames, np.int32) if length is None else length,
        )


class Extent(NamedTuple):
    """Where a clip lies in a data set's rows, and who is who in it. Slot s of frame f is `offset + f * bodies + s`."""

    offset: int
    frames: int
    bodies: int
    fps: float
    actor: int = 0  # the slot
    partner: int = -1  # the slot, or -1 for none
    away: int = 0  # how many of the frames lack the actor

    @classmethod
    def of(cls, clip: Clip, offset: int = 0) -> "Extent":
        """The extent of a whole clip whose rows start at `offset`."""
        frames, bodies = clip.present.shape
        away = frames - np.count_nonzero(clip.present[:, 0])
        if away == frames:
            raise SkeljaxError(f"the actor of the clip {clip.info.name!r} is present in none of its frames")
        return cls(offset, frames, bodies, clip.fps, 0, 1 if PARTNER in clip.roles else -1, int(away))

    @property
    def rows(self) -> slice:
        return slice(self.offset, self.offset + self.frames * self.bodies)


EXTENT = np.dtype([(name, "<f8" if name == "fps" else "<i8") for name in Extent._fields])


def frame_places(length: Any, count: int, fps: Any = None, xp: Any = np) -> Any:
    """Where to take `count` of a clip's `length` frames, times `count`, which keeps them whole numbers.

    They are spread evenly, and a short clip repeats its last. Given the clip's `fps`, the middle three quarters lie
    about a thirtieth of a second apart. `xp` is the array library, so that an exported model chooses by this too.

    >>> [(frame_places(100, 8, fps) // 8).astype(int).tolist() for fps in (None, 30)]
    [[0, 12, 25, 37, 50, 62, 75, 87], [0, 47, 48, 49, 50, 51, 52, 53]]
    """
    ranks, whole = np.arange(count, dtype=np.float32), xp.maximum(length, count) * 1.0
    close = whole if fps is None else xp.minimum(whole, count * np.maximum(np.round(fps / 30), 1))
    middle = np.clip(ranks - count / 8, 0, 3 * count / 4)
    places = middle * close + (ranks - middle) * (4 * whole - 3 * close)
    return xp.minimum(places, (length - 1) * count)


def pack_marks(
    confidence: Float[np.ndarray, "*poses joints"], present: Bool[np.ndarray, "*poses"]
) -> UInt8[np.ndarray, "*poses joints"]:
    """A byte for each joint that holds its confidence, rounded up to a 254th, and whether its person is present.

    >>> pack_marks(np.array([[0, 0.5, 1], [0, 0, 0]]), np.array([True, False])).tolist()
    [[1, 128, 255], [0, 0, 0]]
    """
    # Up, so that a joint that was seen never becomes one that was filled in; the margin absorbs float32's rounding.
    steps = np.ceil(np.clip(confidence, 0, 1) * (STEPS - 1e-3)).astype(np.uint8)
    return (steps + 1) * present[..., None]


def unpack_marks(
    marks: UInt8[np.ndarray, "*poses joints"],
) -> tuple[Float[np.ndarray, "*poses joints"], Bool[np.ndarray, "*poses"]]:
    """The confidence and the presence that `pack_marks` was given."""
    return (np.maximum(marks, 1) - 1) / np.float32(STEPS), marks[..., 0] > 0
