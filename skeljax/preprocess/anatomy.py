"""What a layout tells of the body: by its joints' names where they are known, and otherwise by its tree."""

import numpy as np
from jaxtyping import Bool, Int

from skeljax.skeleton import Layout


def find(layout: Layout, *choices: str) -> list[int]:
    """The first choice that the layout has: one joint such as `neck`, or a left and a right one such as `hip`.

    >>> from skeljax import load_layout
    >>> find(load_layout("coco"), "pelvis", "hip")
    [11, 12]
    """
    for name in choices:
        for names in ([f"left_{name}", f"right_{name}"], [name]):
            if set(names) <= set(layout.joints):
                return [layout.joints.index(name) for name in names]
    return []


def middle(layout: Layout) -> list[int]:
    """The joints whose mean is the body's place: the hips or the nearest thing, and for two hands the wrists."""
    return find(layout, "hip", "pelvis", "spine", "shoulder") or _loose_wrists(layout) or [layout.root]


def sides(layout: Layout) -> list[tuple[int, int]]:
    """The (left, right) joints that tell which way the body faces: shoulders and hips, or else the first pair.

    Two hands have none, since they move apart and either may be absent.
    """
    named = [(pair[0], pair[1]) for name in ("shoulder", "hip") if len(pair := find(layout, name)) == 2]
    return named or ([] if _loose_wrists(layout) else pairs(layout)[:1])


def parents(layout: Layout) -> Int[np.ndarray, " joints"]:
    """The joint at the other end of each joint's bone. The root and a `loose` joint have no bone, and are their own."""
    others = dict(layout.bones)
    return np.array([others.get(joint, joint) for joint in range(len(layout.joints))])


def chains(layout: Layout) -> Bool[np.ndarray, "joints joints"]:
    """Row `j` marks the joints on the way from the root to joint `j`, both included."""
    marked = np.eye(len(layout.joints), dtype=bool)
    for joint, parent in layout.outwards_from([layout.root]):
        marked[joint] |= marked[parent]
    return marked


def pairs(layout: Layout) -> list[tuple[int, int]]:
    """The joints that a mirror swaps: left and right by name or, with no such names, twin branches of the tree."""
    named = [find(layout, name.removeprefix("left_")) for name in layout.joints if name.startswith("left_")]
    return [(pair[0], pair[1]) for pair in named if len(pair) == 2] or _twins(layout, layout.root)


def opposites(layout: Layout) -> Int[np.ndarray, " joints"]:
    """Each joint's counterpart on the other side, which for a joint in the middle is itself."""
    opposite = np.arange(len(layout.joints))
    for left, right in pairs(layout):
        opposite[[left, right]] = right, left
    return opposite


def one_side(layout: Layout) -> Int[np.ndarray, " chosen"]:
    """The joints in the middle, and the left one of each pair."""
    return np.setdiff1d(np.arange(len(layout.joints)), [right for _, right in pairs(layout)])


def landmarks(layout: Layout) -> list[int]:
    """Six joints that span the body: its middle, head, hands and feet, or those farthest apart along the tree."""
    roles = [("pelvis", "spine"), ("head", "nose"), ("hand", "wrist"), ("ankle", "foot")]
    chosen = [joint for names in roles for joint in find(layout, *names)] or [layout.root]
    if _loose_wrists(layout):  # alike on both sides, which the search below does not promise
        chosen += find(layout, "thumb_4") + find(layout, "index_4")
    marked = chains(layout)
    hops = (marked[:, None] ^ marked).sum(-1)
    while len(chosen) < 6:
        chosen.append(int(hops[chosen].min(0).argmax()))
    return chosen[:6]


def _loose_wrists(layout: Layout) -> list[int]:
    wrists = find(layout, "wrist")
    return wrists if set(wrists) & set(layout.loose) else []


def _children(layout: Layout, joint: int) -> list[int]:
    return sorted((child for child, parent in layout.bones if parent == joint), key=lambda child: _form(layout, child))


def _branch(layout: Layout, joint: int) -> list[int]:
    return [joint, *(below for child in _children(layout, joint) for below in _branch(layout, child))]


def _form(layout: Layout, joint: int) -> str:
    """A text that is the same for branches of the same shape."""
    return f"({''.join(sorted(_form(layout, child) for child, parent in layout.bones if parent == joint))})"


def _twins(layout: Layout, joint: int) -> list[tuple[int, int]]:
    alike: dict[str, list[int]] = {}
    for child in _children(layout, joint):
        alike.setdefault(_form(layout, child), []).append(child)
    found: list[tuple[int, int]] = []
    for group in alike.values():
        if len(group) == 2:
            found += zip(_branch(layout, group[0]), _branch(layout, group[1]), strict=True)
        elif len(group) == 1:
            found += _twins(layout, group[0])
    return found
