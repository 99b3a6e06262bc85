"""The `compare` command."""

import json as json_module
from collections.abc import Iterator
from typing import Any

import skeljax
from skeljax.cli.printing import SYNTHETIC
from skeljax.files import printable
from skeljax.runs.requests import shown

_WIDEST_VALUE = 40  # characters. --json has the whole of a longer one
_SCORES = {
    "accuracy": ("accuracy", ".1%"),
    "balanced_accuracy": ("balanced accuracy", ".1%"),
    "macro_f1": ("macro-F1", ".3f"),
    "detection_f1": ("detection F1", ".3f"),
}


def compare(*runs: str, json: bool = False) -> None:
    """Prints a column for each run, and how each one after the first differs from it."""
    found = skeljax.compare(runs)
    if json:
        print(json_module.dumps(found))
        return
    lines = [*_aligned(list(_table(found))), ""]
    lines += [line for comparison in found["comparisons"] for line in _verdict(comparison)]
    if any(comparison["comparable"] and "seeds" not in comparison["p_values"] for comparison in found["comparisons"]):
        lines.append("Another seed alone can move a score; train with --seeds=3 to allow for that too.")
    if synthetic := [run["run"] for run in found["runs"] if run["synthetic"]]:
        lines.append(f"{', '.join(synthetic)}: {SYNTHETIC}")
    print("\n".join(map(printable, lines)))


def _table(found: dict[str, Any]) -> Iterator[list[str]]:
    runs = found["runs"]
    yield ["", *(run["run"] for run in runs)]
    if any(run["data"] != runs[0]["data"] for run in runs):
        yield ["--data", *(_value(run["data"]) for run in runs)]
    for name, values in found["flags"].items():
        yield [f"--{name}", *map(_value, values)]
    yield ["training clips", *(f"{run['clips']['train']:,}" for run in runs)]
    yield ["test clips", *(f"{run['clips']['test']:,}" for run in runs)]
    for name, (title, form) in _SCORES.items():
        if any(name in run["scores"] for run in runs):
            yield [title, *(_score(run["scores"].get(name), form) for run in runs)]
    yield ["parameters", *(f"{run['parameters']:,}" for run in runs)]
    yield ["seconds", *(f"{run['seconds']:,.0f}" for run in runs)]


def _value(value: Any) -> str:
    text, half = shown(value), _WIDEST_VALUE // 2
    return text if len(text) <= _WIDEST_VALUE else f"{text[: half - 3]}...{text[-half:]}"


def _score(score: dict[str, Any] | None, form: str) -> str:
    if score is None:
        return "-"
    return f"{score['mean']:{form}}" + ("" if score["std"] is None else f" ± {score['std']:{form}}")


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _verdict(found: dict[str, Any]) -> list[str]:
    run, first = found["run"], found["against"]
    if not found["comparable"]:
        return [f"{run} cannot be compared with {first}: {found['reason']}."]
    points = 100 * found["difference"]
    if abs(points) < 1e-9:
        return [f"{run} is exactly as accurate as {first}."]
    meaning = "That is more than chance" if found["significant"] else "That could be chance"
    p_values = ", ".join(f"{p:.2g} over {source}" for source, p in found["p_values"].items())
    units = found["better"] + found["worse"] + found["equal"]
    return [
        f"{run} is {abs(points):.1f} points {'more' if points > 0 else 'less'} accurate than {first}: better for "
        f"{found['better']:,} of {units:,} {found['paired_by']}, and worse for {found['worse']:,}.",
        f"  {meaning} (p = {p_values}; a real difference needs p below {found['level']:.2g} throughout).",
    ]
