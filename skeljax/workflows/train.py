"""From data to a finished run."""

import contextlib
import logging
import shutil
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any

import jax
import numpy as np

from skeljax import devices
from skeljax.cluster import group
from skeljax.data.dataset import Dataset
from skeljax.errors import SkeljaxError
from skeljax.runs.folder import RunFolder
from skeljax.runs.requests import differences
from skeljax.sources.opening import Sources
from skeljax.splits.split import SIDES
from skeljax.workflows.fitting import fit_split
from skeljax.workflows.job import Job, plan_job
from skeljax.workflows.results import write_results

_log = logging.getLogger(__name__)


def train(data: Sources | Dataset, out: str | Path, *, module: Any = None, **options: Any) -> dict[str, Any]:
    """Trains a model and writes its report, or goes on with a run that was stopped.

    Args:
        data: A `Dataset`, or the path of a file, folder, zip, manifest or store, or a list of such paths.
        out: The run's folder. If it holds this run finished, nothing is trained.
        module: A Flax module of your own, to train in place of `model`.
        **options: The flags of `skeljax train`, such as `epochs=20`, `seeds=3` or `test_subjects=["2", "4"]`.

    Returns:
        The content of the run's metrics.json. Where several processes train together, all but the first get `{}`.
    """
    return train_into(RunFolder(out), data, module, options)


def train_into(
    run: RunFolder, data: Sources | Dataset, module: Any, options: dict[str, Any], beside: Collection[str] = ()
) -> dict[str, Any]:
    """`train`, into a folder that may also hold the entries named in `beside`."""
    began = time.monotonic()
    with group.together():
        run.check_free(beside)
        return _carry_out(run, plan_job(data, module, options), began)


def _carry_out(run: RunFolder, job: Job, began: float) -> dict[str, Any]:
    """Does what is left of the job, and gives its metrics. In any process but the first, they are empty."""
    with contextlib.ExitStack() as stack:
        if _begin(run, job, stack):
            # The further seeds come first, since the run's own metrics.json holds their scores and marks the end.
            others = [_train_seed(run.of_seed(other.options.seed), other) for other in job.other_seeds]
            if others:
                _log.info("Seed %d, whose model the run keeps:", job.options.seed)
            _train_and_score(run, job, began, others)
    return run.read("metrics.json") if devices.is_first_process() else {}


def _train_seed(run: RunFolder, job: Job) -> dict[str, Any]:
    _log.info("Seed %d:", job.options.seed)
    return _carry_out(run, job, time.monotonic())


def _train_and_score(run: RunFolder, job: Job, began: float, other_seeds: list[dict[str, Any]]) -> None:
    counts = ", ".join(f"{len(job.split.indices(side)):,} {side}" for side in SIDES)
    _log.info("%s Clips: %s. Classes: %d.", job.split.description, counts, len(job.split.classes))
    start, checkpoints = job.new_network(), run.path / "checkpoints"
    folds = [
        fit_split(job, start, split, checkpoints / "folds", f"fold-{number}-")
        for number, split in enumerate(job.folds.values(), 1)
    ]
    fitted = fit_split(job, start, job.split, checkpoints)
    if devices.is_first_process():
        write_results(run, job, fitted, folds, began, other_seeds)
        shutil.rmtree(checkpoints / "folds", ignore_errors=True)


def _begin(run: RunFolder, job: Job, stack: contextlib.ExitStack) -> bool:
    """Whether there is training to do. The first process alone looks at the folder, and tells the others."""
    request, to_do = job.request(run), False
    _check_agreement(request)
    try:
        if devices.is_first_process():
            if not (run.holds(request) and run.finished):
                stack.enter_context(run.claim(request))
            to_do = not run.finished  # another process may have finished it just before the claim
            if not to_do:
                _log.info("%s is finished already; nothing was changed.", run.path)
    finally:
        to_do = bool(devices.from_first_process(np.bool_(to_do), devices.make_mesh(jax.devices(), 1)))
    return to_do


def _check_agreement(request: dict[str, Any]) -> None:
    """Processes with other flags or data would hang, or train a model on a mixture without a word."""
    first, *others = group.exchange({key: request[key] for key in ("settings", "fingerprints")})
    for index, other in enumerate(others, 1):
        if found := [
            f"{name} is {a} for process 0 and {b} for process {index}" for name, a, b in differences(first, other)
        ]:
            raise SkeljaxError(f"the processes disagree: {'; '.join(found)}; give them all the same flags and data")
