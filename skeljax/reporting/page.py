"""The report of a run: one HTML page that needs nothing else, and its figures as PNG files.

Whatever carries users' names is set in the page as HTML, so that the browser finds a font for any script.
"""

import base64
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from skeljax.files import whole_file
from skeljax.reporting import charts, poses, style, timeline
from skeljax.skeleton import Clip


def write_report(
    folder: str | Path, metrics: Mapping[str, Any], history: Mapping[str, Any], examples: Sequence[Clip]
) -> None:
    """Writes `report.html` and the figures into a folder.

    `metrics` is the run's metrics.json; `history` is {stage: {split: {"step", "loss", "accuracy"}}}; `examples`
    are the views of one performance. Without test clips, the scores shown are validation's, or else training's.
    """
    folder = Path(folder)
    split = next((split for split in ("test", "validation") if metrics[split]["clips"]), "train")
    history = {stage: splits for stage, splits in history.items() if len(splits["train"]["step"])}
    for name, figure in _figures(metrics[split], history, examples):
        style.save(figure, folder / name)
    if detection := metrics.get("detection"):
        timeline.write_timeline(folder / "timeline.png", detection["timelines"])
        style.save(timeline.tradeoff(detection), folder / "false_alarms.png")
    page = _template().render(
        run=metrics,
        split=split,
        scores=metrics[split],
        history=history,
        examples=examples,
        embed=lambda name: "data:image/png;base64," + base64.b64encode((folder / name).read_bytes()).decode(),
    )
    with whole_file(folder / "report.html") as partial:
        partial.write_text(page, encoding="utf-8", errors="backslashreplace")  # file names need not be valid Unicode


def _figures(
    scores: Mapping[str, Any], history: Mapping[str, Any], examples: Sequence[Clip]
) -> Iterator[tuple[str, Figure]]:
    yield "confusion.png", charts.confusion_matrix(scores["confusion_cells"], list(scores["by_class"]))
    for group in ("class", "view", "subject"):
        if scores[f"by_{group}"]:
            yield f"accuracy_by_{group}.png", charts.accuracy_bars(f"Accuracy by {group}", scores[f"by_{group}"])
    if history:
        yield "curves.png", charts.learning_curves(history)
    if examples:
        yield "example.png", poses.pose_strips(examples)


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": _percent, "number": "{:,}".format, "duration": _duration, "zip": zip}
    return environment.get_template("page.html", globals={"charts": charts, "style": style, "timeline": timeline})


def _percent(share: float | None) -> str:
    return "\N{EN DASH}" if share is None else f"{share:.1%}"


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
