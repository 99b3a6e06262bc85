"""Motion capture: BVH and C3D. And SLEAP's HDF5, which names its joints as they do."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from skeljax.errors import SkeljaxError
from tests.formats import writers
from tests.formats.writers import parse
from tests.people import KINECT, noise, person

OFFSETS = [[0, 0, 0], [0, 20, 0], [10, 5, 0], [0, 9, 4], [-3, -30, 1]]
PARENTS = [-1, 0, 1, 2, 0]
ANGLES = 5 * noise(4, 18) - 160
TEXT = writers.bvh(OFFSETS, ["ZXY"] * 5, ANGLES, parents=PARENTS)
NAMES = [joint.title().replace("_", "") for joint in KINECT.joints[:20]]
STANDING = person(6)[:, :20] + [0, 1, 0]
Z_UP = STANDING[..., [0, 2, 1]] * [1, -1, 1]


def joints_of(text, name="a.bvh", **options):
    return parse(name, text, **options)[0].joints[:, 0]


def by_name(recording, body=0):
    return recording.joints[:, body, [recording.layout.joints.index(joint) for joint in KINECT.joints[:20]]]


@given(st.lists(st.permutations("XYZ").map("".join), min_size=5, max_size=5))
def test_forward_kinematics_in_any_order_agree_with_scipy(orders):
    (recording,) = parse("a.bvh", writers.bvh(OFFSETS, orders, ANGLES, parents=PARENTS), up_axis="y")
    places, rotations = {}, {-1: Rotation.identity()}
    for joint, parent in enumerate(PARENTS):
        places[joint] = places[parent] + rotations[parent].apply(OFFSETS[joint]) if joint else ANGLES[:, :3]
        own = Rotation.from_euler(orders[joint], ANGLES[:, 3 + 3 * joint : 6 + 3 * joint], degrees=True)
        rotations[joint] = rotations[parent] * own
    assert_allclose(recording.joints[:, 0], np.stack(list(places.values()), 1), atol=1e-3)
    assert (recording.fps, recording.layout.parents) == (60, tuple(PARENTS))


@pytest.mark.parametrize("move", [OFFSETS[1], [0, 0, 0]], ids=["in place of the offset", "added to it"])
def test_position_channels_of_a_child(move):
    table = np.insert(ANGLES, [6, 6, 6], move, 1)
    text = writers.bvh(OFFSETS, ["ZXY"] * 5, table, parents=PARENTS)
    text = text.replace("CHANNELS 3", "CHANNELS 6 Xposition Yposition Zposition", 1)
    assert_allclose(joints_of(text), joints_of(TEXT), atol=1e-3)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" ", "\t").replace("\n", " \n\n"),
        lambda text: text.replace("\n{", " {").replace("link", "Bip01 link "),
        str.lower,
    ],
)
def test_bvh_as_tools_write_it(change):
    assert_allclose(joints_of(change(TEXT)), joints_of(TEXT))


def test_blenders_bvh_has_z_up():
    text = writers.bvh([[0, 0, 0], [0, 0, 50], [0, 1, 20]], ["XYZ"] * 3, [[1, 2, 90] + [0] * 9])
    assert joints_of(text)[0, :, 1].tolist() == [90, 140, 160]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TEXT[:-30], "line 41: 1. values, where the hierarchy has 18 channels"),
        (TEXT.rsplit("\n", 2)[0], "line 40: the file ends after 3 of its 4 frames"),
        (TEXT.replace("Frames: 4", "Frames: 3"), "line 41: more rows"),
        (TEXT.replace("Frames: 4", "Frames: 4000000"), "over the limit"),
        (TEXT.replace("Zrotation", "Wrotation", 1), "line 5: .* does not belong"),
        (TEXT.replace("}\n", "", 1), "line 24: 'JOINT link4' does not belong|open brace"),
        (TEXT.replace("0.0166667", "0"), "line 37: the frame time"),
        (TEXT.replace("MOTION", ""), "not a BVH file"),
    ],
    ids=range(8),
)
def test_damaged_bvh_is_refused_by_its_line(text, cause):
    with pytest.raises(SkeljaxError, match=cause):
        parse("a.bvh", text)


@pytest.mark.parametrize(
    ("points", "unit", "vertical"),
    [(1000 * Z_UP, "mm", "+Z"), (STANDING, "m", "+Y"), (100 * Z_UP, "cm", "+Y")],
    ids=["z up", "y up", "z up, stated as y"],
)
def test_c3d_has_its_own_rate_unit_up_axis_and_gaps(points, unit, vertical):
    points, expected = points.copy(), STANDING.copy()
    points[2, 5] = expected[2, 5] = np.nan
    (recording,) = parse("a.c3d", writers.markers(NAMES, points, 120, unit, vertical))
    assert_allclose(by_name(recording), expected, atol=1e-5)
    assert recording.fps == 120


def test_c3d_with_two_people_a_prop_and_what_is_no_marker():
    labels = [f"{who}:{name}" for who in ("Ann", "Ben") for name in NAMES] + ["Box:Top", "*41", "Ann:KneeAngle"]
    points = 1000 * np.concatenate([Z_UP, Z_UP + np.array([2, 0, 0]), noise(6, 3, 3)], 1)
    (recording,) = parse("a.c3d", writers.markers(labels, points, ANGLES=["Ann:KneeAngle"]))
    assert_allclose(by_name(recording, 1), STANDING + np.array([2, 0, 0]), atol=1e-5)
    assert (recording.joints.shape, recording.read_as) == ((6, 2, 20, 3), "C3D: markers, z up; without Box")


def test_c3d_with_a_parameter_twice_is_read_and_one_cut_off_is_not():
    data = writers.markers(NAMES, 1000 * Z_UP, MASS_1=["a"], MASS_2=["b"])
    assert_allclose(by_name(parse("a.c3d", data.replace(b"MASS_2", b"Mass_1"))[0]), STANDING, atol=1e-5)
    with pytest.raises(SkeljaxError, match=r"ends after \d of its 6 frames"):
        parse("a.c3d", data[:-1024])


def test_sleaps_analysis_file():
    tracks, scores = noise(2, 2, 3, 5), noise(2, 3, 5) / 64
    data = writers.hdf5(tracks=tracks, point_scores=scores, node_names=[b"snout", b"centre", b"tail"])
    (recording,) = parse("a.h5", data)
    assert recording.layout.joints == ("snout", "centre", "tail")
    assert (recording.joints[4, 1, 2, 1], recording.confidence[4, 1, 2]) == (-tracks[1, 1, 2, 4], scores[1, 2, 4])
