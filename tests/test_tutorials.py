"""Each tutorial's commands and code, as written. Only the networks and their training are made smaller."""

import json
import os
import re
from pathlib import Path

import numpy as np
import pytest

from follow import DOCS, follow

SMALL = ["--streams=joint", "--depth=1", "--width=32", "--batch_size=16"]
needs_weights = pytest.mark.skipif(
    not Path(os.environ["SKELJAX_POSE_MODEL"]).exists(),
    reason="no weights for the pose estimator; `make test` gets them",
)


@pytest.fixture
def tutorial(tmp_path, monkeypatch, capsys):
    """Follows a tutorial in an empty folder. Gives the names that it defines, and what it prints."""
    monkeypatch.chdir(tmp_path)

    def run(name, *training_flags):
        return follow(DOCS / "tutorials" / f"{name}.md", training_flags), capsys.readouterr().out

    return run


@needs_weights
def test_videos_become_a_model_that_knows_a_new_persons_kick(tutorial):
    names, printed = tutorial("videos", *SMALL, "--epochs=100")
    assert "3: jump (4), kick (4), wave (4)" in printed
    assert "new.mp4: kick" in printed
    assert names["prediction"].label == "kick"
    assert all(Path(file).stat().st_size for file in ("clip.gif", "runs/moves/report.html", "labelled.mp4"))


@needs_weights
def test_the_alarm_finds_a_new_persons_fall_where_it_is(tutorial):
    names, printed = tutorial("fall-alarm", *SMALL, "--epochs=200")
    ((start, end, _),) = names["long_recording"]([names["FALL"]], subject=4)[1]
    (found,) = re.findall(r"([\d.]+) to +([\d.]+) s  fall", printed)
    np.testing.assert_allclose(np.float32(found), (start / 30, end / 30), atol=0.7)
    assert names["detector"].returncode == 0  # what it finds live depends on how many frames the machine drops
    assert all(Path(file).stat().st_size for file in ("found.png", "found.mp4"))


def test_the_papers_random_split_leaks_and_the_official_one_does_not(tutorial):
    _, printed = tutorial("paper", "--epochs=2", "--batch_size=16", "--channels=4", "--units=8")
    assert "falling (10, 147)" in printed
    notes = {run: json.loads(Path("runs", run, "metrics.json").read_text())["notes"] for run in ("xsub", "random")}
    assert [run for run in notes if "were seen in training" in " ".join(notes[run])] == ["random"]


def test_the_pipeline_batches_and_its_gradient_finds_the_cameras_angle(tutorial):
    names, printed = tutorial("preprocessing")
    assert names["batch"].shape == (3, 16, 1, 25, 3)
    assert np.isfinite(names["batch"]).all()
    assert "45 degrees apart" in printed
