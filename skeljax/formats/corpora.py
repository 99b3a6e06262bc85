"""What is known of public data sets: their classes, and what their file names say."""

import re
from pathlib import Path

from skeljax.skeleton import ClipInfo

NTU_CLASSES = tuple(Path(__file__).with_name("ntu_classes.txt").read_text("utf-8").splitlines())
UCLA_CLASSES = (
    "pick up with one hand",
    "pick up with two hands",
    "drop trash",
    "walk around",
    "sit down",
    "stand up",
    "donning",
    "doffing",
    "throw",
    "carry",
)
CLASSES = {"ntu": NTU_CLASSES, "nw-ucla": UCLA_CLASSES}
UCLA_FPS = 15  # an estimate from how fast its people walk, since its makers state no rate
KINETICS_IMAGE = "340x256"  # the makers of Kinetics-skeleton resized every video to this

_NTU = re.compile(r"S(\d{3})C(\d{3})P(\d{3})R(\d{3})A(\d{3})(?=$|[._])", re.IGNORECASE)
_UCLA = re.compile(r"(a\d\d_s(\d\d)_e\d\d)_v(\d\d)")


def ntu_info(name: str) -> ClipInfo | None:
    """From a name such as S001C002P003R002A013: setup, camera, performer, replication and action."""
    if not (match := _NTU.match(name)):
        return None
    setup, camera, performer, _, action = map(int, match.groups())
    name, label = match[0].upper(), _class(NTU_CLASSES, action)
    return ClipInfo(name, label, str(performer), str(camera), str(setup), performance=name[:4] + name[8:])


def ucla_info(name: str, label: int) -> ClipInfo | None:
    """From a name such as a01_s02_e03_v01 and the label in the file, which is not always the number after `a`."""
    if not (match := _UCLA.fullmatch(name)):
        return None
    return ClipInfo(name, _class(UCLA_CLASSES, label), str(int(match[2])), str(int(match[3])), performance=match[1])


def _class(names: tuple[str, ...], number: int) -> str:
    return names[number - 1] if 1 <= number <= len(names) else str(number)


SYNTHETIC_SETUP = "0"  # NTU counts its setups from 1, so this marks a generated file wherever it is copied
