import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skeljax.errors import SkeljaxError
from skeljax.formats.options import ReadOptions
from skeljax.skeleton import load_layout
from skeljax.sources.opening import open_data
from tests.formats import tabular
from tests.people import KINECT, noise, save, table

JOINTS = noise(4, 25, 3)
HEADER = [f"{joint}_{axis}" for joint in KINECT.joints for axis in "xyz"]
ROWS = JOINTS.reshape(4, -1).tolist()
TEXT = table([HEADER, *ROWS])


def parse(text, layout="kinect_v2", **options):
    return tabular.parse(text, layout, **options)


def with_column(name, values):
    return table([[name, *HEADER], *([value, *row] for value, row in zip(values, ROWS, strict=True))])


SAVED = {
    "european": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", "  "),
    "spaces after commas": lambda text: text.replace(",", ", "),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "empty rows": lambda text: text.replace("\n", "\n,,,\n\n"),
    "title": lambda text: "Session 3; take 2, left camera\n\n" + text,
    "title from a spreadsheet": lambda text: "Session 3" + "," * 74 + "\n" + text,
    "quoted": lambda text: "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines()),
    "closing delimiter": lambda text: text.replace("\n", ",\n"),
    "capitals": str.upper,
}


@pytest.mark.parametrize("text", [TEXT, table(ROWS)], ids=["header", "bare"])
@pytest.mark.parametrize("form", SAVED)
def test_tables_as_people_save_them(text, form):
    assert_array_equal(parse(SAVED[form](text)).joints[:, 0], JOINTS)


@given(st.permutations(range(75)))
def test_columns_are_matched_in_any_order(order):
    assert_array_equal(parse(table(np.array([HEADER, *ROWS])[:, order]), None).joints[:, 0], JOINTS)


def test_kinect_sdk_names():
    text = TEXT.replace("pelvis_", "SpineBase.").replace("left_hand_tip_", "HandTipLeft").replace("right_hip", "RHip")
    text = text.replace("Leftx", "LeftX").replace("Lefty", "LeftY").replace("Leftz", "LeftZ")
    assert_array_equal(parse(text.replace(",spine_x", ",SpineMid X (m)")).joints[:, 0], JOINTS)


def test_azure_export_with_a_row_for_each_body():
    names = [name.upper() for name in load_layout("azure_kinect").joints]
    names[1], names[2], names[9] = "SPINE_NAVEL", "SPINE_CHEST", "HANDTIP_LEFT"
    header = ["BodyID", "Time", *(f"{name}_{v}" for name in names for v in ("X", "Y", "Z", "CONFIDENCE")), "ANGLE"]
    values = noise(4, 32, 4)
    keys = [(1, 0), (2, 0), (2, 33333), (1, 100000)]
    recording = parse(table([header, *([*k, *v.ravel(), 9] for k, v in zip(keys, values, strict=True))]), None)
    assert_allclose(recording.times, [0, 0.033333, 0.1])
    assert [recording.ids[0].tolist(), *recording.ids[1:, 0]] == [[1, 2], 2, 1]
    assert_allclose(recording.joints[[0, 0, 1, 2], [0, 1, 0, 0]], values[..., :3] * [-1e-3, -1e-3, 1e-3], rtol=1e-6)


def test_numbered_landmarks_with_a_class_in_each_row(tmp_path):
    values, labels = noise(5, 33, 4), ["up", "up", "", "down", "down"]
    values[..., 3] = 0.9
    header = ["class", *(f"{axis}{n}" for n in range(1, 34) for axis in "xyzv")]
    text = table([header, *([label, *row.ravel()] for label, row in zip(labels, values, strict=True))])
    dataset = open_data([save(tmp_path / "a.csv", text)], ReadOptions("mediapipe_world"))
    assert [(info.name, info.label) for info in dataset.infos] == [("a.csv#0-2", "up"), ("a.csv#3-5", "down")]
    assert_array_equal(dataset[1].joints[:, 0], values[3:, :, :3] * [-1, -1, 1])
    with pytest.raises(SkeljaxError, match="numbered 1 to 33, and layout kinect_v2 has 25"):
        parse(text)


def test_a_subset_of_the_joints_and_other_vectors():
    header = ["head_x", "head_y", "head_z", "head_orientation_x", "head_qx"]
    recording = parse(table([header, [1, 2, 3, 4, 5]]))
    assert recording.joints[0, 0, 3].tolist() == [1, 2, 3]
    assert np.isnan(recording.joints).sum() == 72 and "absent: pelvis, spine, neck, left_shoulder" in recording.read_as


def test_two_people_in_one_row():
    header = [f"p{number}_{name}" for number in (1, 2) for name in HEADER]
    assert_array_equal(parse(table([header, ROWS[0] + ROWS[1]])).joints[0], JOINTS[:2])


@pytest.mark.parametrize("names", [KINECT.joints, range(25), range(1, 26)])
def test_a_joint_in_each_row(names):
    rows = [[frame // 2, frame % 2, name, *JOINTS[frame, j]] for j, name in enumerate(names) for frame in range(4)]
    recording = parse(table([["frame", "person", "joint", "x", "y", "z"], *rows]))
    assert_array_equal(recording.joints, JOINTS.reshape(2, 2, 25, 3))


@given(st.integers(1, 3), st.integers(1, 2), st.sampled_from([3, 4, 8]), st.integers(0, 2), st.integers(1, 3))
def test_bare_rows_of_frames_bodies_or_joints(frames, bodies, values, leading, axes_in_a_row):
    array = noise(frames, bodies, 25, values)
    rows = [["id"] * leading + row for row in array.reshape(-1, np.prod(array.shape[-axes_in_a_row:])).tolist()]
    recording = parse(table(rows, " "), leading_columns=leading, values_per_joint=values, bodies=bodies)
    assert_array_equal(recording.joints, array[..., :3])


def test_the_header_that_pandas_gives_is_no_frame():
    assert_array_equal(parse(table([range(75), *ROWS])).joints[:, 0], JOINTS)
    assert_array_equal(parse(table([range(76), *([9, *row] for row in ROWS)]), leading_columns=1).joints[:, 0], JOINTS)


@pytest.mark.parametrize(
    ("name", "values", "options"),
    [
        ("time", [5, 5.1, 5.2, 5.4], {}),
        ("Timestamp", [1700000000000 + step for step in (0, 100, 200, 400)], {}),
        ("device_time (us)", [0, 1e5, 2e5, 4e5], {}),
        ("frame", [7, 8, 9, 11], {"fps": 10}),
        ("clock", [0, 1e6, 2e6, 4e6], {"time_column": "clock", "time_unit": "ticks"}),
        ("time", ["9:59:59.9", "10:00:00.0", "10:00:00.1", "10:00:00.3"], {}),
        ("time", [f"2024-05-01T10:00:00.{tenth}" for tenth in (0, 1, 2, 4)], {}),
    ],
)
def test_time_columns(name, values, options):
    assert_allclose(parse(with_column(name, values), **options).times, [0, 0.1, 0.2, 0.4], atol=1e-6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (with_column("time", [0, 1, 2, 3]), "--time_unit"),
        (with_column("time", [0, 0.2, 0.1, 0.3]), "line 4: time goes backwards"),
        (TEXT[:-40], "line 5: .* cut off"),
        (TEXT.replace("head_", "skull_"), "no joint 'skull'"),
        (TEXT.replace("head_x", "neck_x"), "both mean"),
        (TEXT.replace("head_z", "other"), "no column for z of 'head'"),
        (TEXT.replace(str(ROWS[1][0]), '"1,234.5"'), "is not a plain number"),
        (table([[f"f{n}" for n in range(75)], *ROWS]), "--leading_columns"),
        (table([[0, *row] for row in ROWS]), "76 columns"),
        (table([[*row, ""] for row in JOINTS.reshape(-1, 3)[:-1]]), "99 rows are not whole frames"),
        (TEXT.encode("utf-16-le").decode(), "UTF-8"),
        (table([HEADER]), "no rows"),
        (table([HEADER, ["-120", "845", "2,310"] * 25], ";"), "fraction or thousands"),
    ],
    ids=range(13),
)
def test_what_is_wrong_or_ambiguous_is_named(text, cause):
    with pytest.raises(SkeljaxError, match=cause):
        parse(text)


@given(st.integers(0, 2500), st.integers(0, 9), st.text(',;\t\n"x.-e019 ', max_size=5))
def test_damage_raises_nothing_else(at, length, patch):
    text = with_column("time", [0, 0.1, 0.2, 0.3])
    tabular.assert_read_or_refused(text[:at] + patch + text[at + length :], "kinect_v2")
