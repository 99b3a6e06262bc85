import csv
import shutil
import zipfile
from pathlib import Path

import jax
import numpy as np
import pytest

import skeljax
from skeljax import SkeljaxError
from skeljax.data.synthetic import perform


def test_file_by_file_and_in_batches_it_gives_what_evaluate_gave(run, recordings, tmp_path):
    recognizer = skeljax.load(shutil.copytree(run, tmp_path / "moved"))
    together = {Path(prediction.file).stem: prediction for prediction in recognizer.predict(recordings)}
    for row in csv.DictReader((run / "predictions.csv").read_text().splitlines()):
        (alone,) = recognizer.predict([recordings / f"{row['name']}.skeleton"])
        for prediction in (alone, together[row["name"]]):
            assert prediction.label == row["predicted"]
            assert prediction.probability == pytest.approx(float(row["probability"]), abs=1e-5)


def test_paths_clips_and_arrays_are_alike(run, recordings):
    path = min(recordings.iterdir())
    clip, recognizer = skeljax.read(path), skeljax.load(run)
    embeddings = recognizer.embed([path, clip, clip.joints, clip.joints[:, 0]])
    assert embeddings.shape == (4, 128)
    assert (embeddings == embeddings[0]).all()
    assert recognizer.predict(path)[0].file == str(path)
    assert recognizer.predict([]) == []
    for one in (jax.numpy.asarray(clip.joints), clip.joints.tolist(), clip.joints[:, 0].tolist()):
        np.testing.assert_array_equal(recognizer.embed(one), embeddings[:1])


def test_new_lengths_compile_nothing(run, caplog):
    recognizer, fall = skeljax.load(run), perform(43, 9)
    recognizer.predict([fall])
    with jax.log_compiles():
        for length in (1, 2, 17, 500):
            assert recognizer.probabilities(np.resize(fall, (length, 1, 25, 3))).sum() == pytest.approx(1)
    assert "Compiling" not in caplog.text


def test_fused_views_give_their_geometric_mean(run):
    recognizer, views = skeljax.load(run), [perform(23, 9, camera=camera) for camera in (1, 2, 3)]
    (fused,) = recognizer.predict(views, fuse=True)
    mean = recognizer.probabilities(views).prod(0) ** (1 / 3)
    assert fused.probability == pytest.approx(mean.max() / mean.sum(), abs=1e-5)


def test_search_ranks_by_cosine_similarity(run, recordings):
    recognizer, query = skeljax.load(run), max(recordings.glob("*A043*"))
    matches = recognizer.search(query, recordings, top=45)
    assert (matches[0].file, matches[1].label) == (query.as_posix(), "falling")
    a, b = recognizer.embed([query, matches[-1].file])
    assert matches[-1].similarity == pytest.approx(a @ b / np.linalg.norm(a) / np.linalg.norm(b), abs=1e-4)


def test_a_run_trained_in_a_cameras_joints_reads_that_cameras_arrays(recordings, quick, run_of, tmp_path):
    skeljax.train(recordings, tmp_path, **quick["multistream"], as_layout="coco")
    coco, kinect, fall = skeljax.load_layout("coco"), skeljax.load_layout("kinect_v2"), perform(43, 1)[:, 0]
    columns = [kinect.joints.index(name if name in kinect.joints else "head") for name in coco.joints]
    pixels = np.concatenate([500 - 200 * fall[:, columns, :2], np.ones((len(fall), 17, 1))], -1)
    recognizer = skeljax.load(tmp_path)
    assert recognizer.predict(pixels)[0].label == "falling"
    np.testing.assert_allclose(*recognizer.probabilities([pixels, skeljax.Clip(fall[:, None], kinect)]), atol=1e-3)
    with pytest.raises(SkeljaxError, match="coco cannot stand in for kinect_v2"):
        skeljax.load(run_of("multistream"), layout="coco").predict(pixels)


def test_many_members_of_a_zip_read_its_index_once(run_of, recordings, tmp_path, monkeypatch):
    archive, opened, original = shutil.make_archive(tmp_path / "clips", "zip", recordings), [], zipfile.ZipFile
    recognizer, members = skeljax.load(run_of("paper")), [f"{archive}/{path.name}" for path in recordings.iterdir()]
    monkeypatch.setattr(zipfile, "ZipFile", lambda file: opened.append(file) or original(file))
    assert [prediction.file for prediction in recognizer.predict(members[:8])] == members[:8]
    assert len(opened) == 1
