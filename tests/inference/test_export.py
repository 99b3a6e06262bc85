import json

import numpy as np
import pytest

import skeljax
from skeljax import SkeljaxError
from skeljax.data.synthetic import perform

onnxruntime = pytest.importorskip("onnxruntime")
pytest.importorskip("jax2onnx")


def test_onnxruntime_gives_the_runs_probabilities(run, tmp_path):
    recognizer = skeljax.load(run)
    recognizer.export(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    metadata = session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata["classes"]) == list(recognizer.classes)
    assert json.loads(metadata["layout"])["name"] == "kinect_v2"
    for batch, frames, action in [(1, 3, 43), (5, 40, 23), (5, 150, 58), (1, 1, 23)]:
        clips = [perform(action, subject) for subject in range(1, batch + 1)]
        joints = np.stack(
            [next(recognizer.inputs.datasets(c[np.arange(frames) * len(c) // frames]))[0].joints for c in clips]
        )
        joints[:, :, :, 7] = np.nan if batch == 1 else joints[:, :, :, 7]
        (probabilities,) = session.run(["probabilities"], {"joints": joints})
        np.testing.assert_allclose(probabilities, recognizer.probabilities(list(joints)), atol=1e-4)
        padded = np.pad(joints, [(0, 0), (2, 9), (0, 0), (0, 0), (0, 0)])
        np.testing.assert_allclose(session.run(None, {"joints": padded})[0], probabilities, atol=1e-6)


def test_a_model_that_fails_its_check_is_not_written(run_of, tmp_path, monkeypatch):
    recognizer = skeljax.load(run_of("paper"))
    monkeypatch.setattr(recognizer, "probabilities", lambda clips: np.zeros((len(clips), 3)))
    with pytest.raises(SkeljaxError, match="differs from JAX"):
        recognizer.export(tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())
