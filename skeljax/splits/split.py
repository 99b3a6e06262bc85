"""Training, validation and test clips that do not leak into each other."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jaxtyping import Bool, Shaped

from skeljax.data.dataset import Dataset
from skeljax.errors import SkeljaxError
from skeljax.splits import protocols
from skeljax.splits.groups import SAME_EVENT, SAME_PERSON, Indices, draw_groups, find_groups
from skeljax.splits.options import SplitOptions
from skeljax.splits.table import read_sides

SIDES = ("train", "validation", "test")
TEST_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Split:
    """One side for each clip of a data set: one of `SIDES`, `duplicate`, or the empty string for an unused clip."""

    dataset: Dataset
    sides: Shaped[np.ndarray, " clips"]
    protocol: str
    description: str

    def indices(self, side: str) -> Indices:
        return np.flatnonzero(self.sides == side)

    @property
    def train(self) -> Dataset:
        return self._side("train")

    @property
    def validation(self) -> Dataset:
        return self._side("validation")

    @property
    def test(self) -> Dataset:
        return self._side("test")

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes that have training clips. No test label has a say in them."""
        trained = set(self.dataset.column("label")[self.sides == "train"])
        return tuple(name for name in self.dataset.classes if name in trained)

    @property
    def duplicates_dropped(self) -> int:
        return len(self.indices("duplicate"))

    def moved(self, clips: Indices | Bool[np.ndarray, " clips"], side: str) -> "Split":
        sides = self.sides.copy()
        sides[clips] = side
        return dataclasses.replace(self, sides=sides)

    def without_copies_of(self, side: str) -> "Split":
        """Drops each exact copy of a clip of this side from the sides before it."""
        copies = self.shared("digest", side) & np.isin(self.sides, SIDES[: SIDES.index(side)])
        return self.moved(copies, "duplicate")

    def shared(self, field: str, side: str) -> Bool[np.ndarray, " clips"]:
        """Which clips have a value of this field of `ClipInfo` that some clip of this side has."""
        values = self.dataset.column(field)
        seen = set(values[self.sides == side]) - {""}
        return np.array([value in seen for value in values], bool)

    def _side(self, side: str) -> Dataset:
        return dataclasses.replace(self.dataset.subset(self.indices(side)), classes=self.classes)


def make_split(dataset: Dataset, options: SplitOptions) -> Split:
    """Chooses the test clips, then draws validation clips from the rest unless the data names them."""
    split = _choose_test(dataset, options)
    if not options.keep_duplicates:
        split = split.without_copies_of("test")
    if options.validation and not options.split and "validation" not in split.sides:
        rng = np.random.default_rng([options.split_seed, 1])
        # With two subjects left, holding one out would cost half of the training data.
        held_out, _ = _hold_out(split, options.validation, rng, least_subjects=3)
        split = split.moved(held_out, "validation")
    if not options.keep_duplicates:
        split = split.without_copies_of("validation")
    if "train" not in split.sides:
        remedy = "they are all copies of test clips" if split.duplicates_dropped else "choose another split"
        raise SkeljaxError(f"no training clips are left ({split.description.rstrip('.')}); {remedy}")
    return split


def all_training(dataset: Dataset, protocol: str, description: str) -> Split:
    """Every labelled clip on the training side."""
    labelled = dataset.column("label") != ""
    if not labelled.any():
        raise SkeljaxError("no clip has a label; sort them into folders by class, or give a manifest or --names")
    return Split(dataset, np.where(labelled, "train", "").astype(object), protocol, description)


def having(dataset: Dataset, field: str, wanted: Sequence[str]) -> Bool[np.ndarray, " clips"]:
    """The clips of the given subjects or views, whatever their letter case and leading zeros."""

    def plain(value: str) -> str:
        return value.lstrip("0") or "0" if value.isdecimal() else value.casefold()

    values = dataset.column(field)
    known = dict.fromkeys(filter(None, values))
    chosen = set()
    for name in map(str.strip, wanted):
        matches = [name] if name in known else [value for value in known if plain(value) == plain(name)]
        if not matches:
            present = f"it has {', '.join(known)}" if known else f"give {field}s with a manifest or --names"
            raise SkeljaxError(f"the data has no {field} {name!r}; {present}")
        chosen.update(matches)
    return np.array([value in chosen for value in values])


def _choose_test(dataset: Dataset, options: SplitOptions) -> Split:
    protocol = options.protocol
    if options.split:
        return _given(dataset, read_sides(Path(options.split), dataset.infos), f"the table {Path(options.split).name}")
    if options.test_subjects or options.test_views:
        chosen = {"subject": options.test_subjects, "view": options.test_views}
        test = np.any([having(dataset, field, wanted) for field, wanted in chosen.items()], axis=0)
        names = " and ".join(f"{field}s {', '.join(wanted)}" for field, wanted in chosen.items() if wanted)
        return _testing(
            all_training(dataset, "views" if options.test_views else "subjects", f"Tests on {names}."), test
        )
    if protocol in protocols.OFFICIAL:
        split = all_training(dataset, protocol, f"The makers' {protocols.OFFICIAL[protocol]} protocol.")
        return _testing(split, protocols.official_test_clips(dataset, protocol))
    if protocol == "given" or (protocol is None and any(dataset.column("split"))):
        sides = dataset.column("split")
        if any(sides) and "train" not in sides:  # only the held-out clips are marked
            sides[sides == ""] = "train"
        return _given(dataset, sides, "the data's own split column")
    split = all_training(dataset, protocol or "", "")
    test, ties = _hold_out(split, TEST_SHARE, np.random.default_rng([options.split_seed, 0]), least_subjects=2)
    subjects = ", ".join(dict.fromkeys(filter(None, dataset.column("subject")[test])))
    protocol, description = {
        SAME_PERSON: ("subjects", f"Tests on whole subjects, drawn at random: {subjects}."),
        SAME_EVENT: ("classes", "Tests on a fifth of each class; a performance or recording stays on one side."),
        (): ("random", "Tests on a random fifth of the clips of each class."),
    }[ties]
    return dataclasses.replace(split.moved(test, "test"), protocol=protocol, description=description)


def _testing(split: Split, test: Bool[np.ndarray, " clips"]) -> Split:
    split = split.moved(test & (split.sides == "train"), "test")
    if "test" not in split.sides:
        raise SkeljaxError(f"the data has no test clips ({split.description.rstrip('.')}); choose another split")
    return split


def _given(dataset: Dataset, sides: Shaped[np.ndarray, " clips"], origin: str) -> Split:
    if not any(sides):
        raise SkeljaxError(f"{origin} gives none of these clips a side; it needs train, validation or test for each")
    split = all_training(dataset, "given", f"As given by {origin}.")
    return dataclasses.replace(split, sides=np.where(split.sides == "train", sides, ""))


def _hold_out(
    split: Split, share: float, rng: np.random.Generator, least_subjects: int
) -> tuple[Indices, tuple[str, ...]]:
    """Draws from the training side: whole subjects where there are enough. Also gives the ties that it kept."""
    infos, training = split.dataset.infos, split.indices("train")
    if split.protocol != "random" and len({infos[index].subject for index in training} - {""}) >= least_subjects:
        drawn = draw_groups(infos, find_groups(infos, training, SAME_PERSON), share, rng)
        if len(drawn):
            return drawn, SAME_PERSON
    ties = () if split.protocol == "random" else SAME_EVENT
    return draw_groups(infos, find_groups(infos, training, ties), share, rng), ties
