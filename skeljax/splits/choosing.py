"""From the options to training, validation and test clips that do not leak into each other."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

import numpy as np
from jaxtyping import Bool, Shaped

from skeljax.data.dataset import Dataset
from skeljax.errors import SkeljaxError
from skeljax.names import amount, natural
from skeljax.splits import protocols
from skeljax.splits.drawing import draw_test, draw_validation
from skeljax.splits.groups import SAME_EVENT, SAME_PERSON, Indices, clips_of, keys_of
from skeljax.splits.lineage import Lineage
from skeljax.splits.options import SplitOptions
from skeljax.splits.split import Split
from skeljax.splits.table import read_sides

TEST_SHARE = 0.2

Ties = tuple[str, ...]


def make_split(dataset: Dataset, options: SplitOptions, lineage: Lineage | None = None) -> Split:
    """Chooses the test clips, then draws validation clips from the rest unless the data names them.

    Args:
        dataset: The clips, in the layout of the model.
        options: How to split them. `folds` plays no part.
        lineage: Of the run that training starts from. What it trained on is not held out.
    """
    split = _choose_test(Split.all_training(dataset, lineage), options)
    if not options.keep_duplicates:
        split = split.without_inherited().without_copies_of("test")
    if options.validation and not options.split and "validation" not in split.sides:
        held_out, _ = _draw(draw_validation, split, options.validation, options)
        split = split.moved(held_out, "validation")
    if not options.keep_duplicates:
        split = split.without_copies_of("validation")
    if "train" not in split.sides:
        remedy = "they are all copies of test clips" if split.duplicates_dropped else "choose another split"
        raise SkeljaxError(f"no training clips are left ({split.description.rstrip('.')}); {remedy}")
    return split


def _choose_test(everything: Split, options: SplitOptions) -> Split:
    dataset, protocol = everything.dataset, options.protocol
    if options.split:
        table = Path(options.split)
        return _given(everything, read_sides(table, dataset.infos), f"the table {table.name}")
    if options.test_subjects or options.test_views:
        chosen = {"subject": options.test_subjects, "view": options.test_views}
        test = np.any([clips_of(dataset, field, wanted) for field, wanted in chosen.items()], axis=0)
        names = " and ".join(f"{field}s {', '.join(wanted)}" for field, wanted in chosen.items() if wanted)
        return _testing(everything.described("views" if options.test_views else "subjects", f"Tests on {names}."), test)
    if protocol in protocols.OFFICIAL:
        split = everything.described(protocol, f"The makers' {protocols.OFFICIAL[protocol]} protocol.")
        return _testing(split, protocols.official_test_clips(dataset, protocol))
    if protocol == "given" or (protocol is None and any(dataset.column("split"))):
        sides = dataset.column("split")
        if any(sides) and "train" not in sides:  # only the held-out clips are marked
            sides[sides == ""] = "train"
        return _given(everything, sides, "the data's own split column")
    test, ties = _draw(draw_test, everything, TEST_SHARE, options)
    protocol = {SAME_PERSON: "subjects", SAME_EVENT: "classes", (): "random"}[ties]
    return everything.moved(test, "test").described(protocol, _describe_draw(everything, test, ties))


def _testing(split: Split, test: Bool[np.ndarray, " clips"]) -> Split:
    split = split.moved(test & (split.sides == "train"), "test")
    if "test" not in split.sides:
        raise SkeljaxError(f"the data has no test clips ({split.description.rstrip('.')}); choose another split")
    return split


def _given(everything: Split, sides: Shaped[np.ndarray, " clips"], origin: str) -> Split:
    if not any(sides):
        raise SkeljaxError(f"{origin} marks none of these clips as train, validation or test; mark each as one of them")
    split = dataclasses.replace(everything, sides=np.where(everything.sides == "train", sides, ""))
    return split.described("given", f"Split as given by {origin}.")


def _draw(
    draw: Callable[[Split, Ties, float, int], Indices], split: Split, share: float, options: SplitOptions
) -> tuple[Indices, Ties]:
    """Whole subjects where that can be done, else whole performances. Also gives the ties that it kept."""
    if options.protocol == "random":
        return draw(split, (), share, options.split_seed), ()
    subjects = set(keys_of(split.dataset, "subject")[split.sides == "train"]) - {""}
    if len(subjects) > 1 and len(drawn := draw(split, SAME_PERSON, share, options.split_seed)):
        return drawn, SAME_PERSON
    return draw(split, SAME_EVENT, share, options.split_seed), SAME_EVENT


def _describe_draw(everything: Split, test: Indices, ties: Ties) -> str:
    """Says what was drawn, which with few groups may be far from `TEST_SHARE`."""
    if not len(test):
        return "No clip can be held out for testing."
    labelled, subjects = everything.indices("train"), everything.dataset.column("subject")
    how = (
        "drawn to avoid what the run of --init_from was trained on"
        if any(everything.past) or any(everything.familiar)
        else "drawn at random"
    )
    clips = f"{len(test):,} of {len(labelled):,} clips ({len(test) / len(labelled):.0%})"
    tested = sorted(set(subjects[test]) - {""}, key=natural)
    if ties == SAME_PERSON and tested:
        people = f"{len(tested):,} of {len(set(subjects[labelled]) - {''}):,} subjects, {how}: {', '.join(tested)}"
        nameless = np.count_nonzero(subjects[test] == "")
        return f"Tests on {people}" + (
            f"; and on {amount(int(nameless), 'clip')} with no subject." if nameless else "."
        )
    tied = ties and any(any(everything.dataset.column(tie)) for tie in SAME_EVENT)
    return f"Tests on {clips}, {how}" + ("; a performance or recording stays on one side." if tied else ".")
