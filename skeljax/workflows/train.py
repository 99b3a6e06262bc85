"""From data to a finished run."""

import contextlib
import logging
import shutil
import time
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

import jax
import numpy as np
from flax import nnx

from skeljax import devices
from skeljax.data.batches import encode_labels
from skeljax.data.caveats import caveats
from skeljax.data.dataset import Dataset
from skeljax.data.groups import find_groups
from skeljax.data.protocols import is_synthetic
from skeljax.data.sources import Sources
from skeljax.data.split_table import write_sides
from skeljax.data.splits import SIDES
from skeljax.data.windows import motion, whole_recordings
from skeljax.errors import SkeljaxError
from skeljax.models.network import Output
from skeljax.runs.card import DETECTOR_WEIGHTS, WEIGHTS, save_card, save_weights
from skeljax.runs.folder import RunFolder
from skeljax.skeleton import Clip
from skeljax.workflows.fitting import Fitted, fit_split
from skeljax.workflows.job import Job, plan_job
from skeljax.workflows.scoring import Verdicts, find_actions, score_detection, write_predictions

_log = logging.getLogger(__name__)


def train(data: Sources | Dataset, out: str | Path, *, module: Any = None, **options: Any) -> dict[str, Any]:
    """Trains into the folder `out`, or goes on with what was begun there, and gives the run's metrics.

    The options are the flags of `skeljax train`. `module` is a Flax module of one's own, in place of `model`.
    """
    return train_into(RunFolder(out), data, module, options)


def train_into(
    run: RunFolder, data: Sources | Dataset, module: Any, options: dict[str, Any], beside: Collection[str] = ()
) -> dict[str, Any]:
    began = time.monotonic()
    run.check_free(beside)
    job = plan_job(data, module, options)
    with contextlib.ExitStack() as stack:
        if not _begin(run, job, stack):
            return run.read("metrics.json") if devices.is_first_process() else {}
        counts = ", ".join(f"{len(job.split.indices(side)):,} {side}" for side in SIDES)
        _log.info("%s Clips: %s. Classes: %d.", job.split.description, counts, len(job.split.classes))
        start, checkpoints = job.new_network(), run.path / "checkpoints"
        folds = [
            fit_split(job, start, split, checkpoints / "folds", f"fold-{number}-")
            for number, split in enumerate(job.folds.values(), 1)
        ]
        fitted = fit_split(job, start, job.split, checkpoints)
        if not devices.is_first_process():
            return {}
        fitted, verdicts, scores = _cross_validated(job, fitted, folds) if folds else _tested(job, fitted)
        metrics = _metrics(job, fitted, verdicts) | scores | {"seconds": round(time.monotonic() - began, 1)}
        _finish(run, job, fitted, verdicts, metrics)
        shutil.rmtree(checkpoints / "folds", ignore_errors=True)
    return run.read("metrics.json")


def _begin(run: RunFolder, job: Job, stack: contextlib.ExitStack) -> bool:
    """Whether there is training to do. The first process alone looks at the folder, and tells the others."""
    to_do = False
    try:
        if devices.is_first_process():
            request = job.request()
            if not (run.holds(request) and run.finished):
                stack.enter_context(run.claim(request))
            if not (to_do := not run.finished):
                _log.info("%s is finished already; nothing was changed.", run.path)
    finally:
        to_do = bool(devices.from_first_process(np.bool_(to_do)))
    return to_do


def _tested(job: Job, fitted: Fitted) -> tuple[Fitted, dict[str, Verdicts], dict[str, Any]]:
    sides = {side: getattr(job.split, side) for side in SIDES}
    outputs = {side: fitted.recognizer().outputs(dataset)[2] for side, dataset in sides.items()}
    if not np.isfinite(outputs["train"].logits).all():
        raise SkeljaxError("the trained model gives NaN; train into another --out with a lower --learning_rate")
    fitted = fitted.calibrated(sides["validation"], outputs["validation"].logits)
    card, dataset = fitted.card, job.split.dataset
    verdicts = {side: Verdicts(sides[side], outputs[side].logits, card.classes, card.temperature) for side in SIDES}
    scores = score_detection(find_actions(fitted.recognizer(), dataset, whole_recordings(dataset, sides["test"])))
    if len(job.recipe.stages) > 1:
        scores["stages"] = _stage_accuracies(job, fitted, sides, outputs)
    return fitted, verdicts, scores


def _stage_accuracies(
    job: Job, fitted: Fitted, sides: dict[str, Dataset], outputs: dict[str, Output]
) -> dict[str, Any]:
    return {
        stage.name: {
            side: float(np.mean(guesses == encode_labels(sides[side], job.split.classes))) if len(guesses) else None
            for side in ("train", "test")
            for guesses in [stage.verdict(fitted.network, outputs[side]).argmax(-1)]
        }
        for stage in job.recipe.stages
    }


def _cross_validated(
    job: Job, fitted: Fitted, folds: list[Fitted]
) -> tuple[Fitted, dict[str, Verdicts], dict[str, Any]]:
    """The test side is every fold's, each clip judged by the model that did not see it."""
    dataset, classes = job.split.dataset, job.split.classes
    logits, summaries, timelines = [], [], []
    for (name, split), fold in zip(job.folds.items(), folds, strict=True):
        logits.append(fold.recognizer().outputs(split.test)[2].logits)
        right = logits[-1].argmax(-1) == encode_labels(split.test, classes)
        summaries.append({"name": name, "clips": len(right), "accuracy": float(right.mean()) if len(right) else None})
        timelines += find_actions(fold.recognizer(), dataset, whole_recordings(dataset, split.test))
    tested = dataset.subset(np.concatenate([split.indices("test") for split in job.folds.values()]))
    fitted, verdicts, _ = _tested(job, fitted)
    verdicts["test"] = Verdicts(tested, np.concatenate(logits), classes)
    # The model that is kept is scored on nothing, so these clips may serve as its validation.
    return (
        fitted.calibrated(tested, verdicts["test"].logits),
        verdicts,
        {"folds": summaries} | score_detection(timelines),
    )


def _metrics(job: Job, fitted: Fitted, verdicts: dict[str, Verdicts]) -> dict[str, Any]:
    splits, counts = list(job.folds.values()) or [job.split], Counter(job.split.train.column("label"))
    return {
        "model": job.architecture.model,
        "data": [Path(path).name for path in job.sources],
        "synthetic": is_synthetic(job.split.dataset),
        "protocol": job.split.protocol,
        "split": job.split.description,
        "notes": caveats(splits) + job.notes,
        "classes": list(job.split.classes),
        "train_counts": {name: counts[name] for name in job.split.classes},
        "parameters": sum(leaf.size for leaf in jax.tree.leaves(nnx.state(fitted.network, nnx.Param))),
        "duplicates_dropped": sum(split.duplicates_dropped for split in splits),
        "skipped": [skipped._asdict() for skipped in job.split.dataset.skipped],
        "settings": job.settings | job.architecture.options | job.recipe.schedule,
        **{side: verdicts[side].score(max(job.split.classes, key=counts.__getitem__)) for side in SIDES},
    }


def _finish(run: RunFolder, job: Job, fitted: Fitted, verdicts: dict[str, Verdicts], metrics: dict[str, Any]) -> None:
    from skeljax.reporting import write_report  # matplotlib is slow to import, and a refused request needs none

    save_card(run, fitted.card)
    save_weights(run, WEIGHTS, fitted.network)
    if fitted.detector:
        save_weights(run, DETECTOR_WEIGHTS, fitted.detector)
    fold_of = np.full(len(job.split.sides), "", object)
    for name, split in job.folds.items():
        fold_of[split.sides == "test"] = name
    write_sides(run.path / "split.csv", job.split.dataset.infos, job.split.sides, fold_of)
    write_predictions(run.path / "predictions.csv", {side: verdicts[side] for side in ("test", "validation")})
    run.write("history.json", fitted.history)
    write_report(run.path, metrics, fitted.history, _example(job.split.dataset))
    run.write("metrics.json", metrics)


def _example(dataset: Dataset) -> list[Clip]:
    """Up to three views of one performance: of those whose views are alike in length, a lively one."""
    groups = find_groups(dataset.infos, np.arange(len(dataset)), ("performance",))
    views = min(3, max(map(len, groups)))
    candidates = np.array([group[:views] for group in groups if len(group) >= views][:200])
    lengths = dataset.extents["frames"][candidates]
    liveliness = motion(dataset.gather(candidates, 8, 1)[0][..., 0, :, :]).min(1)
    return [dataset[clip] for clip in candidates[np.argmax(liveliness * lengths.min(1) / lengths.max(1))]]
