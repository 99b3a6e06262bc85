"""Groups of clips that must stay on one side of a split, and their random order."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

import numpy as np
from jaxtyping import Bool, Int, Shaped

from skeljax.data.dataset import Dataset
from skeljax.errors import SkeljaxError
from skeljax.names import name_key, respell
from skeljax.skeleton import ClipInfo

Indices = Int[np.ndarray, " chosen"]
Group = list[int]  # positions in a data set

# The fields of ClipInfo that tie clips together when they share a value.
SAME_EVENT = ("performance", "recording")
SAME_PERSON = ("subject", *SAME_EVENT)


def among(values: Iterable[str], known: Iterable[str]) -> Bool[np.ndarray, " values"]:
    """Which of the values are known ones. The empty string, which means unknown, never is.

    >>> among(["a", "b", ""], ["a", ""]).tolist()
    [True, False, False]
    """
    known = set(known) - {""}
    return np.array([value in known for value in values], bool)


def keys_of(dataset: Dataset, field: str) -> Shaped[np.ndarray, " clips"]:
    """A field of `ClipInfo` for every clip, in a form that is equal where the clips have the same value."""
    values = dataset.column(field)
    return np.array(list(map(name_key, values)), object) if field in ("subject", "view") else values


def clips_of(dataset: Dataset, field: str, wanted: Sequence[str]) -> Bool[np.ndarray, " clips"]:
    """Which clips are of the `wanted` subjects or views, however spelled. One that the data lacks is refused."""
    known = list(dict.fromkeys(filter(None, dataset.column(field))))
    for name in respell(wanted, known):
        if name not in known:
            present = f"it has {', '.join(known)}" if known else f"give {field}s with a manifest or --names"
            raise SkeljaxError(f"the data has no {field} {name!r}; {present}")
    return among(keys_of(dataset, field), map(name_key, wanted))


def find_groups(dataset: Dataset, indices: Indices, ties: tuple[str, ...]) -> list[Group]:
    """The clips among `indices` that share a value of one of the fields `ties`, directly or through other clips."""
    from scipy.cluster.hierarchy import DisjointSet  # slow to import

    tied = DisjointSet(indices.tolist())
    for tie in ties:
        first: dict[str, int] = {}
        for index, value in zip(indices.tolist(), keys_of(dataset, tie)[indices], strict=True):
            if value:
                tied.merge(index, first.setdefault(value, index))
    groups: dict[int, Group] = {}
    for index in indices.tolist():
        groups.setdefault(tied[index], []).append(index)
    return list(groups.values())


def shuffled(infos: Sequence[ClipInfo], groups: list[Group], ties: tuple[str, ...], seed: str) -> list[Group]:
    """The groups in random order. Each gets its place from a hash of its own name, so a new one moves no other."""

    def place(group: Group) -> list[bytes]:
        names = min(_names(infos[index], ties) for index in group)
        return [hashlib.sha256(f"{seed} {name!a}".encode()).digest() for name in names]

    return sorted(groups, key=place)


def strata(infos: Sequence[ClipInfo], groups: list[Group]) -> list[list[int]]:
    """The groups' positions: where most have one class, a list for each class and one for the rest; else one list."""
    labels = [{infos[index].label for index in group} for group in groups]
    by_class = 2 * sum(len(names) == 1 for names in labels) > len(groups)
    found: dict[str, list[int]] = {}
    for position, names in enumerate(labels):
        found.setdefault(min(names) if by_class and len(names) == 1 else "", []).append(position)
    return list(found.values())


def _names(info: ClipInfo, ties: tuple[str, ...]) -> tuple[str, ...]:
    """A person goes by their name. A file goes by its own name first, which outlasts a move and another format."""
    if "subject" in ties and info.subject:
        return ("", name_key(info.subject))
    name = (ties and (info.performance or info.recording)) or info.name
    return ("file", PurePosixPath(name).stem, name)
