"""The report of a run: one HTML page that needs nothing else, and its figures as PNG files.

Whatever carries users' names is set in the page as HTML, so that the browser finds a font for any script.
"""

import base64
import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from skeljax.files import SIGNATURE, whole_file
from skeljax.reporting import animation, charts, poses, style, timeline
from skeljax.reporting.review import Review, relative
from skeljax.reporting.sheet import Sheet
from skeljax.reporting.summary import summarize
from skeljax.skeleton import Clip

_NO_REVIEW = Review()


def write_report(
    folder: str | Path,
    metrics: Mapping[str, Any],
    history: Mapping[str, Any],
    examples: Sequence[Clip],
    review: Review = _NO_REVIEW,
) -> None:
    """Writes `report.html` and its figures into a folder.

    Args:
        folder: The run's.
        metrics: Its metrics.json.
        history: Its history.json: {stage: {side: {"step", "loss", "accuracy"}}}.
        examples: The views of one performance.
        review: The clips to show.
    """
    scores, folder = metrics[scored_side(metrics)], Path(folder)
    history = {stage: sides for stage, sides in history.items() if len(sides["train"]["step"])}
    figures = _figures(metrics)
    for group in ("class", "view", "subject"):
        if scores[f"by_{group}"]:
            figures[f"accuracy_by_{group}"] = charts.accuracy_bars(f"Accuracy by {group}", scores[f"by_{group}"])
    if history:
        figures["curves"] = charts.learning_curves(history)
    if examples:
        figures["example"] = poses.pose_strips(examples)
    for name, figure in figures.items():
        figure.save(folder / f"{name}.png")
    if detection := metrics.get("detection"):
        timeline.write_timeline(folder / "timeline.png", detection["timelines"])
    _write_page(folder / "report.html", metrics, review, figures=figures, examples=examples, trained=True)


def write_page(path: str | Path, metrics: Mapping[str, Any], review: Review) -> None:
    """Writes the page alone, for scores that come with no training."""
    _write_page(Path(path), metrics, review, figures=_figures(metrics), examples=[], trained=False)


def scored_side(metrics: Mapping[str, Any]) -> str:
    """The side whose scores a report shows: `test` or, without test clips, `validation` or else `train`."""
    return next((side for side in ("test", "validation") if metrics[side]["clips"]), "train")


def _figures(metrics: Mapping[str, Any]) -> dict[str, Sheet]:
    """The pictures that a page may need of the metrics. None is drawn until it is used."""
    scores = metrics[scored_side(metrics)]
    figures = {"confusion": charts.confusion_matrix(scores["confusion_cells"], list(scores["by_class"]))}
    return figures | ({"false_alarms": timeline.tradeoff(metrics["detection"])} if metrics.get("detection") else {})


def _write_page(path: Path, metrics: Mapping[str, Any], review: Review, **more: Any) -> None:
    side = scored_side(metrics)
    page = _template().render(
        run=metrics,
        side=side,
        scores=metrics[side],
        summary=summarize(metrics, side, len(review.doubts)),
        review=review,
        **more,
    )
    with whole_file(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="backslashreplace")  # file names need not be valid Unicode


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # a page is rendered once, so folding its constants only costs time
    )
    environment.filters |= {"percent": _percent, "number": "{:,}".format, "duration": _duration, "zip": zip}
    environment.filters |= {"embedded": _embedded, "relative": relative}
    environment.globals |= {"animation": animation, "charts": charts, "style": style, "timeline": timeline}
    return environment.get_template("page.html", globals={"signature": SIGNATURE})


def _embedded(figure: Sheet) -> str:
    return "data:image/png;base64," + base64.b64encode(figure.png).decode()


def _percent(share: float | None) -> str:
    return "\N{EN DASH}" if share is None else f"{share:.1%}"


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
