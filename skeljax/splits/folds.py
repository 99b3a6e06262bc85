"""Cross-validation: splits whose test sides cover the data once."""

import numpy as np
from jaxtyping import Shaped

from skeljax.data.dataset import Dataset
from skeljax.errors import SkeljaxError
from skeljax.names import natural
from skeljax.splits.groups import SAME_EVENT, SAME_PERSON, find_groups, shuffled_strata
from skeljax.splits.options import SplitOptions
from skeljax.splits.split import Split, all_training, having


def make_folds(dataset: Dataset, options: SplitOptions) -> dict[str, Split]:
    """A split for each fold, by its name. A fold has no validation clips."""
    everything = all_training(dataset, "folds", "")
    names = np.where(everything.sides == "train", _fold_names(everything, options), "")
    folds = {name: everything.moved(names == name, "test") for name in sorted(set(names) - {""}, key=natural)}
    if len(folds) < 2:
        raise SkeljaxError(
            f"--folds={options.folds} gives {len(folds)} fold(s) and needs two; give subjects or folds "
            "with a manifest or --names, or give a number of folds"
        )
    if not options.keep_duplicates:
        folds = {name: split.without_copies_of("test") for name, split in folds.items()}
    for name, split in folds.items():
        if "train" not in split.sides:
            raise SkeljaxError(f"fold {name} has no training clips: all the others are copies of its test clips")
    return folds


def _fold_names(everything: Split, options: SplitOptions) -> Shaped[np.ndarray, " clips"]:
    dataset, folds = everything.dataset, str(options.folds)
    if folds.lower() in ("subject", "given"):
        return dataset.column("subject" if folds.lower() == "subject" else "fold")
    names = np.full(len(dataset), "", object)
    if folds.isdecimal():
        for position, group in enumerate(_groups_to_deal(everything, int(folds), options.split_seed)):
            names[group] = str(position % int(folds) + 1)
        return names
    for position, subjects in enumerate(folds.split(",")):
        clips = having(dataset, "subject", subjects.split("+"))
        if any(names[clips]):
            raise SkeljaxError(f"--folds: a subject of {subjects} is in an earlier group too; name each once")
        names[clips] = str(position + 1)
    return names


def _groups_to_deal(everything: Split, folds: int, seed: int) -> list[list[int]]:
    """Subjects, or else performances, in an order that spreads each class over the folds."""
    infos = everything.dataset.infos
    by_subject = len({info.subject for info in infos} - {""}) > 1
    groups = find_groups(infos, everything.indices("train"), SAME_PERSON if by_subject else SAME_EVENT)
    if not 2 <= folds <= len(groups):
        kind = "subjects" if by_subject else "separate performances"
        raise SkeljaxError(f"--folds={folds} must be from 2 to the number of {kind}, which is {len(groups)}")
    return [group for stratum in shuffled_strata(infos, groups, np.random.default_rng(seed)) for group in stratum]
