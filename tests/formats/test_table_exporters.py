"""Tables as pose estimators and their tutorials write them. The numbers are made up."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skeljax.errors import SkeljaxError
from skeljax.skeleton import load_layout
from tests.formats.tabular import advice, columns, parse, uniform, waving
from tests.people import table

IMAGE = np.float32([-1, -1])  # from an image's axes to ours
PIXELS = uniform(6, 17, 2, low=50, high=700)
KINECT = uniform(4, 25, 3, low=1, high=3)
PARTS = ["snout", "leftear", "rightear", "tailbase"]


def flat(values):
    return values.reshape(len(values), -1).tolist()


def with_channel(points, channel):
    return np.concatenate([points, np.broadcast_to(channel, points.shape[:-1])[..., None]], -1)


@pytest.mark.parametrize(
    "form",
    [
        "{joint}_{axis}",
        "{axis}_{joint}",
        "{joint}.{axis}",
        "{joint} {axis} (px)",
        "{joint}{axis}",
        "Ann:{joint}_{axis}",
    ],
)
@pytest.mark.parametrize("case", [str.lower, str.upper, str.title])
def test_ways_of_naming_a_column(form, case):
    recording = parse(table([map(case, columns("coco", "xy", form)), *flat(PIXELS)]))
    assert recording.layout == load_layout("coco")
    assert_array_equal(recording.joints[:, 0, :, :2], PIXELS * IMAGE)


def test_tf_pose_in_uneven_case_with_the_class_last():
    joints = "nose neck Rshoulder Relbow Rwrist LShoulder LElbow LWrist RHip RKnee RAnkle LHip LKnee LAnkle"
    joints += " REye LEye REar LEar"
    header, points = [*columns(joints.split(), "xy"), "class"], uniform(4, 18, 2)
    header[9] = "RWrist_y"
    recording = parse(table([header, *([*row, "wave"] for row in flat(points))]))
    assert (recording.layout.name, recording.info.label) == ("openpose_18", "wave")
    assert_array_equal(recording.joints[:, 0, :, :2], points * IMAGE)


@pytest.mark.parametrize("layout", [None, "coco"])
@pytest.mark.parametrize("signs", [(1, 1, 1), (-1, -1, 1)], ids=["y up", "y down"])
def test_depth_under_cocos_names_is_kept_upright(layout, signs):
    pose = waving()[:, [3, 3, 3, 3, 3, 4, 8, 5, 9, 6, 10, 12, 16, 13, 17, 14, 18]]
    assert_allclose(parse(table([columns("coco"), *flat(pose * signs)]), layout).joints[:, 0], pose, atol=1e-6)


def test_a_confidence_that_is_named_z():
    recording = parse(table([columns("coco"), *flat(with_channel(PIXELS, 0.75))]))
    assert recording.layout == load_layout("coco") and not recording.joints[..., 2].any()
    assert (recording.confidence == 0.75).all()


def test_a_confidence_is_not_taken_for_depth_by_position():
    text = table(flat(with_channel(uniform(4, 25, 2, low=50, high=700), 0.75)))
    (options,) = advice(text, "kinect_v2")
    assert (parse(text, **options).confidence == 0.75).all()


@pytest.mark.parametrize(
    ("name", "stated", "expected"),
    [
        *((name, [0.1, 0.5, 0.9, 1], [0.1, 0.5, 0.9, 1]) for name in ("c", "v", "Conf", "score", "likelihood", "prob")),
        ("visibility", [0.1, "", 1.1, 1], [0.1, 1, 1, 1]),
        ("confidence", [10, 50, 90, 100], [0.1, 0.5, 0.9, 1]),
        ("confidence", ["10%", "50%", "90%", "100%"], [0.1, 0.5, 0.9, 1]),
        ("CONFIDENCE_LEVEL", [0, 1, 2, 3], [0, 0.5, 1, 1]),
        ("TrackingState", [0, 1, 1, 0], [0, 0.5, 0.5, 0]),
        ("state", ["NotTracked", "Inferred", "Tracked", "TrackingState.Tracked"], [0, 0.5, 1, 1]),
        ("confidence", ["None", "Low", "K4ABT_JOINT_CONFIDENCE_MEDIUM", "High"], [0, 0.5, 1, 1]),
    ],
)
def test_confidences_of_every_spelling_and_scale(name, stated, expected):
    rows = [[cell for point in pose for cell in (*point, sure)] for pose, sure in zip(KINECT, stated, strict=True)]
    recording = parse(table([columns("kinect_v2", [*"xyz", name]), *rows]))
    assert_array_equal(recording.joints[:, 0], KINECT)
    assert_allclose(recording.confidence[:, 0].T, [expected] * 25, rtol=1e-6)


def test_a_visibility_that_was_never_filled_in():
    text = table([columns(range(21), "xyzv", "{axis}{joint}"), *flat(with_channel(uniform(3, 21, 3), 0))])
    assert parse(text, "mediapipe_hand").confidence is None


@pytest.mark.parametrize("animals", [[], ["individual1", "individual2"]])
def test_deeplabcut(animals):
    points = uniform(5, len(animals) or 1, 4, 2, low=50, high=700)
    owners = [(animal, part) for animal in animals or [""] for part in PARTS] + [("single", "corner")] * bool(animals)
    header = [
        ["scorer", *["DLC_resnet50"] * 3 * len(owners)],
        *[["individuals", *(animal for animal, _ in owners for _ in "xyl")]] * bool(animals),
        ["bodyparts", *(part for _, part in owners for _ in "xyl")],
        ["coords", *["x", "y", "likelihood"] * len(owners)],
    ]
    rows = [[at, *row, *[5, 5, 1] * bool(animals)] for at, row in enumerate(flat(with_channel(points, 0.5)))]
    recording = parse(table(header + rows))
    assert recording.layout.joints == ("snout", "left_ear", "right_ear", "tailbase")
    assert_array_equal(recording.joints[..., :2], points * IMAGE)
    assert (recording.confidence == 0.5).all()


def test_sleap():
    points = uniform(3, 4, 2, low=50, high=700)
    header = ["track", "frame_idx", "instance.score", *columns(list("ABCD"), ["x", "y", "score"], "{joint}.{axis}")]
    keys = [("track_0", 0), ("track_1", 0), ("track_1", 3)]
    rows = [[*key, 0.9, *row] for key, row in zip(keys, flat(with_channel(points, 0.5)), strict=True)]
    rows[2][3:6] = "", "", ""
    points[2, 0] = np.nan
    recording = parse(table([header, *rows]), fps=10)
    assert_array_equal(recording.joints[[0, 0, 1], [0, 1, 0], :, :2], points * IMAGE)
    assert [*recording.ids[0], recording.ids[1, 0]] == ["track_0", "track_1", "track_1"]
    assert_allclose(recording.times, [0, 0.3])
    assert (recording.confidence[0] == 0.5).all()


@pytest.mark.parametrize("axes", ["xy", "xyz"])
@pytest.mark.parametrize("shape", ["wide", "long", "long without frames", "bare"])
def test_mediapipes_numbered_landmarks_and_the_advice_for_them(axes, shape):
    points = uniform(3, 33, len(axes))
    rows = [[frame, joint, *point] for frame, pose in enumerate(points) for joint, point in enumerate(pose)]
    text = {
        "wide": table([columns(range(33), axes, "L{joint}_{axis}"), *flat(points)]),
        "long": table([["Frame", "LandmarkID", *axes.upper()], *rows]),
        "long without frames": table([["landmark", *axes], *(row[1:] for row in rows)]),
        "bare": table(flat(points)),
    }[shape]
    (options,) = advice(text)
    assert options == {"layout": "mediapipe_image", "image_size": "1280x720"}
    expected = points * np.float32([-1280, -720, 1280][: len(axes)])
    assert_allclose(parse(text, **options).joints[:, 0, :, : len(axes)], expected, rtol=1e-6)


def test_world_landmarks_are_advised_as_such():
    text = table([columns(range(33), "xyz", "{axis}{joint}"), *flat(uniform(3, 33, 3, low=-0.8))])
    assert advice(text) == [{"layout": "mediapipe_world"}]


def test_a_long_table_with_a_frame_in_which_no_one_is_seen():
    rows = [[frame, name, 5, 6] for frame in (0, 2) for name in PARTS]
    joints = parse(table([["frame", "bodypart", "x", "y"], *rows[:4], [1, "", "", ""], *rows[4:]])).joints
    assert np.isnan(joints[:, 0, :, 0]).tolist() == [[False] * 4, [True] * 4, [False] * 4]


@pytest.mark.parametrize("shape", ["columns", "rows", "joint rows"])
def test_two_hands_keep_their_places(shape):
    hands = uniform(3, 2, 21, 3)
    hands[1, 0] = np.nan
    seen = [(frame, side) for frame in range(3) for side in (1, 0) if (frame, side) != (1, 0)]
    sides = ["Left", "Right"]
    text = {
        "columns": [columns([f"{side}_{n}" for side in ("lh", "rh") for n in range(21)]), *flat(hands)],
        "rows": [
            ["frame", "handedness", *columns(range(21), "xyz", "{axis}{joint}")],
            *([frame, sides[side], *hands[frame, side].ravel()] for frame, side in seen),
        ],
        "joint rows": [
            ["frame", "hand", "landmark", *"xyz"],
            *([frame, sides[side], n, *hands[frame, side, n]] for frame, side in seen for n in range(21)),
        ],
    }[shape]
    recording = parse(table(text))
    assert recording.layout == load_layout("mediapipe_hands")
    assert_array_equal(recording.joints[:, 0], hands.reshape(3, 42, 3) * np.float32([-1, -1, 1]))


def test_the_pose_and_face_of_holistic():
    values = with_channel(uniform(2, 501, 3), np.where(np.arange(501) < 33, 0.5, 0))
    text = table(
        [["class", *columns(range(1, 502), "xyzv", "{axis}{joint}")], *(["Happy", *row] for row in flat(values))]
    )
    (options,) = advice(text)
    recording = parse(text, **options)
    assert np.isnan(recording.joints[0, 0, :, 0]).tolist() == [False] * 501 + [True] * 42
    assert recording.confidence[0, 0, :501].tolist() == [0.5] * 33 + [1] * 468


def test_the_hand_tutorials_table_needs_no_flags():
    hands = uniform(4, 21, 2, low=-0.9)
    hands[:, 0], hands[:, 8, 1] = 0, -1
    recording = parse(table([label, *row] for label, row in zip([2, 0, 0, 2], flat(hands), strict=True)))
    assert_array_equal(recording.joints[:, 0, :, :2], hands * IMAGE)
    assert [(each.start, each.end, each.info.label) for each in recording.segments] == [
        (0, 1, "2"),
        (1, 3, "0"),
        (3, 4, "2"),
    ]


@pytest.mark.parametrize("labels", [["sit", "stand"], [4, 7]])
@pytest.mark.parametrize("end", ["first", "last"])
@pytest.mark.parametrize("header", [False, True])
def test_the_class_beside_bare_columns(labels, end, header):
    points = uniform(12, 25, 3)
    rows = [[*range(75), "label"]] * header + [[*row, labels[at // 6]] for at, row in enumerate(flat(points))]
    recording = parse(table(row if end == "last" else row[-1:] + row[:-1] for row in rows), "kinect_v2")
    assert_array_equal(recording.joints[:, 0], points)
    assert [segment.info.label for segment in recording.segments] == list(map(str, labels))


@pytest.mark.parametrize(
    ("leading", "shape", "layout"),
    [
        (0, (25, 3), None),
        (2, (25, 3), None),
        (1, (25, 3), "kinect_v2"),
        (2, (25, 8), "kinect_v2"),
        (0, (50, 3), "kinect_v2"),
        (0, (20, 3), "kinect_v2"),
    ],
)
def test_all_advice_for_bare_columns_works(leading, shape, layout):
    values = uniform(4, *shape, low=2, high=3)
    text = table([*[at, at / 30][:leading], *row] for at, row in enumerate(flat(values)))
    offers = advice(text, layout)
    assert offers
    for options in offers:
        assert_array_equal(np.abs(parse(text, **options).joints[..., :2].ravel()), values[..., :2].ravel())


def test_advice_for_names_that_say_nothing():
    text = table([["frame", *(f"f{n}" for n in range(75))], *([at, *row] for at, row in enumerate(flat(KINECT)))])
    (options,) = advice(text, "kinect_v2")
    assert_array_equal(parse(text, **options).joints[:, 0], KINECT)


def test_advice_to_leave_out_the_layout():
    text = table([columns(PARTS, "xy"), *flat(PIXELS[:, :4])])
    with pytest.raises(SkeljaxError, match="no joint 'snout'; leave out --layout"):
        parse(text, "coco")
    assert len(parse(text).layout.joints) == 4


@pytest.mark.parametrize(
    ("cell", "delimiter"),
    [("{} {} {}", ";"), ("{} {} {}", ","), ('"[{}, {}, {}]"', ","), ("({}, {}, {})", "\t"), ("{},{},{}", ";")],
)
@pytest.mark.parametrize("header", [True, False])
def test_a_joint_in_each_cell(cell, delimiter, header):
    rows = [[*(cell.format(*point) for point in pose), 7] for pose in KINECT]
    rows[2][4], expected = "", KINECT.copy()
    expected[2, 4] = np.nan
    for count in (2, 4):  # without the gap, and with it
        text = table([load_layout("kinect_v2").joints] * header + rows[:count], delimiter)
        assert_array_equal(parse(text, None if header else "kinect_v2").joints[:, 0], expected[:count])


def test_a_whole_pose_in_one_cell():
    rows = [[at, f'"{pose.tolist()}"', "wave"] for at, pose in enumerate(KINECT)]
    recording = parse(table([["frame", "landmarks", "label"], *rows]), "kinect_v2")
    assert_array_equal(recording.joints[:, 0], KINECT)
    assert recording.info.label == "wave"


def test_ultralytics_to_csv():
    rows = [["name", "class", "confidence", "box", "track_id", "keypoints", "frame"]]
    for at, pose in enumerate(PIXELS):
        keypoints = {"x": pose[:, 0].tolist(), "y": pose[:, 1].tolist(), "visible": [0.5] * 17}
        box = {"x1": 1.0, "y1": 2.0, "x2": 3.0, "y2": 4.0}
        rows.append(["person", 0, 0.9, f'"{box}"', 1 + at % 2, f'"{keypoints}"', at // 2])
    recording = parse(table(rows))
    assert_array_equal(recording.joints[..., :2], PIXELS.reshape(3, 2, 17, 2) * IMAGE)
    assert recording.ids.tolist() == [[1, 2]] * 3 and recording.info.label == "" and (recording.confidence == 0.5).all()


@pytest.mark.parametrize("units", ["in a row", "in the names"])
def test_units(units):
    names, below = ["time", *columns("kinect_v2")], ["ms", *["mm"] * 75]
    header = [names, below] if units == "in a row" else [[f"{a} ({b})" for a, b in zip(names, below, strict=True)]]
    recording = parse(table([*header, *([at * 2, *row] for at, row in enumerate(flat(KINECT * 1000)))]))
    assert_allclose(recording.joints[:, 0], KINECT, rtol=1e-6)
    assert_allclose(recording.times, np.arange(4) * 0.002)


@pytest.mark.parametrize("repeated", [True, False])
def test_joints_and_axes_in_rows_of_their_own(repeated):
    joints = [joint if repeated or axis == "x" else "" for joint in load_layout("kinect_v2").joints for axis in "xyz"]
    header = [["", *joints], ["", *"xyz" * 25], ["frame", *[""] * 75]]  # as pandas writes two levels of columns
    recording = parse(table([*header, *([2 * at, *row] for at, row in enumerate(flat(KINECT)))]))
    assert_array_equal(recording.joints[:, 0], KINECT)
    assert_allclose(recording.times, np.arange(4) / 15)


def test_decimal_commas_after_many_empty_frames():
    rows = [[0] * 75] * 300 + [[f"{value:.4f}".replace(".", ",") for value in row] for row in flat(KINECT)]
    for text in (table([columns("kinect_v2"), *rows], ";"), table([columns("kinect_v2"), ["NA"] * 75, *rows], ";")):
        assert_array_equal(parse(text).joints[-4:, 0], KINECT)


@pytest.mark.parametrize("form", ["{axis}{joint}_coord", "marker_{joint}_{axis}", None])
def test_mediapipes_landmarks_in_pixels(form):
    points = uniform(3, 33, 2, low=50, high=700)
    text = table([columns(range(33), "xy", form), *flat(points)] if form else flat(points))
    (options,) = [{"layout": "mediapipe_image"}] if form and "marker" in form else advice(text)
    assert options == {"layout": "mediapipe_image"}
    assert_array_equal(parse(text, **options, image_size="1280x720").joints[:, 0, :, :2], points * IMAGE)


def test_advice_for_rows_that_do_not_name_their_joint():
    points = uniform(3, 33, 3)
    text = table([["Landmark_X", "Landmark_Y", "Landmark_Z"], *points.reshape(-1, 3)])
    (options,) = advice(text)
    assert_allclose(parse(text, **options).joints[:, 0], points * [-1280, -720, 1280], rtol=1e-6)


def test_sleaps_instances_side_by_side():
    header = columns([f"inst{at}.{part}" for at in (0, 1) for part in PARTS], "xy", "{joint}.{axis}")
    assert_array_equal(
        parse(table([header, *flat(PIXELS[:, :8])])).joints[..., :2], PIXELS[:, :8].reshape(6, 2, 4, 2) * IMAGE
    )


def test_whole_numbers_that_pandas_saved_as_floats():
    rows = [
        [float(frame), float(at), *point, 2.0] for frame, pose in enumerate(KINECT) for at, point in enumerate(pose)
    ]
    recording = parse(table([["frame", "joint", *"xyz", "label"], ["-", "", *"---", ""], *rows]), "kinect_v2")
    assert_array_equal(recording.joints[:, 0], KINECT)
    assert recording.info.label == "2"


def test_advice_for_one_column_too_many():
    text = table([at % 2, *row] for at, row in enumerate(flat(KINECT)))
    as_class, as_person, passed_over = (parse(text, **options) for options in advice(text, "kinect_v2"))
    assert [segment.info.label for segment in as_class.segments] == ["0", "1", "0", "1"]
    assert as_person.ids.tolist() == [[0, 1], [0, 1]]
    for recording in (as_class, as_person, passed_over):
        assert_array_equal(recording.joints.reshape(KINECT.shape), KINECT)
