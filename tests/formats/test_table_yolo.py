"""The text that Ultralytics YOLO saves. The numbers are made up."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skeljax.errors import SkeljaxError
from skeljax.formats.files import Files
from skeljax.formats.finding import find_recording
from skeljax.formats.options import ReadOptions
from skeljax.formats.reader import Reader
from skeljax.formats.tables.yolo import is_yolo_text
from tests.formats.tabular import parse, uniform
from tests.people import save, table

# Two people, side by side, in twelve frames.
POINTS = (
    uniform(17, 2, low=0.1, high=0.3) + np.array([[0, 0], [0.5, 0]])[:, None] + np.arange(12)[:, None, None, None] / 500
)
EXPECTED = POINTS * [-1280, -720]


def row(points, confidence=0.75, last=(), kind=0):
    low, high = points.min(0), points.max(0)
    values = points if confidence is None else np.c_[points, np.full(len(points), confidence)]
    return [f"{value:g}" for value in (kind, *(low + high) / 2, *high - low, *values.ravel(), *last)]


def read_folder(folder, frames, **options):
    for number, rows in frames.items():
        save(folder / f"cam2_{number}.txt", table(rows, " "))
    with Files() as files:
        return Reader.of(ReadOptions(image_size="1280x720", **options)).read(find_recording(folder, files), files)


@pytest.mark.parametrize("confidence", [0.75, None])
@pytest.mark.parametrize(("box_confidence", "tracked"), [([], False), ([0.9], False), ([], True), ([0.9], True)])
def test_a_file_for_each_frame(tmp_path, confidence, box_confidence, tracked):
    frames = {
        at + 1: [row(pose, confidence, box_confidence + [person + 1] * tracked) for person, pose in enumerate(poses)]
        for at, poses in enumerate(POINTS)
        if at not in (0, 4)
    }
    recording, expected = read_folder(tmp_path, frames), EXPECTED.copy()
    expected[[0, 4]] = np.nan
    assert_allclose(recording.joints[..., :2], expected, rtol=1e-4)
    assert recording.layout.name == "coco"
    assert recording.ids[1].tolist() == [1, 2] if tracked else recording.ids is None
    assert (recording.confidence[1] == 0.75).all() if confidence else recording.confidence is None


@pytest.mark.parametrize("tracked", [False, True])
def test_a_whole_video_in_one_file(tracked):
    text = table([row(pose, last=[at + 1] * tracked) for poses in POINTS for at, pose in enumerate(poses)], " ")
    assert not is_yolo_text(text.encode())
    assert_allclose(parse(text, name="a.txt", image_size="1280x720").joints[..., :2], EXPECTED, rtol=1e-4)


def test_one_image_is_one_frame():
    assert parse(table(map(row, POINTS[0]), " "), name="a.txt").joints.shape[:3] == (1, 2, 17)


def test_a_model_with_its_own_keypoints_and_classes(tmp_path):
    frames = {at + 1: [row(poses[0, :5], kind=at // 6)] for at, poses in enumerate(POINTS)}
    recording = read_folder(tmp_path, frames, label_column="0")
    assert_allclose(recording.joints[:, 0, :, :2], EXPECTED[:, 0, :5], rtol=1e-4)
    assert [(segment.end, segment.info.label) for segment in recording.segments] == [(6, "0"), (12, "1")]


def test_other_tables_are_not_taken_for_yolos():
    assert is_yolo_text(table(map(row, POINTS[0]), " ").encode())
    assert not is_yolo_text(table([[at, *values] for at, values in enumerate(uniform(3, 55))], " ").encode())
    assert not is_yolo_text(b"0 0.5 0.5 0.2 0.2\n")


def test_a_damaged_file_is_named_with_its_line(tmp_path):
    with pytest.raises(SkeljaxError, match=r"cam2_2\.txt: line 2: 30 cells, where 56 are expected"):
        read_folder(tmp_path, {1: [row(POINTS[0, 0])], 2: [row(POINTS[1, 0]), row(POINTS[1, 1])[:30]]})
