"""Several people, clips and clocks in one table."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import skeljax
from skeljax.errors import SkeljaxError
from tests.formats.tabular import advice, columns, parse, parse_all, uniform, waving
from tests.people import save, table

HEADER = columns("kinect_v2")
WAVER = waving()
STANDER = np.broadcast_to(WAVER[0] + np.float32([2, 0, 0]), WAVER.shape)
BOTH = np.stack([WAVER, STANDER], 1)
TIMES = np.arange(len(WAVER)) / 30


def rows_of(leading, people=BOTH):
    """A row for each person in each frame, after the cells that `leading(frame, person)` gives."""
    return [[*leading(f, p), *pose.ravel()] for f, poses in enumerate(people) for p, pose in enumerate(poses)]


CLOCKS = {
    "none": ([], lambda frame, person: []),
    "frame": (["frame"], lambda frame, person: [frame]),
    "image": (["image"], lambda frame, person: [f"{frame}.jpg"]),
    "named frames": (["frame"], lambda frame, person: [f"frame_{frame}.jpg"]),
    "row counter": ([""], lambda frame, person: [2 * frame + person]),
    "time": (["time_ms"], lambda frame, person: [frame * 100 / 3]),
    "a stamp for each row": (["time"], lambda frame, person: [frame / 30 + person / 1000]),
    "whole seconds": (["time"], lambda frame, person: [frame // 10]),
    "frozen": (["time"], lambda frame, person: [7]),
}


@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize("name", [None, "id", "who", "subject", "track_id"])
def test_two_people_under_any_id_or_none(clock, name):
    names, stamps = CLOCKS[clock]
    rows = rows_of(lambda frame, person: stamps(frame, person) + [["ann", "bob"][person]] * bool(name))
    recording = parse(table([names + [name] * bool(name) + HEADER, *rows]))
    assert_allclose(recording.joints, BOTH, atol=1e-6)
    assert recording.ids is None if name is None else recording.ids.tolist() == [["ann", "bob"]] * len(BOTH)


def test_someone_who_passes_by_in_a_table_without_ids():
    people = [poses[: 1 + (10 <= frame < 25)] for frame, poses in enumerate(BOTH)]
    joints = parse(table([HEADER, *rows_of(lambda *_: [], people)])).joints
    assert_allclose(joints[:, 0], WAVER, atol=1e-6)
    assert np.flatnonzero(~np.isnan(joints[:, 1, 0, 0])).tolist() == list(range(10, 25))


def test_other_columns_are_not_taken_for_ids():
    rows = rows_of(lambda frame, _: [frame, frame % 2, frame // 9], WAVER[:, None])
    recording = parse(table([["id", "flag", "phase", *HEADER], *rows]))
    assert recording.ids is None and recording.joints.shape[:2] == (len(WAVER), 1)


def test_single_poses_of_alternating_classes_are_not_people():
    recording = parse(table([["label", *HEADER], *rows_of(lambda _, person: ["ab"[person]])]))
    assert recording.joints.shape[:2] == (2 * len(BOTH), 1) and len(recording.segments) == 2 * len(BOTH)


def test_rows_can_be_said_to_be_frames():
    assert parse(table([HEADER, *rows_of(lambda *_: [])]), rows="frames").joints.shape[:2] == (2 * len(BOTH), 1)


def test_ids_that_a_float_would_merge():
    ids = parse(table([["frame", "BodyID", *HEADER], *rows_of(lambda frame, person: [frame, 2**56 + person])])).ids
    assert ids[0].tolist() == [2**56, 2**56 + 1]


@pytest.mark.parametrize("clock", ["frame", "time"])
def test_a_table_sorted_by_person(clock):
    rows = rows_of(lambda frame, person: [person, frame / 30 if clock == "time" else frame])
    assert_allclose(parse(table([["person", clock, *HEADER], *sorted(rows)])).joints, BOTH, atol=1e-6)


def test_advice_for_a_table_sorted_by_an_unknown_column():
    text = table([["who", "frame", *HEADER], *sorted(rows_of(lambda frame, person: [person, frame]))])
    (options,) = advice(text)
    assert_allclose(parse(text, **options).joints, BOTH, atol=1e-6)


@pytest.mark.parametrize("name", ["person", "comment"])
def test_each_person_keeps_their_label(tmp_path, name):
    rows = rows_of(lambda frame, at: [frame, at if name == "person" else "", ["standing", "waving"][at]], BOTH[:, ::-1])
    clips = skeljax.open_data(save(tmp_path / "a.csv", table([["frame", name, "label", *HEADER], *rows])))
    actors = {clip.info.label: clip.joints[:, 0] for clip in clips}
    assert_allclose(actors["waving"], WAVER, atol=1e-4)
    assert_allclose(actors["standing"], STANDER, atol=1e-4)


@pytest.mark.parametrize(
    "names", [["video", "frame", "label"], ["video", "other", "label"], ["other", "frame", "label"]]
)
def test_several_clips_in_one_table(names):
    takes = [("a.mp4", "wave", WAVER), ("b.mp4", "wave", WAVER[5:]), ("c.mp4", "stand", STANDER)]
    rows = [[video, at, label, *pose.ravel()] for video, label, poses in takes for at, pose in enumerate(poses)]
    recordings = parse_all(table([names + HEADER, *rows]))
    assert len({recording.info.name for recording in recordings}) == 3
    for recording, (_, label, poses) in zip(recordings, takes, strict=True):
        assert recording.info.label == label
        assert_allclose(recording.joints[:, 0], poses, atol=1e-6)


def test_a_column_of_subjects_parts_recordings():
    rows = [[subject, *pose.ravel()] for subject in ("ann", "bob") for pose in WAVER]
    assert [recording.info.subject for recording in parse_all(table([["subject", *HEADER], *rows]))] == ["ann", "bob"]


@pytest.mark.parametrize(
    ("name", "stamps"),
    [
        ("ts", 1.7e12 + TIMES * 1000),
        ("Time", np.where(TIMES, 600 + TIMES, 0)),
        ("RelativeTime", 5e11 + TIMES * 1e7),
        ("time", ["" if at == 3 else time for at, time in enumerate(TIMES)]),
    ],
)
def test_clocks(name, stamps):
    rows = rows_of(lambda frame, _: [stamps[frame]], WAVER[:, None])
    assert_allclose(parse(table([[name, *HEADER], *rows])).times, TIMES, atol=1e-5)


def test_whole_seconds_are_not_people():
    rows = [[at // 30, *pose.ravel()] for at, pose in enumerate(uniform(120, 25, 3))]
    assert_allclose(parse(table([["time", *HEADER], *rows])).times, np.arange(120) / 30)


def test_advice_for_ticks_at_60_hz():
    text = table([["time", *HEADER], *rows_of(lambda frame, _: [round(frame * 1e7 / 60)], WAVER[:, None])])
    assert [round(1 / parse(text, **options).times[1]) for options in advice(text)] == [6, 60]


def test_a_stamp_that_is_no_time_is_named():
    rows = rows_of(lambda frame, _: ["soon" if frame == 2 else frame / 30], WAVER[:, None])
    with pytest.raises(SkeljaxError, match="line 4: 'soon' is not a time"):
        parse(table([["time", *HEADER], *rows]))


def test_a_joint_in_each_row_of_two_people_without_ids():
    rows = [[f, j, *point] for f, poses in enumerate(BOTH[:3]) for pose in poses for j, point in enumerate(pose)]
    joints = parse(table([["frame", "joint", "x", "y", "z"], *rows]), "kinect_v2").joints
    assert_array_equal(joints, BOTH[:3].astype(np.float32))


def test_photographs_stay_single_poses_where_a_few_have_two_people():
    rows = [[f"{at - (at == 7)}.jpg", "tree", *pose.ravel()] for at, pose in enumerate(uniform(30, 25, 3))]
    assert parse(table([["image_name", "label", *HEADER], *rows])).joints.shape[:2] == (30, 1)
