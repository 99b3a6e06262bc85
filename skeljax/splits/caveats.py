"""What a reader must know of a split, to be said beside its accuracy."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool

from skeljax.splits import protocols
from skeljax.splits.split import Split

FEW_SUBJECTS = 15  # below this, a fifth of them are too few for a steady figure


def caveats(splits: Sequence[Split]) -> list[str]:
    """Sentences on one split, or on the folds of a cross-validation."""
    dataset, protocol = splits[0].dataset, splits[0].protocol
    test = np.any([split.sides == "test" for split in splits], axis=0)
    if not test.any():
        return ["There are no test clips, so nothing is known of the accuracy on new data."]

    def seen_in_training(field: str) -> Bool[np.ndarray, " clips"]:
        return np.any([split.shared(field, "train") & (split.sides == "test") for split in splits], axis=0)

    notes, subjects, performances = [], dataset.column("subject"), dataset.column("performance")
    if not all(subjects[splits[0].sides != ""]):
        notes.append("Subjects are not known for all clips, so the same people may be on both sides of the split.")
    elif seen_in_training("subject").any():
        notes.append("The same people are on both sides of the split, so this is no figure for new people.")
    if 1 < len(set(subjects) - {""}) < FEW_SUBJECTS and protocol not in ("folds", *protocols.OFFICIAL):
        notes.append("With so few subjects one split is a rough guide; --folds=subject tests on each in turn.")
    seen = set(performances[seen_in_training("performance")])
    if seen or (protocol == "random" and any(performances)):
        notes.append(f"{len(seen):,} of {len(set(performances[test])):,} test performances were seen in training.")
    if segments := int(seen_in_training("recording").sum()):
        notes.append(f"{segments:,} test segments come from recordings that were seen in training.")
    if copies := int(seen_in_training("digest").sum()):
        notes.append(f"{copies:,} test clips are exact copies of training clips, which flatters the accuracy.")
    if unseen := dict.fromkeys(dataset.column("label")[test & ~seen_in_training("label")]):
        notes.append(f"These classes were tested without any training clip: {', '.join(unseen)}.")
    if dataset.corpus == "ntu" and not protocols.is_synthetic(dataset):
        training = int(np.isin(splits[0].sides, ("train", "validation", "duplicate")).sum())
        notes.append(protocols.compare_ntu_counts(protocol, training, int(test.sum())))
    return notes
