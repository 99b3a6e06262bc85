"""Scoring a finished run."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Bool

from skeljax.data.dataset import Dataset
from skeljax.detection.scoring import score_detection
from skeljax.detection.truth import with_quiet_clips
from skeljax.errors import SkeljaxError
from skeljax.files import check_replaceable
from skeljax.inference.recognizer import Recognizer, load
from skeljax.names import name_key, respell
from skeljax.reporting import write_page
from skeljax.runs.card import ModelCard
from skeljax.runs.folder import RunFolder
from skeljax.runs.lineage import load_lineage, trained_layout
from skeljax.runs.origin import own_data
from skeljax.sources import opening
from skeljax.sources.takes import windows_of
from skeljax.splits.caveats import familiar_people, untested_classes, untrained_classes
from skeljax.splits.copies import sketch
from skeljax.splits.groups import among
from skeljax.splits.protocols import is_synthetic
from skeljax.splits.split import Split
from skeljax.splits.table import Row, locate, read_rows
from skeljax.workflows.detecting import try_detector
from skeljax.workflows.reviewing import review
from skeljax.workflows.scoring import LabelledLogits, find_doubts

_OF_THE_RUN = ("model", "classes", "parameters", "train", "validation")
_OF_ITS_SPLIT = ("data", "protocol", "split", "notes", "duplicates_dropped", "skipped")


def evaluate(
    run: str | Path,
    data: opening.Sources | Dataset | None = None,
    *,
    fuse: bool = False,
    keep_duplicates: bool | None = None,
    module: Any = None,
    report: str | Path | None = None,
    **reading: Any,
) -> dict[str, Any]:
    """A run's metrics, with `test` scored on `data`, or else on its own test split.

    Args:
        run: The folder that `train` wrote.
        data: Labelled clips. Those that the run or its ancestors were trained on, and copies of them, are left out.
        fuse: Whether the views of a performance give one answer.
        keep_duplicates: Whether to score those clips too. By default as the run was trained.
        module: The Flax module, if the run was trained with one of your own.
        report: An HTML file to write, with these scores and the mistakes.
        **reading: How to read `data`, where it differs from the run's files.
    """
    if report:
        check_replaceable(Path(report), ".html")
    folder = RunFolder.finished_at(run)
    stored, request = folder.read("metrics.json"), folder.request()
    for_data = [name for name in reading if name != "pose_model"] + (["keep_duplicates"] if keep_duplicates else [])
    if data is None and for_data:
        raise SkeljaxError(f"--{for_data[0]} is for the clips of --data, which is not given")
    if data is None and "folds" in stored:
        if fuse or report:
            flag = "--fuse" if fuse else "--report"
            raise SkeljaxError(f"the folds' models are not kept, so {flag} needs new clips as --data")
        return stored
    recognizer = load(run, module=module, **reading)
    if data is None:
        dataset, test = _own_test_side(folder, recognizer.card, reading.get("pose_model"))
        metrics = {key: stored[key] for key in _OF_ITS_SPLIT}
    else:
        dataset = data if isinstance(data, Dataset) else recognizer.inputs.open(data)
        dataset = _respelled(dataset, recognizer.classes)
        keep = request["settings"]["keep_duplicates"] if keep_duplicates is None else keep_duplicates
        test, metrics = unseen_clips(folder, dataset, recognizer.classes, keep)
    if not set(test.column("label")) & set(recognizer.classes):
        raise SkeljaxError(
            f"none of the data's labels, such as {test.infos[0].label!r}, is one of the run's, "
            f"such as {recognizer.classes[0]!r}; name the classes alike"
        )
    logits = recognizer.outputs(test, batched=True).logits
    scored = LabelledLogits(test, logits, recognizer.classes, recognizer.card.temperature)
    if fuse:
        scored = scored.fused()
        metrics["notes"] = [*metrics["notes"], f"{len(test):,} clips are fused into {len(scored.dataset):,} answers."]
    metrics["synthetic"] = is_synthetic(test)
    metrics["test"] = scored.score(max(stored["train_counts"], key=stored["train_counts"].get))
    trials = try_detector(recognizer, dataset, test)
    metrics = {key: stored[key] for key in _OF_THE_RUN} | metrics | score_detection(trials)
    if report:
        about = {key: stored[key] for key in ("seconds", "train_counts", "settings")}
        about["data"] = stored["data"] if data is None else _names_of(data)
        _write_report(Path(report), metrics | about, recognizer, scored)
    return metrics


def _names_of(data: opening.Sources | Dataset) -> list[str]:
    return [] if isinstance(data, Dataset) else [path.resolve().name for path in opening.as_paths(data)]


def _write_report(path: Path, metrics: dict[str, Any], recognizer: Recognizer, scored: LabelledLogits) -> None:
    """The run's training clips may be gone, so the typical clips are chosen among those that were scored."""
    scored = dataclasses.replace(scored, dataset=scored.dataset.as_layout(recognizer.card.architecture.layout))
    known = scored
    if seconds := recognizer.card.window_seconds:  # the network knows windows of a take, and not the whole
        windows, _ = windows_of(scored.dataset, seconds)
        known = dataclasses.replace(scored, dataset=windows, logits=recognizer.outputs(windows, batched=True).logits)
    shown = review(recognizer.network, known, scored, metrics["test"]["confused"], find_doubts(scored))
    write_page(path, metrics, shown)


def _respelled(dataset: Dataset, classes: Sequence[str]) -> Dataset:
    """The data set with its labels spelled as the run's classes are."""
    labels = respell(dataset.column("label"), classes)
    infos = [
        info if info.label == label else dataclasses.replace(info, label=label)
        for info, label in zip(dataset.infos, labels, strict=True)
    ]
    return dataclasses.replace(dataset, infos=infos, classes=tuple(dict.fromkeys(respell(dataset.classes, classes))))


def _own_test_side(folder: RunFolder, card: ModelCard, pose_model: str | None) -> tuple[Dataset, Dataset]:
    """The run's data and its test clips, from the first place that still has them all."""
    rows = read_rows(folder.path / "split.csv")
    tested = [position for position, row in enumerate(rows) if row["split"] == "test"]
    if not tested:
        raise SkeljaxError(f"{folder.path} has no test split of its own; give new clips with --data")
    paths = folder.request()["sources"]["paths"]
    where = f"is no longer at {', '.join(paths)}" if paths else "was given in memory"
    fault = SkeljaxError(f"the data of {folder.path} {where}; give it with --data")
    for dataset in own_data(folder, pose_model):
        if isinstance(dataset, SkeljaxError):
            fault = dataset
            continue
        if card.window_seconds:
            dataset = windows_of(dataset, card.window_seconds)[0]
        dataset = with_quiet_clips(dataset)
        places = locate(rows, dataset.infos)
        found = [(rows[position], index) for position in tested if (index := places[position]) is not None]
        if len(found) == len(tested) and all(_is_unchanged(folder, dataset, found)):
            dataset = _respelled(dataset, card.classes)
            return dataset, dataset.subset(sorted(index for _, index in found))
        fault = SkeljaxError(f"the test clips of {folder.path} have changed since; give them with --data to score them")
    raise fault


def _is_unchanged(folder: RunFolder, dataset: Dataset, found: list[tuple[Row, int]]) -> list[bool]:
    """For each row of split.csv whose clip has another digest now, whether it is the same test clip all the same."""
    differing = [(row, index) for row, index in found if row["digest"] != dataset.infos[index].digest]
    if folder.version == 1:  # its clips were cleaned in another way
        return [name_key(row["label"]) == name_key(dataset.infos[index].label) for row, index in differing]
    clips = dataset.subset([index for _, index in differing]).as_layout(trained_layout(folder))
    return [side == "test" for side in load_lineage(folder).past_sides(clips, sketch(clips))]


def unseen_clips(
    folder: RunFolder, dataset: Dataset, classes: Sequence[str], keep_duplicates: bool
) -> tuple[Dataset, dict[str, Any]]:
    """The labelled clips that can test the run, and the entries of the metrics that describe them."""
    labels = dataset.column("label")
    labelled = labels != ""
    if not labelled.any():
        raise SkeljaxError("no clip has a label; use `skeljax predict`, or give labels by folder, manifest or --names")
    everything = Split.all_training(dataset.as_layout(trained_layout(folder)), load_lineage(folder))
    seen = labelled & (np.isin(everything.past, ("train", "validation")) | _dropped_copies(folder, dataset))
    test = labelled & (keep_duplicates | ~seen)
    if not test.any():
        raise SkeljaxError("the run was trained on all of these clips; give new ones, or --keep_duplicates")
    notes = untested_classes(classes, labels[test]) + untrained_classes(labels[test & ~among(labels, classes)])
    if seen.any():
        fate = "are scored too, which flatters the accuracy" if keep_duplicates else "were left out"
        notes.append(f"{seen.sum():,} clips that the run or its ancestors trained or validated on {fate}.")
    if not labelled.all():
        notes.append(f"{(~labelled).sum():,} clips have no label and were left out.")
    return dataset.subset(np.flatnonzero(test)), {
        "protocol": "given",
        "split": "Tests on the given data.",
        "notes": notes + familiar_people(dataset.column("subject")[test & everything.familiar], "the run"),
        "duplicates_dropped": 0 if keep_duplicates else int(seen.sum()),
        "skipped": [skipped._asdict() for skipped in dataset.skipped],
    }


def _dropped_copies(folder: RunFolder, dataset: Dataset) -> Bool[np.ndarray, " clips"]:
    """The clips that the run dropped as copies of its test clips, which would count those twice."""
    dropped = {
        (row["name"], row["digest"]) for row in read_rows(folder.path / "split.csv") if row["split"] == "duplicate"
    }
    return np.array([(info.name, info.digest) in dropped for info in dataset.infos])
