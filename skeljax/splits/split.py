"""A split: the side that each clip of a data set is on."""

import dataclasses
from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Shaped

from skeljax.data.dataset import Dataset
from skeljax.errors import SkeljaxError
from skeljax.splits.copies import Sketches, resembles, sketch
from skeljax.splits.groups import SAME_EVENT, Indices, among, find_groups, keys_of
from skeljax.splits.lineage import Lineage

SIDES = ("train", "validation", "test")


@dataclass(frozen=True, eq=False)
class Split:
    """One side for each clip of a data set.

    Attributes:
        dataset: All the clips.
        sides: (clips,): one of `SIDES`, `duplicate` for a dropped copy, or the empty string for an unused clip.
        protocol: A word for how the test clips were chosen.
        description: A sentence on the same.
        sketches: Of the clips, for finding copies.
        lineage: Of the run that training starts from, if any.
        past: (clips,): each clip's side in that lineage, or the empty string.
    """

    dataset: Dataset
    sides: Shaped[np.ndarray, " clips"]
    protocol: str
    description: str
    sketches: Sketches
    lineage: Lineage | None
    past: Shaped[np.ndarray, " clips"]

    @classmethod
    def all_training(cls, dataset: Dataset, lineage: Lineage | None = None) -> "Split":
        """Every labelled clip on the training side. Other splits are made from it by moving clips."""
        labelled = dataset.column("label") != ""
        if not labelled.any():
            raise SkeljaxError("no clip has a label; sort them into folders by class, or give a manifest or --names")
        sketches = sketch(dataset)
        past = lineage.past_sides(dataset, sketches) if lineage else np.full(len(dataset), "", object)
        return cls(dataset, np.where(labelled, "train", "").astype(object), "", "", sketches, lineage, past)

    def indices(self, side: str) -> Indices:
        """The positions of the clips on this side."""
        return np.flatnonzero(self.sides == side)

    @property
    def train(self) -> Dataset:
        """The training clips, with the classes of the split."""
        return self._side("train")

    @property
    def validation(self) -> Dataset:
        """The validation clips, with the classes of the split."""
        return self._side("validation")

    @property
    def test(self) -> Dataset:
        """The test clips, with the classes of the split."""
        return self._side("test")

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes that have training clips. No test label has a say in them."""
        trained = set(self.dataset.column("label")[self.sides == "train"])
        return tuple(name for name in self.dataset.classes if name in trained)

    @property
    def duplicates_dropped(self) -> int:
        """How many clips were left out as copies of held-out ones."""
        return len(self.indices("duplicate"))

    @property
    def familiar(self) -> Bool[np.ndarray, " clips"]:
        """Which clips are of a person whom an ancestor trained on."""
        if self.lineage is None:
            return np.zeros(len(self.sides), bool)
        return self.lineage.people_on("train", self.dataset, self.past)

    def untrained(self, indices: Indices) -> Bool[np.ndarray, " clips"]:
        """Which clips no ancestor trained on, nor on one among `indices` of the same performance or recording."""
        usable = self.past != "train"
        if not usable.all():
            for group in find_groups(self.dataset, indices, SAME_EVENT):
                usable[group] = usable[group].all() | (self.past[group] == "test")
        return usable

    def described(self, protocol: str, description: str) -> "Split":
        """The same sides with these words."""
        return dataclasses.replace(self, protocol=protocol, description=description)

    def moved(self, clips: Indices | Bool[np.ndarray, " clips"], side: str) -> "Split":
        """The split with these clips, given as positions or as a mask, on another side."""
        sides = self.sides.copy()
        sides[clips] = side
        return dataclasses.replace(self, sides=sides)

    def shared(self, field: str, side: str) -> Bool[np.ndarray, " clips"]:
        """Which clips have a value of this field of `ClipInfo` that some clip of this side has."""
        values = keys_of(self.dataset, field)
        return among(values, values[self.sides == side])

    def copies_of(self, side: str, within: tuple[str, ...]) -> Bool[np.ndarray, " clips"]:
        """Which clips of the sides `within` are copies, exact or saved again, of a clip of `side`."""
        asked = np.isin(self.sides, within)
        copies = self.shared("digest", side) & asked
        copies[asked] |= resembles(self.sketches[asked], self.sketches[self.sides == side])
        return copies

    def without_copies_of(self, side: str) -> "Split":
        """Drops each copy of a clip of this side from the sides before it in `SIDES`."""
        return self.moved(self.copies_of(side, SIDES[: SIDES.index(side)]), "duplicate")

    def without_inherited(self) -> "Split":
        """Leaves unused each held-out clip that an ancestor trained on."""
        return self.moved((self.past == "train") & np.isin(self.sides, ("validation", "test")), "")

    def next_lineage(self) -> Lineage:
        """The lineage of a run that is trained on this split."""
        own = Lineage.of(self.dataset, self.sides, self.sketches)
        return self.lineage.followed_by(own) if self.lineage else own

    def _side(self, side: str) -> Dataset:
        return dataclasses.replace(self.dataset.subset(self.indices(side)), classes=self.classes)
