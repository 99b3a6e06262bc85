"""Sets: the runs of repetitions between rests and changes of exercise."""

import itertools

import numpy as np
from jaxtyping import Float, Int

from skeljax.counting.choosing import ALIKE
from skeljax.counting.loops import Loops, likeness

REST = 8.0  # seconds; a pause must also be twice as long as the repetitions on either side to end a set
CHANGE = 3.0  # what a change of exercise costs, in log-probability
DOUBT = 0.1  # added to each probability, so that no single repetition pays for a change


def rests(starts: Float[np.ndarray, " all"], ends: Float[np.ndarray, " all"]) -> list[int]:
    """The repetitions that come after a rest, given when each starts and ends in seconds.

    >>> rests(np.array([0.0, 2, 30]), np.array([2.0, 4, 32]))
    [2]
    """
    pauses, durations = starts[1:] - ends[:-1], ends - starts
    return (np.flatnonzero(pauses > np.maximum(REST, durations[1:] + durations[:-1])) + 1).tolist()


def changes(loops: Loops) -> list[int]:
    """The loops at which another movement begins. Left and right in turn are one, and so is a stray loop among many."""

    def goes_on(first: int, border: int, stop: int) -> bool:
        return likeness(loops.at(slice(max(first, 0), border)), loops.at(slice(border, stop))).max() > ALIKE

    borders = range(2, len(loops.start) - 1)
    return [loop for loop in borders if not goes_on(loop - 3, loop, loop + 3) and goes_on(loop, loop + 1, loop + 3)]


def slices(firsts: list[int], count: int) -> list[slice]:
    """`count` things in groups, given the first of each group but the first.

    >>> slices([2], 5)
    [slice(0, 2, None), slice(2, 5, None)]
    """
    return list(itertools.starmap(slice, itertools.pairwise(sorted({0, *firsts, count}))))


def steady_classes(probabilities: Float[np.ndarray, "repetitions classes"]) -> Int[np.ndarray, " repetitions"]:
    """The likeliest class of each repetition in a row, given that people seldom change exercise (Viterbi).

    >>> steady_classes(np.eye(2)[[0, 0, 1, 0, 0, 1, 1, 1]]).tolist()
    [0, 0, 0, 0, 0, 1, 1, 1]
    """
    totals = np.log(probabilities + DOUBT)
    for before, now in itertools.pairwise(totals):
        now += np.maximum(before, before.max() - CHANGE)
    classes = [totals[-1].argmax()]
    for before in totals[-2::-1]:
        classes.append(classes[-1] if before[classes[-1]] >= before.max() - CHANGE else before.argmax())
    return np.array(classes[::-1])
