"""From a clip to the frames of each repetition."""

import itertools
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.signal import find_peaks

from skeljax.counting.choosing import choose
from skeljax.counting.loops import SEEN, Loops, find_loops
from skeljax.counting.path import PosePath, pose_path
from skeljax.counting.sets import changes, rests, slices
from skeljax.skeleton import Clip

VISIT = 0.4  # of a repetition's depth: how near a pose comes to its turning point, and how far it leaves again
BEYOND = 2.5  # repetitions' durations: how far before and after a set one more is looked for
SETTLED = 0.15  # of a repetition's top speed: slower than this, it has not begun or is over


class Movement(NamedTuple):
    """What one person repeats in a clip."""

    sets: list[list[slice]]  # the clip's frames for each repetition of each set
    curve: Float[np.ndarray, " frames"]  # the pose along the movement of the nearest set, in body sizes


class _Cycle(NamedTuple):
    """A repetition, as points of the path."""

    start: int
    turn: int  # where it is furthest from its start and end
    end: int


def find_repetitions(clip: Clip, body: int = 0) -> Movement:
    """The repetitions of one body of a clip, by default the actor. Time and memory grow linearly with its length.

    >>> from skeljax import load_layout
    >>> from skeljax.data.synthetic import perform
    >>> kicks = np.concatenate([perform(24, seed) for seed in [1] * 5])
    >>> [len(repetitions) for repetitions in find_repetitions(Clip(kicks, load_layout("kinect_v2"))).sets]
    [5]
    """
    path = pose_path(clip, body)
    loops = choose(path, find_loops(path))
    groups = slices(rests(loops.start / path.rate, loops.end / path.rate) + changes(loops), len(loops.start))
    sets: list[list[_Cycle]] = []
    for group in groups:
        earliest = sets[-1][-1].end if sets else 0
        latest = loops.start[group.stop] if group.stop < len(loops.start) else len(path.points) - 1
        sets.append(_completed(path, _cycles(path, loops.at(group)), earliest, latest))
    spans = iter(_spans(path, [cycle for cycles in sets for cycle in cycles], len(clip.joints)))
    curve = np.interp(np.arange(len(clip.joints)) / path.step, np.arange(len(path.points)), _curve(path, sets))
    return Movement([list(itertools.islice(spans, len(cycles))) for cycles in sets], curve)


def _cycles(path: PosePath, loops: Loops) -> list[_Cycle]:
    cycles = []
    for start, end in zip(loops.start.tolist(), loops.end.tolist(), strict=True):
        away = np.linalg.norm(path.points[start:end] - path.points[[start, end]].mean(0), axis=1)
        cycles.append(_Cycle(start, start + int(away.argmax()), end))
    return cycles


def _stroke(path: PosePath, cycle: _Cycle) -> Float[np.ndarray, " dimensions"]:
    """From where a repetition starts and ends to where it turns."""
    return path.points[cycle.turn] - path.points[[cycle.start, cycle.end]].mean(0)


def _completed(path: PosePath, cycles: list[_Cycle], earliest: int, latest: int) -> list[_Cycle]:
    """A set with its repetitions that are no closed loops, such as a last one that ends in standing up."""
    if len(cycles) < 2:
        return cycles
    first, last = cycles[0], cycles[-1]
    within = [visit for one, after in itertools.pairwise(cycles) for visit in _visits(path, one, one.end, after.start)]
    before = _visits(path, first, max(earliest, first.start - int(BEYOND * (first.end - first.start))), first.start)
    beyond = _visits(path, last, last.end, min(latest, last.end + int(BEYOND * (last.end - last.start))))
    # Loops that were cut at the wrong moment leave half a repetition at each end, which together are one.
    return sorted(cycles + within + (beyond[:1] or before[-1:]), key=lambda cycle: cycle.turn)


def _visits(path: PosePath, like: _Cycle, first: int, last: int) -> list[_Cycle]:
    """The times between two points at which the pose comes to where a repetition turns, and leaves again."""
    away = np.linalg.norm(path.points[first : last + 1] - path.points[like.turn], axis=1)
    away /= np.linalg.norm(_stroke(path, like))
    turns, found = find_peaks(-away, height=-VISIT, prominence=VISIT, wlen=2 * (like.end - like.start))
    visits = map(_Cycle, first + found["left_bases"], first + turns, first + found["right_bases"])
    return [visit for visit in visits if path.seen[visit.start : visit.end].mean() > SEEN]


def _spans(path: PosePath, cycles: list[_Cycle], frames: int) -> list[slice]:
    """Each repetition's frames, from when it gets going until it settles. Neighbours never overlap."""
    turns, edges = [0, *(cycle.turn for cycle in cycles), len(path.points) - 1], []
    for cycle, earliest, latest in zip(cycles, turns, turns[2:], strict=False):
        out, back = path.points[earliest : cycle.turn + 1][::-1], path.points[cycle.turn : latest + 1]
        edges += [
            cycle.turn - _settles(out, cycle.turn - cycle.start),
            cycle.turn + _settles(back, cycle.end - cycle.turn),
        ]
    for end in range(1, len(edges) - 1, 2):
        if edges[end] > edges[end + 1]:
            edges[end] = edges[end + 1] = (edges[end] + edges[end + 1]) // 2
    return [
        slice(start * path.step, min(end * path.step, frames)) for start, end in np.reshape(edges, (-1, 2)).tolist()
    ]


def _settles(points: Float[np.ndarray, "points dimensions"], about: int) -> int:
    """After how many steps a path stops leaving its first point, given `about` how many that takes."""
    away = np.linalg.norm(points - points[0], axis=1)
    speed = np.diff(away, append=away[-1])
    nearly = int(np.argmax(away >= 0.85 * away[: about + 1].max()))
    return nearly + int(np.argmax(speed[nearly:] <= SETTLED * speed[: nearly + 1].max()))


def _curve(path: PosePath, sets: list[list[_Cycle]]) -> Float[np.ndarray, " points"]:
    """Each set is seen along its own stroke, from the pose in which its repetitions start."""
    curve = path.points[:, 0].copy()
    borders = [(one[-1].end + after[0].start) // 2 for one, after in itertools.pairwise(sets)]
    for cycles, (first, stop) in zip(sets, itertools.pairwise([0, *borders, len(curve)]), strict=False):
        stroke = np.mean([_stroke(path, cycle) for cycle in cycles], axis=0)
        start = path.points[[cycle.start for cycle in cycles]].mean(0)
        curve[first:stop] = (path.points[first:stop] - start) @ stroke / np.linalg.norm(stroke)
    return curve
