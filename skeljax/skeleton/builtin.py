"""The entries of the built-in layouts: the bodies of `layouts.json`, and the hands and faces that are added to them."""

import itertools
import json
from pathlib import Path
from typing import Any

from skeljax.skeleton.naming import HAND

Entries = dict[str, Any]
Links = dict[str, str | None]  # each joint's parent
_SIDES = ("left_", "right_")


def layout_entries() -> dict[str, Entries]:
    """What a layout file would hold for each built-in layout, by its name."""
    bodies = json.loads(Path(__file__).with_name("layouts.json").read_bytes())
    image_axes = {"scale": [-1, -1, 1]}
    two_hands = _hand("left_", "wrist", None) | _hand("right_", "wrist", "left_wrist")
    hands = _hand("left_", "hand_root", "left_wrist") | _hand("right_", "hand_root", "right_wrist")
    feet: Links = {side + part: side + "ankle" for side in _SIDES for part in ("foot", "small_toe", "heel")}
    return bodies | {
        "mediapipe_hand": _extended(image_axes, _hand("", "wrist", None)),
        "mediapipe_hands": _extended(image_axes, two_hands),
        "mediapipe_holistic": _extended(bodies["mediapipe_image"], _face(468) | hands),
        "mediapipe_pose_hands": _extended(bodies["mediapipe_image"], hands),
        "coco_wholebody": _extended(bodies["coco"], feet | _face(68) | hands),
    }


def _hand(side: str, root: str, parent: str | None) -> Links:
    links: Links = {side + root: parent}
    for before, name in itertools.pairwise(HAND):
        links[side + name] = side + (root if name.endswith("_1") else before)
    return links


def _face(count: int) -> Links:
    return {f"face_{number}": "nose" for number in range(count)}


def _extended(entries: Entries, links: Links) -> Entries:
    """With more joints at the end. No bone leads to a point of the face, nor to a hand, which is found on its own."""
    places = {name: place for place, name in enumerate([*entries.get("joints", ()), *links])}
    parents = [*entries.get("parents", ()), *(places[parent] if parent else -1 for parent in links.values())]
    loose = [
        places[name]
        for name, parent in links.items()
        if parent and (name.startswith("face_") or name.endswith(("wrist", "hand_root")))
    ]
    return entries | {"joints": list(places), "parents": parents, "loose": loose}
