"""Which joints a pose estimator's file has, from how many it has."""

import dataclasses
import functools

from skeljax.errors import SkeljaxError
from skeljax.formats.handle import Handle
from skeljax.formats.values import require_layout
from skeljax.skeleton import Layout, builtin_layouts
from skeljax.skeleton.inferring import layout_of_file, with_axes

HAND_JOINTS = 21
# OpenPose, AlphaPose and MMPose agree on the order of joints for each of these counts.
_BY_COUNT = {17: "coco", 18: "openpose_18", 21: "mediapipe_hand", 25: "openpose_body25", 133: "coco_wholebody"}
# What Halpe's 26 joints add to COCO's.
_HALPE = (
    "head",
    "neck",
    "pelvis",
    "left_foot",
    "right_foot",
    "left_small_toe",
    "right_small_toe",
    "left_heel",
    "right_heel",
)


def flat_layout(count: int, handle: Handle) -> Layout:
    """The layout of `count` joints in 2D. A layout file of the user's comes first, for a model with its own order."""
    given = handle.layout if handle.layout and len(handle.layout.joints) == count else None
    usual = _usual_layout(count)
    if given and (usual is None or (given.dimensions == 2 and given.name not in builtin_layouts())):
        return with_axes(given, "xyc", None if given.dimensions == 2 else "-y")
    if usual is None:
        raise SkeljaxError(f"no built-in layout fits its {count} joints; give --layout a JSON file that names them")
    return usual


@functools.cache
def _usual_layout(count: int) -> Layout | None:
    if count in _BY_COUNT:
        return with_axes(builtin_layouts()[_BY_COUNT[count]], "xyc")
    halpe = (*builtin_layouts()["coco"].joints, *_HALPE)
    whole = (*halpe, *builtin_layouts()["coco_wholebody"].joints[23:])  # with the face and the hands
    body = layout_of_file(halpe, channels="xyc").layout
    return {len(halpe): body, len(whole): _extended(body, whole[len(halpe) :])}.get(count)


def lifted_layout(count: int, handle: Handle) -> Layout:
    """The layout of `count` joints that MMPose has lifted to 3D, with z up."""
    layout = builtin_layouts()["human36m"] if count == 17 else require_layout(handle.layout, count)
    return with_axes(layout, "xyz", handle.options.up_axis or "z")


@functools.lru_cache(maxsize=8)
def with_hands(body: Layout) -> Layout:
    """The body's joints, then the left hand's and the right's.

    >>> len(with_hands(builtin_layouts()["openpose_body25"]).joints)
    67
    """
    return _extended(body, builtin_layouts()["coco_wholebody"].joints[-2 * HAND_JOINTS :])


def _extended(body: Layout, names: tuple[str, ...]) -> Layout:
    """A body with more of COCO-WholeBody's joints, which hang where they do there."""
    whole, joints = builtin_layouts()["coco_wholebody"], body.joints + names
    sources = [whole.joints.index(name) for name in names]
    parents = tuple(joints.index(whole.joints[whole.parents[source]]) for source in sources)
    loose = tuple(place for place, source in enumerate(sources, len(body.joints)) if source in whole.loose)
    return dataclasses.replace(
        body, name="from_file", joints=joints, parents=body.parents + parents, loose=body.loose + loose
    )
