"""The settings that decide which clips train, validate and test."""

from dataclasses import dataclass

from skeljax.errors import SkeljaxError
from skeljax.options import option


@dataclass(frozen=True)
class SplitOptions:
    """The flags of splitting. At most one of them chooses the test clips."""

    protocol: str | None = option(
        None,
        "How to choose the test clips: an official protocol of NTU or NW-UCLA, the manifest's split column (given), or "
        "a fifth of the clips (random). By default the data's own split, or else a fifth of the subjects, or else a "
        "fifth of each class.",
        choices=("xsub", "xview", "xset", "given", "random"),
    )
    test_subjects: tuple[str, ...] = option((), "Test on these subjects.")
    test_views: tuple[str, ...] = option((), "Test on the clips of these cameras.")
    split: str | None = option(None, "Take the split from this table, such as another run's split.csv.")
    folds: str | None = option(
        None,
        "Cross-validate, and then train on all the clips. Give 'subject' for a fold for each subject, a number of "
        "folds, 'given' for the manifest's fold column, or each fold's subjects, as in 1+2,3+4.",
    )
    validation: float = option(
        0.1, "The share of the training clips to hold out, for drawing curves and calibrating probabilities."
    )
    split_seed: int = option(0, "The random seed that draws the test and validation clips.")
    keep_duplicates: bool = option(
        False, "Also train on copies of test and validation clips, as some published splits do."
    )

    def __post_init__(self) -> None:
        if not 0 <= self.validation < 1:
            raise SkeljaxError(f"--validation is {self.validation}; it must be at least 0 and below 1")
        if self.split_seed < 0:
            raise SkeljaxError("--split_seed must not be negative")
        ways = {
            "--protocol": self.protocol,
            "--test_subjects or --test_views": self.test_subjects or self.test_views,
            "--split": self.split,
            "--folds": self.folds,
        }
        if len(given := [way for way, value in ways.items() if value]) > 1:
            raise SkeljaxError(f"{given[0]} and {given[1]} both choose the test clips; give one of them")
