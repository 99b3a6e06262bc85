"""Runs of format 1, read as today's. Their files are never changed.

To store a new setting in runs, add it to one of the tables here with the value that gives format 1's behaviour.
"""

import dataclasses
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from skeljax.formats.options import ReadOptions
from skeljax.runs.config import TrainOptions
from skeljax.runs.fingerprints import of_listing
from skeljax.skeleton.layout import builtin_layouts
from skeljax.splits.options import SplitOptions
from skeljax.splits.table import read_rows

# What format 1 did not store: keywords of each model's network, a detector's further ones, and fields of `Detection`.
NETWORK_OPTIONS: dict[str, dict[str, Any]] = {
    "multistream": {"strided": False, "trims": False, "always_mirrors": True},
    "paper": {},
    "custom": {},
}
DETECTOR_OPTIONS: dict[str, Any] = {}
DETECTION: dict[str, Any] = {}
# Flags whose default has changed, with the old default. A run that has it is taken to have been given no such flag.
OLD_DEFAULTS: dict[str, Any] = {}

Content = dict[str, Any]


def upgrade(folder: Path, name: str, content: Content) -> Content:
    """The content of the JSON file `name` of the format-1 run in `folder`, as today's format has it."""
    if name == "run.json":
        return _request(folder, content)
    return _card(content) if name == "model.json" else content


def upgrade_weights(saved: Mapping[str, np.ndarray], name: str, shape: tuple[int, ...]) -> np.ndarray:
    """Today's array of this `name` and `shape` in a multi-stream network, from the `saved` ones of format 1.

    Each stream had a branch of its own, and these are now stacked. First layers give the inputs added since no weight.
    """
    if stem := re.fullmatch(r"branches/0/stems/(\d)/bodies/(.+)", name):
        array = saved[f"branches/{stem[1]}/stems/{stem[2]}"]
        return np.pad(array, [(0, max(shape[0] - len(array), 0)), (0, 0)]) if array.ndim == 2 else array
    if layer := re.fullmatch(r"branches/0/(.+)", name):
        return np.stack([saved[f"branches/{stream}/{layer[1]}"] for stream in range(shape[0])])
    return saved[name]


def _request(folder: Path, request: Content) -> Content:
    """Its fingerprints hash cleaned joints and Python's reprs, which have changed, so split.csv stands in for them."""
    fields = [field for options in (TrainOptions, SplitOptions, ReadOptions) for field in dataclasses.fields(options)]
    given = {name: value for name, value in request["settings"].items() if (name, value) not in OLD_DEFAULTS.items()}
    fingerprints = {name: value for name, value in request["fingerprints"].items() if name == "run of --init_from"}
    if (table := folder / "split.csv").is_file():
        fingerprints["data"] = of_listing([(row["name"], row["label"], row["subject"]) for row in read_rows(table)])
    return request | {
        "settings": {field.name: given.get(field.name, field.default) for field in fields},
        "fingerprints": fingerprints,
        "sources": request["sources"] | {"layout": _layout(request["sources"]["layout"]), "from_run": None},
    }


def _card(card: Content) -> Content:
    architecture, detection = card["architecture"], DETECTION | card["detection"]
    added = NETWORK_OPTIONS[architecture["model"]]
    if detection["detector"] is not None:
        detection["detector"] = added | DETECTOR_OPTIONS | detection["detector"]
    changes = {"layout": _layout(architecture["layout"]), "options": added | architecture["options"]}
    return card | {"architecture": architecture | changes, "layout": _layout(card["layout"]), "detection": detection}


def _layout(layout: Content) -> Content:
    """Format 1 kept every guess of an estimator. A built-in layout now mends them as it does for any other run."""
    builtin = builtin_layouts().get(layout["name"])
    if builtin is None or list(builtin.joints) != layout["joints"]:
        return layout | {"min_confidence": 0}
    return layout | {"min_confidence": builtin.min_confidence}
