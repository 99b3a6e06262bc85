"""A run's `lineage.npz`: the clips and people that it and its ancestors used. It holds no poses."""

from pathlib import Path

import numpy as np

from skeljax.data.dataset import Dataset
from skeljax.files import digest, whole_file
from skeljax.names import name_key
from skeljax.runs.folder import WEIGHTS, RunFolder
from skeljax.runs.origin import own_data
from skeljax.skeleton import Layout
from skeljax.splits.copies import blank_sketches, sketch
from skeljax.splits.lineage import Lineage, alias
from skeljax.splits.split import SIDES
from skeljax.splits.table import locate, read_rows

_FILE = "lineage.npz"


def save_lineage(run: RunFolder, lineage: Lineage) -> None:
    """Writes one array for each field, with texts as NumPy's own strings, which load without a pickle."""
    arrays = {name: array if name == "sketches" else array.astype(str) for name, array in lineage.arrays.items()}
    with whole_file(run.path / _FILE) as partial:
        np.savez_compressed(partial, allow_pickle=False, **arrays)


def load_lineage(run: RunFolder) -> Lineage:
    """The lineage of a finished run. Its sketches are in the layout of `trained_layout`."""
    if run.version == 1:
        return _reconstructed(run)
    with run.reading(_FILE) as path, path.open("rb") as file, np.load(file) as saved:
        return Lineage(**saved)


def trained_layout(run: RunFolder) -> Layout:
    """The layout that a finished run's network takes."""
    with run.reading("model.json"):
        return Layout.from_dict(run.read("model.json")["architecture"]["layout"])


def _reconstructed(run: RunFolder) -> Lineage:
    """Format 1 kept only split.csv. The run's data and its parent tell the rest, as far as they are still there."""
    rows = [row for row in read_rows(run.path / "split.csv") if row["split"] in SIDES]
    dataset = next((found for found in own_data(run) if isinstance(found, Dataset)), None)
    places = locate(rows, dataset.infos) if dataset else [None] * len(rows)
    confirmed = [
        dataset is not None and index is not None and dataset.infos[index].digest == row["digest"]
        for index, row in zip(places, rows, strict=True)
    ]
    columns = [
        (row["split"], row["digest"], name_key(row["subject"]), "" if same else alias(row["name"], row["label"]))
        for row, same in zip(rows, confirmed, strict=True)
    ]
    lineage = Lineage(*np.array(columns, object).T, blank_sketches(len(rows)))  # type: ignore[call-arg]
    if dataset:
        dataset, sides = dataset.as_layout(trained_layout(run)), np.full(len(dataset), "", object)
        for index, row in zip(places, rows, strict=True):
            if index is not None:
                sides[index] = row["split"]
        lineage = lineage.joined(Lineage.of(dataset, sides, sketch(dataset)))
    parent = _parent(run)
    return load_lineage(parent).followed_by(lineage) if parent else lineage


def _parent(run: RunFolder) -> RunFolder | None:
    """The run of --init_from, where it was named or beside this one, if its weights are still the same."""
    request = run.request()
    if named := request["settings"]["init_from"]:
        for path in (Path(named), run.path.parent / Path(named).name):
            weights = path / WEIGHTS
            if weights.is_file() and digest(weights.read_bytes()) == request["fingerprints"]["run of --init_from"]:
                return RunFolder.finished_at(path)
    return None
