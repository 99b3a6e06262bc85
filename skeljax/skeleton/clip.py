"""The in-memory form in which every reader ends."""

from dataclasses import dataclass, field

import numpy as np
from jaxtyping import Float

from skeljax.skeleton.layout import Layout


@dataclass(frozen=True, slots=True)
class ClipInfo:
    """What is known of a clip beside its joints. What is not known is the empty string."""

    name: str = ""  # unique within a data set
    label: str = ""
    subject: str = ""
    view: str = ""
    setup: str = ""
    split: str = ""  # train, validation or test, where the data says so
    fold: str = ""
    performance: str = ""  # shared by the views of one performance
    recording: str = ""  # for a segment, the long recording that it is cut from
    digest: str = ""  # of the joints: equal for exact copies
    file: str = field(default="", compare=False)  # the path that it was read from, where it is all of that file


@dataclass(frozen=True, eq=False)
class Clip:
    """A cleaned clip: evenly spaced frames of one or two bodies, the main actor first, with every joint present.

    The axes are a Kinect's: right-handed, y up, z away from the camera. In 2D data z is 0.
    """

    joints: Float[np.ndarray, "frames bodies joints 3"]
    layout: Layout
    fps: float = 30.0
    info: ClipInfo = ClipInfo()
