"""What a run reports once it is trained: its scores, its tables and its report."""

import dataclasses
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from flax import nnx
from jaxtyping import Float

from skeljax.data.batches import encode_labels
from skeljax.data.dataset import Dataset
from skeljax.detection.scoring import score_detection
from skeljax.detection.windows import motion
from skeljax.errors import SkeljaxError
from skeljax.files import write_table
from skeljax.metrics.spread import over_seeds
from skeljax.models.familiarity import Signs, least_signs
from skeljax.models.forward import Forward
from skeljax.models.network import Output, Result
from skeljax.reporting.page import scored_side, write_report
from skeljax.reporting.review import Doubt
from skeljax.runs.card import save_card, save_weights
from skeljax.runs.folder import DETECTOR_WEIGHTS, WEIGHTS, RunFolder
from skeljax.runs.lineage import save_lineage
from skeljax.skeleton import Clip
from skeljax.splits.caveats import caveats
from skeljax.splits.groups import among, find_groups
from skeljax.splits.protocols import is_synthetic
from skeljax.splits.split import SIDES
from skeljax.splits.table import write_sides
from skeljax.workflows.detecting import try_detector
from skeljax.workflows.fitting import Fitted
from skeljax.workflows.job import Job
from skeljax.workflows.reviewing import review
from skeljax.workflows.scoring import LabelledLogits, find_doubts, write_predictions


def write_results(
    run: RunFolder,
    job: Job,
    fitted: Fitted,
    folds: list[Fitted],
    began: float,
    other_seeds: Sequence[dict[str, Any]] = (),
) -> None:
    """Calibrates and scores the model, and finishes the run.

    Args:
        run: The folder to write into.
        job: What was asked for.
        fitted: The model that is kept.
        folds: A model for each of the job's folds.
        began: When the run began, by `time.monotonic`.
        other_seeds: The metrics of the further seeds of --seeds.
    """
    sides, signs, extra = _own_sides(job, fitted)
    if folds:
        sides["test"], signs["validation"], extra["folds"] = _out_of_fold(job, folds)
    # With folds, the model that is kept is scored on nothing, so their clips may serve as its validation.
    temperature = sides["test" if folds else "validation"].best_temperature()
    sides = {side: dataclasses.replace(scored, temperature=temperature) for side, scored in sides.items()}
    least = least_signs(signs["train"], job.split.train.column("label").tolist(), signs["validation"])
    fitted = fitted.with_card(temperature=temperature, least_signs=least)
    trials = [
        trial
        for split, model in zip(job.test_splits, folds or [fitted], strict=True)
        for trial in try_detector(model.with_card(temperature=temperature).recognizer(), split.dataset, split.test)
    ]
    metrics = _metrics(job, fitted, sides) | extra | score_detection(trials)
    metrics |= over_seeds([metrics, *other_seeds])
    metrics["seconds"] = round(time.monotonic() - began, 1)
    _write_model(run, job, fitted)
    write_predictions(run.path / "predictions.csv", {side: sides[side] for side in ("test", "validation")})
    run.write("history.json", fitted.history)
    doubts = find_doubts(sides["test"], sides["validation"])
    write_table(run.path / "doubts.csv", Doubt._fields, doubts)
    side = scored_side(metrics)
    shown = review(fitted.network, sides["train"], sides[side], metrics[side]["confused"], doubts)
    write_report(run.path, metrics, fitted.history, _example(job.split.dataset), shown)
    run.write("metrics.json", metrics)


def _own_sides(job: Job, fitted: Fitted) -> tuple[dict[str, LabelledLogits], dict[str, Signs], dict[str, Any]]:
    """The kept model's logits and signs by side, and the metrics' `stages` where it has several."""
    sides, places = {side: getattr(job.split, side) for side in SIDES}, [job.split.indices(side) for side in SIDES]
    ends = np.cumsum([len(place) for place in places])[:-1]
    parts = [np.split(values, ends) for values in _outputs(fitted, job.split.dataset.subset(np.concatenate(places)))]
    found = dict(zip(SIDES, map(Result, *parts), strict=True))
    outputs = {side: Output(found[side].logits, found[side].embedding) for side in SIDES}
    if not np.isfinite(outputs["train"].logits).all():
        raise SkeljaxError("the trained model gives NaN; train into another --out with a lower --learning_rate")
    extra = {}
    if len(job.recipe.stages) > 1 and not job.folds:
        extra["stages"] = {
            stage.name: {side: _accuracy(stage.logits_of(fitted.network, outputs[side]), sides[side]) for side in SIDES}
            for stage in job.recipe.stages
        }
    scored = {side: LabelledLogits(sides[side], outputs[side].logits, job.split.classes) for side in SIDES}
    return scored, {side: found[side].signs for side in SIDES}, extra


def _out_of_fold(job: Job, folds: list[Fitted]) -> tuple[LabelledLogits, Signs, list[dict[str, Any]]]:
    """The logits and signs of each fold's test clips from the model that did not see them, and each fold's summary."""
    found, summaries = [], []
    for (name, split), fold in zip(job.folds.items(), folds, strict=True):
        test = dataclasses.replace(split.test, classes=job.split.classes)
        found.append(_outputs(fold, test))
        summaries.append({"name": name, "clips": len(test), "accuracy": _accuracy(found[-1].logits, test)})
    tests = job.split.dataset.subset(np.concatenate([split.indices("test") for split in job.folds.values()]))
    logits, signs = np.concatenate([part.logits for part in found]), np.concatenate([part.signs for part in found])
    taught = [among(split.test.column("label"), split.train.column("label")) for split in job.folds.values()]
    return LabelledLogits(tests, logits, job.split.classes, taught=np.concatenate(taught)), signs, summaries


def _outputs(fitted: Fitted, dataset: Dataset) -> Result:
    """In the batches that validation has compiled for, however few the clips."""
    return Forward(fitted.network, jax.local_devices())(dataset)


def _write_model(run: RunFolder, job: Job, fitted: Fitted) -> None:
    """The model, and the record of what it has seen."""
    save_card(run, fitted.card)
    save_weights(run, WEIGHTS, fitted.network)
    if fitted.detector:
        save_weights(run, DETECTOR_WEIGHTS, fitted.detector)
    fold_of = np.full(len(job.split.sides), "", object)
    for name, split in job.folds.items():
        fold_of[split.sides == "test"] = name
    write_sides(run.path / "split.csv", job.split.dataset.infos, job.split.sides.tolist(), fold_of.tolist())
    save_lineage(run, job.split.next_lineage())


def _accuracy(logits: Float[np.ndarray, "clips classes"], dataset: Dataset) -> float | None:
    return float(np.mean(logits.argmax(-1) == encode_labels(dataset, dataset.classes))) if len(dataset) else None


def _metrics(job: Job, fitted: Fitted, sides: dict[str, LabelledLogits]) -> dict[str, Any]:
    splits, counts = job.test_splits, Counter(job.split.train.column("label"))
    majority = max(job.split.classes, key=counts.__getitem__)
    return {
        "model": job.architecture.model,
        "data": [path.resolve().name for path in job.sources],
        "synthetic": is_synthetic(job.split.dataset),
        "protocol": job.split.protocol,
        "split": job.split.description,
        "notes": caveats(splits),
        "classes": list(job.split.classes),
        "train_counts": {name: counts[name] for name in job.split.classes},
        "parameters": sum(leaf.size for leaf in jax.tree.leaves(nnx.state(fitted.network, nnx.Param))),
        "duplicates_dropped": sum(split.duplicates_dropped for split in splits),
        "skipped": [skipped._asdict() for skipped in job.split.dataset.skipped],
        "coverage": dict(job.split.dataset.coverage),
        "settings": job.settings | job.architecture.options | job.recipe.schedule,
        **{side: sides[side].score(majority) for side in SIDES},
    }


def _example(dataset: Dataset) -> list[Clip]:
    """Up to three views of one performance: of those whose views are alike in length, a lively one."""
    groups = find_groups(dataset, np.arange(len(dataset)), ("performance",))
    views = min(3, max(map(len, groups)))
    candidates = np.array([group[:views] for group in groups if len(group) >= views][:200])
    lengths = dataset.extents["frames"][candidates]
    liveliness = motion(dataset.gather(candidates, 8, 1)[0][..., 0, :, :]).min(1)
    return [dataset[clip] for clip in candidates[np.argmax(liveliness * lengths.min(1) / lengths.max(1))]]
