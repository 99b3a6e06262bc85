"""What a run and all the runs that it started from have done with clips and people."""

from dataclasses import dataclass, fields

import numpy as np
from jaxtyping import Bool, Shaped

from skeljax.data.dataset import Dataset
from skeljax.data.packing import EXTENT
from skeljax.names import name_key
from skeljax.splits.copies import Sketches, resembles, sketch
from skeljax.splits.groups import among, keys_of

_RECORDING = "recording"  # in place of a side: a long recording of which some segment was trained on

Texts = Shaped[np.ndarray, " rows"]


@dataclass(frozen=True, eq=False)
class Lineage:
    """A row for each clip that was used. It finds them again in any data, whatever they are now called."""

    sides: Texts
    digests: Texts
    subjects: Texts  # as `name_key` gives them
    aliases: Texts  # as `alias` gives them, where the digest may be out of date; else empty
    sketches: Shaped[np.ndarray, "rows 2 width"]

    @classmethod
    def of(cls, dataset: Dataset, sides: Shaped[np.ndarray, " clips"], sketches: Sketches) -> "Lineage":
        """The lineage of a run with no parent, from the side and the sketch of each clip of its data."""
        columns = (sides, dataset.column("digest"), keys_of(dataset, "subject"), np.full(len(sides), ""))
        clips = cls(*columns, sketches).rows(np.isin(sides, ("train", "validation", "test")))
        names, whole = _recordings(dataset, sides == "train")
        blank = np.full(len(names), "")
        return clips.joined(cls(np.full(len(names), _RECORDING), blank, blank, blank, whole))

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        """The fields by their names."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def rows(self, chosen: Bool[np.ndarray, " rows"]) -> "Lineage":
        """Only the chosen rows."""
        return Lineage(*(array[chosen] for array in self.arrays.values()))

    def joined(self, other: "Lineage") -> "Lineage":
        """The rows of both."""
        return Lineage(*map(np.concatenate, zip(self.arrays.values(), other.arrays.values(), strict=True)))

    def followed_by(self, child: "Lineage") -> "Lineage":
        """The lineage of a run that starts from this one. A clip takes the child's side, but stays trained on."""
        trained_again = set(zip(*(a[child.sides == "train"] for a in (child.digests, child.subjects)), strict=True))
        repeated = np.array([row in trained_again for row in zip(self.digests, self.subjects, strict=True)], bool)
        superseded = np.where(self.sides == "train", repeated, True) & among(self.digests, child.digests)
        return self.rows(~superseded).joined(child)

    def past_sides(self, dataset: Dataset, sketches: Sketches) -> Shaped[np.ndarray, " clips"]:
        """For each clip of a data set: `train` if it or a copy was ever trained on, else its last side, else empty.

        A segment or window that is cut anew from something that was trained on counts as trained on.
        """
        names, whole = _recordings(dataset, np.ones(len(dataset), bool))
        trained_recordings = self.sketches[self.sides == _RECORDING]
        is_trained = resembles(whole, trained_recordings) | resembles(whole, self.sketches[self.sides == "train"])
        recut = among(_cut_from(dataset), names[is_trained])
        sides = np.where(recut | resembles(sketches, trained_recordings), "train", "").astype(object)
        digests, aliases = dataset.column("digest"), [alias(info.name, info.label) for info in dataset.infos]
        for side in ("validation", "test", "train"):
            used = self.rows(self.sides == side)
            same = among(digests, used.digests) | among(aliases, used.aliases)
            same[~same] = resembles(sketches[~same], used.sketches)
            sides[same] = side
        return sides

    def people_on(self, side: str, dataset: Dataset, past: Shaped[np.ndarray, " clips"]) -> Bool[np.ndarray, " clips"]:
        """Which clips are of a person who was on this side. With `past` sides, they are known under a new name too."""
        subjects = keys_of(dataset, "subject")
        return among(subjects, [*self.subjects[self.sides == side], *subjects[past == side]])


def alias(name: str, label: str) -> str:
    """What stands for a clip whose joints may be cleaned differently now."""
    return f"{name_key(label)}\n{name}"


def _cut_from(dataset: Dataset) -> Shaped[np.ndarray, " clips"]:
    """The long recording of each segment, or the take of each window, which is named as in `wave.csv#30-90`."""
    return np.array([info.recording or info.name.rpartition("#")[0] for info in dataset.infos], object)


def _recordings(
    dataset: Dataset, clips: Bool[np.ndarray, " clips"]
) -> tuple[Texts, Shaped[np.ndarray, "rows 2 width"]]:
    """The names and sketches of the long recordings that these clips are cut from."""
    names = [name for name in dict.fromkeys(_cut_from(dataset)[clips]) if name in dataset.recordings]
    return np.array(names, object), sketch(dataset, np.array([dataset.recordings[name] for name in names], EXTENT))
