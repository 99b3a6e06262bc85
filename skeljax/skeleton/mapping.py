"""From one layout to another, by the names of their joints."""

import functools

import numpy as np
from jaxtyping import Float, Shaped

from skeljax.errors import SkeljaxError
from skeljax.skeleton.layout import Layout, builtin_layouts

# A joint that a layout lacks, as the mean of others. Later rules may use earlier ones.
TRUNK = {
    "pelvis": ("left_hip", "right_hip"),
    "neck": ("left_shoulder", "right_shoulder"),
    "spine_shoulder": ("left_shoulder", "right_shoulder"),
    "spine": ("pelvis", "neck"),
    "chest": ("spine", "neck"),
}
_DERIVED = TRUNK | {"head": ("left_ear", "right_ear")}
# The points that show a face's expression, and their numbers in MediaPipe's mesh and among the 68 of COCO-WholeBody.
EXPRESSION = ("upper_lip", "lower_lip", "chin", "left_mouth", "right_mouth", "left_brow", "right_brow")
_FACE_NUMBERS = {468: (13, 14, 152, 291, 61, 334, 105), 68: (62, 66, 8, 54, 48, 24, 19)}


def available_joints(layout: Layout, *, derived_trunk: bool = False) -> dict[str, Float[np.ndarray, " joints"]]:
    """Each joint that the layout has or implies, as weights on its own.

    With `derived_trunk` the layout's own pelvis, spine and neck give way to those that its hips and shoulders imply.
    """
    weights = dict(zip(layout.joints, np.eye(len(layout.joints), dtype=np.float32), strict=True))
    for name, parts in _DERIVED.items():
        if (name not in weights or (derived_trunk and name in TRUNK)) and weights.keys() >= set(parts):
            weights[name] = np.mean([weights[part] for part in parts], axis=0)
    numbers = _FACE_NUMBERS.get(len(face_points(layout)), ())
    points = zip(EXPRESSION, (f"face_{number}" for number in numbers), strict=False)
    return {name: weights[point] for name, point in points if point in weights} | weights


def face_points(layout: Layout) -> set[str]:
    """The joints that are numbered points of a face."""
    return {name for name in layout.joints if name.startswith("face_") and name[5:].isdecimal()}


@functools.cache
def joint_map(source: Layout, target: Layout) -> Float[np.ndarray, "target source"]:
    """The matrix that gives the target's joints from the source's. Refuses a source that lacks some.

    >>> from skeljax import load_layout
    >>> joint_map(load_layout("kinect_v2"), load_layout("kinect_v1")).shape
    (20, 25)
    """
    weights = available_joints(source, derived_trunk=target.derived_trunk)
    missing = [name for name in target.joints if name not in weights]
    if source.dimensions < target.dimensions:
        missing.insert(0, "depth (z)")
    if missing:
        listed = ", ".join(missing[:12]) + (f" and {len(missing) - 12} more" if len(missing) > 12 else "")
        option = source.name if source.name in builtin_layouts() else "FILE, a layout file of these joints"
        raise SkeljaxError(
            f"layout {source.name} cannot stand in for {target.name}: it lacks {listed}; "
            f"the model must be trained with --as_layout={option}"
        )
    return np.stack([weights[name] for name in target.joints])


def convert(
    joints: Float[np.ndarray, "*shape source 3"], source: Layout, target: Layout
) -> Float[np.ndarray, "*shape target 3"]:
    """The same poses as the target's sensor would give them: in its joints, and flat or centred if it is.

    Args:
        joints: (..., the source's joints, 3).
        source: Their layout.
        target: The layout that is wanted.

    Returns:
        (..., the target's joints, 3).

    >>> from skeljax import load_layout
    >>> convert(np.ones((40, 25, 3)), load_layout("kinect_v2"), load_layout("kinect_v1")).shape
    (40, 20, 3)
    """
    if not _same_points(source, target) or source.dimensions < target.dimensions:
        joints = joint_map(source, target) @ joints
    if axes := set(target.centred) - set(source.centred):
        hips = available_joints(target).get("pelvis", np.eye(len(target.joints), dtype=np.float32)[target.root])
        joints = joints - (hips @ joints)[..., None, :] * np.array([axis in axes for axis in "xyz"])
    return joints * np.array([1, 1, 0], np.float32) if target.dimensions < source.dimensions else joints


def convert_confidence(
    confidence: Shaped[np.ndarray, "*shape source"], source: Layout, target: Layout
) -> Shaped[np.ndarray, "*shape target"]:
    """The confidence of each of the target's joints: the least among the source's joints that it comes from."""
    if _same_points(source, target):
        return confidence
    parts = [np.flatnonzero(weights) for weights in joint_map(source, target)]
    most = max(map(len, parts))
    return confidence[..., np.array([np.resize(part, most) for part in parts]).T].min(-2)


def _same_points(source: Layout, target: Layout) -> bool:
    return source.joints == target.joints and (source.derived_trunk or not target.derived_trunk)
