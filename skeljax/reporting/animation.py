"""Clips as moving stick figures in SVG, which the browser plays without a script."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from skeljax.reporting.limbs import limbs
from skeljax.reporting.review import Portrait, relative
from skeljax.reporting.style import PALE, RED, SIDE_COLOURS, tint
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
    seconds: float  # that it plays for
    still: int = 0  # the key pose to show on paper, and to those who ask for less motion


def by_side(clip: Clip) -> Figure:
    """A clip with its left and right in their colours, and bystanders pale."""
    sides = [SIDE_COLOURS[clip.layout.side(joint)] for joint in range(len(clip.layout.joints))]
    return _figure(clip, [[PALE] * len(sides) if role == BYSTANDER else sides for role in clip.roles], 0.5, True)


def by_loss(portrait: Portrait, moving: bool) -> Figure:
    """A class's typical clip, redder where a limb decides. Unless `moving`, only its most decisive moment."""
    clip, taking_part = portrait.clip, sum(role != BYSTANDER for role in portrait.clip.roles)
    colours = [[PALE] * len(clip.layout.joints) for _ in range(taking_part)]
    if portrait.parts is None or portrait.moments is None:
        return _figure(clip, colours, 0.5, moving)
    for body, strengths in zip(colours, relative(portrait.parts), strict=False):
        for joints, colour in zip(limbs(clip.layout).values(), map(heat, strengths), strict=False):
            for joint in joints:
                body[joint] = colour
    return _figure(clip, colours, (portrait.moments.argmax() + 0.5) / len(portrait.moments), moving)


def heat(strength: float) -> str:
    """The colour of a strength from 0 to 1, in five steps."""
    return tint(RED, round(4 * strength) / 4, PALE)


def _figure(clip: Clip, colours: Sequence[Colours], still: float, moving: bool) -> Figure:
    """`colours` has an entry for each body to draw, and `still` is a share of the clip's length."""
    bodies, last = min(len(colours), _MOST_BODIES), len(clip.joints) - 1
    affordable = max(2, _MOST_POINTS // (bodies * max(len(clip.layout.bones), 1)))
    count = min(last + 1, 2 + int(_KEY_POSES_A_SECOND * last / clip.fps), _MOST_KEY_POSES, affordable)
    frames = np.rint((np.linspace(0, 1, count) if moving else np.array([still])) * last).astype(int)
    points, present = _flattened(clip, frames)[:, :bodies], clip.present[frames].astype(int)
    strokes = [
        Stroke(colour, _paths(points[:, body], lines), present[:, body].tolist())
        for body in reversed(range(bodies))
        for colour, lines in _lines(clip.layout, colours[body]).items()
    ]
    return Figure(
        strokes, round(float(np.clip(last / clip.fps, _SHORTEST, _LONGEST)), 2), round(still * (len(frames) - 1))
    )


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
    return [
        pattern % tuple(pose) for pose in points[:, list(itertools.chain(*lines))].reshape(len(points), -1).tolist()
    ]
