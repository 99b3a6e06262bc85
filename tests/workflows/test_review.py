"""What runs and `evaluate` say of single clips: typical ones, what decides, and doubtful labels."""

import csv
import dataclasses

import jax
import numpy as np
import pytest

import skeljax
from skeljax.workflows.reviewing import review
from skeljax.workflows.scoring import LabelledLogits, find_doubts
from tests.helpers import Tiny
from tests.reporting.pages import Page


@pytest.fixture(scope="module")
def dataset(recordings):
    return skeljax.open_data(recordings)


def relabelled(dataset, labels):
    """With other labels for the clips at some positions."""
    infos = [dataclasses.replace(info, label=labels.get(at, info.label)) for at, info in enumerate(dataset.infos)]
    return dataclasses.replace(dataset, infos=infos, classes=tuple(dict.fromkeys([*dataset.classes, *labels.values()])))


def test_a_trained_model_finds_waving_by_the_right_arm_and_the_surest_mistakes_come_first(run_of, dataset):
    model = skeljax.load(run_of("multistream"))
    known = LabelledLogits(dataset, model.outputs(dataset).logits, model.classes)
    logits, falls = known.logits.copy(), np.flatnonzero(dataset.column("label") == "falling")
    logits[falls[:3]] = np.outer([1, 5, 3], np.array(model.classes) == "hand waving")
    scored = dataclasses.replace(known, logits=logits)
    with jax.no_tracing():  # the program that gave `known` serves occlusion too
        shown = review(model.network, known, scored, scored.score("falling")["confused"], [])
    assert shown.portraits["hand waving"].deciding_parts()[0] == "right arm"
    assert [portrait.clip.info.label for portrait in shown.portraits.values()] == list(model.classes)
    assert [mistake.clip.info for mistake in shown.surest] == [dataset.infos[falls[at]] for at in (1, 2, 0)]
    assert [(mistake.clip.info.label, mistake.predicted) for mistake in shown.confused] == [("falling", "hand waving")]


def test_folds_doubt_a_changed_label_and_not_a_class_that_their_model_never_saw(dataset, tmp_path):
    changed, rare = np.flatnonzero(dataset.column("label") == "falling")[[0, -1]].tolist()
    data = relabelled(dataset, {changed: "hand waving", rare: "tripping"})
    skeljax.train(data, tmp_path, module=Tiny, folds="2", epochs=40, batch_size=16)
    with (tmp_path / "doubts.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header[:3] == ["name", "label", "predicted"]
    assert rows[0][:3] == [dataset.infos[changed].name, "hand waving", "falling"]
    assert "tripping" not in {row[1] for row in rows}
    with pytest.raises(skeljax.SkeljaxError, match="--report needs new clips"):
        skeljax.evaluate(tmp_path, module=Tiny, report=tmp_path / "again.html")


def test_doubts_of_several_sides_are_ranked_together(dataset):
    clips = relabelled(dataset.subset(range(4)), dict(enumerate("aaac")))
    chances = np.log([[0.1, 0.9], [0.4, 0.6], [0.01, 0.99], [0.01, 0.99]])
    sides = [LabelledLogits(clips.subset(part), chances[part], ("a", "b")) for part in ([0, 1], [], [2, 3])]
    assert find_doubts(*sides) == [
        (clips.infos[2].name, "a", "b", 0.99, 0.01),
        (clips.infos[0].name, "a", "b", 0.9, 0.1),
    ]


def test_evaluate_reports_on_new_clips_and_replaces_only_its_own_page(run_of, dataset, tmp_path):
    run, page = run_of("multistream"), tmp_path / "new.html"
    wave, other = np.flatnonzero(dataset.column("label") == "hand waving")[:2].tolist()
    data = relabelled(dataset, {wave: "falling", other: "dancing"})
    for _ in range(2):
        skeljax.evaluate(run, data, keep_duplicates=True, report=page)
    text = Page(tmp_path, page.name).text
    assert "“falling” taken for “hand waving”" in text
    assert "No clip of “dancing” to show" in text
    assert f"Predicted {dataset.infos[wave].name} falling" in text
    assert list(tmp_path.iterdir()) == [page]
    page.write_text("mine")
    with pytest.raises(skeljax.SkeljaxError, match="skeljax did not write it"):
        skeljax.evaluate(run, report=page)
