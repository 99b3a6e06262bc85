"""From a data set and the options to the splits that a run is trained on. It needs no JAX."""

import dataclasses
from pathlib import Path
from typing import NamedTuple

from skeljax.data.dataset import Dataset
from skeljax.data.packing import Extent
from skeljax.detection.truth import with_quiet_clips
from skeljax.runs.folder import RunFolder
from skeljax.runs.lineage import load_lineage
from skeljax.splits.choosing import make_split
from skeljax.splits.folds import make_folds
from skeljax.splits.options import SplitOptions
from skeljax.splits.protocols import WITHIN_TAKES
from skeljax.splits.split import Split
from skeljax.workflows.takes import find_examples


class Splits(NamedTuple):
    """How a data set is used."""

    kept: Split  # of the model that is kept
    folds: dict[str, Split]
    window_seconds: float | None  # where long takes are cut into windows


def plan_splits(dataset: Dataset, options: SplitOptions, init_from: str | Path | None) -> Splits:
    """Splits clips that are in the model's layout, around the finished run `init_from` if there is one."""
    lineage = load_lineage(RunFolder(init_from)) if init_from else None
    dataset = with_quiet_clips(dataset)
    examples = find_examples(dataset, options)
    clips = _with_takes(examples.dataset, dataset) if examples.seconds else dataset
    if examples.sides is not None:  # no search for copies: the windows of a held pose are all alike
        split = dataclasses.replace(Split.all_training(clips, lineage), sides=examples.sides)
        return Splits(split.described(WITHIN_TAKES, examples.description).without_inherited(), {}, examples.seconds)
    if not options.folds:
        return Splits(make_split(clips, options, lineage), {}, examples.seconds)
    folds = make_folds(clips, options, lineage)
    everything = next(iter(folds.values())).moved(clips.column("label") != "", "train")
    description = f"{len(folds)}-fold cross-validation; the model kept saw every clip."
    return Splits(everything.described("folds", description), folds, examples.seconds)


def _with_takes(windows: Dataset, takes: Dataset) -> Dataset:
    """The windows, with the takes that they are cut from as long recordings, so that the lineage knows those too."""
    cut = set(takes.column("name")) - set(windows.column("name"))
    wholes = zip(takes.column("name"), takes.extents.tolist(), strict=True)
    return dataclasses.replace(
        windows, recordings={**windows.recordings, **{n: Extent(*e) for n, e in wholes if n in cut}}
    )
