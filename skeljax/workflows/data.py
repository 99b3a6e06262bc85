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
    """Reads one file as a cleaned `Clip`.

    Args:
        path: A video or a file of skeletons that holds one recording.
        **options: The reading flags, such as `layout="coco"` and `fps=15`.
    """
    return opening.read(path, *from_keywords(options, ReadOptions))


def open_data(data: opening.Sources, **options: Any) -> Dataset:
    """Reads many files as a `Dataset`. Those that cannot be used are listed in its `skipped`.

    Args:
        data: The path of a file, folder, zip, manifest or store, or a list of such paths.
        **options: The reading flags, such as `layout="coco"` and `names="{label}/{subject}_{take}"`.
    """
    return opening.open_data(data, *from_keywords(options, ReadOptions))


def prepare(data: opening.Sources, out: str | Path, **options: Any) -> Dataset:
    """Reads files once into a store, which opens at once from then on.

    Args:
        data: The path of a file, folder, zip or manifest, or a list of such paths.
        out: The store's folder. If it is up to date, nothing is read again.
        **options: The reading flags.

    Returns:
        The store as a `Dataset`, whose joints stay on the disk until they are needed.
    """
    return opening.prepare(data, out, *from_keywords(options, ReadOptions))


def split(dataset: Dataset, *, init_from: str | Path | None = None, **options: Any) -> Split:
    """Divides a data set as `train` would with the same options.

    Args:
        dataset: The clips.
        init_from: A run to fine-tune. What it trained on is not tested, and the clips are given in its layout.
        **options: The splitting flags, such as `test_subjects=[2, 4]` and `validation=0`.

    Returns:
        A `Split`, whose `train`, `validation` and `test` are data sets.
    """
    if options.get("folds"):
        raise SkeljaxError("folds are several splits; use skeljax.splits.folds.make_folds")
    (splitting,) = from_keywords(options, SplitOptions)
    if init_from:
        dataset = dataset.as_layout(trained_layout(RunFolder.finished_at(init_from)))
    return plan_splits(dataset, splitting, init_from).kept
