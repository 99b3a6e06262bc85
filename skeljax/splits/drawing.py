"""Drawing held-out clips at random, around what earlier runs have used."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from skeljax.splits.groups import Group, Indices, find_groups, shuffled, strata
from skeljax.splits.split import Split

_MOST_VALIDATION = 2.5  # times the share asked for: at the default, one of four subjects but not one of three
_SEARCH_NODES = 200  # a limit in steps, not in seconds, so that every machine finds the same split


class Candidate(NamedTuple):
    """A group that can be held out."""

    clips: Group  # without those that an ancestor trained on
    labels: Counter[str]
    returning: bool  # an ancestor held it out on this side
    familiar: bool  # an ancestor trained on other clips of this person


def draw_test(split: Split, ties: tuple[str, ...], share: float, seed: int) -> Indices:
    """Test clips from the training side: `share` of the groups of each stratum, and at least one.

    Every class stays trained, and is tested too wherever some choice of groups allows it.
    """
    candidates = _candidates(split, ties, "test", seed)
    new = [candidate for candidate in candidates if not candidate.familiar]
    pool = new or candidates
    left, drawn = _training_counts(split), []
    for stratum in strata(split.dataset.infos, [candidate.clips for candidate in pool]):
        wanted = max(1, round(share * len(stratum)))
        for candidate in map(pool.__getitem__, stratum):
            if (wanted > 0 or candidate.returning) and _leaves_every_class(candidate, left):
                left.subtract(candidate.labels)
                drawn.append(candidate)
                wanted -= 1
    totals = _training_counts(split)
    testable = {
        label for candidate in candidates if _leaves_every_class(candidate, totals) for label in candidate.labels
    }
    if any(left[label] == totals[label] for label in testable):
        drawn = _covering(candidates, drawn, totals)
    return _clips(drawn)


def draw_validation(split: Split, ties: tuple[str, ...], share: float, seed: int) -> Indices:
    """Validation clips from the training side: about `share` of the groups, and none that would take far more."""
    pool = _candidates(split, ties, "validation", seed)
    if "subject" in ties:
        pool = [candidate for candidate in pool if not candidate.familiar]
    turns = np.zeros(len(pool))
    for stratum in strata(split.dataset.infos, [candidate.clips for candidate in pool]):
        turns[stratum] = (np.arange(len(stratum)) + 0.5) / len(stratum)  # the classes take turns, by their sizes
    pool = _returning_first([pool[position] for position in np.argsort(turns, stable=True)])
    left, drawn = _training_counts(split), list[Candidate]()
    wanted, room = max(1, round(share * len(pool))), _MOST_VALIDATION * share * len(_clips(pool))
    for candidate in pool:
        fits = len(drawn) < wanted and len(candidate.clips) <= room
        if (fits or candidate.returning) and _leaves_every_class(candidate, left):
            left.subtract(candidate.labels)
            drawn.append(candidate)
            room -= len(candidate.clips)
    return _clips(drawn)


def _candidates(split: Split, ties: tuple[str, ...], side: str, seed: int) -> list[Candidate]:
    """The groups of the training side in the order of drawing: those that return to `side`, then the rest at random."""
    infos, training = split.dataset.infos, split.indices("train")
    usable = split.untrained(training) if ties else split.past != "train"
    familiar = split.familiar if "subject" in ties else np.zeros(len(infos), bool)
    returning = split.past == side
    if split.lineage and "subject" in ties:
        returning |= split.lineage.people_on(side, split.dataset, split.past) & ~familiar
    candidates = []
    for group in shuffled(infos, find_groups(split.dataset, training, ties), ties, f"{side} {seed}"):
        if clips := [index for index in group if usable[index]]:
            labels = Counter(infos[index].label for index in clips)
            candidates.append(Candidate(clips, labels, any(returning[clips]), any(familiar[group])))
    return _returning_first(candidates)


def _returning_first(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: not candidate.returning)


def _covering(candidates: list[Candidate], drawn: list[Candidate], totals: Counter[str]) -> list[Candidate]:
    """The choice that tests most classes and leaves each trained, with no fewer groups than `drawn` and few changes.

    It is an integer program, with a variable for each candidate and one for each class that stays untested.
    """
    from scipy import optimize, sparse  # slow to import

    rows, count = {label: row for row, label in enumerate(totals)}, len(candidates)
    cells = [(n, rows[label], column) for column, c in enumerate(candidates) for label, n in c.labels.items()]
    numbers, *places = zip(*cells, strict=True)
    clips = sparse.csr_array((numbers, places), (len(rows), count + len(rows)))
    untested = sparse.eye_array(len(rows), count + len(rows), k=count)
    first_clips = {candidate.clips[0] for candidate in drawn}
    costs = [
        (-4 if c.returning else 1) if c.clips[0] in first_clips else 2 + 2 * c.familiar + position / count
        for position, c in enumerate(candidates)
    ]
    solution = optimize.milp(
        costs + [10 * count] * len(rows),
        integrality=1,
        bounds=(0, 1),
        constraints=[
            optimize.LinearConstraint(clips, ub=[total - 1 for total in totals.values()]),
            optimize.LinearConstraint(clips.sign() + untested, lb=1),
            optimize.LinearConstraint([1] * count + [0] * len(rows), lb=len(drawn)),
        ],
        options={"node_limit": _SEARCH_NODES},
    )
    return drawn if solution.x is None else [candidates[i] for i in np.flatnonzero(solution.x[:count] > 0.5)]


def _training_counts(split: Split) -> Counter[str]:
    return Counter(split.dataset.column("label")[split.sides == "train"])


def _leaves_every_class(candidate: Candidate, left: Counter[str]) -> bool:
    return all(count < left[label] for label, count in candidate.labels.items())


def _clips(candidates: list[Candidate]) -> Indices:
    return np.array(sorted(index for candidate in candidates for index in candidate.clips), int)
