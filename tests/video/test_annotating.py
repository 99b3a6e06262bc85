import dataclasses
import shutil

import av
import numpy as np
import pytest

import skeljax
from skeljax.cli.main import run as command
from skeljax.data import synthetic
from skeljax.detection.events import Event
from skeljax.formats.values import from_array
from skeljax.sources.opening import read_recording
from skeljax.workflows.annotating import annotate, event_captions
from tests.footage import joints_of, room


def frames_of(path):
    with av.open(path) as container:
        return np.array([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)], int)


def test_predict_draws_over_the_video_in_a_file_that_browsers_play(video_run, walk, tmp_path):
    out = tmp_path / "out.mp4"
    assert command(["predict", f"--run={video_run}", str(walk), f"--annotate={out}"]) == 0
    with av.open(out) as container:
        stream = container.streams.video[0]
        assert (stream.cctx.name, stream.cctx.pix_fmt, stream.frames, stream.average_rate) == (
            "h264",
            "yuv420p",
            15,
            30,
        )
    assert out.read_bytes().index(b"moov") < out.read_bytes().index(b"mdat")
    drawn = np.abs(frames_of(out)[0] - room((150, 120, 180)).resize((640, 480))).max(-1) > 60
    assert drawn[:30, :100].mean() > 0.5  # the label
    assert not drawn[40:, :200].any()
    for x, y in (2 * joints_of(150, 120, 180)).astype(int):
        assert drawn[y - 10 : y + 10, x - 10 : x + 10].any()


def test_plain_leaves_the_picture_out(walk, tmp_path):
    annotate(read_recording(walk), tmp_path / "out.mp4", lambda _: {}, plain=True)
    frames = frames_of(tmp_path / "out.mp4")
    is_drawn = np.abs(frames - frames[0, 0, 0]).max(-1) > 20
    assert 0.002 < is_drawn.mean() < 0.03


@pytest.mark.parametrize("names", [None, ("anna", "ben")])
def test_an_events_caption_follows_its_person_from_slot_to_slot(tmp_path, names):
    pose = synthetic.perform(23, 1)[0, 0]
    order = np.array([[0, 1], [0, 1], [1, 0], [1, 0]])
    recording = from_array(np.array([pose, pose + np.array([2, 0, 0])])[order], "kinect_v2")
    recording = dataclasses.replace(recording, ids=names and np.array(names, object)[order])
    event = Event("wave", 0.9, names[1] if names else 1, 1, 0.0, 0.0, 3, 0.1)
    annotate(recording, tmp_path / "with.mp4", event_captions([event]))
    annotate(recording, tmp_path / "without.mp4", event_captions([]))
    written = np.abs(frames_of(tmp_path / "with.mp4") - frames_of(tmp_path / "without.mp4")).max(-1) > 120
    assert written.any((1, 2)).tolist() == [False, True, True, False]
    rows, columns = np.nonzero(written.any(0))
    assert columns.max() < 320  # a clip's x runs to the left
    assert rows.min() > 40  # over the person, and not at the top


def test_detect_draws_a_skeleton_file_and_replaces_only_its_own_films(video_run, walk, tmp_path, capsys):
    skeljax.poses(walk, tmp_path)
    arguments = ["detect", f"--run={video_run}", f"{tmp_path}/walk.npz", f"--annotate={tmp_path}/out.mp4"]
    assert command(arguments) == command(arguments) == 0
    assert len(frames_of(tmp_path / "out.mp4")) == 15
    shutil.copy(walk, tmp_path / "out.mp4")
    assert command(arguments) == 1
    assert "skeljax did not write it" in capsys.readouterr().err
