"""Clips as moving stick figures in SVG, which the browser plays without a script."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from skeljax.reporting.limbs import limbs
from skeljax.reporting.review import SHARE_OF_LARGEST, Portrait, relative
from skeljax.reporting.style import HUES, PALE, RED, SIDE_COLOURS, tint
from skeljax.skeleton import Clip, Layout
from skeljax.skeleton.clip import BYSTANDER

SIZE = 200  # the side of a figure's square. Places in it are whole numbers, which keeps the page small
_KEY_POSES_A_SECOND, _MOST_KEY_POSES = 12, 48  # the browser fills in the poses between them
_MOST_POINTS = 2400  # in one figure, so that a skeleton of many joints gets fewer key poses
_SHORTEST, _LONGEST = 1.0, 8.0  # seconds of playing
_MOST_BODIES = 4
_TURN = np.radians(25)  # of 3D data, so that a movement towards the camera shows

Colours = Sequence[str]  # of one body: for each joint, that of the bone that leads to it


class Stroke(NamedTuple):
    """The bones of one body that share a colour."""

    colour: str
    poses: list[str]  # an SVG path for each key pose
    present: list[int]  # 1 or 0 for each


class Figure(NamedTuple):
    """What the template needs to draw a clip."""

    strokes: list[Stroke]
    trails: list[tuple[str, str]]  # the colour and the SVG path of the way that a body travels
    seconds: float  # that it plays for
    still: int  # the key pose to show on paper, and to those who ask for less motion


def has_sides(layout: Layout) -> bool:
    """Whether any joint is a left or a right one, which those of a single hand are not."""
    return any(layout.side(joint) != "centre" for joint in range(len(layout.joints)))


def plain(clip: Clip) -> Figure:
    """A clip with its left and right in their colours or, without sides, with a colour for each limb."""
    layout = clip.layout
    sides = [SIDE_COLOURS[layout.side(joint)] for joint in range(len(layout.joints))]
    colours = sides if has_sides(layout) else _by_limb(layout, itertools.cycle(HUES))
    return _figure(clip, [[PALE] * len(sides) if role == BYSTANDER else colours for role in clip.roles])


def by_loss(portrait: Portrait, moving: bool) -> Figure:
    """A class's typical clip, redder where a limb decides. Unless `moving`, only its most decisive moment."""
    clip, taking_part = portrait.clip, sum(role != BYSTANDER for role in portrait.clip.roles)
    colours = [[PALE] * len(clip.layout.joints)] * taking_part
    if portrait.parts is None or portrait.moments is None:
        return _figure(clip, colours, moving=moving)
    strengths = relative(portrait.parts)[:taking_part]
    colours[: len(strengths)] = [_by_limb(clip.layout, map(heat, body)) for body in strengths]
    trails = {body: heat(travel) for body, travel in enumerate(strengths[:, -1]) if travel >= SHARE_OF_LARGEST}
    return _figure(clip, colours, trails, (portrait.moments.argmax() + 0.5) / len(portrait.moments), moving)


def heat(strength: float) -> str:
    """The colour of a strength from 0 to 1, in five steps.

    >>> heat(0.1) == PALE, heat(1) == RED
    (True, True)
    """
    return tint(RED, round(4 * strength) / 4, PALE)


def _by_limb(layout: Layout, colours: Iterable[str]) -> list[str]:
    of_joint = {joint: colour for limb, colour in zip(limbs(layout).values(), colours, strict=False) for joint in limb}
    return [of_joint.get(joint, PALE) for joint in range(len(layout.joints))]


def _figure(
    clip: Clip, colours: Sequence[Colours], trails: Mapping[int, str] = {}, still: float = 0.5, moving: bool = True
) -> Figure:
    """`colours` has an entry for each body to draw, `trails` a colour for some, and `still` is a share of the clip."""
    bodies, last = min(len(colours), _MOST_BODIES), len(clip.joints) - 1
    affordable = max(2, _MOST_POINTS // (bodies * max(len(clip.layout.bones), 1)))
    count = min(last + 1, 2 + int(_KEY_POSES_A_SECOND * last / clip.fps), _MOST_KEY_POSES, affordable)
    frames = np.rint((np.linspace(0, 1, count) if moving else np.array([still])) * last).astype(int)
    points, present = _flattened(clip, frames), clip.present[frames].astype(int)
    strokes = [
        Stroke(colour, _paths(points[:, body], lines), present[:, body].tolist())
        for body in reversed(range(bodies))
        for colour, lines in _lines(clip.layout, colours[body]).items()
    ]
    middles = points.mean(2).astype(int).swapaxes(0, 1)
    ways = zip(trails.values(), _paths(middles[list(trails)], [list(range(len(frames)))]), strict=True)
    seconds = round(float(np.clip(last / clip.fps, _SHORTEST, _LONGEST)), 2)
    return Figure(strokes, list(ways), seconds, round(still * (len(frames) - 1)))


def _flattened(clip: Clip, frames: Int[np.ndarray, " frames"]) -> Int[np.ndarray, "frames bodies joints 2"]:
    """Places in the square, which the actor and the partner fill over these frames."""
    x, y, z = np.moveaxis(clip.joints[frames].astype(float), -1, 0)
    # With y up and z away, x runs to the camera's left; in SVG, y runs down.
    points = -np.stack([x * np.cos(_TURN) + z * np.sin(_TURN) if clip.layout.dimensions == 3 else x, y], -1)
    framed = clip.present[frames] & (np.array(clip.roles) != BYSTANDER)
    return _fitted(points, points[framed] if framed.any() else points[:, 0])


def _fitted(
    points: Float[np.ndarray, "*shape 2"], inside: Float[np.ndarray, "poses joints 2"]
) -> Int[np.ndarray, "*shape 2"]:
    low, high = inside.min((0, 1)), inside.max((0, 1))
    return np.rint(SIZE * (0.5 + 0.9 * (points - (low + high) / 2) / (np.max(high - low) or 1))).astype(int)


def _lines(layout: Layout, colours: Colours) -> Mapping[str, list[list[int]]]:
    """By colour, the rows of joints to draw lines through. A skeleton without bones is drawn as dots."""
    lines: dict[str, list[list[int]]] = {}
    for child, parent in layout.bones or [(joint, joint) for joint in range(len(layout.joints))]:
        own = lines.setdefault(colours[child], [])
        if own and own[-1][-1] == parent:
            own[-1].append(child)
        else:
            own.append([parent, child])
    return lines


def _paths(points: Int[np.ndarray, "frames joints 2"], lines: Iterable[list[int]]) -> list[str]:
    pattern = "".join("M" + " ".join(["%d %d"] * len(line)) for line in lines)
    return [pattern % tuple(pose.ravel().tolist()) for pose in points[:, list(itertools.chain(*lines))]]
