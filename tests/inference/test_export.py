import json

import jax
import numpy as np
import pytest

import skeljax
from skeljax import SkeljaxError
from skeljax.cleaning.clean import clean
from skeljax.data.activity import trimmed
from skeljax.data.synthetic import perform
from skeljax.formats.options import ReadOptions
from skeljax.formats.values import from_array
from skeljax.inference.graph_cleaning import Sampling, sample_raw
from tests.people import KINECT

onnxruntime = pytest.importorskip("onnxruntime")
pytest.importorskip("jax2onnx")
_sample_raw = jax.jit(lambda values: sample_raw(values, KINECT, ReadOptions(), KINECT, Sampling(32, 2)))


def test_onnxruntime_gives_the_runs_probabilities(run, tmp_path, capfd):
    recognizer = skeljax.load(run)
    recognizer.export(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    assert "onnxruntime" not in capfd.readouterr().err
    metadata = session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata["classes"]) == list(recognizer.classes)
    assert json.loads(metadata["layout"])["name"] == "kinect_v2"
    for batch, frames, action in [(1, 3, 43), (5, 40, 23), (5, 150, 58), (1, 1, 23)]:
        clips = [perform(action, subject) for subject in range(1, batch + 1)]
        joints = np.stack(
            [next(recognizer.inputs.datasets(c[np.arange(frames) * len(c) // frames]))[0].joints for c in clips]
        )
        joints[:, :, :, 7] = np.nan if batch == 1 else joints[:, :, :, 7]
        probabilities, familiarity = session.run(["probabilities", "familiarity"], {"joints": joints})
        np.testing.assert_allclose(familiarity, [p.familiarity for p in recognizer.predict(list(joints))], atol=1e-4)
        np.testing.assert_allclose(probabilities, recognizer.probabilities(list(joints)), atol=1e-4)
        padded = np.pad(joints, [(0, 0), (2, 9), (0, 0), (0, 0), (0, 0)])
        np.testing.assert_allclose(session.run(None, {"joints": padded})[0], probabilities, atol=1e-6)


def test_a_model_that_fails_its_check_is_not_written(run_of, tmp_path, monkeypatch):
    recognizer = skeljax.load(run_of("paper"))
    monkeypatch.setattr(recognizer, "_exported", lambda clips: (np.zeros((len(clips), 3)), np.ones(len(clips))))
    with pytest.raises(SkeljaxError, match="differs from JAX"):
        recognizer.export(tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("fault", ["short gap", "long gap", "lost joints", "passer-by", "still bystander", "centred"])
def test_the_graph_cleans_as_files_are_cleaned(fault):
    joints = np.concatenate([np.zeros((90, 1, 25, 3)), np.resize(perform(23, 1), (90, 1, 25, 3))], 1).astype("f4")
    if fault in ("short gap", "long gap"):
        joints[30 : 48 if fault == "short gap" else 70] = 0
    elif fault == "lost joints":
        joints[5:15, 1, 10] = joints[30:80, 1, 11] = joints[:9, 1, 3] = joints[:, 1, 15] = np.nan
    elif fault == "centred":
        joints -= joints[:, :, :1]
    else:
        walk = (
            np.linspace((-1, 0, 2), (1, 0, 2), 30)[:, None] if fault == "passer-by" else np.ones((90, 1, 1)) * (1, 0, 0)
        )
        joints[: len(walk), 0] = joints[0, 1] + walk
    expected = skeljax.Dataset.stack([clean(from_array(joints, KINECT))]).sample(0, 32, 2)
    for found, wanted in zip(_sample_raw(joints), expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-5)


def test_the_graph_trims_and_chooses_close_frames_as_a_data_set_does():
    action = np.repeat(perform(23, 1), 2, 0)
    joints = np.concatenate([action[[0] * 200], action, action[[-1] * 100]])
    joints[20:60] = joints[240:280] = 0
    expected = trimmed(skeljax.Dataset.stack([clean(from_array(joints, KINECT))]), 1).sample(0, 32, 1, closely=True)
    found = jax.jit(lambda values: sample_raw(values, KINECT, ReadOptions(), KINECT, Sampling(32, 1, True, True)))(
        joints
    )
    assert expected.times[-1] < 8
    for values, wanted in zip(found, expected, strict=True):
        np.testing.assert_allclose(values, wanted, atol=1e-5)
