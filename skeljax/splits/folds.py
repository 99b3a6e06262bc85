"""Cross-validation: splits whose test sides cover the data once."""

import numpy as np
from jaxtyping import Shaped

from skeljax.data.dataset import Dataset
from skeljax.errors import SkeljaxError
from skeljax.names import natural, respell, usual_spellings
from skeljax.splits.groups import SAME_EVENT, SAME_PERSON, Group, clips_of, find_groups, keys_of, shuffled, strata
from skeljax.splits.lineage import Lineage
from skeljax.splits.options import SplitOptions
from skeljax.splits.split import Split

NO_SUBJECT = "no subject"  # the name of a fold


def make_folds(dataset: Dataset, options: SplitOptions, lineage: Lineage | None = None) -> dict[str, Split]:
    """A split for each fold, by its name. A fold has no validation clips.

    Args:
        dataset: The clips, in the layout of the model.
        options: With `folds` given.
        lineage: Of the run that training starts from. What it trained on is in no fold's test side.
    """
    everything = Split.all_training(dataset, lineage).described("folds", "")
    names = np.where(everything.sides == "train", _fold_names(everything, options), "")
    folds = {name: everything.moved(names == name, "test") for name in sorted(set(names) - {""}, key=natural)}
    if len(folds) < 2:
        raise SkeljaxError(
            f"--folds={options.folds} gives {len(folds)} fold(s), and two are needed; give subjects or folds "
            "with a manifest or --names, or give a number of folds"
        )
    if not options.keep_duplicates:
        folds = {name: split.without_inherited().without_copies_of("test") for name, split in folds.items()}
        folds = {name: split for name, split in folds.items() if "test" in split.sides}
    if not folds:
        raise SkeljaxError(
            "the run of --init_from was trained on every clip of the folds; add new clips, or drop --folds"
        )
    for name, split in folds.items():
        if "train" not in split.sides:
            raise SkeljaxError(f"fold {name} has no training clips: all the others are copies of its test clips")
    return folds


def _fold_names(everything: Split, options: SplitOptions) -> Shaped[np.ndarray, " clips"]:
    """Each clip's fold, or the empty string for one that trains in every fold."""
    dataset, folds = everything.dataset, str(options.folds)
    if folds.lower() == "subject":
        return _subject_folds(dataset)
    if folds.lower() == "given":
        return _spelled_alike(dataset.column("fold"))
    names = np.full(len(dataset), "", object)
    if folds.isdecimal():
        for position, group in enumerate(_groups_to_deal(everything, int(folds), options)):
            names[group] = str(position % int(folds) + 1)
        return names
    for position, subjects in enumerate(folds.split(",")):
        clips = clips_of(dataset, "subject", subjects.split("+"))
        if any(names[clips]):
            raise SkeljaxError(f"--folds: a subject of {subjects} is in an earlier group too; name each once")
        names[clips] = str(position + 1)
    return names


def _subject_folds(dataset: Dataset) -> Shaped[np.ndarray, " clips"]:
    """A clip with no subject goes with the rest of its performance or recording, or else into a fold of such clips."""
    names = _spelled_alike(dataset.column("subject"))
    if any(names) and not all(names):
        for group in find_groups(dataset, np.arange(len(dataset)), SAME_EVENT):
            subject = next(filter(None, names[group]), NO_SUBJECT)
            names[group] = [name or subject for name in names[group]]
    return names


def _spelled_alike(names: Shaped[np.ndarray, " clips"]) -> Shaped[np.ndarray, " clips"]:
    return np.array(respell(names, set(names) - usual_spellings(names).keys()), object)


def _groups_to_deal(everything: Split, folds: int, options: SplitOptions) -> list[Group]:
    """Subjects, or else performances, in an order that spreads each class over the folds."""
    dataset, labelled = everything.dataset, everything.indices("train")
    by_subject = len(set(keys_of(dataset, "subject")) - {""}) > 1
    ties = SAME_PERSON if by_subject else SAME_EVENT
    testable = everything.untrained(labelled) | options.keep_duplicates
    groups = [group for group in find_groups(dataset, labelled, ties) if testable[group].any()]
    if not 2 <= folds <= len(groups):
        kind = "subjects" if by_subject else "separate performances"
        kind += "" if testable.all() else " with clips that are new to --init_from"
        raise SkeljaxError(f"--folds={folds} must be from 2 to the number of {kind}, which is {len(groups)}")
    groups = shuffled(dataset.infos, groups, ties, f"folds {options.split_seed}")
    return [groups[position] for stratum in strata(dataset.infos, groups) for position in stratum]
