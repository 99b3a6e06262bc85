import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from skeljax import SkeljaxError
from skeljax.cli.main import run as command
from skeljax.data import synthetic
from skeljax.formats.options import ReadOptions
from skeljax.inference.inputs import Inputs
from skeljax.workflows.counting import count, recording_of, running_count
from tests.counting.exercises import FPS, RAISE, SQUAT, repeated, resting, session
from tests.people import KINECT, save, table

SQUATS = session(resting(1), repeated(SQUAT, 2, 2, 2, 2), resting(1))
LAYOUT = "--layout=kinect_v2"


def spans(counted):
    return np.array([repetition[:2] for repetition in counted.repetitions])


def test_json_has_a_line_for_each_file_in_the_files_own_frames(tmp_path, capsys):
    late = save(tmp_path / "late.npy", np.concatenate([np.zeros((90, 25, 3), np.float32), SQUATS]))
    still = save(tmp_path / "still.npy", session(resting(3)))
    assert command(["count", LAYOUT, "--json", str(late), str(tmp_path / "missing.npy"), str(still)]) == 1
    out, err = capsys.readouterr()
    first, second = map(json.loads, out.splitlines())
    assert (first["file"], first["count"], second["count"], second["repetitions"]) == (str(late), 4, 0, [])
    for index, found in enumerate(first["repetitions"]):
        assert (found["start"], found["end"]) == pytest.approx((120 + 60 * index, 180 + 60 * index), abs=4)
        assert found["start_seconds"] == pytest.approx(found["start"] / FPS, abs=1e-3)
        assert found["duration_seconds"] == pytest.approx(2, abs=0.2)
    assert err == f"skeljax: {tmp_path}/missing.npy: no such file\n"


def test_dropped_frames_change_the_frames_and_not_the_seconds(tmp_path):
    kept = np.flatnonzero(np.arange(len(SQUATS)) % 5 > 0)
    rows = np.column_stack([kept / FPS, SQUATS[kept].reshape(len(kept), -1)])
    file = save(tmp_path / "a.csv", table(rows))
    counted = count(file, layout="kinect_v2", leading_columns=1, time_column="0", time_unit="s")
    assert [one.start_seconds for one in counted.repetitions] == pytest.approx([1, 3, 5, 7], abs=0.15)
    assert spans(counted)[:, 0] == pytest.approx(np.array([30, 90, 150, 210]) * 0.8, abs=4)


def test_everyone_is_counted_and_a_passer_by_changes_nothing():
    raises = session(repeated(RAISE, *[2] * 5)) + np.array([3, 0, 0])
    passing = resting(10) + np.linspace([-9, 0, 3], [9, 0, 3], len(SQUATS))[:, None]
    recording = recording_of(np.stack([passing, raises, SQUATS], axis=1), layout="kinect_v2")
    counted = count(recording)
    assert running_count(counted, recording)(130) == {1: "2", 2: "1"}
    assert sorted(person.count for person in (counted, *counted.others)) == [4, 5]


def test_leaving_between_sets_is_a_rest():
    recording = recording_of(np.concatenate([SQUATS, np.zeros((600, 25, 3)), SQUATS + 1]), layout="kinect_v2")
    counted = count(recording)
    assert [len(group.repetitions) for group in counted.sets] == [4, 4]
    assert np.isnan(counted.movement[310:890]).all()
    caption = running_count(counted, recording)
    expected = {0: "set 1: 0", 80: "set 1: 0", 100: "set 1: 1", 800: "set 1: 4", 1000: "set 2: 1"}
    assert {frame: caption(frame)[None] for frame in expected} == expected


def test_an_array_needs_its_layout():
    with pytest.raises(SkeljaxError, match="give its layout"):
        count(SQUATS)


def test_a_run_names_the_exercise_and_says_how_files_are_read(run_of, tmp_path, capsys):
    file = save(tmp_path / "waves.npy", np.concatenate([synthetic.perform(23, 1)] * 4))
    assert command(["count", f"--run={run_of('multistream')}", "--json", str(file)]) == 0
    sets = json.loads(capsys.readouterr().out)["sets"]
    assert [(group["label"], group["count"]) for group in sets] == [("hand waving", 4)]


def test_a_set_ends_where_the_class_changes_for_good_or_at_a_rest():
    def probabilities(clips):
        deep = np.array([np.ptp(clip.joints[:, 0, 0, 1]) > 0.35 for clip in clips])
        return np.where(deep[:, None], [0.1, 0.9], [0.9, 0.1])

    judge = SimpleNamespace(classes=("half", "full"), probabilities=probabilities, inputs=Inputs(KINECT, ReadOptions()))
    half, full = repeated(0.75 * SQUAT, 2), repeated(SQUAT, 2)
    counted = count(session(full, full, half, full, full, half, half, half, resting(12), half, half), run=judge)
    assert [(group.label, len(group.repetitions)) for group in counted.sets] == [("full", 5), ("half", 3), ("half", 2)]
    assert counted.sets[0].probability == pytest.approx((4 * 0.9 + 0.1) / 5)


def test_the_timeline_is_drawn_without_jax(tmp_path):
    arguments = ["count", LAYOUT, str(save(tmp_path / "$a_$.npy", SQUATS)), f"--timeline={tmp_path}/a.png"]
    code = f"import sys; from skeljax.cli.main import run; sys.exit(run({arguments}) or 'jax' in sys.modules)"
    out = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert out.splitlines()[0].endswith("$a_$.npy: 4 repetitions")
    assert len(out.splitlines()) == 5
    pixels = np.asarray(Image.open(tmp_path / "a.png").convert("RGB"), int)
    shaded = (pixels[..., 2] - pixels[..., 0] > 10).mean(0) > 0.3
    assert shaded.mean() == pytest.approx(0.75, abs=0.05)  # 8 seconds of 10, less the margins


def test_annotate_writes_the_running_count(tmp_path, capsys):
    av = pytest.importorskip("av")
    file, out = save(tmp_path / "a.npy", SQUATS[::3]), tmp_path / "a.mp4"
    assert command(["count", LAYOUT, "--fps=10", str(file), f"--annotate={out}"]) == 0
    with av.open(out) as container:
        corners = np.array([frame.to_ndarray(format="gray")[:40, :80] for frame in container.decode(video=0)], int)
    changes = np.flatnonzero(np.abs(np.diff(corners, axis=0)).max((1, 2)) > 100) + 1
    assert changes == pytest.approx([30, 50, 70, 90], abs=2)
    assert command(["count", LAYOUT, str(file), str(file), f"--annotate={out}"]) == 1
    assert "give it one file" in capsys.readouterr().err
