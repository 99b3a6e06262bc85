"""The layout of a file that names its joints."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from skeljax.errors import SkeljaxError
from skeljax.skeleton.bones import find_bones
from skeljax.skeleton.layout import FROM_FILE, MAX_JOINTS, Layout, builtin_layouts
from skeljax.skeleton.naming import joint_names

# The channels that a file's x, y and z become, and their signs. Each is a rotation, so nobody is mirrored.
_UP = {"y": ("xyz", (1, 1, 1)), "-y": ("xyz", (-1, -1, 1)), "z": ("xzy", (1, 1, -1)), "-z": ("xzy", (1, -1, 1))}
_MOST_POSES = 16  # enough to see which distances stay constant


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
            `-y` in 2D, and in 3D what a person's `values` show, or `y`.
        unit: Metres in one of the file's units, if it says.

    >>> layout, order = layout_of_file(["Hips", "RKnee", "RHip", "Neck"], up="z", unit=0.001)
    >>> layout.joints, layout.parents, layout.channels
    (('pelvis', 'right_knee', 'right_hip', 'neck'), (-1, 2, 0, 0), 'xzy')
    """
    if not 0 < len(names) <= MAX_JOINTS:
        raise SkeljaxError(f"the file names {len(names):,} joints; a layout has from 1 to {MAX_JOINTS:,}")
    joints, dimensions = _our_names(tuple(names)), 3 if "z" in channels else 2
    points = None if values is None else _some_poses(values[..., :dimensions])
    builtin = _builtin_with(joints, points)
    layout = builtin or _new_layout(joints, *find_bones(joints, parents, points))
    if up is None and (builtin is None or dimensions != builtin.dimensions):
        up = _up_axis(joints, points) if dimensions == 3 else "-y"
    places = {joint: place for place, joint in enumerate(joints)}
    return FileLayout(with_axes(layout, channels, up, unit), [places[joint] for joint in layout.joints])


@functools.lru_cache(maxsize=64)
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


# The files of a data set repeat their names, so what follows from those alone is cached.
_our_names = functools.lru_cache(maxsize=64)(joint_names)


@functools.lru_cache(maxsize=64)
def _new_layout(joints: tuple[str, ...], parents: tuple[int, ...], loose: tuple[int, ...]) -> Layout:
    return Layout(FROM_FILE, joints, parents, loose=loose)


@functools.lru_cache(maxsize=64)
def _builtins_named(joints: tuple[str, ...]) -> list[Layout]:
    return [known for known in builtin_layouts().values() if set(known.joints) == set(joints)]


def _some_poses(values: Float[np.ndarray, "*poses joints axes"]) -> Float[np.ndarray, "some joints axes"]:
    poses = values.reshape(-1, *values.shape[-2:])
    poses = poses[:: max(1, len(poses) // _MOST_POSES)].astype(float)
    return np.where(np.abs(poses) < 1e15, poses, np.nan)


def _builtin_with(joints: tuple[str, ...], points: Float[np.ndarray, "poses joints axes"] | None) -> Layout | None:
    """MediaPipe's two systems have the same names, but only world landmarks have the hips' middle at the origin."""
    fitting = _builtins_named(joints)
    if len(fitting) < 2:
        return fitting[0] if fitting else None
    if points is None:
        raise SkeljaxError(f"give --layout as one of {', '.join(known.name for known in fitting)}")
    hips = points[:, [joints.index("left_hip"), joints.index("right_hip")]].mean(1)
    is_centred = not (np.abs(hips) > 0.05).any()
    found = next(known for known in fitting if known.fractions != is_centred)
    return dataclasses.replace(found, name="mediapipe_pixels", fractions=False) if (hips > 3).any() else found


def _up_axis(joints: tuple[str, ...], poses: Float[np.ndarray, "poses joints 3"] | None) -> str:
    """`y`, unless the poses are plainly of a person with another axis up.

    The trunk's direction alone would stand up someone who is lying, so it also counts where 0 is: on a laboratory's
    floor, at the hips, or at a sensor that is metres away.
    """
    top = [place for place, name in enumerate(joints) if name.endswith(("shoulder", "neck"))]
    bottom = [place for place, name in enumerate(joints) if name.endswith(("hip", "pelvis"))]
    if poses is None or not (top and bottom):
        return "y"
    hips = poses[:, bottom].mean(1)
    trunks = poses[:, top].mean(1) - hips
    if not (seen := np.isfinite(trunks).all(1)).any():
        return "y"
    # From here on lengths are in trunks, and the hips of someone standing are under two and a half above the floor.
    size = np.linalg.norm(trunks[seen], axis=1).mean() or 1.0
    trunk, hips = trunks[seen].mean(0) / size, hips[seen].mean(0) / size
    on_floor = np.abs(np.fmin.reduce(poses[seen], axis=1).mean(0) / size) < 0.4
    if trunk[2] > 0.7:
        lies_on_floor = on_floor[1] and 0.15 < hips[1] < 1.2 and not on_floor[2]
        return "z" if abs(hips[2]) < 2.5 and not lies_on_floor else "y"
    if on_floor[2] and 0.15 < hips[2] < 1.2 and not on_floor[1] and abs(hips[1]) > 0.15:
        return "z"  # lying on the floor
    return "-y" if trunk[1] < -0.7 else "y"
