"""The sentences that open a report: how good the model is, where it is worst, and what to do next."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from markupsafe import Markup

Scores = Mapping[str, Any]  # one side of a run's metrics

_LEARNT = 0.8  # a model that gets less of its training clips right needs more training before more clips
_GAP = 0.1  # a subject or a view that is so far below the others is worth recording for
_FEW = 5  # clips. The accuracy of a smaller group says little, so a larger one is named if there is any
_MOST_NAMED = 3


def summarize(metrics: Mapping[str, Any], side: str, doubts: int) -> dict[str, Markup]:
    """Short paragraphs of HTML by their headings.

    Args:
        metrics: The run's metrics.json.
        side: The side whose scores the report shows.
        doubts: How many labels are probably wrong.
    """
    paragraphs = {
        "How good it is": _quality(metrics, side),
        "Where it is worst": _weaknesses(metrics[side]),
        "What to do next": _advice(metrics, side, doubts),
    }
    texts = {heading: Markup(" ").join(sentences) for heading, sentences in paragraphs.items()}
    return {heading: text for heading, text in texts.items() if text}


def _quality(metrics: Mapping[str, Any], side: str) -> Iterator[str]:
    scores = metrics[side]
    right, kind = round(scores["accuracy"] * scores["clips"]), "training" if side == "train" else side
    yield f"The model gives the right label to {right:,} of {scores['clips']:,} {kind} clips."
    yield f"Always answering with the commonest class would get {scores['majority_baseline']:.0%} right."
    if seeds := metrics.get("seeds", {}).get("accuracy"):
        yield (
            f"Over {len(seeds['values'])} seeds the accuracy is {seeds['mean']:.1%} on average, with a standard "
            f"deviation of {100 * seeds['std']:.1f} points; this page is of the first."
        )
    if scores["interval"] and side == "test":
        yield "Judging by how its subjects differ, the true accuracy is probably between {:.0%} and {:.0%}.".format(
            *scores["interval"]
        )


def _weaknesses(scores: Scores) -> Iterator[str]:
    if scores["accuracy"] == 1:
        return
    label = _weakest(scores["by_class"])[0]
    group, rival = scores["by_class"][label], _taken_for(scores, label)
    yield Markup("The weakest class is {}, with {:,} of {:,} right; it is most often taken for {}.").format(
        _quoted([label]), group["correct"], group["clips"], _quoted([rival])
    )
    for kind in ("subject", "view"):
        if lagging := _lagging(scores[f"by_{kind}"]):
            yield Markup("The weakest {} is {}, with {:.0%} right against {:.0%} for the others.").format(
                kind, _quoted(lagging[:1]), *lagging[1:]
            )


def _advice(metrics: Mapping[str, Any], side: str, doubts: int) -> Iterator[str]:
    scores, counts, trained = metrics[side], metrics["train_counts"], metrics["train"]["accuracy"]
    if trained < _LEARNT:
        yield f"The model gets only {trained:.0%} of its own training clips right, so train for more epochs first."
        return
    if side != "test":
        yield "Record a few new people and test on them with skeljax evaluate, to learn how good the model really is."
        return
    if doubts:
        yield f"Check the {'label' if doubts == 1 else f'{doubts:,} labels'} that the model doubts, listed below."
    if weak := _weakest(scores["by_class"])[:_MOST_NAMED]:
        yield Markup("Record more of {}, which {} {} training clips.").format(
            _quoted(weak), "have" if weak[1:] else "has", _listed(f"{counts.get(label, 0):,}" for label in weak)
        )
    else:
        yield "Every test clip was right, so record harder ones: other people, places and camera positions."
    for kind, what in (("subject", "people who move like subject"), ("view", "clips from a camera placed like view")):
        if (lagging := _lagging(scores[f"by_{kind}"])) and lagging[2] - lagging[1] >= _GAP:
            yield Markup("Add {} {}.").format(what, _quoted(lagging[:1]))
    if untested := [label for label, group in scores["by_class"].items() if not group["clips"]]:
        yield Markup("Record test clips for the classes that have none, such as {}.").format(_quoted(untested[:1]))


def _weakest(groups: Mapping[str, Any]) -> list[str]:
    """The groups that have mistakes, the lowest accuracy first, and those of few clips last."""
    flawed = {name: group for name, group in groups.items() if group["correct"] < group["clips"]}
    return sorted(
        flawed, key=lambda name: (flawed[name]["clips"] < _FEW, flawed[name]["accuracy"], -flawed[name]["clips"])
    )


def _lagging(groups: Mapping[str, Any]) -> tuple[str, float, float] | None:
    """The weakest group's name and accuracy, and the accuracy of all others, if that is higher."""
    if len(groups) < 2 or not (weakest := _weakest(groups)):
        return None
    others = [group for name, group in groups.items() if name != weakest[0]]
    own, rest = groups[weakest[0]]["accuracy"], sum(g["correct"] for g in others) / sum(g["clips"] for g in others)
    return (weakest[0], own, rest) if round(own, 2) < round(rest, 2) else None


def _taken_for(scores: Scores, label: str) -> str:
    classes = list(scores["by_class"])
    row = classes.index(label)
    mistakes = {predicted: clips for true, predicted, clips in scores["confusion_cells"] if predicted != true == row}
    return classes[max(mistakes, key=mistakes.__getitem__)]


def _quoted(names: Iterable[Any]) -> Markup:
    return _listed(Markup("“<bdi>{}</bdi>”").format(name) for name in names)


def _listed(items: Iterable[str]) -> Markup:
    *first, last = items
    return Markup(" and ").join([Markup(", ").join(first), last] if first else [last])
