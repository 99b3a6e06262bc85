"""Finished runs side by side. It reads only their tables and scores, and needs no JAX."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float, Shaped

from skeljax.errors import SkeljaxError
from skeljax.metrics.paired import p_over_clips, p_over_groups, p_over_seeds
from skeljax.metrics.spread import headline_scores, spread
from skeljax.names import name_key
from skeljax.runs.folder import RunFolder
from skeljax.splits.table import Row, read_rows

FALSE_ALARMS = 0.05  # how often equally good runs may be called different, over all the comparisons together


@dataclass(frozen=True, eq=False)
class _Tested:
    """A run's test clips, with the share of its seeds that label each rightly."""

    run: RunFolder
    rows: list[Row]  # of split.csv
    right: Float[np.ndarray, "seeds clips"]


def compare(*runs: str | Path | Iterable[str | Path]) -> dict[str, Any]:
    """Puts finished runs side by side, and tests whether each one's accuracy differs from the first's.

    Args:
        *runs: The folders of two or more runs, or a list of them.

    Returns:
        A dictionary that JSON can hold, with three entries.

        - `runs`: for each its folder `run`, `data`, `clips` by side, `seeds`, `parameters`, `seconds`, `synthetic`,
          and `scores`, each with its `mean`, `std` and `values` over the seeds.
        - `flags`: for each flag that differs, its value in every run, or None where it had none.
        - `comparisons`: for each `run` after the first, whether it is `comparable`. If not, the `reason`. If so, the
          `difference` in accuracy, the `p_values` over `clips` and, where there are any, over `subjects` or
          `recordings` and over `seeds`, the largest of them as `p`, and whether that is `significant`.
    """
    paths = [path for given in runs for path in ([given] if isinstance(given, str | os.PathLike) else given)]
    if len(paths) < 2:
        raise SkeljaxError("compare needs two or more runs")
    folders = [RunFolder.finished_at(path) for path in paths]
    first, *others = map(_tested, folders)
    return {
        "runs": [_summary(run) for run in folders],
        "flags": _differing_flags(folders),
        "comparisons": [_comparison(first, other, FALSE_ALARMS / len(others)) for other in others],
    }


def _summary(run: RunFolder) -> dict[str, Any]:
    metrics = run.read("metrics.json")
    with run.reading("metrics.json"):
        seeds = metrics.get("seeds", {"seeds": [metrics["settings"]["seed"]]})
        return {
            "run": str(run.path),
            "clips": {side: metrics[side]["clips"] for side in ("train", "validation", "test")},
            "seeds": seeds["seeds"],
            "scores": {name: seeds.get(name) or spread([value]) for name, value in headline_scores(metrics).items()},
            **{key: metrics[key] for key in ("data", "parameters", "seconds", "synthetic")},
        }


def _differing_flags(runs: list[RunFolder]) -> dict[str, list[Any]]:
    """Where a run left a flag to its recipe, it shows the value that the recipe chose."""
    asked = [run.request()["settings"] for run in runs]
    settled = [run.read("metrics.json")["settings"] for run in runs]
    flags = {}
    for name in asked[0]:
        given = [None if (value := settings.get(name)) in ((), []) else value for settings in asked]
        used = [(own.get(name) or None) if value is None else value for value, own in zip(given, settled, strict=True)]
        if any(value != given[0] for value in given) and any(value != used[0] for value in used):
            flags[name] = used
    return flags


def _tested(run: RunFolder) -> _Tested:
    seeds = _summary(run)["seeds"]
    tables = [_test_predictions(folder) for folder in (run, *map(run.of_seed, seeds[1:]))]
    with run.reading("predictions.csv"):
        digests = {row["name"]: row["digest"] for row in read_rows(run.path / "split.csv")}
        rows = [row | {"digest": digests[name]} for name, row in tables[0].items()]
        right = [[table[row["name"]]["predicted"] == row["label"] for row in rows] for table in tables]
    return _Tested(run, rows, np.array(right, float))


def _test_predictions(run: RunFolder) -> dict[str, Row]:
    return {row["name"]: row for row in read_rows(run.path / "predictions.csv") if row["split"] == "test"}


def _comparison(first: _Tested, other: _Tested, level: float) -> dict[str, Any]:
    """A difference counts only if it stands out from each kind of chance: of the clips, the people and the seeds."""
    named = {"run": str(other.run.path), "against": str(first.run.path)}
    # Format 1 cleaned clips in another way, so beside a later run their digests say nothing.
    keys = ("digest", "name") if first.run.version == other.run.version else ("name",)
    first, other = _in_order(first, keys), _in_order(other, keys)
    if reason := _obstacle(first, other, keys[0]):
        return named | {"comparable": False, "reason": reason}
    gains = other.right.mean(0) - first.right.mean(0)
    unit, groups = _groups(first.rows)
    p_values = {"clips": p_over_clips(gains)} | ({} if unit == "clips" else {unit: p_over_groups(gains, groups)})
    if max(len(first.right), len(other.right)) > 1:
        p_values["seeds"] = p_over_seeds(first.right.mean(1).tolist(), other.right.mean(1).tolist())
    totals = np.bincount(np.unique(groups, return_inverse=True)[1], gains).round(9)
    return named | {
        "comparable": True,
        "difference": float(gains.mean()),
        "paired_by": unit,
        **{word: int(np.sum(np.sign(totals) == sign)) for word, sign in (("better", 1), ("worse", -1), ("equal", 0))},
        "p_values": p_values,
        "p": max(p_values.values()),
        "level": level,
        "significant": max(p_values.values()) < level,
    }


def _in_order(tested: _Tested, keys: tuple[str, ...]) -> _Tested:
    order = sorted(range(len(tested.rows)), key=lambda index: [tested.rows[index][key] for key in keys])
    return _Tested(tested.run, [tested.rows[index] for index in order], tested.right[:, order])


def _obstacle(first: _Tested, other: _Tested, key: str) -> str:
    """Why two runs' clips, each in the order of `key`, cannot be paired. It is empty where they can."""
    if untested := [tested.run.path for tested in (first, other) if not tested.rows]:
        return f"{untested[0]} has no test clips"
    ours, theirs = ([row[key] for row in tested.rows] for tested in (first, other))
    if ours == theirs:
        pairs = zip(first.rows, other.rows, strict=True)
        relabelled = sum(name_key(one["label"]) != name_key(two["label"]) for one, two in pairs)
        return f"the labels of {relabelled:,} test clips differ; train both with the same labels" if relabelled else ""
    if {row["name"] for row in first.rows} == {row["name"] for row in other.rows}:
        return "their test clips have the same names but other joints, so the files or the reading flags differ"
    counts = f"{len(ours):,} and {len(theirs):,}, with {len(set(ours) & set(theirs)):,} in common"
    return f"they were tested on different clips ({counts}); give both the same data, and the same --split or --folds"


def _groups(rows: list[Row]) -> tuple[str, Shaped[np.ndarray, " clips"]]:
    """The largest independent units that the clips have two or more of, and each clip's unit."""
    subjects = [name_key(row["subject"]) for row in rows]
    recordings = [row["name"].rpartition("#")[0] or row["name"] for row in rows]  # a part is named as in a.csv#30-90
    if len(set(subjects) - {""}) > 1:
        return "subjects", np.array(subjects)
    if 1 < len(set(recordings)) < len(rows):
        return "recordings", np.array(recordings)
    return "clips", np.arange(len(rows))
