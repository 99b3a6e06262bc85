"""Scoring a finished run."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from skeljax.data.dataset import Dataset
from skeljax.errors import SkeljaxError
from skeljax.files import as_text
from skeljax.formats.options import ReadOptions
from skeljax.inference.recognizer import load
from skeljax.options import from_keywords
from skeljax.runs.folder import RunFolder
from skeljax.skeleton import Layout
from skeljax.sources import opening
from skeljax.splits.protocols import is_synthetic
from skeljax.splits.table import digests_on, read_rows, read_sides
from skeljax.workflows.scoring import Verdicts, find_actions, score_detection

_OF_THE_RUN = ("model", "classes", "parameters", "train", "validation")
_OF_ITS_SPLIT = ("data", "protocol", "split", "notes", "duplicates_dropped", "skipped")


def evaluate(
    run: str | Path,
    data: opening.Sources | Dataset | None = None,
    *,
    fuse: bool = False,
    keep_duplicates: bool | None = None,
    module: Any = None,
    **reading: Any,
) -> dict[str, Any]:
    """A run's metrics, with `test` scored on `data`, or else on its own test split.

    Clips that the run was trained on are left out of `data`, unless it or this call has `keep_duplicates`.
    With `fuse`, the views of a performance give one answer.
    """
    folder = RunFolder.finished_at(run)
    stored, request = folder.read("metrics.json"), folder.request()
    if data is None and (reading or keep_duplicates):
        raise SkeljaxError(f"--{next(iter(reading), 'keep_duplicates')} is for the clips of --data, which is not given")
    if data is None and "folds" in stored:
        if fuse:
            raise SkeljaxError("the folds' models are not kept, so --fuse needs new clips as --data")
        return stored
    recognizer = load(run, module=module, **reading)
    if data is None:
        dataset = _own_data(folder, request)
        test = _own_test_side(folder, dataset)
        metrics = {key: stored[key] for key in _OF_ITS_SPLIT}
    else:
        dataset = data if isinstance(data, Dataset) else recognizer.inputs.open(data)
        keep = request["settings"]["keep_duplicates"] if keep_duplicates is None else keep_duplicates
        test, metrics = _unseen_clips(folder, dataset, keep)
    if not set(test.column("label")) & set(recognizer.classes):
        raise SkeljaxError(
            f"none of the data's labels, such as {test.infos[0].label!r}, is one of the run's, "
            f"such as {recognizer.classes[0]!r}; name the classes alike"
        )
    verdicts = Verdicts(test, recognizer.outputs(test).logits, recognizer.classes, recognizer.card.temperature)
    if fuse:
        verdicts = verdicts.fused()
        metrics["notes"] = [*metrics["notes"], f"{len(test):,} clips are fused into {len(verdicts.dataset):,} answers."]
    metrics["synthetic"] = is_synthetic(test)
    metrics["test"] = verdicts.score(max(stored["train_counts"], key=stored["train_counts"].get))
    timelines = find_actions(recognizer, dataset, test)
    return {key: stored[key] for key in _OF_THE_RUN} | metrics | score_detection(timelines)


def _own_data(folder: RunFolder, request: dict[str, Any]) -> Dataset:
    places = request["sources"]
    if not places["paths"] or not all(Path(path).exists() for path in places["paths"]):
        where = f"is no longer at {', '.join(places['paths'])}" if places["paths"] else "was given in memory"
        raise SkeljaxError(f"the data of {folder.path} {where}; give it with --data")
    names = [field.name for field in dataclasses.fields(ReadOptions)]
    exclude = places["exclude"] if places["exclude"] and Path(places["exclude"]).is_file() else None
    given = {name: request["settings"].get(name) for name in names} | {"exclude": exclude}
    given["layout"] = Layout.from_dict(places["layout"])
    return opening.open_data(places["paths"], *from_keywords(given, ReadOptions))


def _own_test_side(folder: RunFolder, dataset: Dataset) -> Dataset:
    table = folder.path / "split.csv"
    test = dataset.subset(np.flatnonzero(read_sides(table, dataset.infos, only="test") == "test"))
    if not len(test):
        raise SkeljaxError(f"{folder.path} has no test split of its own; give new clips with --data")
    if set(test.column("digest")) != digests_on(table, "test"):
        raise SkeljaxError(f"the test clips of {folder.path} have changed since; give them with --data to score them")
    return test


def _unseen_clips(folder: RunFolder, dataset: Dataset, keep_duplicates: bool) -> tuple[Dataset, dict[str, Any]]:
    """The labelled clips that can test the run, and the entries of the metrics that describe them."""
    rows = read_rows(folder.path / "split.csv")
    trained = [row for row in rows if row["split"] == "train"]
    own_test = {row["digest"] for row in rows if row["split"] == "test"}
    learnt = {row["digest"] for row in rows if row["split"] in ("train", "validation")} - own_test - {""}
    dropped = {(row["name"], row["digest"]) for row in rows if row["split"] == "duplicate"}  # copies of test clips
    seen = np.array([info.digest in learnt or (as_text(info.name), info.digest) in dropped for info in dataset.infos])
    labelled = dataset.column("label") != ""
    if not labelled.any():
        raise SkeljaxError("no clip has a label; use `skeljax predict`, or give labels by folder, manifest or --names")
    test = dataset.subset(np.flatnonzero(labelled & (keep_duplicates | ~seen)))
    if not len(test):
        raise SkeljaxError("the run was trained on all of these clips; give new ones, or --keep_duplicates")
    notes, count = [], int((labelled & seen).sum())
    if count:
        fate = "are scored too, which flatters the accuracy" if keep_duplicates else "were left out"
        notes.append(f"{count:,} clips of the run's training or validation side {fate}.")
    if not labelled.all():
        notes.append(f"{(~labelled).sum():,} clips have no label and were left out.")
    if set(test.column("subject")) & ({row["subject"] for row in trained} - {""}):
        notes.append("Some subjects have the names of people that the run was trained on.")
    return test, {
        "protocol": "given",
        "split": "Tests on the given data.",
        "notes": notes,
        "duplicates_dropped": 0 if keep_duplicates else count,
        "skipped": [skipped._asdict() for skipped in dataset.skipped],
    }
