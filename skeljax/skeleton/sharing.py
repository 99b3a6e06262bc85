"""Choosing the joints that a model works in: those that several sensors share, and few of a face's."""

import dataclasses
from collections.abc import Sequence

from skeljax.errors import SkeljaxError
from skeljax.skeleton.layout import FROM_FILE, Layout, load_layout
from skeljax.skeleton.mapping import EXPRESSION, available_joints, face_points

SHARED = "shared"  # the name of the layout of a data set from several sensors
_TORSO = {"left_shoulder", "right_shoulder", "left_hip", "right_hip"}
# Sensors put these in different places: a head is its top, its middle or its base, and a foot its instep or its toe.
_VAGUE = {"head", "clavicle", "hand", "hand_tip", "thumb", "foot"}


def model_layout(data: Layout, camera: str | Layout | None = None) -> Layout:
    """The joints to train in.

    Args:
        data: The layout of the training clips.
        camera: The layout of the files that the model will be given, if that is another.

    Returns:
        The joints that both give. A face's hundreds of points are cut down to the few that show its expression.

    >>> [len(model_layout(load_layout(name)).joints) for name in ("coco", "coco_wholebody", "mediapipe_holistic")]
    [17, 72, 80]
    """
    layout = data if camera is None else common_layout(data, load_layout(camera))
    face = face_points(layout)
    if not face or len(face) == len(layout.joints):
        return layout
    names, given = [name for name in layout.joints if name not in face], available_joints(layout)
    names += [name for name in EXPRESSION if name in given and name not in names]
    parents, loose = _tree(names, layout)
    return dataclasses.replace(layout, joints=tuple(names), parents=parents, loose=loose)


def common_layout(data: Layout, camera: Layout) -> Layout:
    """The camera's joints that the data gives too. A head stands in for a face that the data lacks."""
    names = _shared_names([camera, data])
    has_head = all("head" in available_joints(layout) for layout in (camera, data))
    if has_head and not {"head", "nose"} & set(names) and len(names) < len(camera.joints):
        names.insert(0, "head")
    return _shared(camera.name, names, [camera, data])


def shared_layout(layouts: Sequence[Layout]) -> Layout:
    """One layout for clips of all of these, in which no joint tells which sensor a clip is from.

    Files of one kind keep their layout, though their joints come in another order or their bones were inferred.

    >>> shared = shared_layout([load_layout("kinect_v2"), load_layout("coco")])
    >>> shared.joints[:5], shared.dimensions
    (('pelvis', 'spine', 'neck', 'left_shoulder', 'left_elbow'), 2)
    """
    first, alike = layouts[0], _have_same_points(layouts)
    if alike and len({(layout.dimensions, layout.centred) for layout in layouts}) == 1:
        return first
    names = _shared_names(layouts)
    if not alike and set(names) >= _TORSO:
        names = [name for name in names if name.removeprefix("left_").removeprefix("right_") not in _VAGUE]
    return _shared(SHARED, names, layouts)


def _have_same_points(layouts: Sequence[Layout]) -> bool:
    first = layouts[0]
    if all(layout.name == FROM_FILE for layout in layouts):
        return all(set(layout.joints) == set(first.joints) for layout in layouts)
    return all(layout.joints == first.joints for layout in layouts)


def _shared_names(layouts: Sequence[Layout]) -> list[str]:
    """The joints of the first that all the others have or imply."""
    given = [available_joints(layout).keys() for layout in layouts[1:]]
    names = [name for name in layouts[0].joints if all(name in joints for joints in given)]
    if len(names) < min(3, len(layouts[0].joints)):
        listed = " and ".join(dict.fromkeys(layout.name for layout in layouts))
        raise SkeljaxError(f"the layouts {listed} share too few joint names; name the joints alike, or use them apart")
    return names


def _shared(name: str, names: list[str], layouts: Sequence[Layout]) -> Layout:
    """A layout of these joints with no more than all the layouts give: no depth or travel that one of them lacks."""
    guide = layouts[0]
    derived_trunk = set(names) >= _TORSO and not _have_same_points(layouts)
    if derived_trunk and "neck" in names:
        names = [name for name in names if name != "spine_shoulder"]  # both would be the shoulders' middle
    if derived_trunk and not {"head", "neck", guide.joints[guide.root]} & set(names):
        names = ["neck", *names]  # a root in the middle, so that the tree is the same on both sides
    parents, loose = _tree(names, guide)
    channels = "xyz"[: min(layout.dimensions for layout in layouts)]
    centred = "".join(axis for axis in channels if any(axis in layout.centred for layout in layouts))
    return Layout(name, tuple(names), parents, channels, centred=centred, loose=loose, derived_trunk=derived_trunk)


def _tree(names: list[str], guide: Layout) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The `parents` and `loose` of these joints: each hangs on its nearest ancestor in `guide`, or on the root."""
    places = {name: place for place, name in enumerate(names)}
    if "neck" in places:
        places.setdefault("spine_shoulder", places["neck"])
    root = places.get(guide.joints[guide.root], 0)

    def parent(name: str) -> int:
        if name in EXPRESSION and name not in guide.joints:
            return places.get("nose", root)
        ancestor = guide.parents[guide.joints.index(name)] if name in guide.joints else -1
        while ancestor >= 0 and places.get(guide.joints[ancestor], places[name]) == places[name]:
            ancestor = guide.parents[ancestor]
        return places[guide.joints[ancestor]] if ancestor >= 0 else root

    parents = tuple(-1 if place == root else parent(name) for place, name in enumerate(names))
    loose = {guide.joints[joint] for joint in guide.loose} | (set(EXPRESSION) - set(guide.joints))
    return parents, tuple(place for place, name in enumerate(names) if name in loose and place != root)
