"""Draws the speed-ups over PyTorch in the files that `benchmark_torch.py --json` wrote.

python experiments/chart_speed.py results.json --out=docs/speed.png
"""

import json
from pathlib import Path

from absl import app, flags
from matplotlib.figure import Figure

OUT = flags.DEFINE_string("out", "speed.png", "The picture to write.")


def main(arguments: list[str]) -> None:
    results = [json.loads(Path(file).read_bytes()) for file in arguments[1:]]
    if not results:
        raise app.UsageError("name at least one file of results")
    rows = {name: times for result in results for name, times in result["seconds"].items() if "PyTorch" in times}
    figure = Figure((8.5, 1.2 + 0.45 * len(rows)), dpi=110, layout="constrained")
    axes = figure.subplots()
    for offset, rival, colour in ((-0.2, "skeljax", "#2b6cb0"), (0.2, "plain Flax", "#b8c2cc")):
        speeds = {
            row + offset: times["PyTorch"] / times[rival] for row, times in enumerate(rows.values()) if rival in times
        }
        axes.bar_label(
            axes.barh(list(speeds), list(speeds.values()), 0.38, color=colour, label=rival), fmt="%.2fx", padding=3
        )
    axes.axvline(1, color="#d9641e", linewidth=1, label="PyTorch", zorder=0)
    axes.set(
        yticks=range(len(rows)),
        yticklabels=[name.replace("`", "") for name in rows],
        xlabel="Speed, as a multiple of PyTorch's",
    )
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle(f"The paper's model: {results[0]['processor']}", size=10)
    figure.savefig(OUT.value)
    print(OUT.value)


if __name__ == "__main__":
    app.run(main)
