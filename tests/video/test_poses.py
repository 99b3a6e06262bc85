"""Videos as sources, the `poses` command, and the cache. The footage is synthetic."""

import itertools
import shutil
import threading
import tracemalloc
import types
import zipfile

import numpy as np
import pytest

import skeljax
from skeljax.cli.main import run as command
from skeljax.video import caching
from skeljax.video.poses import write_poses
from tests.footage import PLACES, joints_of, room, write_video


@pytest.fixture
def estimated(monkeypatch, tmp_path):
    """An empty cache, and a list that grows with each video that is estimated."""
    monkeypatch.setenv("SKELJAX_CACHE", str(tmp_path / "cache"))
    calls, estimate = [], caching.estimate
    monkeypatch.setattr(caching, "estimate", lambda *arguments: calls.append(1) or estimate(*arguments))
    return calls


def place(source, *paths):
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, path)


def test_poses_writes_every_frame_and_reads_as_the_video_does(walk, tmp_path):
    place(walk, tmp_path / "in/walk/a.MP4", tmp_path / "in/stay/b.mp4", tmp_path / "in/stay/b.mov")
    written, skipped = skeljax.poses(tmp_path / "in", tmp_path / "out")
    names = [path.relative_to(tmp_path / "out").as_posix() for path in written]
    assert (names, skipped) == (["stay/b.mov.npz", "stay/b.mp4.npz", "walk/a.npz"], [])
    with np.load(written[-1]) as poses:
        assert (poses["joints"].shape, poses["confidence"].shape) == ((15, 1, 33, 3), (15, 1, 33))
        np.testing.assert_allclose(poses["times"], np.arange(15) / 30)
        drawn = [joints_of(150 + frame, 120, 180) for frame in range(15)]
        assert np.abs(poses["joints"][:, 0, list(PLACES), :2] * (320, 240) - drawn).mean() < 4
    from_file, from_video = skeljax.read(written[-1], image_size="10x90"), skeljax.read(walk, fps=5, layout="coco")
    np.testing.assert_array_equal(from_file.joints, from_video.joints)
    assert (from_file.fps, from_video.fps, from_video.layout.name) == (30, 30, "mediapipe_image")


def test_videos_and_landmark_files_mix_in_folders_zips_and_manifests(walk, tmp_path):
    place(walk, tmp_path / "data/walk/a.mp4")
    skeljax.poses(walk, tmp_path / "data/stay")
    assert skeljax.open_data(tmp_path / "data").classes == ("stay", "walk")
    with zipfile.ZipFile(tmp_path / "data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(walk, "a.mp4")
        archive.writestr("manifest.csv", "path,label,start_seconds,end_seconds\na.mp4,step,0.1,0.4\n")
    np.testing.assert_array_equal(skeljax.open_data(tmp_path / "data.zip")[0].joints, skeljax.read(walk).joints[3:12])


def test_a_run_from_videos_serves_another_size_shape_and_rate(video_run, tmp_path):
    size, times = (720, 1280), np.arange(12) / 60
    paths = [
        write_video(tmp_path / f"{turn}.mov", [room((360, 700, 560, turn), size=size)] * 12, times) for turn in (0, 85)
    ]
    assert [prediction.label for prediction in skeljax.load(video_run).predict(paths)] == ["stand", "lie"]


def test_poses_are_estimated_once_for_a_content_and_a_setting(weights, tmp_path, estimated):
    path = write_video(tmp_path / "a.mp4", [room((150, 120, 180))])
    skeljax.read(path)
    skeljax.poses(path.rename(tmp_path / "b.mp4"), tmp_path / "out")
    assert len(estimated) == 1
    skeljax.read(path := tmp_path / "b.mp4", max_people=1)
    skeljax.read(write_video(path, [room((100, 120, 180))]), max_people=1)
    shutil.copytree(weights, tmp_path / "other")
    with (tmp_path / "other/pose_detection.tflite").open("ab") as file:
        file.write(bytes(4))
    skeljax.read(path, max_people=1, pose_model=str(tmp_path / "other"))
    assert len(estimated) == 4


def test_an_interruption_keeps_the_videos_that_are_finished(walk, tmp_path, estimated, monkeypatch):
    write_video(tmp_path / "a.mp4", [room((150, 120, 180))])
    place(walk, tmp_path / "b.mp4")
    estimate, began = caching.estimate, threading.Event()

    def endless_after_first(source, estimator, progress):
        if source.seconds < 0.1:
            return estimate(source, estimator, progress)
        began.set()
        return ((progress(0) or 0, {}) for _ in itertools.count())

    def interrupt(*_):
        began.wait(30)
        raise KeyboardInterrupt

    monkeypatch.setattr(caching, "estimate", endless_after_first)
    monkeypatch.setattr(shutil, "copyfile", interrupt)
    assert command(["poses", str(tmp_path / "a.mp4"), str(tmp_path / "b.mp4"), f"--out={tmp_path}/out"]) == 130
    assert len(list((tmp_path / "cache/poses").iterdir())) == 1
    skeljax.read(tmp_path / "a.mp4")
    assert len(estimated) == 1


def test_bad_videos_are_named_and_the_rest_go_on(walk, tmp_path, capsys, caplog):
    place(walk, tmp_path / "in/good.mp4")
    write_video(tmp_path / "in/nobody.mp4", [room()] * 2)
    cut = write_video(tmp_path / "in/cut.mp4", [room((150 + 2 * i, 120, 180)) for i in range(9)], movflags="faststart")
    cut.write_bytes(cut.read_bytes()[:-200])
    (tmp_path / "in/empty.mp4").touch()
    (tmp_path / "in/text.mov").write_text("not a video")
    assert command(["poses", str(tmp_path / "in"), f"--out={tmp_path}/out"]) == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["cut.npz", "good.npz"]
    errors, skipped = capsys.readouterr().err, dict(skeljax.open_data(tmp_path / "in").skipped)
    for name, reason in {"empty.mp4": "empty", "nobody.mp4": "no person", "text.mov": "not a video"}.items():
        assert reason in skipped[name]
        assert f"{name}: {skipped[name]}" in errors
    assert sum("cut.mp4" in message and "cut short" in message for message in caplog.messages) == 2


def test_poses_replaces_nothing_of_the_users(walk, tmp_path):
    np.savez(tmp_path / "walk.npz", mine=1)
    with pytest.raises(skeljax.SkeljaxError, match="skeljax did not write it"):
        skeljax.poses(walk, tmp_path)
    place(walk, tmp_path / "other/walk.mp4")
    with pytest.raises(skeljax.SkeljaxError, match="would both be"):
        skeljax.poses([walk, tmp_path / "other/walk.mp4"], tmp_path / "out")
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists/manifest.csv").write_text("path,label\n../other/walk.mp4,a\n")
    assert (
        tmp_path / "out" in skeljax.poses(tmp_path / "lists/manifest.csv", tmp_path / "out").files[0].resolve().parents
    )


def test_without_the_extra_one_line_says_what_to_install(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("skeljax.extras.find_spec", lambda name: None)
    for name in ("a.mp4", "b.mp4"):
        (tmp_path / name).write_bytes(b"any")
    assert command(["inspect", str(tmp_path)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "skeljax[video]" in line


def test_people_keep_their_slots_and_memory_stays_flat(tmp_path):
    source, count = types.SimpleNamespace(size=(4, 3), damage=""), 20_000
    pose = np.ones((33, 4))
    people = [{1: pose}, {2: 2 * pose, 1: pose}, {2: 2 * pose}, {3: 3 * pose, 2: 2 * pose}, {}]
    tracemalloc.start()
    write_poses(tmp_path / "a.npz", source, ((frame / 30, people[frame % 5]) for frame in range(count)), 4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    with np.load(tmp_path / "a.npz") as poses:
        assert poses["confidence"][-5:, :, 0].tolist() == [[1, 0], [1, 2], [0, 2], [3, 2], [0, 0]]
        assert peak < poses["joints"].nbytes / 2
