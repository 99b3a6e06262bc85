"""A recording: timed frames of bodies as a file, a video or a live stream gives them, before any cleaning."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Shaped

from skeljax.skeleton.clip import DEFAULT_FPS, ClipInfo
from skeljax.skeleton.layout import Layout


class Segment(NamedTuple):
    """A labelled stretch of a recording, in its frames from 0 or in seconds from its first frame."""

    start: float
    end: float | None  # excluded; None is the recording's end
    info: ClipInfo
    where: str = ""  # the line that states it
    body: Hashable = None  # the id of the person whom the label is for, if it is for one
    in_seconds: bool = False


@dataclass(frozen=True, eq=False)
class Recording:
    """One frame for each of a source's frames, on the axes of a `Clip`.

    A slot is a place in the file: the same person may lie in another slot in the next frame.

    Attributes:
        joints: NaN where the source gives no position. A guess that it is unsure of stays.
        layout: Which joints these are.
        fps: The rate, which counts where there are no `times`.
        ids: Each body's id as whole numbers, or as objects (text, whole numbers, None for no id). Arbitrary in an
            empty slot.
        times: Of each frame in seconds, never decreasing.
        confidence: From 0 to 1, where the source has one.
        info: What the file says of its label, subject and so on.
        corpus: The public data set whose file this is.
        segments: Where the file labels stretches or people, and not the whole.
        read_as: How its columns or axes were understood, in words.
    """

    joints: Float[np.ndarray, "frames slots joints 3"]
    layout: Layout
    fps: float = DEFAULT_FPS
    ids: Shaped[np.ndarray, "frames slots"] | None = None
    times: Float[np.ndarray, " frames"] | None = None
    confidence: Float[np.ndarray, "frames slots joints"] | None = None
    info: ClipInfo = ClipInfo()  # noqa: RUF009 (it is frozen)
    corpus: str = ""
    segments: tuple[Segment, ...] = ()
    read_as: str = ""
