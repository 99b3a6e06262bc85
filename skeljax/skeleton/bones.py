"""Finding a tree of bones for named joints: by their names, or by which distances stay constant."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from skeljax.skeleton.naming import FINGERS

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
_MOST_DISTANCES = 2**21


def find_bones(
    joints: tuple[str, ...], stated: Sequence[int] | None, poses: Float[np.ndarray, "poses joints axes"] | None
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """A layout's `parents` and `loose`.

    Args:
        joints: Our names for them.
        stated: A file's own hierarchy, with -1 for a root. Without it the names give what they can.
        poses: NaN where missing. Each part that is still apart is joined to the rest by its steadiest link.

    >>> find_bones(("left_wrist", "left_shoulder", "left_elbow"), None, None)
    ((2, -1, 1), ())
    """
    parents = [int(parent) for parent in stated] if stated is not None else list(_parents_by_name(joints))
    parts: dict[int, list[int]] = {}
    for joint in range(len(joints)):
        parts.setdefault(_root_of(joint, parents), []).append(joint)
    if len(parts) == 1:
        return tuple(parents), ()
    costs = _link_costs(poses, len(joints))
    main = max(parts, key=lambda root: len(parts[root]))
    roots = [root for root in parts if root != main]
    # Prim's algorithm, on each part's root.
    offered, costs, joined = np.full((len(joints), len(roots)), np.inf), costs[:, roots], parts[main]
    for _ in roots:
        offered[joined] = costs[joined]
        parent, column = divmod(int(offered.argmin()), len(roots))
        parents[roots[column]], joined = parent, parts[roots[column]]
        offered[:, column] = costs[:, column] = np.inf
    return tuple(parents), tuple(root for root in roots if joints[root].endswith("wrist"))  # a hand without its arm


def _root_of(joint: int, parents: list[int]) -> int:
    for _ in parents:
        if not 0 <= parents[joint] < len(parents):
            break
        joint = parents[joint]
    return joint


@functools.lru_cache(maxsize=64)
def _parents_by_name(joints: tuple[str, ...]) -> tuple[int, ...]:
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
    return tuple(parents)


def _link_costs(poses: Float[np.ndarray, "poses joints axes"] | None, count: int) -> Float[np.ndarray, "joints joints"]:
    """Low for joints that keep their distance, and among those for near ones. Without poses, for those listed near."""
    apart = np.abs(np.subtract.outer(np.arange(count), np.arange(count))).astype(float)
    if poses is None:
        return apart
    poses = poses[:: 1 + len(poses) * count**2 // _MOST_DISTANCES]
    distances = np.sqrt(sum((axis[:, :, None] - axis[:, None]) ** 2 for axis in np.moveaxis(poses, -1, 0)))
    seen = (distances == distances).sum(0)
    distances[distances != distances] = 0
    mean, mean_square = (values.sum(0) / np.maximum(seen, 1) for values in (distances, distances**2))
    costs = np.sqrt(np.maximum(mean_square - mean**2, 0)) + 0.05 * mean
    return np.where(seen > 0, costs, costs.max() + apart)
