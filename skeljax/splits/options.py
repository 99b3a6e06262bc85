"""The settings that decide which clips train, validate and test."""

from dataclasses import dataclass

from skeljax.errors import SkeljaxError
from skeljax.options import option


@dataclass(frozen=True)
class SplitOptions:
    protocol: str | None = option(
        None,
        "An official protocol of NTU or NW-UCLA, the data's own split column (given), or a random fifth of the clips. "
        "By default: the data's own split if it has one, else a fifth of the subjects, else a fifth of each class.",
        choices=("xsub", "xview", "xset", "given", "random"),
    )
    test_subjects: tuple[str, ...] = option((), "Test on these subjects.")
    test_views: tuple[str, ...] = option((), "Test on these views.")
    split: str | None = option(None, "Take the split from this table, such as another run's split.csv.")
    folds: str | None = option(
        None,
        "Cross-validate, then train on everything: 'subject' (one fold each), a number of groups of subjects, "
        "'given' (the manifest's fold column), or the groups themselves, as in 1+2,3+4.",
    )
    validation: float = option(0.1, "The share of the training side that is held out for curves and calibration.")
    split_seed: int = option(0, "The seed of the split.")
    keep_duplicates: bool = option(False, "Train on copies of held-out clips too, as some published splits do.")

    def __post_init__(self) -> None:
        if not 0 <= self.validation < 1:
            raise SkeljaxError(f"--validation is {self.validation}; give a share from 0 to below 1")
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
