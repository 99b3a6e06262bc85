"""A run reads new files as it read its own, wherever those came from."""

import dataclasses
import shutil

import numpy as np
import pytest

import skeljax
from skeljax import Clip, Dataset, SkeljaxError
from skeljax.cli.main import run as command
from skeljax.sources import opening
from tests.helpers import Tiny

READING = {"layout": "kinect_v2", "axes": "joints,channels,frames", "names": "{label}-{subject}-{view}"}
QUICK = {"module": Tiny, "epochs": 2}


@pytest.fixture
def arrays(recordings, tmp_path):
    (folder := tmp_path / "project" / "clips").mkdir(parents=True)
    for clip in skeljax.open_data(recordings):
        np.save(
            folder / f"{clip.info.label}-{clip.info.subject}-{clip.info.view}", clip.joints[:, 0].transpose(1, 2, 0)
        )
    return folder


def test_a_store_hands_its_options_to_the_run(arrays, tmp_path):
    skeljax.prepare(arrays, tmp_path / "store", **READING)
    with pytest.raises(SkeljaxError, match="read without this --fps"):
        skeljax.train(tmp_path / "store", tmp_path / "run", **QUICK, fps=10)
    metrics = skeljax.train(tmp_path / "store", tmp_path / "run", **QUICK)
    assert skeljax.evaluate(tmp_path / "run", arrays, module=Tiny)["test"] == metrics["test"]
    new = shutil.copy(min(arrays.iterdir()), arrays / "fits no pattern.npy")
    predictions = skeljax.load(tmp_path / "run", module=Tiny).predict(arrays)
    assert new.as_posix() in [prediction.file for prediction in predictions]
    with pytest.raises(SkeljaxError, match="fits no file"):
        skeljax.evaluate(tmp_path / "run", arrays, module=Tiny, names="a{label}_b")


def test_large_data_is_prepared_once_for_all_commands_even_with_the_run_inside(arrays, monkeypatch, caplog):
    monkeypatch.setattr(opening, "IN_MEMORY_BYTES", 0)
    project, run = arrays.parent, arrays.parent / "runs" / "a"
    with caplog.at_level("INFO", "skeljax"):
        metrics = skeljax.train(project, run, **QUICK, **READING)
        assert skeljax.evaluate(run, module=Tiny)["test"] == metrics["test"]
        assert len(skeljax.load(run, module=Tiny).embed(project)) == 45
        assert skeljax.train(project, run, **QUICK, **READING) == metrics
    assert caplog.text.count("Preparing") == 1


def test_copies_among_clips_in_memory_neither_train_nor_count_twice(recordings, tmp_path):
    clips = [
        Clip(clip.joints, clip.layout, info=dataclasses.replace(clip.info, name="", digest=""))
        for clip in skeljax.open_data(recordings)
    ]
    copies = [
        dataclasses.replace(c, info=dataclasses.replace(c.info, subject="9")) for c in clips if c.info.subject == "1"
    ]
    dataset = Dataset.from_clips(clips + copies)
    assert skeljax.train(dataset, tmp_path, **QUICK, test_subjects=1)["duplicates_dropped"] == 9
    assert skeljax.evaluate(tmp_path, dataset, module=Tiny)["test"]["clips"] == 9


def test_predict_names_each_unreadable_file_in_a_folder(run_of, recordings, tmp_path, capsys):
    shutil.copy(min(recordings.iterdir()), tmp_path)
    for name in ("a", "b"):
        (tmp_path / f"{name}.skeleton").write_text("3\n1\n")
    assert command(["predict", f"--run={run_of('paper')}", str(tmp_path)]) == 1
    out, err = capsys.readouterr()
    assert (len(out.splitlines()), "a.skeleton" in err, "b.skeleton" in err) == (1, True, True)
