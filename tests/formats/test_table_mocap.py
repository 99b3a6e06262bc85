"""Motion capture tables, in text and in workbooks. The numbers are made up."""

import io
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from skeljax.errors import SkeljaxError
from tests.formats.tabular import assert_read_or_refused, columns, parse, parse_all, waving
from tests.people import table

MARKERS = {"Neck": 2, "RShoulder": 8, "LShoulder": 4, "RHip": 16, "LHip": 12, "RAnkle": 18, "LAnkle": 14, "RWrist": 10}
POSES = waving(6)[:, list(MARKERS.values())].astype(float)
POSES[..., 1] -= POSES[..., 1].min() - 0.05  # on the floor
POSES[3, -1] = np.nan
Z_UP = POSES[..., [0, 2, 1]] * [1, -1, 1]  # a turn about x, which mirrors no one


def cells(pose):
    return ["" if np.isnan(value) else round(value, 6) for value in pose.ravel().tolist()]


def spread(names):
    return [cell for name in names for cell in (name, "", "")]


def trc(poses=POSES * 1000, unit="mm"):
    return [
        ["PathFileType", 4, "(X/Y/Z)", "a.trc"],
        ["DataRate", "CameraRate", "NumFrames", "NumMarkers", "Units"],
        [60, "", 60, len(poses), len(MARKERS), unit],
        ["Frame#", "Time", *spread(MARKERS)],
        ["", "", *columns(range(1, len(MARKERS) + 1), "XYZ", "{axis}{joint}")],
        [],
        *([at + 1, round(at / 60, 3), *cells(pose)] for at, pose in enumerate(poses)),
    ]


def vicon(subjects=("Ann",)):
    names = [f"{subject}:{marker}" for subject in subjects for marker in MARKERS] + ["Box:Corner", "*9"]
    return [
        ["Devices"],
        [1000],
        ["", "", "Plate - Force"],
        ["Frame", "Sub Frame", "Fx", "Fy", "Fz"],
        ["", "", "N", "N", "N"],
        *([1 + at // 10, at % 10, 1, 2, 3] for at in range(60)),
        [],
        ["Trajectories"],
        [100],
        ["", "", *spread(names)],
        ["Frame", "Sub Frame", *"XYZ" * len(names)],
        ["", "", *["mm"] * 3 * len(names)],
        *([at + 1, 0, *cells(pose * 1000) * len(subjects), 1, 2, 3] for at, pose in enumerate(Z_UP)),
        [],
        ["Model Outputs"],
        [100],
        [1, 0, 5],
    ]


def motive(space="Global"):
    """Bones with their rotation, and two markers."""
    items = [("Bone", f"Ann:{name}", ["Rotation"] * 4 + ["Position"] * 3, "XYZWXYZ") for name in MARKERS]
    items += [("Marker", name, ["Position"] * 3, "XYZ") for name in ("Ann:Top", "Unlabeled 1000")]
    facts = ["Capture Frame Rate", 240, "Export Frame Rate", 120, "Length Units", "Centimeters", "Coordinate Space"]
    return [
        ["Format Version", 1.23, "Take Name", "a", "Take Notes", "", *facts, space],
        [],
        ["", "Type", *(kind for kind, *_, axes in items for _ in axes)],
        ["", "Name", *(name for _, name, _, axes in items for _ in axes)],
        ["", "ID", *(at for at, (*_, axes) in enumerate(items) for _ in axes)],
        ["", "", *(measure for _, _, measures, _ in items for measure in measures)],
        ["Frame", "Time (Seconds)", *(axis for *_, axes in items for axis in axes)],
        *(
            [at, round(at / 120, 6), *(cell for point in pose for cell in [0, 0, 0, 1, *cells(point * 100)]), *range(6)]
            for at, pose in enumerate(POSES)
        ),
    ]


def workbook(**sheets):
    book, stream = pytest.importorskip("openpyxl").Workbook(), io.BytesIO()
    pytest.importorskip("python_calamine")
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([None if cell == "" else cell for cell in row])
    book.save(stream)
    return stream.getvalue()


SAVED = {
    "commas": lambda rows: parse(table(rows)),
    "tabs": lambda rows: parse(table(rows, "\t").replace("\n", "\r\n"), name="a.trc"),
    "without empty cells at the end": lambda rows: parse(
        "".join(line.rstrip(",") + "\n" for line in table(rows).split("\n"))
    ),
    "european": lambda rows: parse(table(rows, ";").replace(".", ",")),
    "workbook": lambda rows: parse(workbook(Notes=[["Ann waves"]], Data=rows), name="a.xlsx"),
    "workbook of text": lambda rows: parse(workbook(Data=[list(map(str, row)) for row in rows]), name="a.xlsx"),
}
FORMATS = {
    "trc": (trc(), 60),
    "trc with z up": (trc(Z_UP, "m"), 60),
    "vicon": (vicon(), 100),
    "motive": (motive(), 120),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("kind", FORMATS)
def test_rate_unit_up_axis_and_gaps(kind, saved):
    rows, fps = FORMATS[kind]
    recording = SAVED[saved](rows)
    assert (recording.fps, recording.times, recording.layout.joints[:2]) == (fps, None, ("neck", "right_shoulder"))
    assert_allclose(recording.joints[:, 0], POSES, atol=1e-5)


def test_vicons_subjects_are_bodies():
    recording = parse(table(vicon(("Ann", "Bob"))))
    assert_allclose(recording.joints, np.stack([POSES, POSES], 1), atol=1e-5)
    assert "left out: Box" in recording.read_as


def test_the_up_axis_can_be_stated():
    assert_allclose(parse(table(trc(Z_UP, "m")), up_axis="y").joints[:, 0], Z_UP, atol=1e-5)


def test_bones_in_local_coordinates_are_no_positions():
    assert parse(table(motive("Local"))).layout.joints == ("top",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table(vicon()[:60]), "no Trajectories"),
        (table(vicon()).replace("\n2,0,-", "\n2,0,x").replace("\n2,0,", "\n2,0,x"), "line 73: 'x"),
        (table(trc()).replace("60,,60", "0,,60"), "line 3: the frame rate is '0'"),
        (table(trc())[:-40], "line 12: .* cut off"),
        (table(trc()[:3]), "no row that begins with Frame#"),
    ],
    ids=range(5),
)
def test_damage_is_named(text, cause):
    with pytest.raises(SkeljaxError, match=cause):
        parse(text)


@given(st.sampled_from(list(FORMATS)), st.integers(0, 1500), st.integers(0, 200), st.text(',;\n"xX:.-019 ', max_size=4))
def test_any_damage_is_refused_in_our_own_words(kind, at, length, patch):
    text = table(FORMATS[kind][0])
    assert_read_or_refused(text[:at] + patch + text[at + length :])


def test_each_sheet_is_a_recording():
    header, rows = columns("kinect_v2"), waving(4).reshape(4, -1).tolist()
    first, second = parse_all(workbook(walk=[header, *rows], run=[header, *rows[:3]]), name="a.xlsx")
    assert [(each.info.name, len(each.joints)) for each in (first, second)] == [("a.xlsx#walk", 4), ("a.xlsx#run", 3)]
    sheets = {"Segment Velocity": [header, *rows[:3]], "Segment Position": [header, *rows]}
    assert len(parse(workbook(**sheets), name="a.xlsx").joints) == 4


def test_a_far_cell_is_refused_before_the_sheet_is_read():
    small, stream = zipfile.ZipFile(io.BytesIO(workbook(Data=[[1], [2]]))), io.BytesIO()
    with small, zipfile.ZipFile(stream, "w") as large:
        for name in small.namelist():
            large.writestr(name, small.read(name).replace(b'r="A2"', b'r="ZZ40000"'))
    with pytest.raises(SkeljaxError, match=r"28,080,000 cells .* over the limit"):
        parse(stream.getvalue(), name="a.xlsx")


def test_a_damaged_workbook():
    with pytest.raises(SkeljaxError, match="not a readable workbook"):
        parse(workbook(Data=trc())[:-200], name="a.xlsx")
