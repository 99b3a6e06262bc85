"""What a data set holds, as JSON and as text."""

import textwrap
from collections import Counter
from typing import Any

import numpy as np

from skeljax.data.checks import findings
from skeljax.data.dataset import Dataset
from skeljax.files import printable
from skeljax.names import amount, natural

_SHOWN = 20  # of a long list, in the text


def summarize(dataset: Dataset) -> dict[str, Any]:
    """Counts and lists that `json.dumps` takes.

    `duplicates` has the names in each group of exact copies, `findings` a sentence on each thing that looks wrong, and
    `coverage` the share of frames with a person for each file that has some without.
    """
    labels, extents = Counter(dataset.column("label")), dataset.extents
    copies: dict[str, list[str]] = {}
    for info in dataset.infos:
        copies.setdefault(info.digest or info.name, []).append(info.name)
    return {
        "clips": len(dataset),
        "classes": list(dataset.classes),
        "class_counts": {label: labels[label] for label in dataset.classes},
        "unlabelled": labels[""],
        **{f"{field}s": _counts(dataset, field) for field in ("subject", "view", "setup", "split", "fold")},
        "frames": _spread(extents["frames"]),
        "seconds": _spread(extents["frames"] / extents["fps"]),
        "fps": _spread(extents["fps"]),
        "two_body_clips": int(dataset.paired.sum()),
        "recordings": len(dataset.recordings),
        "layout": {"name": dataset.layout.name, "joints": dataset.layout.joints, "channels": dataset.layout.channels},
        "corpus": dataset.corpus,
        "columns": dict(dataset.read_as),
        "duplicates": [names for names in copies.values() if len(names) > 1],
        "findings": findings(dataset),
        "coverage": dict(dataset.coverage),
        "skipped": [skipped._asdict() for skipped in dataset.skipped],
    }


def describe(summary: dict[str, Any]) -> str:
    """A summary for the terminal. Every skipped file is listed."""
    layout, groups = summary["layout"], summary["duplicates"]
    notes = {"unlabelled": "without a label", "two_body_clips": "of two people", "recordings": "long recordings"}
    sections = {
        "clips": [
            "; ".join([f"{summary['clips']:,}", *(f"{summary[k]:,} {v}" for k, v in notes.items() if summary[k])])
        ],
        "layout": [f"{layout['name']}: {len(layout['joints'])} joints, {layout['channels']}"],
        "frames": [_range(summary["frames"])],
        "seconds": [_range(summary["seconds"])],
        "fps": [_range(summary["fps"])],
        "classes": _listed(summary["class_counts"]) or ["none: use folders named by class, a manifest or --names"],
        **{field: _listed(summary[field]) for field in ("subjects", "views", "setups", "splits", "folds")},
        "read as": _first([f"{reading} ({amount(count, 'file')})" for reading, count in summary["columns"].items()]),
        "duplicates": [
            f"{sum(map(len, groups)) - len(groups):,} clips are exact copies of others",
            *_first([" = ".join(_first(names)) for names in groups], 5),
        ],
        "person seen": _coverage(summary["coverage"]),
        "looks wrong": [
            line for text in summary["findings"] for line in textwrap.wrap(text, 100, subsequent_indent="  ")
        ]
        or ["nothing"],
        "skipped": [f"{len(summary['skipped']):,}"] + [f"{s['file']}: {s['reason']}" for s in summary["skipped"]],
    }
    lines = [f"{'' if n else title:12}{line}" for title, body in sections.items() for n, line in enumerate(body)]
    return "\n".join(map(printable, lines))


def _coverage(shares: dict[str, float]) -> list[str]:
    lowest = [f"in {shares[name]:.0%} of the frames of {name}" for name in sorted(shares, key=shares.__getitem__)]
    return [*_first(lowest), "in every frame of any other file"] if lowest else []


def _counts(dataset: Dataset, field: str) -> dict[str, int]:
    counts = Counter(filter(None, dataset.column(field)))
    return {value: counts[value] for value in sorted(counts, key=natural)}


def _spread(values: np.ndarray) -> dict[str, float]:
    statistics = {"min": values.min(), "median": np.median(values), "max": values.max()}
    return {name: round(value.item(), 2) for name, value in statistics.items()}


def _range(spread: dict[str, float]) -> str:
    return ("{min:g}" if spread["min"] == spread["max"] else "{min:g} to {max:g}, median {median:g}").format(**spread)


def _listed(counts: dict[str, int]) -> list[str]:
    items = ", ".join(f"{value} ({count:,})" for value, count in counts.items())
    return textwrap.wrap(f"{len(counts)}: {items}", 100) if counts else []


def _first(lines: list[str], count: int = _SHOWN) -> list[str]:
    return lines if len(lines) <= count else [*lines[:count], f"and {len(lines) - count:,} more"]
