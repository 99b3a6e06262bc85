"""Results as text for a person."""

from pathlib import Path
from typing import Any

from skeljax.files import printable
from skeljax.names import amount

SYNTHETIC = "The recordings are synthetic: these scores show that skeljax works, and not how accurate it is."


def scores(metrics: dict[str, Any]) -> str:
    """The metrics of `train` or `evaluate`: the split, the accuracies, and the notes on them."""
    test, lines = metrics["test"], [metrics["split"]]
    for side in ("train", "validation", "test"):
        if metrics[side]["clips"]:
            name = "out-of-fold" if side == "test" and "folds" in metrics else side
            lines.append(f"{name:12}{metrics[side]['accuracy']:7.1%} of {amount(metrics[side]['clips'], 'clip')}")
    if test["clips"]:
        lines[-1] += (
            " (95% interval for new people: {:.1%} to {:.1%})".format(*test["interval"]) if test["interval"] else ""
        )
        lines.append(
            f"{'':13}top-5 {test['top5']:.1%}, balanced {test['balanced_accuracy']:.1%}, "
            f"macro-F1 {test['macro_f1']:.3f}, always guessing the commonest class {test['majority_baseline']:.1%}"
        )
    if "accuracy" in metrics.get("seeds", ()):
        lines += _seeds(metrics["seeds"])
    if found := metrics.get("detection"):
        delay = "" if found["median_delay"] is None else f", median delay {found['median_delay']:.1f} s"
        lines.append(
            f"{'detection':13}segment F1 {found['f1'] or 0:.3f} at IoU 0.5, "
            f"{found['false_alarms_per_hour']:.0f} false alarms an hour{delay}"
        )
        lines += [_found_of_class(label, counts) for label, counts in found.get("by_class", {}).items()]
    if metrics["duplicates_dropped"] and "train_counts" in metrics:
        lines.append(f"Copies of held-out clips that were left out of training: {metrics['duplicates_dropped']:,}.")
    if metrics["synthetic"]:
        lines.append(SYNTHETIC)
    if metrics["skipped"]:
        lines.append(
            f"{amount(len(metrics['skipped']), 'file was', 'files were')} skipped; `skeljax inspect` says why."
        )
    return "\n".join(map(printable, lines + metrics["notes"]))


def demo_table(runs: dict[Path, dict[str, Any]]) -> str:
    """A table of the demo's runs, from the metrics of each folder."""
    lines = [f"{'model':13}{'parameters':>11}{'seconds':>9}{'test':>8}  report"]
    lines += [
        f"{run['model']:13}{run['parameters']:11,}{run['seconds']:9.0f}{run['test']['accuracy']:8.1%}  "
        f"{folder / 'report.html'}"
        for folder, run in runs.items()
    ]
    return "\n".join([*lines, SYNTHETIC])


def prediction(result: Any) -> str:
    """A line for a `Prediction`."""
    best = ", ".join(f"{label} {probability:.1%}" for label, probability in result.top)
    return printable(f"{result.file}: unfamiliar (nearest: {best})" if result.unfamiliar else f"{result.file}: {best}")


def match(result: Any) -> str:
    """A line for a `Match`."""
    return printable(f"{result.similarity:6.3f}  {result.file}  {result.label}".rstrip())


def event(found: Any) -> str:
    """A line for an `Event`, which may only have begun."""
    until = "begins    " if found.end is None else f"to {found.end_seconds:7.2f}"
    return printable(f"{found.start_seconds:7.2f} {until} s  {found.label} {found.probability:.0%} (body {found.body})")


def _seeds(found: dict[str, Any]) -> list[str]:
    seeds, accuracy = found["seeds"], found["accuracy"]
    each = ", ".join(f"{value:.1%}" for value in accuracy["values"])
    title = f"{len(seeds)} seeds"
    return [
        f"{title:12}{accuracy['mean']:7.1%} on average, standard deviation {accuracy['std']:.1%} ({each})",
        f"{'':13}The other figures, and the model in the run's folder, are those of seed {seeds[0]}.",
    ]


def _found_of_class(label: str, counts: dict[str, Any]) -> str:
    delay = "" if counts["median_delay"] is None else f", after {counts['median_delay']:.1f} s"
    alarms = f"{counts['false_alarms_per_hour']:.1f} false alarms an hour"
    return f"{'':13}{label}: {counts['matched']:,} found{delay}, {counts['missed']:,} missed, {alarms}"
