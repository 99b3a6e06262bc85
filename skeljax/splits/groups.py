"""Groups of clips that must stay on one side of a split, and drawing them at random."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from jaxtyping import Int

from skeljax.skeleton import ClipInfo

Indices = Int[np.ndarray, " clips"]

# The fields of ClipInfo that tie clips together when they share a value.
SAME_EVENT = ("performance", "recording")
SAME_PERSON = ("subject", *SAME_EVENT)


def find_groups(infos: Sequence[ClipInfo], indices: Indices, ties: tuple[str, ...]) -> list[list[int]]:
    """The clips among `indices` that are tied to each other, directly or through others."""
    leaders = {index: index for index in indices.tolist()}

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    for tie in ties:
        first: dict[str, int] = {}
        for index in leaders:
            if value := getattr(infos[index], tie):
                leaders[leader(index)] = leader(first.setdefault(value, index))
    groups: dict[int, list[int]] = {}
    for index in leaders:
        groups.setdefault(leader(index), []).append(index)
    return list(groups.values())


def shuffled_strata(
    infos: Sequence[ClipInfo], groups: list[list[int]], rng: np.random.Generator
) -> list[list[list[int]]]:
    """The groups in random order. Where most have one class, they are sorted into a stratum for each."""
    labels = [{infos[index].label for index in group} for group in groups]
    by_class = 2 * sum(len(names) == 1 for names in labels) > len(groups)
    strata: dict[str, list[list[int]]] = {}
    for position in rng.permutation(len(groups)).tolist():
        stratum = min(labels[position]) if by_class and len(labels[position]) == 1 else ""
        strata.setdefault(stratum, []).append(groups[position])
    return list(strata.values())


def draw_groups(infos: Sequence[ClipInfo], groups: list[list[int]], share: float, rng: np.random.Generator) -> Indices:
    """About `share` of the groups of each stratum, at least one, but never all that is left of a class."""
    remaining = Counter(infos[index].label for group in groups for index in group)
    drawn: list[int] = []
    for stratum in shuffled_strata(infos, groups, rng):
        wanted = max(1, round(share * len(stratum)))
        for group in stratum:
            counts = Counter(infos[index].label for index in group)
            if wanted and all(count < remaining[label] for label, count in counts.items()):
                remaining -= counts
                drawn += group
                wanted -= 1
    return np.sort(np.array(drawn, int))
