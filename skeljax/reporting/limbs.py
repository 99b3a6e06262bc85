"""A skeleton's joints in a few named groups, such as the left arm: by their names, or else by the tree's branches."""

import functools
from collections import Counter

from skeljax.skeleton import Layout
from skeljax.skeleton.naming import FINGERS

_MOST_BRANCHES = 8
_LEAST_HAND = 10  # a hand of fewer joints counts with its arm
_WORDS = {
    "head": ("head", "nose", "eye", "ear", "mouth", "face"),
    "arm": ("elbow", "wrist"),
    "hand": ("hand", "palm", *FINGERS),
    "leg": ("knee", "ankle", "foot", "heel", "toe"),
    "trunk": ("pelvis", "spine", "chest", "neck", "clavicle", "shoulder", "hip"),
}


@functools.lru_cache(maxsize=16)
def limbs(layout: Layout) -> dict[str, list[int]]:
    """The joints of each limb. A joint stands for the bone that leads to it, so the root is in none.

    >>> from skeljax import load_layout
    >>> list(limbs(load_layout("kinect_v2")))
    ['trunk', 'head', 'left arm', 'right arm', 'left leg', 'right leg']
    >>> limbs(load_layout("mediapipe_hand"))["index finger"]
    [5, 6, 7, 8]
    """
    kinds = [_kind(name) for name in layout.joints]
    if kinds.count("") > len(kinds) / 2:
        return _branches(layout)
    for joint, parent in layout.outwards_from([layout.root]):
        kinds[joint] = kinds[joint] or kinds[parent] or "trunk"
    found: dict[str, list[int]] = {}
    for joint, name in enumerate(_names(layout, kinds)):
        if joint != layout.root:
            found.setdefault(name, []).append(joint)
    return found


def _kind(name: str) -> str:
    return next((kind for kind, words in _WORDS.items() if set(name.split("_")) & set(words)), "")


def _names(layout: Layout, kinds: list[str]) -> list[str]:
    """The name of each joint's limb. Fingers are limbs of their own where there is no body."""
    sizes, has_body = Counter(zip(kinds, map(layout.side, range(len(kinds))), strict=True)), "trunk" in kinds

    def name(joint: int, kind: str) -> str:
        side = layout.side(joint)
        if kind in ("hand", "arm") and not has_body:
            finger = next((word for word in layout.joints[joint].split("_") if word in FINGERS), "")
            kind = {"thumb": "thumb", "": "palm"}.get(finger, f"{finger} finger")
        elif kind == "hand" and sizes[kind, side] < _LEAST_HAND:
            kind = "arm"
        return kind if kind in ("head", "trunk") or side == "centre" else f"{side} {kind}"

    return [name(joint, kind) for joint, kind in enumerate(kinds)]


def _branches(layout: Layout) -> dict[str, list[int]]:
    """The stretches from fork to fork or end, named by their ends. Of too many, the smallest join their neighbours."""
    branches: list[list[int]] = []
    for joint, parent in layout.outwards_from([layout.root]):
        if parent == layout.root or len(layout.neighbours(parent)) > 2:
            branches.append([joint])
        else:
            _holding(branches, parent)[0].append(joint)
    while len(branches) > _MOST_BRANCHES:
        branches.remove(smallest := min(branches, key=len))
        (_holding(branches, layout.parents[smallest[0]]) or [min(branches, key=len)])[0].extend(smallest)
    ends = [dict.fromkeys(layout.joints[joint] for joint in (branch[0], branch[-1])) for branch in branches]
    return {" to ".join(names): branch for names, branch in zip(ends, branches, strict=True)}


def _holding(branches: list[list[int]], joint: int) -> list[list[int]]:
    return [branch for branch in branches if joint in branch]
