"""Our names for the joints and markers that other tools name: `LShoulder`, `SHOULDER_LEFT`, `LSHO`, `LeftArm`."""

import functools
import re
from collections import Counter
from collections.abc import Sequence

from skeljax.errors import SkeljaxError
from skeljax.names import folded

FINGERS = ("thumb", "index", "middle", "ring", "pinky")
HAND = ("wrist", *(f"{finger}_{knuckle}" for finger in FINGERS for knuckle in (1, 2, 3, 4)))  # in MediaPipe's order
_FILLERS = {"pos", "position", "joint", "joints", "landmark", "lm", "kp", "kpt", "keypoint", "pose", "j", "p", "type"}
_FILLERS |= {"m", "cm", "mm", "px"}

# Each of our names, without its side, and other words for the same point.
_SPELLINGS = {
    "pelvis": "spinebase hipcenter hipcentre midhip hips",
    "spine": "spinemid spinenavel spinenaval abdomen ab",
    "chest": "spinechest",
    "spine_shoulder": "",
    "neck": "shouldercenter shouldercentre neckbase",
    "clavicle": "collar",
    "shoulder": "sho",
    "elbow": "elb",
    "wrist": "wri",
    "hand_root": "hand0 handwrist",
    "knee": "kne",
    "ankle": "ank",
    "heel": "hee",
    "foot": "footindex bigtoe",
    **dict.fromkeys(("head", "nose", "eye", "eye_inner", "eye_outer", "ear", "mouth", "hip", "small_toe"), ""),
    **dict.fromkeys(("hand", "hand_tip", *FINGERS), ""),
    **{name: f"hand{number}" for number, name in enumerate(HAND) if number},
}
_PARTS = {word: name for name, others in _SPELLINGS.items() for word in (name.replace("_", ""), *others.split())}
_KNUCKLES = {"thumb": ("cmc", "mcp", "ip", "tip")} | dict.fromkeys(FINGERS[1:], ("mcp", "pip", "dip", "tip"))

# What stands in for a joint that a file lacks. A rig names a joint after the limb that starts there, and Vicon's
# Plug-in Gait has a marker beside it. Earlier rows go first, so a foot that became the ankle leaves room for a toe.
_STAND_INS = {
    "shoulder": "arm upperarm uparm uarm shldr acromion acromium",
    "elbow": "forearm lowerarm lowarm farm",
    "wrist": "hand_root wra wrb wristlat radiusstyloid hand",
    "hip": "upleg upperleg asi asis thigh",
    "knee": "leg lowerleg lowleg shin calf",
    "ankle": "foot",
    "foot": "toebase toe toes toetip",
    "pelvis": "root",
    "neck": "c7",
    "spine_shoulder": "thorax",
}
_STAND_IN_WORDS = {word for words in _STAND_INS.values() for word in words.split()}


def name_words(name: str) -> list[str]:
    """The words and numbers of a name, in lower case.

    >>> name_words("LShoulder_x2")
    ['l', 'shoulder', 'x', '2']
    """
    return [folded(word) for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+", name)]


@functools.lru_cache(maxsize=8192)
def joint_key(name: str) -> str:
    """A text that is equal for the ways of writing one joint's name. A numbered joint gives its number.

    >>> {joint_key(name) for name in ("left_foot", "FootLeft", "LEFT_FOOT_INDEX", "Lfoot")}, joint_key("joint_07")
    ({'leftfoot'}, '7')
    """
    return "".join(_side_and_part(name)).replace("_", "")


def joint_names(names: Sequence[str]) -> tuple[str, ...]:
    """Our name for each of a file's joints. One that we do not know keeps its own, in lower case.

    The names are read together, since a rig's `LeftFoot` is the ankle and a Kinect's is not.

    >>> joint_names(["Ann:Hips", "Ann:LeftUpLeg", "Ann:LeftLeg", "Ann:LeftFoot", "Ann:LeftToeBase", "Ann:Tail Tip"])
    ('pelvis', 'left_hip', 'left_knee', 'left_ankle', 'left_foot', 'tail_tip')
    """
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise SkeljaxError(f"two joints are named {twice[0]!r:.40}; give each its own name")
    if len({name.rpartition(":")[0] for name in names}) == 1:  # a subject's or a rig's name
        names = [name.rpartition(":")[2] for name in names]
    joints = _with_stand_ins(_with_lettered_sides([_side_and_part(name) for name in names]))
    ours = [f"joint_{part}" if part.isdecimal() and not side else f"{side}_{part}".strip("_") for side, part in joints]
    taken: dict[str, None] = {}
    for name in ours:
        while name in taken or not name:
            name += "_again" if name else "joint"
        taken[name] = None
    return tuple(taken)


def _side_and_part(name: str) -> tuple[str, str]:
    """`left`, `right` or nothing, and the rest of the name: ours if we know it, else its words."""
    words = [word for word in name_words(name) if word not in _FILLERS]
    text = "_".join({"l": "left", "r": "right"}.get(word, word) for word in words)
    if text.isdecimal():
        return "", text.lstrip("0") or "0"
    if sided := re.fullmatch(r"(?P<side>left|right)_?(?P<part>.*)", text) or re.fullmatch(
        r"(?P<part>.*?)_?(?P<side>left|right)", text
    ):
        return sided["side"], _known(sided["part"]) or sided["part"]
    if known := _known(text):
        return "", "pelvis" if known == "hip" else known
    if text[:1] in ("l", "r") and (known := _known(text[1:])):
        return "left" if text[0] == "l" else "right", known
    return "", text


def _known(part: str) -> str:
    """Our name for a part without its side, or nothing."""
    squashed = part.replace("_", "").replace("forefinger", "index").replace("little", "pinky")
    if finger := re.fullmatch(rf"(?:hand)?({'|'.join(FINGERS)})(?:finger)?(\d|[a-z]{{2,3}})", squashed):
        name, knuckle = finger.groups()
        if knuckle.isdecimal() or knuckle in _KNUCKLES[name]:
            return f"{name}_{knuckle if knuckle.isdecimal() else _KNUCKLES[name].index(knuckle) + 1}"
    return _PARTS.get(squashed, "")


def _with_lettered_sides(joints: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """`LTHI` is on the left if there is an `RTHI`, and so is `LWRA`, since we know that marker."""
    plain = {part for side, part in joints if not side}
    paired = {part[1:] for part in plain if part[:1] == "l" and part[1:] and "r" + part[1:] in plain}
    paired |= {part[1:] for part in plain if part[1:].replace("_", "") in _STAND_IN_WORDS}
    sides = {"l": "left", "r": "right"}
    return [
        (sides[part[0]], part[1:].strip("_")) if not side and part[:1] in sides and part[1:] in paired else (side, part)
        for side, part in joints
    ]


def _with_stand_ins(joints: list[tuple[str, str]]) -> list[tuple[str, str]]:
    joints = list(joints)
    for side in ("left", "right", ""):
        places = {part.replace("_", ""): index for index, (on, part) in enumerate(joints) if on == side}
        if "shoulder" in places and "elbow" not in places and places.keys() & _STAND_INS["elbow"].split():
            joints[places.pop("shoulder")] = (side, "clavicle")  # in a rig, the shoulder is the collar bone
        for part, others in _STAND_INS.items():
            found = [other for other in others.replace("_", "").split() if other in places]
            is_sided = part not in ("pelvis", "neck", "spine_shoulder")
            if found and part.replace("_", "") not in places and is_sided == bool(side):
                joints[places.pop(found[0])] = (side, part)
    return joints
