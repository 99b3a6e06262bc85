"""What a layout tells of the body: by its joints' names where they are known, and otherwise by its tree."""

import numpy as np
from jaxtyping import Bool, Int

from skeljax.skeleton import Layout


def find(layout: Layout, *choices: str) -> list[int]:
    """The first choice that the layout has: one joint such as `neck`, or a left and a right one such as `hip`."""
    for name in choices:
        for names in ([f"left_{name}", f"right_{name}"], [name]):
            if set(names) <= set(layout.joints):
                return [layout.joints.index(name) for name in names]
    return []


def parents(layout: Layout) -> Int[np.ndarray, " joints"]:
    """Each joint's parent, the root being its own."""
    return np.array([joint if parent < 0 else parent for joint, parent in enumerate(layout.parents)])


def chains(layout: Layout) -> Bool[np.ndarray, "joints joints"]:
    """Row `j` marks the joints on the way from the root to joint `j`, both included."""
    marked = np.eye(len(layout.joints), dtype=bool)
    for _ in layout.joints:
        marked |= marked[parents(layout)]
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
    marked = chains(layout)
    hops = (marked[:, None] ^ marked).sum(-1)
    while len(chosen) < 6:
        chosen.append(int(hops[chosen].min(0).argmax()))
    return chosen[:6]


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
