"""From one layout to another, by the names of their joints."""

import functools

import numpy as np
from jaxtyping import Float, Shaped

from skeljax.errors import SkeljaxError
from skeljax.skeleton.layout import Layout

# A joint that a layout lacks, as a weighted mean of others. Later rules may use earlier ones.
_DERIVED = {
    "pelvis": {"left_hip": 0.5, "right_hip": 0.5},
    "neck": {"left_shoulder": 0.5, "right_shoulder": 0.5},
    "spine_shoulder": {"left_shoulder": 0.5, "right_shoulder": 0.5},
    "spine": {"pelvis": 0.5, "neck": 0.5},
    "chest": {"spine": 0.5, "neck": 0.5},
    "head": {"left_ear": 0.5, "right_ear": 0.5},
}


def _available(layout: Layout) -> dict[str, Float[np.ndarray, " joints"]]:
    """Each joint that the layout has or implies, as weights on its own."""
    weights = dict(zip(layout.joints, np.eye(len(layout.joints), dtype=np.float32), strict=True))
    for name, parts in _DERIVED.items():
        if name not in weights and parts.keys() <= weights.keys():
            weights[name] = np.sum([share * weights[part] for part, share in parts.items()], axis=0)
    return weights


@functools.cache
def joint_map(source: Layout, target: Layout) -> Float[np.ndarray, "target source"]:
    """The matrix that gives the target's joints from the source's."""
    weights = _available(source)
    missing = [name for name in target.joints if name not in weights]
    if source.dimensions < target.dimensions:
        missing.insert(0, "depth (z)")
    if missing:
        raise SkeljaxError(
            f"layout {source.name} cannot stand in for {target.name}: it lacks {', '.join(missing)}; "
            f"the model must be trained with --as_layout={source.name}"
        )
    return np.stack([weights[name] for name in target.joints])


def convert(
    joints: Float[np.ndarray, "*shape source 3"], source: Layout, target: Layout
) -> Float[np.ndarray, "*shape target 3"]:
    """The same poses in the target's joints. A 2D target sees them as the camera does."""
    if source.joints != target.joints or source.dimensions < target.dimensions:
        joints = joint_map(source, target) @ joints
    return joints * np.array([1, 1, 0], np.float32) if target.dimensions < source.dimensions else joints


def convert_confidence(
    confidence: Shaped[np.ndarray, "*shape source"], source: Layout, target: Layout
) -> Shaped[np.ndarray, "*shape target"]:
    """The confidence of each of the target's joints: the least among the source's joints that it comes from."""
    if source.joints == target.joints:
        return confidence
    parts = [np.flatnonzero(weights) for weights in joint_map(source, target)]
    most = max(map(len, parts))
    return confidence[..., np.array([np.resize(part, most) for part in parts]).T].min(-2)


def convert_sparse(
    joints: Float[np.ndarray, "*shape source 3"], source: Layout, target: Layout
) -> Float[np.ndarray, "*shape target 3"]:
    """`convert` for poses with NaN in them: a joint is missing where one that it comes from is."""
    if source == target:
        return joints
    missing = joint_map(source, target) @ np.isnan(joints) > 0
    return np.where(missing, np.nan, convert(np.nan_to_num(joints), source, target))


def common_layout(data: Layout, camera: Layout) -> Layout:
    """The camera's joints that the data gives too. A head stands in for a face that the data lacks."""
    given = _available(data)
    names = [name for name in camera.joints if name in given]
    if "head" not in names and "head" in given and "head" in _available(camera) and len(names) < len(camera.joints):
        names.insert(0, "head")
    if len(names) < 2:
        raise SkeljaxError(f"layouts {data.name} and {camera.name} share too few joint names; name the joints alike")
    root = camera.joints[camera.root] if camera.joints[camera.root] in names else names[0]

    def parent(name: str) -> int:
        ancestor = camera.parents[camera.joints.index(name)] if name in camera.joints else -1
        while ancestor >= 0 and camera.joints[ancestor] not in names:
            ancestor = camera.parents[ancestor]
        return -1 if name == root else names.index(camera.joints[ancestor] if ancestor >= 0 else root)

    channels = "xyz"[: min(data.dimensions, camera.dimensions)]
    return Layout(camera.name, tuple(names), tuple(map(parent, names)), channels)
