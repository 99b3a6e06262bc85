"""What the names of folders say of the clips in them: their class, and their side of a split."""

from collections import defaultdict
from collections.abc import Iterable

from skeljax.names import SPLITS
from skeljax.skeleton import ClipInfo


def guess_from_folders(paths: Iterable[str]) -> dict[str, ClipInfo]:
    """The label and split for each path of folders, such as `wave`, `train/wave` or `wave/train`.

    A folder named like a split is one only among others that mostly are, so a person may be called Val. Where more
    than one other folder is left, any might be the class, so none is taken.

    >>> guesses = guess_from_folders(["train/wave", "val/wave", "wave", "training"])
    >>> [(guess.label, guess.split) for guess in guesses.values()]
    [('wave', 'train'), ('wave', 'validation'), ('wave', ''), ('training', '')]
    """
    folders = {path: [name for name in path.split("/") if name] for path in paths}
    levels: dict[tuple[int, int], set[str]] = defaultdict(set)
    for names in folders.values():
        for place, name in enumerate(names):
            levels[len(names), place].add(_split_of(name) or name)
    split_levels = {level for level, names in levels.items() if 2 * len(names & SPLITS.keys()) > len(names)}

    def guess(names: list[str]) -> ClipInfo:
        splits = [name for place, name in enumerate(names) if (len(names), place) in split_levels and _split_of(name)]
        others = [name.removesuffix(".zip") for name in names if name not in splits]
        return ClipInfo(label=others[0] if len(others) == 1 else "", split=_split_of(splits[0]) if splits else "")

    return {path: guess(names) for path, names in folders.items()}


def _split_of(folder: str) -> str:
    return SPLITS.get(folder.lower().removesuffix(".zip"), "")
