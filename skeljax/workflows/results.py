"""What a run reports once it is trained: its scores, its tables and its report."""

import dataclasses
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from flax import nnx

from skeljax.data.batches import encode_labels
from skeljax.data.dataset import Dataset
from skeljax.detection.windows import motion
from skeljax.errors import SkeljaxError
from skeljax.models.network import Output
from skeljax.runs.card import DETECTOR_WEIGHTS, WEIGHTS, save_card, save_weights
from skeljax.runs.folder import RunFolder
from skeljax.skeleton import Clip
from skeljax.splits.caveats import caveats
from skeljax.splits.groups import find_groups
from skeljax.splits.protocols import is_synthetic
from skeljax.splits.split import SIDES
from skeljax.splits.table import write_sides
from skeljax.workflows.fitting import Fitted
from skeljax.workflows.job import Job
from skeljax.workflows.scoring import Verdicts, find_actions, score_detection, write_predictions


class Results(NamedTuple):
    fitted: Fitted  # calibrated
    verdicts: dict[str, Verdicts]  # by side
    further: dict[str, Any]  # entries of the metrics that not every run has


def tested(job: Job, fitted: Fitted) -> Results:
    sides, recognizer = {side: getattr(job.split, side) for side in SIDES}, fitted.recognizer()
    outputs = {side: Output(*recognizer.outputs(dataset)[1:]) for side, dataset in sides.items()}
    if not np.isfinite(outputs["train"].logits).all():
        raise SkeljaxError("the trained model gives NaN; train into another --out with a lower --learning_rate")
    fitted = fitted.calibrated(sides["validation"], outputs["validation"].logits)
    classes, temperature = fitted.card.classes, fitted.card.temperature
    further = score_detection(find_actions(fitted.recognizer(), job.split.dataset, sides["test"]))
    if len(job.recipe.stages) > 1:
        further["stages"] = {
            stage.name: {side: _accuracy(stage.verdict(fitted.network, outputs[side]), sides[side]) for side in SIDES}
            for stage in job.recipe.stages
        }
    return Results(fitted, {s: Verdicts(sides[s], outputs[s].logits, classes, temperature) for s in SIDES}, further)


def cross_validated(job: Job, fitted: Fitted, folds: list[Fitted]) -> Results:
    """The test side is every fold's, each clip judged by the model that did not see it."""
    dataset, classes = job.split.dataset, job.split.classes
    logits, summaries, timelines = [], [], []
    for (name, split), fold in zip(job.folds.items(), folds, strict=True):
        recognizer, test = fold.recognizer(), dataclasses.replace(split.test, classes=classes)
        logits.append(recognizer.outputs(test).logits)
        summaries.append({"name": name, "clips": len(test), "accuracy": _accuracy(logits[-1], test)})
        timelines += find_actions(recognizer, dataset, test)
    tests = dataset.subset(np.concatenate([split.indices("test") for split in job.folds.values()]))
    pooled = Verdicts(tests, np.concatenate(logits), classes)
    # The model that is kept is scored on nothing, so these clips may serve as its validation.
    kept, further = fitted.calibrated(tests, pooled.logits), {"folds": summaries} | score_detection(timelines)
    return Results(kept, tested(job, fitted).verdicts | {"test": pooled}, further)


def write_results(run: RunFolder, job: Job, results: Results, seconds: float) -> None:
    from skeljax.reporting import write_report  # matplotlib is slow to import, and a refused request needs none

    fitted, metrics = results.fitted, _metrics(job, results) | {"seconds": round(seconds, 1)}
    save_card(run, fitted.card)
    save_weights(run, WEIGHTS, fitted.network)
    if fitted.detector:
        save_weights(run, DETECTOR_WEIGHTS, fitted.detector)
    fold_of = np.full(len(job.split.sides), "", object)
    for name, split in job.folds.items():
        fold_of[split.sides == "test"] = name
    write_sides(run.path / "split.csv", job.split.dataset.infos, job.split.sides, fold_of)
    write_predictions(run.path / "predictions.csv", {side: results.verdicts[side] for side in ("test", "validation")})
    run.write("history.json", fitted.history)
    write_report(run.path, metrics, fitted.history, _example(job.split.dataset))
    run.write("metrics.json", metrics)


def _accuracy(logits: np.ndarray, dataset: Dataset) -> float | None:
    return float(np.mean(logits.argmax(-1) == encode_labels(dataset, dataset.classes))) if len(dataset) else None


def _metrics(job: Job, results: Results) -> dict[str, Any]:
    splits, counts = list(job.folds.values()) or [job.split], Counter(job.split.train.column("label"))
    majority = max(job.split.classes, key=counts.__getitem__)
    return {
        "model": job.architecture.model,
        "data": [Path(path).name for path in job.sources],
        "synthetic": is_synthetic(job.split.dataset),
        "protocol": job.split.protocol,
        "split": job.split.description,
        "notes": caveats(splits) + job.notes,
        "classes": list(job.split.classes),
        "train_counts": {name: counts[name] for name in job.split.classes},
        "parameters": sum(leaf.size for leaf in jax.tree.leaves(nnx.state(results.fitted.network, nnx.Param))),
        "duplicates_dropped": sum(split.duplicates_dropped for split in splits),
        "skipped": [skipped._asdict() for skipped in job.split.dataset.skipped],
        "settings": job.settings | job.architecture.options | job.recipe.schedule,
        **{side: results.verdicts[side].score(majority) for side in SIDES},
        **results.further,
    }


def _example(dataset: Dataset) -> list[Clip]:
    """Up to three views of one performance: of those whose views are alike in length, a lively one."""
    groups = find_groups(dataset.infos, np.arange(len(dataset)), ("performance",))
    views = min(3, max(map(len, groups)))
    candidates = np.array([group[:views] for group in groups if len(group) >= views][:200])
    lengths = dataset.extents["frames"][candidates]
    liveliness = motion(dataset.gather(candidates, 8, 1)[0][..., 0, :, :]).min(1)
    return [dataset[clip] for clip in candidates[np.argmax(liveliness * lengths.min(1) / lengths.max(1))]]
