import csv
import dataclasses
import json
import shutil

import numpy as np
import pytest
from flax import linen, nnx

import skeljax
from skeljax import SkeljaxError
from skeljax.training.step import compile_chunk
from tests.helpers import Tiny, snapshot, weights_of


class TinyLinen(linen.Module):
    classes: int

    @linen.compact
    def __call__(self, x, train):
        x = linen.Dropout(0.1, deterministic=not train)(linen.relu(linen.Dense(16)(x.reshape(len(x), -1))))
        return linen.Dense(self.classes)(x)


@pytest.fixture(scope="module")
def dataset(recordings):
    return skeljax.open_data(recordings)


def edited(dataset, change):
    infos = [dataclasses.replace(info, **change(info)) for info in dataset.infos]
    return dataclasses.replace(dataset, infos=infos, classes=tuple(sorted({info.label for info in infos} - {""})))


def test_a_run_learns_and_holds_all_its_files(run):
    metrics = json.loads((run / "metrics.json").read_text())
    assert [metrics[side]["clips"] for side in ("train", "validation", "test")] == [27, 9, 9]
    assert metrics["train"]["accuracy"] > 0.9
    assert metrics["test"]["accuracy"] > 0.75  # on a new person, where chance is a third
    assert metrics["synthetic"]
    assert "synthetic" in (run / "report.html").read_text(encoding="utf-8").lower()
    rows = [row for row in csv.DictReader((run / "predictions.csv").read_text().splitlines()) if row["split"] == "test"]
    assert np.mean([row["label"] == row["predicted"] for row in rows]) == metrics["test"]["accuracy"]
    assert skeljax.evaluate(run)["test"] == metrics["test"]


def test_the_papers_parameters_are_counted_for_both_networks(run_of):
    metrics = json.loads((run_of("paper") / "metrics.json").read_text())
    assert metrics["parameters"] == 476_652 + 278_588 - (60 - 3) * (129 + 257)
    assert list(metrics["stages"]) == ["CNN_RNN_1", "CNN_RNN_2"]


@pytest.mark.parametrize("model", ["paper", "multistream"])
def test_the_seed_decides_the_weights_and_test_labels_do_not(model, run_of, dataset, quick, tmp_path):
    (tested,) = set(skeljax.split(dataset).test.column("subject"))
    wrong = {"falling": "hand waving", "hand waving": "a class of its own"}
    infos = [
        dataclasses.replace(i, label=wrong.get(i.label, "falling")) if i.subject == tested else i for i in dataset.infos
    ]
    relabelled = dataclasses.replace(dataset, infos=infos, classes=("a class of its own", *dataset.classes))
    metrics = skeljax.train(relabelled, tmp_path / "same", **quick[model], test_subjects=tested)
    assert weights_of(tmp_path / "same") == weights_of(run_of(model))
    assert "without any training clip: a class of its own" in metrics["notes"][-1]
    skeljax.train(dataset, tmp_path / "other", **quick[model], seed=1)
    assert weights_of(tmp_path / "other") != weights_of(run_of(model))


def test_a_finished_run_is_left_alone_and_another_request_is_refused(run_of, recordings, quick, tmp_path):
    run, before = run_of("paper"), snapshot(run_of("paper"))
    moved = shutil.copytree(recordings, tmp_path / "moved")
    assert skeljax.train(moved, run, **quick["paper"])["test"]["clips"] == 9
    with pytest.raises(SkeljaxError, match="--epochs was 40 and is now 41"):
        skeljax.train(recordings, run, **quick["paper"] | {"epochs": 41})
    next(moved.iterdir()).unlink()
    with pytest.raises(SkeljaxError, match=r"the data changed \(45 clips.*44 clips"):
        skeljax.train(moved, run, **quick["paper"])
    with pytest.raises(SkeljaxError, match="is not a run"):
        skeljax.train(recordings, moved, **quick["paper"])
    assert snapshot(run) == before


@pytest.mark.parametrize("module", [Tiny, TinyLinen])
def test_a_users_module_trains_and_loads(module, recordings, tmp_path):
    metrics = skeljax.train(recordings, tmp_path, module=module, epochs=40, batch_size=16)
    assert metrics["train"]["accuracy"] > 0.9
    assert skeljax.evaluate(tmp_path, module=module)["test"] == metrics["test"]
    with pytest.raises(SkeljaxError, match="module of your own"):
        skeljax.load(tmp_path)


def test_a_users_module_is_checked_and_an_edited_one_is_no_finished_run(dataset, tmp_path):
    class Edited(Tiny):
        def __call__(self, x):
            return 2 * super().__call__(x)

    with pytest.raises(SkeljaxError, match=r"gives \(2, 7\); expected \(2, 3\)"):
        skeljax.train(dataset, tmp_path, module=Tiny(7, rngs=nnx.Rngs(0)))
    skeljax.train(dataset, tmp_path, module=Tiny, epochs=2)
    assert skeljax.load(tmp_path, module=Tiny).network.module.norm.mean[...].any()
    with pytest.raises(SkeljaxError, match="the module changed"):
        skeljax.train(dataset, tmp_path, module=Edited, epochs=2)


def test_folds_are_pooled_compiled_once_and_end_with_a_model_of_everything(dataset, tmp_path):
    compile_chunk.cache_clear()
    metrics = skeljax.train(dataset, tmp_path, module=Tiny, epochs=20, folds=3)
    assert compile_chunk.cache_info().misses == 1
    assert metrics["train"]["clips"] == metrics["test"]["clips"] == 45
    assert sum(fold["clips"] * fold["accuracy"] for fold in metrics["folds"]) / 45 == pytest.approx(
        metrics["test"]["accuracy"]
    )
    assert len(metrics["test"]["by_subject"]) == 5


def test_one_subject_and_a_class_of_one_clip_train(dataset, tmp_path):
    rare = dataset.infos[0].name
    data = edited(dataset, lambda info: {"subject": "me"} | ({"label": "rare"} if info.name == rare else {}))
    data = data.subset([i for i, info in enumerate(data.infos) if info.view == "1"])
    metrics = skeljax.train(data, tmp_path, module=Tiny, epochs=150, batch_size=500, learning_rate=0.02)
    assert metrics["train"]["by_class"]["rare"]["accuracy"] == 1
    assert metrics["notes"][0].endswith("no score says anything of them: rare.")
    assert "same people" in metrics["notes"][1]


@pytest.mark.parametrize(("label", "message"), [("one", "needs two or more"), ("", "no clip has a label")])
def test_data_without_two_classes_is_refused_before_anything_is_written(label, message, dataset, tmp_path):
    with pytest.raises(SkeljaxError, match=message):
        skeljax.train(edited(dataset, lambda _: {"label": label}), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_names_stay_text_in_tables_and_the_report(dataset, tmp_path):
    names = {"falling": "=cmd|'/c calc'!A0", "hand waving": "<script>alert(1)</script> $\\x$", "handshaking": "挥手"}
    skeljax.train(edited(dataset, lambda info: {"label": names[info.label]}), tmp_path, module=Tiny, epochs=2)
    for table in ("split.csv", "predictions.csv"):
        cells = {
            cell for row in csv.reader((tmp_path / table).read_text(encoding="utf-8").splitlines()) for cell in row
        }
        assert {"'=cmd|'/c calc'!A0", "挥手"} <= cells
    assert "<script>" not in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_evaluating_on_other_data_leaves_out_what_was_learnt(run_of, recordings):
    metrics = skeljax.evaluate(run_of("paper"), recordings)
    assert (metrics["test"]["clips"], metrics["duplicates_dropped"]) == (9, 36)
    assert skeljax.evaluate(run_of("paper"), recordings, keep_duplicates=True)["test"]["clips"] == 45
    fused = skeljax.evaluate(run_of("paper"), fuse=True)["test"]
    assert (fused["clips"], list(fused["by_view"])) == (3, ["1+2+3"])


@pytest.mark.parametrize("freeze", [True, False])
def test_transfer_keeps_the_extractor_and_learns_new_classes(run, freeze, tmp_path):
    skeljax.data.synthetic.write_dataset(tmp_path / "new", subjects=3, actions=[8, 24], seed=1)
    metrics = skeljax.train(tmp_path / "new", tmp_path / "run", init_from=run, freeze=freeze, epochs=3)
    assert metrics["classes"] == ["sitting down", "kicking something"]
    files = sorted((tmp_path / "new").iterdir())[:3]
    before, after = (skeljax.load(folder).embed(files) for folder in (run, tmp_path / "run"))
    assert np.array_equal(before, after) == freeze
    assert np.corrcoef(before.ravel(), after.ravel())[0, 1] > 0.5


def test_transfer_never_tests_on_what_the_parent_learnt(run_of, dataset, tmp_path):
    options = {"init_from": run_of("paper"), "freeze": True, "epochs": 1, "test_views": "1"}
    metrics = skeljax.train(dataset, tmp_path, **options)
    assert metrics["test"]["clips"] == 6
    assert "left out" in metrics["notes"][-1]


def test_bfloat16_gives_nearly_the_answers_of_float32(run, dataset):
    exact = skeljax.load(run)
    architecture = exact.card.architecture
    rounded = dataclasses.replace(architecture, options=architecture.options | {"precision": "bfloat16"}).outline()
    nnx.update(rounded, nnx.state(exact.network))
    difference = skeljax.Recognizer(exact.card, rounded).probabilities(dataset[0]) - exact.probabilities(dataset[0])
    assert 0 < np.abs(difference).max() < 0.05
