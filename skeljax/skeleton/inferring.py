"""The layout of a file that names its joints."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from skeljax.errors import SkeljaxError
from skeljax.skeleton.layout import FROM_FILE, MAX_JOINTS, Layout, builtin_layouts
from skeljax.skeleton.naming import FINGERS, joint_names

# The channels that a file's x, y and z become, and their signs. Each is a rotation, so nobody is mirrored.
_UP = {"y": ("xyz", (1, 1, 1)), "-y": ("xyz", (-1, -1, 1)), "z": ("xzy", (1, 1, -1)), "-z": ("xzy", (1, -1, 1))}
_TRUNK = ("pelvis", "spine", "chest", "spine_shoulder", "neck", "head", "nose")
# Paths away from the trunk. A joint hangs on the last one before it that the file has.
_PATHS = (
    _TRUNK,
    ("nose", *_TRUNK[:1], "hip", "knee", "ankle", "foot", "small_toe"),
    ("hip", "knee", "ankle", "heel"),
    (
        "nose",
        "head",
        *_TRUNK[:3],
        "neck",
        "spine_shoulder",
        "clavicle",
        "shoulder",
        "elbow",
        "wrist",
        "hand",
        "hand_tip",
    ),
    ("neck", "head", "nose", "eye_inner", "eye", "eye_outer", "ear"),
    ("head", "nose", "mouth"),
    *(("wrist", "hand_root", "hand", finger, *(f"{finger}_{knuckle}" for knuckle in range(5))) for finger in FINGERS),
)
_MOST_POSES = 64  # enough to see which distances stay constant


class FileLayout(NamedTuple):
    """A layout, and where a file has its joints: `values[..., order, :]` is in the layout's order."""

    layout: Layout
    order: list[int]


def layout_of_file(
    names: Sequence[str],
    values: Float[np.ndarray, "*poses joints values"] | None = None,
    *,
    parents: Sequence[int] | None = None,
    channels: str = "xyz",
    up: str | None = None,
    unit: float | None = None,
) -> FileLayout:
    """The built-in layout that has just these joints, or else a new one named `from_file`.

    Args:
        names: The joints or markers as the file writes them.
        values: The file's numbers, NaN where missing. Joints with names that we do not know are joined to those from
            which their distance changes least.
        parents: The file's hierarchy, with -1 for a root.
        channels: What the file gives for a joint, in its order: `xy`, `xyc`, `xyz` or `xyzc`.
        up: The file's axis that points up: `y`, `-y`, `z` or `-z`. By default that of the built-in layout, or else
            `y` in 3D and `-y` in 2D.
        unit: Metres in one of the file's units, if it says.

    >>> layout, order = layout_of_file(["Hips", "RKnee", "RHip", "Neck"], up="z", unit=0.001)
    >>> layout.joints, layout.parents, layout.channels
    (('pelvis', 'right_knee', 'right_hip', 'neck'), (-1, 2, 0, 0), 'xzy')
    """
    if not 0 < len(names) <= MAX_JOINTS:
        raise SkeljaxError(f"the file names {len(names):,} joints; a layout has from 1 to {MAX_JOINTS:,}")
    joints, dimensions = _our_names(tuple(names)), 3 if "z" in channels else 2
    points = None if values is None else _some_poses(values[..., :dimensions])
    layout = _builtin_with(joints, points)
    if layout is None:
        tree, loose = _tree(joints, parents, points)
        layout = Layout(FROM_FILE, joints, tree, loose=loose)
    if up is None and dimensions != layout.dimensions:
        up = "y" if dimensions == 3 else "-y"
    places = {joint: place for place, joint in enumerate(joints)}
    return FileLayout(with_axes(layout, channels, up, unit), [places[joint] for joint in layout.joints])


def with_axes(layout: Layout, channels: str, up: str | None = None, unit: float | None = None) -> Layout:
    """The same joints for a file with other channels, another up axis or another unit, as in `layout_of_file`.

    >>> with_axes(builtin_layouts()["mediapipe_hand"], "xy").dimensions
    2
    """
    scale = layout.scale
    if up is not None:
        order, signs = _UP[up]
        channels, scale = channels.translate(str.maketrans("xyz", order)), tuple(map(float, signs))
    if unit is not None:
        scale = tuple(float(np.copysign(unit, factor)) for factor in scale)
    fractions = layout.fractions and unit is None and up in (None, "-y")
    return dataclasses.replace(layout, channels=channels, scale=scale, fractions=fractions)


_our_names = functools.lru_cache(maxsize=64)(joint_names)  # the files of a data set repeat their names


def _some_poses(values: Float[np.ndarray, "*poses joints axes"]) -> Float[np.ndarray, "some joints axes"]:
    poses = values.reshape(-1, *values.shape[-2:])
    poses = poses[:: max(1, len(poses) // _MOST_POSES)].astype(float)
    return np.where(np.abs(poses) < 1e15, poses, np.nan)


def _builtin_with(joints: tuple[str, ...], points: Float[np.ndarray, "poses joints axes"] | None) -> Layout | None:
    """MediaPipe's two systems have the same names, but only world landmarks have the hips' middle at the origin."""
    fitting = [known for known in builtin_layouts().values() if sorted(known.joints) == sorted(joints)]
    if len(fitting) < 2:
        return fitting[0] if fitting else None
    if points is None:
        raise SkeljaxError(f"give --layout as one of {', '.join(known.name for known in fitting)}")
    hips = points[:, [joints.index("left_hip"), joints.index("right_hip")]].mean(1)
    is_centred = not (np.abs(hips) > 0.05).any()
    found = next(known for known in fitting if known.fractions != is_centred)
    return dataclasses.replace(found, name="mediapipe_pixels", fractions=False) if (hips > 3).any() else found


def _tree(
    joints: tuple[str, ...], stated: Sequence[int] | None, points: Float[np.ndarray, "poses joints axes"] | None
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Each joint's parent, and the joints whose link to it is no bone. Trees are joined at their steadiest link."""
    parents = [int(parent) for parent in stated] if stated is not None else _parents_by_name(joints)
    if parents.count(-1) < 2:
        return tuple(parents), ()
    costs = _link_costs(points, len(joints))
    roots = np.array([_root_of(joint, parents) for joint in range(len(joints))])
    joined = roots == np.bincount(roots).argmax()
    loose = []
    while not joined.all():
        inside, outside = np.flatnonzero(joined), np.flatnonzero(~joined & (np.array(parents) < 0))
        row, column = np.unravel_index(costs[np.ix_(inside, outside)].argmin(), (len(inside), len(outside)))
        root = int(outside[column])
        parents[root] = int(inside[row])
        joined |= roots == root
        if joints[root].endswith("wrist"):  # a hand without its arm
            loose.append(root)
    return tuple(parents), tuple(loose)


def _root_of(joint: int, parents: list[int]) -> int:
    for _ in parents:
        if not 0 <= parents[joint] < len(parents):
            break
        joint = parents[joint]
    return joint


def _parents_by_name(joints: tuple[str, ...]) -> list[int]:
    """-1 for a joint whose name does not tell."""
    places = {joint: place for place, joint in enumerate(joints)}
    parents = [-1] * len(joints)
    for side, path in itertools.product(("left_", "right_", ""), _PATHS):
        on_path = [name if name in _TRUNK else side + name for name in path]
        found = [name for name in on_path if name in places]
        for parent, child in itertools.pairwise(found):
            if parents[places[child]] < 0 and (path is _TRUNK or child not in _TRUNK):
                parents[places[child]] = places[parent]
    for side in ("left_", "right_"):
        if "pelvis" not in places and {side + "hip", side + "shoulder"} <= places.keys():
            parents[places[side + "hip"]] = places[side + "shoulder"]
    return parents


def _link_costs(
    points: Float[np.ndarray, "poses joints axes"] | None, count: int
) -> Float[np.ndarray, "joints joints"]:
    """Low for joints that keep their distance, and among those for near ones. Without poses, for those listed near."""
    apart = np.abs(np.subtract.outer(np.arange(count), np.arange(count))).astype(float)
    if points is None:
        return apart
    seen, total, squares = np.zeros((3, count, count))
    for pose in points:
        distances = np.linalg.norm(pose[:, None] - pose, axis=-1)
        seen += ~np.isnan(distances)
        total += np.nan_to_num(distances)
        squares += np.nan_to_num(distances) ** 2
    mean = total / np.maximum(seen, 1)
    spread = np.sqrt(np.maximum(squares / np.maximum(seen, 1) - mean**2, 0))
    costs = spread + 0.05 * mean
    return np.where(seen > 0, costs, costs.max() + apart)
