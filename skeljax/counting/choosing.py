"""Which of a path's many overlapping loops are repetitions."""

import numpy as np
from jaxtyping import Bool, Float, Int

from skeljax.counting.loops import Loops, likeness
from skeljax.counting.path import PosePath

MEMORY = 30.0  # seconds: loops that end further apart than this are not compared
AROUND = 15.0  # seconds either way, within which a loop is held against the usual one
OVERLAP = 0.1  # of a loop's length may be shared with the loop before it
SUDDEN = 1.5
UNLIKE, ALIKE, SAME = 0.3, 0.6, 0.9  # degrees of likeness
LINK = 1.5  # the weight of being like the loop just before, beside that of being like any loop
SLOPPY = 0.25  # by how much less alike than the usual loop one may be
EVIDENCE = 0.1  # body sizes of repeated movement, without which it is only fidgeting
ALONE = 0.06  # body sizes that a movement must reach to count when nothing repeats it
_LOOPS_AT_ONCE = 256


def choose(path: PosePath, loops: Loops) -> Loops:
    """The loops that are repetitions, in order. If nothing repeats, one large and smooth movement counts as one."""
    chain = loops.at(_best_chain(path, loops))
    repeated = chain.at(_belong(chain, path.rate))
    return repeated if len(repeated.start) > 1 else _lone(path, loops)


def _lone(path: PosePath, loops: Loops) -> Loops:
    """The largest loop that goes smoothly out and back and stands out from the rest of the path, if there is one."""
    length, size = path.travelled[loops.end] - path.travelled[loops.start], loops.reach - loops.gap
    usual_length = np.median(np.diff(path.travelled, prepend=0)) * (loops.end - loops.start)
    stands_out = (length > path.travelled[-1] / 4) | (length > 2 * usual_length)
    smooth = (length < 6 * loops.reach) & (loops.suddenness < 1.3 * SUDDEN)
    clear = np.flatnonzero(stands_out & smooth & (size > ALONE))
    return loops.at(clear[size[clear].argsort()[-1:]])


def _worth(path: PosePath, loops: Loops) -> Float[np.ndarray, " loops"]:
    """It grows faster than a loop's size, so that a whole movement is worth more than its parts together."""
    length = path.travelled[loops.end] - path.travelled[loops.start]
    size = (loops.reach - loops.gap / 2) ** 1.5 * np.sqrt(length / loops.reach)
    return size / np.maximum(loops.suddenness / SUDDEN, 1) ** 3


def _best_chain(path: PosePath, loops: Loops) -> Int[np.ndarray, " chosen"]:
    """The succession of loops with the most worth, by dynamic programming.

    A loop earns its worth times its likeness to any other, and again for its likeness to the one before it.
    """
    count, worth, memory = len(loops.start), _worth(path, loops), MEMORY * path.rate
    begun, ended = path.travelled[loops.start], path.travelled[loops.end]
    earlier = ended.searchsorted(begun + OVERLAP * (ended - begun), "right")  # how many loops may precede each
    totals, previous = np.zeros(count + 1), np.full(count, -1)  # of the best chain that ends in each; -1 is no loop
    best = np.full(count + 1, -1)  # the end of the best chain among the first so many loops
    for first in range(0, count, _LOOPS_AT_ONCE):
        block = slice(first, min(first + _LOOPS_AT_ONCE, count))
        low, high = loops.end.searchsorted([loops.end[first] - memory, loops.end[block.stop - 1] + memory])
        alike = likeness(loops.at(block), loops.at(slice(low, high)))
        alike *= np.abs(loops.end[block, None] - loops.end[low:high]) < memory
        own = worth[block] * (alike.max(1) - UNLIKE)
        links = LINK * np.minimum(worth[block, None], worth[low:high]) * (alike - UNLIKE)
        for row, loop in enumerate(range(first, block.stop)):
            before = best[earlier[loop]]
            total = totals[before]
            if (stop := earlier[loop]) > low:
                linked = totals[low:stop] + links[row, : stop - low]
                if linked[choice := linked.argmax()] > total:
                    before, total = low + choice, linked[choice]
            totals[loop], previous[loop] = total + own[row], before
            best[loop + 1] = loop if totals[loop] > totals[best[loop]] else best[loop]
    chain = [best[-1]]
    while chain[-1] >= 0:
        chain.append(previous[chain[-1]])
    return np.array(chain[-2::-1], int)


def _belong(chain: Loops, rate: float) -> Bool[np.ndarray, " loops"]:
    """Which loops fit those around them. Steady tracking sets a high standard, and poor tracking a low one."""
    if len(chain.start) < 2:
        return np.zeros(len(chain.start), bool)
    peers = [
        np.sort(likeness(chain.at([loop]), chain.at(near))[0])[::-1]
        for loop, near in enumerate(_within(chain, MEMORY * rate))
    ]
    closest, third = np.array([(alike[0], alike[:3][-1]) for alike in peers]).T
    votes = chain.reach * np.array([0.01 + _above(alike, ALIKE).sum() for alike in peers])
    around = _within(chain, AROUND * rate)
    size, usual = chain.reach / _usual(chain.reach, votes, around), _usual(closest, votes, around)
    fits = (closest > UNLIKE) & (size > 0.5) & (1 - closest < SLOPPY + 2 * (1 - usual))
    amid = (closest > UNLIKE) & (size > 0.7) & np.pad(fits[:-2] & fits[2:], 1)
    own_set = (third > SAME) & (size > 0.15)  # a small exercise beside a large one
    kept = fits | amid | own_set
    evidence = kept * chain.reach * _above(closest, UNLIKE)
    return kept & np.array([evidence[near].sum() > EVIDENCE for near in around])


def _within(loops: Loops, points: float) -> list[slice]:
    """For each loop, those that end within so many points of it."""
    return list(map(slice, loops.end.searchsorted(loops.end - points), loops.end.searchsorted(loops.end + points)))


def _above(alike: Float[np.ndarray, " loops"], level: float) -> Float[np.ndarray, " loops"]:
    """0 up to the level, and from there to 1."""
    return np.maximum(alike - level, 0) / (1 - level)


def _usual(
    values: Float[np.ndarray, " loops"], votes: Float[np.ndarray, " loops"], around: list[slice]
) -> Float[np.ndarray, " loops"]:
    """The weighted median around each loop."""
    return np.array([np.quantile(values[near], 0.5, weights=votes[near], method="inverted_cdf") for near in around])
