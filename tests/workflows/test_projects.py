"""Runs whose data is renamed, saved again or moved, and the numbers that they report."""

import csv
import json
import os
import shutil
import sys

import numpy as np
import pytest

import skeljax
from skeljax import SkeljaxError
from skeljax.data.synthetic import long_recording, perform
from skeljax.runs.folder import RunFolder
from skeljax.runs.lineage import load_lineage
from skeljax.splits.choosing import make_split
from skeljax.splits.options import SplitOptions
from tests.helpers import Tiny

QUICK = {"module": Tiny, "epochs": 2, "batch_size": 16}
READING = {"layout": "kinect_v2", "names": "{label}/{subject}_{take}"}
CLASSES = {"sit|stand" if os.name != "nt" else "sit": 8, "wave": 23, "kick": 24}


def record(folder, subjects):
    for label, action in CLASSES.items():
        (folder / label).mkdir(parents=True, exist_ok=True)
        for subject in subjects:
            for take in (1, 2):
                np.save(folder / label / f"s{subject}_{take}.npy", perform(action, subject, take)[::2, 0])
    return folder


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = tmp_path_factory.mktemp("original")
    data = record(project / "data", range(1, 6))
    if sys.platform == "linux":  # where a file's name may be any bytes
        (data / "wave/s5_1.npy").rename(data / os.fsdecode(b"wave/s5_caf\xe9.npy"))
    skeljax.train(data, project / "run", **QUICK, **READING, test_subjects="s5", validation=0)
    return project.rename(project.with_name("moved once"))


@pytest.fixture
def project(original, tmp_path):
    return shutil.copytree(original, tmp_path / "disk [2]")


def stored_test(run):
    return json.loads((run / "metrics.json").read_text())["test"]


def test_a_run_finds_its_test_clips_after_a_move_a_renaming_and_a_rounding(project):
    (project / "data/wave").rename(project / "data/Wave")
    path = project / "data/kick/s5_1.npy"
    np.save(path, np.load(path).round(4))
    metrics, stored = skeljax.evaluate(project / "run", module=Tiny)["test"], stored_test(project / "run")
    assert metrics["by_class"] == stored["by_class"]
    assert metrics["loss"] == pytest.approx(stored["loss"], rel=0.01)
    np.save(path, perform(24, 5, 3)[::2, 0])
    with pytest.raises(SkeljaxError, match="have changed since"):
        skeljax.evaluate(project / "run", module=Tiny)


def test_evaluate_knows_training_clips_that_were_saved_again_and_labels_in_another_case(project):
    for path in (project / "data").glob("*/*"):
        (folder := project / "again" / path.parent.name.upper()).mkdir(parents=True, exist_ok=True)
        np.save(folder / f"x{path.name}", np.load(path).round(3))
    metrics = skeljax.evaluate(project / "run", project / "again", module=Tiny)
    assert metrics["duplicates_dropped"] == 24
    assert metrics["test"]["by_class"] == stored_test(project / "run")["by_class"]


def test_a_child_needs_no_parent_to_know_its_clips_and_resumes_after_a_move(project):
    def train(root):
        return skeljax.train(root / "new", root / "child", **QUICK, **READING, init_from=root / "run")

    record(project / "new", range(11, 17))
    metrics = train(project)
    (project / "child/metrics.json").unlink()
    moved = project.rename(project.with_name("elsewhere"))
    assert train(moved)["test"] == metrics["test"]
    shutil.rmtree(moved / "run")
    child = (moved / "child").rename(moved.parent / "child alone")
    assert skeljax.evaluate(child, module=Tiny)["test"] == metrics["test"]
    assert list(skeljax.evaluate(child, moved / "data", module=Tiny)["test"]["by_subject"]) == ["s5"]


def test_with_folds_the_reported_probabilities_are_calibrated_as_the_kept_model_is(project):
    metrics = skeljax.train(project / "data", project / "folds", **QUICK, **READING, folds=2)
    recognizer = skeljax.load(project / "folds", module=Tiny)
    assert recognizer.card.temperature != pytest.approx(1, abs=0.2)
    dataset = skeljax.open_data(project / "data", **READING)
    labels = [recognizer.classes.index(label) for label in dataset.column("label")]
    loss = -np.log(recognizer.probabilities(dataset)[np.arange(30), labels]).mean()
    assert metrics["train"]["loss"] == pytest.approx(loss, rel=1e-3)
    rows = csv.DictReader((project / "folds/predictions.csv").read_text(encoding="utf-8").splitlines())
    assert np.mean([float(row["probability"]) for row in rows]) == pytest.approx(metrics["test"]["accuracy"], abs=0.12)


def test_weights_of_another_shape_are_refused(project):
    with np.load(project / "run/weights.npz") as saved:
        np.savez(project / "run/weights.npz", **{name: saved[name].T for name in saved})
    with pytest.raises(SkeljaxError, match=r"does not fit the network: .*kernel is \(3, 16\) there and \(16, 3\) here"):
        skeljax.load(project / "run", module=Tiny)


def test_segments_that_are_cut_anew_from_a_trained_recording_test_nothing(tmp_path):
    def segments(shift):
        rows = ["path,label,subject,start,end"]
        for subject in (1, 2):
            joints, spans = long_recording([23, 24], subject)
            np.save(tmp_path / f"{subject}.npy", joints)
            rows += [f"{subject}.npy,{label},p{subject + shift},{a + shift},{b}" for a, b, label in spans]
        (tmp_path / "manifest.csv").write_text("\n".join(rows))
        return skeljax.open_data(tmp_path / "manifest.csv", layout="kinect_v2")

    lineage = skeljax.split(segments(0), test_subjects="p2").next_lineage()
    assert make_split(segments(5), SplitOptions(), lineage).past.tolist() == ["train", "train", "", ""]


@pytest.mark.parametrize("takes", [1, 5], ids=["trained on windows", "trained on whole takes"])
def test_a_long_take_is_known_however_it_is_cut(takes):
    def dataset(count):
        layout, rng = skeljax.load_layout("kinect_v2"), np.random.default_rng(0)
        labels = ["a", "b"] * count
        clips = [skeljax.Clip(rng.normal(size=(400, 25, 3)), layout, info=skeljax.ClipInfo(label=n)) for n in labels]
        return skeljax.Dataset.from_clips(clips)

    parent = skeljax.split(dataset(takes), validation=0)
    assert (len(parent.dataset) > 2 * takes) == (takes == 1)
    other = skeljax.split(dataset(6 - takes))
    past = parent.next_lineage().past_sides(other.dataset, other.sketches)
    if takes == 1:
        assert past.tolist() == ["train"] * 2 + [""] * 8
    else:
        trained = set(parent.train.column("name"))
        assert [name.partition("#")[0] in trained for name in other.dataset.column("name")] == list(past == "train")
        assert "train" in past


def test_a_lineage_holds_no_more_than_two_hundred_bytes_a_clip(original):
    lineage = load_lineage(RunFolder(original / "run"))
    assert (original / "run/lineage.npz").stat().st_size < 200 * len(lineage.sides)
