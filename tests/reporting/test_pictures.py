import numpy as np
import pytest
from PIL import Image, ImageColor, ImageSequence

from skeljax.data.synthetic import perform
from skeljax.files import SIGNATURE
from skeljax.reporting import write_animation, write_timeline
from skeljax.reporting.charts import learning_curves
from skeljax.reporting.poses import pose_strips
from skeljax.reporting.style import BLUE, ORANGE
from skeljax.reporting.timeline import label_colours
from skeljax.skeleton import Clip, Layout, load_layout

KINECT = load_layout("kinect_v2")


def pixels_of(colour, picture):
    """The rows and the columns at which a picture has this colour."""
    return np.nonzero(np.abs(np.asarray(picture.convert("RGB"), int) - ImageColor.getrgb(colour)).max(axis=-1) < 15)


@pytest.mark.parametrize("unit", [1, 1000])
def test_someone_facing_the_camera_waves_their_right_hand_at_the_top_left(tmp_path, unit):
    joints = perform(23, 1, camera=2) * unit
    write_animation(tmp_path / "clip.gif", Clip(joints, KINECT))
    with Image.open(tmp_path / "clip.gif") as gif:
        seconds = sum(frame.info["duration"] for frame in ImageSequence.Iterator(gif)) / 1000
        gif.seek(gif.n_frames // 2)
        front = gif.crop((0, 0, gif.width // 2, gif.height * 0.85))
    (left_rows, left_columns), (right_rows, right_columns) = pixels_of(BLUE, front), pixels_of(ORANGE, front)
    assert right_columns.mean() < left_columns.mean() - 10
    assert right_rows.min() < left_rows.min() - 20
    assert seconds == pytest.approx(len(joints) / 30, rel=0.1)


def test_an_animation_of_a_long_recording_is_bounded(tmp_path):
    joints = np.random.default_rng(0).random((100_000, 1, 2, 3), np.float32)
    write_animation(tmp_path / "clip.gif", Clip(joints, Layout("stick", ("a", "b"), (-1, 0), "xy"), fps=2))
    with Image.open(tmp_path / "clip.gif") as gif:
        assert gif.n_frames == 30


def test_one_joint_in_one_frame_can_be_drawn_and_pictures_are_signed(tmp_path):
    clip = Clip(np.ones((1, 1, 1, 3), np.float32), Layout("dot", ("a",), (-1,)))
    write_animation(tmp_path / "clip.gif", clip)
    pose_strips([clip]).save(tmp_path / "clip.png")
    assert [path.read_bytes()[:4] for path in sorted(tmp_path.iterdir())] == [b"GIF8", b"\x89PNG"]
    assert all(SIGNATURE.encode() in path.read_bytes() for path in tmp_path.iterdir())


def test_a_timeline_draws_found_under_true_and_to_scale(tmp_path):
    timelines = [{"name": "hall", "seconds": 60, "true": [[20, 40, "fall"]], "found": [[30, 60, "sit", 31]]}]
    write_timeline(tmp_path / "timeline.png", timelines)
    with Image.open(tmp_path / "timeline.png") as picture:
        lanes = picture.crop((0, 0, picture.width, picture.height // 2))
    true, found = (np.array(pixels_of(colour, lanes)) for colour in label_colours(timelines).values())
    (true_row, true_middle), (found_row, found_middle) = np.median(true, axis=1), np.median(found, axis=1)
    assert true_row < found_row
    assert (found_middle - true_middle) / np.ptp(true[1]) == pytest.approx(15 / 20, abs=0.02)


@pytest.mark.parametrize("timelines", [[], [{"name": "", "seconds": 0, "true": [], "found": []}] * 100])
def test_a_timeline_of_nothing_is_still_a_small_picture(tmp_path, timelines):
    write_timeline(tmp_path / "timeline.png", timelines)
    with Image.open(tmp_path / "timeline.png") as picture:
        assert max(picture.size) < 2500


def test_a_curve_lies_where_its_values_say():
    rising, flat = {"loss": [1, 1], "accuracy": [0, 1]}, {"loss": [1, 1], "accuracy": [0.25, 0.25]}
    picture = learning_curves(
        {"": {"train": {"step": [0, 9], **rising}, "validation": {"step": [0, 9], **flat}}}
    ).image()
    accuracy = picture.crop((0, 0, picture.width // 2, picture.height * 0.87))  # without the legend
    (rows, columns), (flat_rows, _) = pixels_of(BLUE, accuracy), pixels_of(ORANGE, accuracy)
    assert np.corrcoef(rows, columns)[0, 1] < -0.99
    assert (rows.max() - np.median(flat_rows)) / np.ptp(rows) == pytest.approx(0.25, abs=0.02)
