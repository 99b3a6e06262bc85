"""What a reader must know of a split, to be said beside its accuracy."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from jaxtyping import Bool

from skeljax.splits import protocols
from skeljax.splits.split import Split

FEW_SUBJECTS = 15  # below this, a fifth of them are too few for a steady figure
_MOST_NAMED = 30
_WITHIN_TAKES = (
    "The same person and take may be on both sides of the split, so this score does not tell how the model does with "
    "new people or on another day. Record more takes to find that out."
)


def caveats(splits: Sequence[Split]) -> list[str]:
    """Sentences on one split, or on the folds of a cross-validation."""
    dataset, protocol = splits[0].dataset, splits[0].protocol
    test = np.any([split.sides == "test" for split in splits], axis=0)
    if not test.any():
        return ["There are no test clips, so nothing is known of the accuracy on new data.", *_left_out(splits, test)]
    notes = untested_classes(dataset.classes, dataset.column("label")[test])
    if protocol == protocols.WITHIN_TAKES:
        return [*notes, _WITHIN_TAKES]
    notes += [*_leaks(splits, test), *_left_out(splits, test)]
    if dataset.corpus == "ntu" and not protocols.is_synthetic(dataset):
        training = int(np.isin(splits[0].sides, ("train", "validation", "duplicate")).sum())
        notes.append(protocols.compare_ntu_counts(protocol, training, int(test.sum())))
    return notes


def untested_classes(classes: Iterable[str], tested: Iterable[str]) -> list[str]:
    """A sentence that names the classes that are not among the `tested` labels, or none.

    >>> untested_classes(["sit", "fall"], ["sit"])
    ['These classes have no test clip, so no score says anything of them: fall.']
    """
    tested = set(tested)
    missing = [name for name in classes if name not in tested]
    return [f"These classes have no test clip, so no score says anything of them: {_listed(missing)}."] * bool(missing)


def untrained_classes(labels: Iterable[str]) -> list[str]:
    """A sentence that names the labels of test clips that the model does not know, or none."""
    unknown = list(dict.fromkeys(labels))
    return [f"These classes were tested without any training clip: {_listed(unknown)}."] * bool(unknown)


def familiar_people(subjects: Iterable[str], run: str) -> list[str]:
    """A sentence that names the subjects of test clips whom `run` was trained on, or none."""
    names = list(dict.fromkeys(subjects))
    sentence = f"These test subjects are not new people, since {run} was trained on them: {_listed(names)}."
    return [sentence] * bool(names)


def _leaks(splits: Sequence[Split], test: Bool[np.ndarray, " clips"]) -> Iterator[str]:
    """What the test clips have in common with those trained on."""

    def seen_in_training(field: str) -> Bool[np.ndarray, " clips"]:
        return np.any([split.shared(field, "train") & (split.sides == "test") for split in splits], axis=0)

    dataset, protocol = splits[0].dataset, splits[0].protocol
    subjects, performances = dataset.column("subject"), dataset.column("performance")
    if not all(subjects[splits[0].sides != ""]):
        yield "Subjects are not known for all clips, so the same people may be on both sides of the split."
    elif seen_in_training("subject").any():
        yield "The same people are on both sides of the split, so this score does not hold for new people."
    yield from familiar_people(subjects[test & splits[0].familiar], "the run of --init_from")
    if 1 < len(set(subjects) - {""}) < FEW_SUBJECTS and protocol not in ("folds", *protocols.OFFICIAL):
        yield "With so few subjects, one split is only a rough guide; --folds=subject tests on each in turn."
    seen = set(performances[seen_in_training("performance")])
    if seen or (protocol == "random" and any(performances)):
        yield f"{len(seen):,} of {len(set(performances[test])):,} test performances were seen in training."
    if segments := seen_in_training("recording").sum():
        yield f"{segments:,} test segments come from recordings that were seen in training."
    if copies := sum(split.copies_of("train", ("test",)).sum() for split in splits):
        yield f"{copies:,} test clips are copies of training clips, which flatters the accuracy."
    if inherited := np.sum(test & (splits[0].past == "train")):
        yield f"{inherited:,} test clips are ones that the run of --init_from was trained on."
    yield from untrained_classes(dataset.column("label")[test & ~seen_in_training("label")])


def _left_out(splits: Sequence[Split], test: Bool[np.ndarray, " clips"]) -> Iterator[str]:
    """Accounts for the clips that are on no side, or in no fold."""
    first = splits[0]
    labelled, inherited = first.dataset.column("label") != "", first.past == "train"
    if count := np.sum(~labelled):
        yield f"{count:,} clips have no label and were left out."
    idle = labelled & (~test if first.protocol == "folds" else first.sides == "")
    if count := np.sum(idle & ~inherited):
        fate = "are in no fold, so they train but are never tested"
        yield f"{count:,} clips {fate if first.protocol == 'folds' else 'have no side in the split and were left out'}."
    if count := np.sum(idle & inherited):
        yield f"{count:,} clips were left out of testing, since the run of --init_from was trained on them."


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
