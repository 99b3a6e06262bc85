"""A clip: what cleaning makes of a recording, and what everything after it works on."""

import dataclasses
import operator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from jaxtyping import Bool, Float

from skeljax.errors import SkeljaxError
from skeljax.skeleton.layout import Layout

DEFAULT_FPS = 30.0
ACTOR, PARTNER, BYSTANDER = "actor", "partner", "bystander"
_DEFAULT: Any = None  # the field is filled in when the clip is made, so it is never None afterwards


@dataclass(frozen=True, slots=True)
class ClipInfo:
    """What is known about a clip, other than its joints. A field that is not known is the empty string.

    Attributes:
        name: Unique within a data set.
        label: The class.
        subject: The person.
        view: The camera.
        setup: The arrangement of the room and cameras, as NTU numbers them.
        split: `train`, `validation` or `test`, if the data says so.
        fold: The group for cross-validation, if the data says so.
        performance: The same for clips that are views of one performance.
        recording: For a segment, the name of the long recording that it is cut from.
        digest: A hash of the joints, which is equal for exact copies.
        file: The path that it was read from, if the clip is that whole file.
    """

    name: str = ""
    label: str = ""
    subject: str = ""
    view: str = ""
    setup: str = ""
    split: str = ""
    fold: str = ""
    performance: str = ""
    recording: str = ""
    digest: str = ""
    file: str = field(default="", compare=False)


fields_of = operator.attrgetter(*(field.name for field in dataclasses.fields(ClipInfo)))


def merge(*infos: ClipInfo) -> ClipInfo:
    """One `ClipInfo` with each field from the first of `infos` that knows it."""
    return ClipInfo(*[next(filter(None, values), "") for values in zip(*map(fields_of, infos), strict=True)])


def roles_of(actor: int, partner: int, there: Bool[np.ndarray, " bodies"]) -> dict[int, str]:
    """The role of each body that is `there` at some time, in the order of a `Clip`. A partner of -1 is none.

    >>> roles_of(2, -1, np.array([True, False, True]))
    {2: 'actor', 0: 'bystander'}
    """
    roles = {actor: ACTOR} | ({partner: PARTNER} if partner >= 0 else {})
    return roles | {body: BYSTANDER for body in np.flatnonzero(there).tolist() if body not in roles}


@dataclass(frozen=True, eq=False)
class Clip:
    """Evenly spaced frames of some people, with a position for every joint and a record of what was really seen.

    Attributes:
        joints: (frames, bodies, joints, 3), on a Kinect's axes: right-handed, y up, z away from the camera. In 2D
            data z is 0. An array without the axis of bodies is taken as one body.
        layout: Which joints these are.
        fps: Frames a second.
        info: The clip's name, label, subject and so on.
        confidence: (frames, bodies, joints), from 0 to 1, and 0 where the position was filled in. By default 1.
        present: (frames, bodies), false where the person is away for longer than a gap that is mended. Their joints
            there only hold a pose from before or after. By default true.
        roles: `actor`, `partner` or `bystander` for each body, in that order. By default the second body is a partner.

    >>> from skeljax import load_layout
    >>> clip = Clip(np.ones((40, 17, 3)), load_layout("coco"))
    >>> clip.joints.shape, clip.confidence.shape, clip.roles
    ((40, 1, 17, 3), (40, 1, 17), ('actor',))
    """

    joints: Float[np.ndarray, "frames bodies joints 3"]
    layout: Layout
    fps: float = DEFAULT_FPS
    info: ClipInfo = ClipInfo()
    confidence: Float[np.ndarray, "frames bodies joints"] = _DEFAULT
    present: Bool[np.ndarray, "frames bodies"] = _DEFAULT
    roles: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        joints, count = np.asarray(self.joints), len(self.layout.joints)
        if joints.ndim not in (3, 4) or joints.shape[-2:] != (count, 3) or not joints.size:
            raise SkeljaxError(f"a {self.layout.name} clip is (frames, bodies, {count}, 3), not {joints.shape}")
        joints = joints.reshape(len(joints), -1, count, 3)
        frames, bodies = joints.shape[:2]
        usual_roles = (ACTOR, PARTNER, *[BYSTANDER] * bodies)[:bodies]
        # The class is frozen, so its fields are set in its dictionary.
        vars(self).update(
            joints=joints,
            confidence=_of_shape("confidence", self.confidence, (frames, bodies, count), np.float32),
            present=_of_shape("present", self.present, (frames, bodies), bool),
            roles=tuple(self.roles) if len(self.roles) == bodies else usual_roles,
        )
        if self.roles not in (usual_roles, (ACTOR, *[BYSTANDER] * (bodies - 1))):
            raise SkeljaxError(f"the roles are {self.roles}; give the actor first, then any partner, then bystanders")


def _of_shape(name: str, values: Any, shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """The values in this shape. All ones fit any shape, so that `dataclasses.replace(clip, joints=...)` works."""
    if np.shape(values) == shape or (shape[1] == 1 and np.shape(values) == shape[:1] + shape[2:]):
        return np.asarray(values, dtype).reshape(shape)
    if values is None or np.all(np.equal(values, 1)):
        return np.ones(shape, dtype)
    raise SkeljaxError(
        f"{name} has the shape {np.shape(values)}, but the joints need {shape}; change both together, or give None"
    )
