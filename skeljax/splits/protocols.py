"""The splits that the makers of NTU RGB+D and NW-UCLA define."""

import numpy as np
from jaxtyping import Bool

from skeljax.data.dataset import Dataset
from skeljax.errors import SkeljaxError
from skeljax.formats.corpora import SYNTHETIC_SETUP

# NTU-60's performers are 1 to 40, so one list serves both releases.
_NTU_TRAINING_PERFORMERS = frozenset(
    "1 2 4 5 8 9 13 14 15 16 17 18 19 25 27 28 31 34 35 38 45 46 47 49 50 52 53 54 55 56 57 58 59 "  # noqa: SIM905
    "70 74 78 80 81 82 83 84 85 86 89 91 92 93 94 95 97 98 100 103".split()
)
_IS_TEST = {
    ("ntu", "xsub"): lambda info: info.subject not in _NTU_TRAINING_PERFORMERS,
    ("ntu", "xview"): lambda info: info.view == "1",
    ("ntu", "xset"): lambda info: int(info.setup) % 2 == 1,
    ("nw-ucla", "xview"): lambda info: info.view == "3",
}
# Training and test clips, without those that the makers list as missing.
_NTU_COUNTS = {
    "xsub": {"NTU-60": (40_091, 16_487), "NTU-120": (63_026, 50_919)},
    "xview": {"NTU-60": (37_646, 18_932)},
    "xset": {"NTU-120": (54_468, 59_477)},
}
OFFICIAL = {"xsub": "cross-subject", "xview": "cross-view", "xset": "cross-setup"}
WITHIN_TAKES = "takes"  # the protocol where each long take gives windows to every side


def is_synthetic(dataset: Dataset) -> bool:
    """Whether the data holds recordings that `skeljax.data.synthetic` wrote."""
    return dataset.corpus == "ntu" and SYNTHETIC_SETUP in dataset.column("setup")


def official_test_clips(dataset: Dataset, protocol: str) -> Bool[np.ndarray, " clips"]:
    """Which clips a protocol of `OFFICIAL` tests on. Data that defines no such protocol is refused."""
    is_test = _IS_TEST.get((dataset.corpus, protocol))
    if is_test is None:
        raise SkeljaxError(
            f"this data defines no {protocol} protocol; name the test clips with --test_subjects or --test_views, "
            "or give no protocol"
        )
    return np.array([is_test(info) for info in dataset.infos])


def compare_ntu_counts(protocol: str, training: int, test: int) -> str:
    """A sentence on whether a split of NTU has the official numbers of clips."""
    counts = f"{training:,} training and validation clips and {test:,} test clips"
    official = _NTU_COUNTS.get(protocol, {})
    for release, expected in official.items():
        if (training, test) == expected:
            return f"{counts} are the official counts of {release} {protocol}."
    if not official:
        return "This is not one of NTU's official protocols, so these are not the official counts."
    expected_counts = "; ".join(f"{release}: {a:,} and {b:,}" for release, (a, b) in official.items())
    return (
        f"{counts} are not the official counts of {protocol} ({expected_counts}), which need the whole data set "
        "and the makers' list of missing samples as --exclude."
    )
