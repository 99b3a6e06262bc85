"""Ten of NTU's actions as key poses. A pose gives the controls of `body.REST` that differ from standing at ease."""

from typing import NamedTuple

from skeljax.data.synthetic.body import SIDES

Pose = dict[str, float]


class Action(NamedTuple):
    name: str
    keys: list[tuple[float, Pose]]  # the seconds that it takes to reach each pose from the one before
    people: int = 1


def _arm(raise_: float, spread: float, twist: float, elbow: float, side: str = "right") -> Pose:
    return {f"{side}_raise": raise_, f"{side}_spread": spread, f"{side}_twist": twist, f"{side}_elbow": elbow}


def _arms(raise_: float, spread: float, twist: float, elbow: float) -> Pose:
    return _arm(raise_, spread, twist, elbow, "left") | _arm(raise_, spread, twist, elbow, "right")


def _legs(thigh: float, knee: float, toe: float = 0) -> Pose:
    angles = {"thigh": thigh, "knee": knee, "toe": toe}
    return {f"{side}_{control}": angle for side in SIDES for control, angle in angles.items()}


_SIP = _arm(60, 10, 38, 128)
_STOOP = _legs(75, 85) | _arm(110, 5, 15, 10) | {"bend": 105, "left_raise": 70}
_SEATED = _legs(88, 88) | _arms(15, 8, 25, 50)
_CROUCH = _legs(55, 85) | _arms(-35, 10, 15, 20) | {"bend": 40}
_TAKE_OFF = _legs(2, 4, toe=35) | _arms(100, 15, 15, 25)
_AIRBORNE: Pose = {**_TAKE_OFF, **_arms(150, 15, 15, 20), "lift": 0.3}
_LYING = _legs(8, 20, toe=60) | _arms(172, 45, 85, 50) | {"topple": 90}
_GUARD = _arms(10, 25, 15, 45)

# fmt: off
SCRIPTS = {
    1: Action("drink water", [
        (0.7, _SIP), (0.4, _SIP | {"right_raise": 78, "right_elbow": 118, "nod": -25}), (0.5, _SIP), (0.7, {}),
    ]),
    6: Action("pickup", [(0.9, _STOOP), (0.2, _STOOP), (0.9, _arm(10, 8, 25, 70)), (0.3, {})]),
    7: Action("throw", [
        (0.7, _arm(150, 30, 0, 110) | {"turn": -30, "bend": -10, "left_raise": 50}),
        (0.25, _arm(100, 5, 15, 10) | {"turn": 25, "bend": 25, "right_thigh": -15}),
        (0.3, _arm(40, -15, 30, 20) | {"turn": 30, "bend": 30, "right_thigh": -15}),
        (0.6, {}),
    ]),
    8: Action("sitting down", [
        (0.8, _legs(55, 65) | _arms(35, 10, 15, 25) | {"bend": 50}), (0.5, _SEATED | {"bend": 35}), (0.6, _SEATED),
    ]),
    10: Action("clapping", [
        (0.3, {}), *[(0.22, _arms(22, 8, 0, 80)), (0.16, _arms(25, 3, 35, 80))] * 4, (0.5, {}),
    ]),
    23: Action("hand waving", [
        (0.5, _arm(10, 75, -80, 90)), *[(0.25, _arm(10, 85, -80, 55)), (0.25, _arm(10, 85, -80, 115))] * 3, (0.6, {}),
    ]),
    24: Action("kicking something", [
        (0.55, _GUARD | {"right_thigh": -25, "right_knee": 75, "right_toe": 60, "bend": 10}),
        (0.3, _GUARD | {"right_thigh": 70, "right_knee": 8, "right_toe": -40, "bend": -15, "left_raise": 40}),
        (0.35, _GUARD | {"right_thigh": 30, "right_knee": 55}),
        (0.45, {}),
    ]),
    27: Action("jump up", [
        (0.6, _CROUCH), (0.2, _TAKE_OFF), (0.2, _AIRBORNE), (0.2, _TAKE_OFF),
        (0.2, _legs(40, 65) | _arms(25, 10, 15, 30) | {"bend": 25}), (0.5, {}),
    ]),
    43: Action("falling", [
        (0.6, _legs(20, 35) | _arms(25, 25, 15, 30) | {"bend": 25, "lean": 12, "nod": 25}),
        (0.45, _legs(45, 80, toe=20) | _arms(95, 20, 15, 25) | {"topple": 45, "bend": 20}),
        (0.4, _LYING),
        (0.6, _LYING),
    ]),
    58: Action("handshaking", [
        (0.7, _arm(45, -12, 20, 35) | {"bend": 10}),
        *[(0.2, _arm(45, -12, 20, elbow) | {"bend": 12}) for elbow in (50, 25) * 3],
        (0.7, {}),
    ], people=2),
}
# fmt: on

ACTIONS = {number: action.name for number, action in SCRIPTS.items()}
