import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from skeljax.errors import SkeljaxError
from skeljax.formats.decimals import parse_decimals
from skeljax.formats.ntu import parse_skeleton, read_ntu_record
from skeljax.skeleton import ClipInfo
from skeljax.sources.opening import read, read_recording
from tests.people import noise, person, save, save_ntu, skeleton_text

A, B = person(3), person(3, x=1)
TEXT = skeleton_text([[(2**56 + 1, A[0])], [], [(2**56 + 2, B[2]), (2**56 + 1, A[2])]])


def test_the_name_says_what_a_clip_is(tmp_path):
    clip = read(save_ntu(tmp_path, "S017C002P020R001A043"))
    assert clip.info == ClipInfo("S017C002P020R001A043", "falling", "20", "2", "17", performance="S017P020R001A043")
    assert_array_equal(clip.joints[:, 0], person(8))


def test_the_record_has_every_field_and_whole_ids(tmp_path):
    record = read_ntu_record(save(tmp_path / "a.skeleton", TEXT))
    assert [frame["id"].tolist() for frame in record] == [[2**56 + 1], [], [2**56 + 2, 2**56 + 1]]
    body, joint = record[2][0], record[2][0]["joints"][24]
    assert (body["left_hand_state"], body["right_hand_state"], *body["lean"]) == (2, 3, 0.25, -0.5)
    assert [*joint["depth"], *joint["color"], *joint["orientation"]] == [10.5, 20.5, 30.5, 40.5, 0.1, 0.2, 0.3, 0.4]
    assert_array_equal(body["joints"]["position"].astype(np.float32), B[2])


@pytest.mark.parametrize(
    "text",
    [TEXT.replace("\n", end) for end in ("\r\n", "\r", " \n", "\n\n")] + ["\ufeff" + TEXT, TEXT.replace(" ", "\t ")],
    ids=range(6),
)
def test_spacing_does_not_matter(text):
    assert_array_equal(parse_skeleton(text.encode()).joints, parse_skeleton(TEXT.encode()).joints)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (TEXT.replace(" 10.5", "", 1), "line 5: expected a joint's 12 numbers"),
        (TEXT.replace(str(2**56 + 1), "7.2e16"), "line 3: expected a whole id"),
        (TEXT.replace(str(2**56 + 1), str(2**70)), "out of range"),
        (TEXT + TEXT, "goes on beyond the 3 frames"),
        ("999999999999\n0\n", "limit"),
        ("1\n99999\n", "limit"),
    ],
    ids=range(7),
)
def test_damage_is_named(tmp_path, text, cause):
    with pytest.raises(SkeljaxError, match=f"a.skeleton: .*{cause}"):
        read_recording(save(tmp_path / "a.skeleton", text))


@given(st.integers(1, len(TEXT) - 2))
def test_a_file_cut_anywhere_is_refused(length):
    with pytest.raises(SkeljaxError, match="cut off"):
        parse_skeleton(TEXT[:length].encode())


@given(st.lists(st.integers(0, 3), max_size=5))
def test_any_counts_of_bodies_come_back(counts):
    poses = noise(len(counts), 3, 25, 3)
    recording = parse_skeleton(
        skeleton_text([list(enumerate(f[:n])) for f, n in zip(poses, counts, strict=True)]).encode()
    )
    assert len(recording.joints) == len(counts)
    for frame, count in enumerate(counts):
        assert_array_equal(recording.joints[frame, :count], poses[frame, :count])
        assert np.isnan(recording.joints[frame, count:]).all()


@given(
    st.lists(st.from_regex(r"[-+]?[0-9]{1,9}(\.[0-9]{0,12})?(E-0[0-9])?|-?\.[0-9]+|NaN", fullmatch=True), min_size=1)
)
def test_decimals_equal_pythons(numbers):
    lengths = np.array([len(number) for number in numbers])
    ends = (lengths + 1).cumsum() - 1
    assert_array_equal(parse_decimals(" ".join(numbers).encode(), ends - lengths, ends), list(map(float, numbers)))


@pytest.mark.parametrize("text", [b"-", b".", b"1.2.3", b"1-2", b"1,5", b"--1"])
def test_what_is_no_decimal_is_refused(text):
    with pytest.raises(ValueError, match="could not convert"):
        parse_decimals(text, np.array([0]), np.array([len(text)]))
