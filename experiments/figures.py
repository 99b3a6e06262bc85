"""Measured figures as the Markdown tables of the docs."""

import statistics
from collections.abc import Iterable, Sequence


def spread(shares: Iterable[float]) -> str:
    percents = [100 * share for share in shares]
    return f"{statistics.mean(percents):.1f}" + (f" ± {statistics.stdev(percents):.1f}" if len(percents) > 1 else "")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    print("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines) + "\n", flush=True)
