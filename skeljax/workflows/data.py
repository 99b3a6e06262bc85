"""Reading, preparing and splitting, with the commands' flags as keywords. None of it needs JAX."""

from pathlib import Path
from typing import Any

from skeljax.data.dataset import Dataset
from skeljax.errors import SkeljaxError
from skeljax.formats.options import ReadOptions
from skeljax.options import from_keywords
from skeljax.runs.folder import RunFolder
from skeljax.runs.lineage import trained_layout
from skeljax.skeleton import Clip
from skeljax.sources import opening
from skeljax.splits.options import SplitOptions
from skeljax.splits.split import Split
from skeljax.workflows.splitting import plan_splits


def read(path: str | Path, **options: Any) -> Clip:
    """One file as a cleaned clip."""
    return opening.read(path, *from_keywords(options, ReadOptions))


def open_data(data: opening.Sources, **options: Any) -> Dataset:
    """Files, folders, zips, manifests or a store as a data set."""
    return opening.open_data(data, *from_keywords(options, ReadOptions))


def prepare(data: opening.Sources, out: str | Path, **options: Any) -> Dataset:
    """Reads sources once into a memory-mapped store."""
    return opening.prepare(data, out, *from_keywords(options, ReadOptions))


def split(dataset: Dataset, *, init_from: str | Path | None = None, **options: Any) -> Split:
    """The split that `train` makes with the same options: see its `train`, `validation` and `test`.

    With `init_from` it is drawn around that run, and its clips are in that run's layout.
    """
    if options.get("folds"):
        raise SkeljaxError("folds are several splits; use skeljax.splits.folds.make_folds")
    (splitting,) = from_keywords(options, SplitOptions)
    if init_from:
        dataset = dataset.as_layout(trained_layout(RunFolder.finished_at(init_from)))
    return plan_splits(dataset, splitting, init_from).kept
