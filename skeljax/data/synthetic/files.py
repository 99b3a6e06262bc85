"""Writes motion as NTU `.skeleton` files."""

import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from jaxtyping import Float

from skeljax.data.synthetic.actions import ACTIONS
from skeljax.data.synthetic.body import LAYOUT
from skeljax.data.synthetic.studio import perform
from skeljax.formats.corpora import SYNTHETIC_SETUP

_FIRST_ID = 2**56 + 3001
_BODY = b"%d 0 1 1 1 1 0 %.7g %.7g 2\n25\n" + (b"%.7g " * 11 + b"2\n") * 25
_UNORIENTED = [joint for joint, name in enumerate(LAYOUT.joints) if name.endswith(("head", "foot", "tip", "thumb"))]


def write_skeleton(
    path: str | Path, joints: Float[np.ndarray, "frames bodies 25 3"], ids: Sequence[int] | None = None
) -> None:
    """Writes a clip, deriving the other fields from its positions. By default the bodies' ids differ by 1."""
    frames, bodies = joints.shape[:2]
    ids = range(_FIRST_ID, _FIRST_ID + bodies) if ids is None else ids
    lines = [b"%d\n" % frames]
    for frame in _fields(joints).tolist():
        lines += [b"%d\n" % bodies, *(_BODY % (id_, *body) for id_, body in zip(ids, frame, strict=True))]
    Path(path).write_bytes(b"".join(lines))


def write_dataset(
    folder: str | Path,
    *,
    subjects: int = 8,
    takes: int = 1,
    cameras: Sequence[int] = (1, 2, 3),
    actions: Iterable[int] | None = None,
    seed: int = 0,
) -> list[Path]:
    """Writes every take of every action by every subject from every camera, under names like NTU's."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    paths = []
    for camera, subject, take, action in itertools.product(
        cameras, range(1, subjects + 1), range(1, takes + 1), ACTIONS if actions is None else actions
    ):
        paths.append(
            Path(folder, f"S{int(SYNTHETIC_SETUP):03}C{camera:03}P{subject:03}R{take:03}A{action:03}.skeleton")
        )
        write_skeleton(paths[-1], perform(action, subject, take, camera, seed=seed))
    return paths


def _fields(joints: Float[np.ndarray, "frames bodies 25 3"]) -> Float[np.ndarray, "frames bodies fields"]:
    """A body's lean, and then each joint's position, depth pixel, colour pixel and orientation."""
    x, y, z = np.moveaxis(joints, -1, 0)
    bones = joints - joints[..., LAYOUT.parents, :]
    bones[..., LAYOUT.root, :] = bones[..., LAYOUT.joints.index("spine"), :]
    with np.errstate(all="ignore"):
        pixels = np.stack([256 + 365 * x / z, 208 - 365 * y / z, 960 + 1060 * (x + 0.052) / z, 568 - 1060 * y / z], -1)
        bones = bones / np.linalg.norm(bones, axis=-1, keepdims=True)
        # A Kinect's quaternion lays the y axis along the bone. This one does so after a quarter turn about y.
        along_x, along_y, along_z = np.moveaxis(bones, -1, 0)
        orientation = np.stack([1 + along_y, along_z + along_x, 1 + along_y, along_z - along_x], -1)
        orientation /= np.linalg.norm(orientation, axis=-1, keepdims=True)
    orientation[..., _UNORIENTED, :] = 0
    derived = np.nan_to_num(np.concatenate([pixels, orientation], -1), posinf=0, neginf=0)
    lean = np.nan_to_num(bones[..., LAYOUT.root, ::2])
    return np.concatenate([lean, np.concatenate([joints, derived], -1).reshape(*joints.shape[:2], 25 * 11)], -1)
