"""Who is who, through changed ids, gaps, hops and passers-by."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import skeljax
from skeljax.cleaning.clean import clean, follow_and_mend
from skeljax.cleaning.mending import interpolate, longest_step
from skeljax.cleaning.tracking import Tracker, is_plainly_one_person
from skeljax.data.synthetic import perform
from skeljax.detection.history import History
from skeljax.skeleton.recording import Recording
from tests.people import KINECT, person

WAVE, FALL = perform(23, 1, camera=2), perform(43, 1, camera=2)


def cleaned(*bodies, **known):
    return clean(Recording(np.concatenate(bodies, 1).astype(np.float32), KINECT, **known))


def walker(frames, start, end, depth):
    """Someone who crosses the scene from `start` to `end` metres, `depth` behind the actor, and is then gone."""
    joints = np.full_like(WAVE, np.nan)
    joints[:frames] = WAVE[:1] + np.linspace((start, 0, depth), (end, 0, depth), frames)[:, None, None]
    return joints


def crowd(rng, apart, frames=90):
    """Three people in any order, with lost joints, absences, changing ids and uneven times."""
    joints = np.stack([person(frames, x * apart) for x in range(3)], 1)
    joints[rng.random(joints.shape[:3]) < rng.choice([0, 0.02, 0.3])] = np.nan
    for _ in range(rng.integers(8)):
        start, body, joint = rng.integers(frames), rng.integers(3), rng.choice([slice(None), rng.integers(25)])
        joints[start : start + rng.integers(40), body, joint] = np.nan
    ids = np.arange(3) + 3 * np.cumsum(rng.random((frames, 3)) < 0.03, 0)
    order = np.array([rng.permutation(3) for _ in range(frames)])[np.cumsum(rng.random(frames) < 0.1) % frames]
    rows = np.arange(frames)[:, None]
    return np.cumsum(rng.choice([1, 1, 1, 2], frames)) / 30, joints[rows, order], ids[rows, order]


@given(st.integers(0, 2**32), st.booleans(), st.sampled_from([0.1, 0.8, 2.5]))
def test_a_file_and_a_stream_give_the_same_people(seed, with_ids, apart):
    times, joints, ids = crowd(np.random.default_rng(seed), apart)
    from_file, stream = Tracker(KINECT).follow(times, joints, ids if with_ids else None), Tracker(KINECT)
    for frame, expected in enumerate(from_file):
        there = ~np.isnan(joints[frame]).all((1, 2))
        width = max(np.flatnonzero(there), default=0) + 1  # a live frame has no slots to spare
        part = np.s_[frame : frame + 1, :width]
        assert_array_equal(
            stream.follow(times[[frame]], joints[part], ids[part] if with_ids else None)[0], expected[:width]
        )
    for number in range(from_file.max() + 1 if apart > 2 else 0):  # people who stand apart are never mixed
        assert np.ptp(np.nanmedian(joints[from_file == number][..., 0], axis=1)) < 0.5


@given(st.integers(0, 2**32))
def test_a_stream_mends_a_person_as_a_file_does(seed):
    rng, joints, times = np.random.default_rng(seed), FALL.copy(), np.arange(len(FALL)) / 30
    for _ in range(6):
        start = rng.integers(1, len(joints))
        joints[start : start + rng.integers(40), 0, rng.integers(1, 25)] = np.nan
    history = History(KINECT, longest_step(30), 0)
    for part in np.array_split(np.arange(len(joints)), rng.integers(1, len(joints))):
        history.extend(times[part], part, joints[part, 0])
    history.leave(9)
    assert_allclose(history.poses_at(times), cleaned(joints).joints[:, 0], atol=1e-5)


@given(st.integers(0, 2**32))
def test_interpolation_is_numpys(seed):
    rng = np.random.default_rng(seed)
    times, at, values = np.cumsum(rng.random(12)), rng.uniform(-1, 8, 20), rng.normal(size=(12, 3, 1))
    values[1:][rng.random((11, 3)) < 0.5] = np.nan
    for joint, seen in enumerate(~np.isnan(values[..., 0].T)):
        expected = np.interp(at, times[seen], values[seen, joint, 0])
        assert_allclose(interpolate(times, values, at)[:, joint, 0], expected, atol=1e-12)


@pytest.mark.parametrize("with_ids", [False, True])
def test_a_person_is_held_through_an_absence_and_a_new_id(with_ids):
    joints = FALL.copy()
    joints[25:43] = np.nan  # 0.6 s
    clip = cleaned(joints, ids=(np.arange(len(joints)) > 30)[:, None].astype(int) if with_ids else None)
    assert clip.roles == ("actor",) and clip.present.all()
    assert_allclose(clip.joints[33], joints[24] + (joints[43] - joints[24]) * 9 / 19, atol=1e-5)


@given(st.integers(0, 2**32))
def test_the_quick_test_passes_only_what_the_tracker_finds_to_be_one_person(seed):
    rng = np.random.default_rng(seed)
    joints = WAVE + np.float32(rng.normal(0, rng.uniform(0, 0.3), (len(WAVE), 1, 1, 3)))
    assert is_plainly_one_person(WAVE, None)
    assert not (is_plainly_one_person(joints, None) and Tracker(KINECT).follow(np.arange(len(WAVE)) / 30, joints).any())


def test_a_long_gap_is_marked_and_no_batch_holds_a_frame_of_it():
    joints = np.repeat(WAVE[:1], 300, 0)
    joints[150:] += (2, 0, 0)
    joints[20:280] = np.nan
    clip = cleaned(joints)
    assert_array_equal(clip.present[:, 0], ~np.isnan(joints[:, 0, 0, 0]))
    assert len(np.unique(clip.joints[:, 0, 0, 0])) == 2  # no glide
    sampled = skeljax.Dataset.from_clips([clip]).sample([0], 64, 1)
    assert sampled.present.all() and sampled.length == 40
    assert_allclose(sampled.times[0, :40] * 30, np.r_[:20, 280:300], atol=1e-3)


def test_a_joint_that_is_lost_for_long_adds_no_movement_of_its_own():
    joints = FALL.copy()
    joints[10:60, 0, 7] = np.nan
    clip = cleaned(joints)
    assert np.ptp(clip.joints[9:60, 0, 7] - clip.joints[9:60, 0, 6], axis=0).max() < 1e-5
    assert_array_equal(clip.confidence[:, 0, 7] == 0, np.isnan(joints[:, 0, 7, 0]))


@pytest.mark.parametrize("every", [1, 10, 40])
@pytest.mark.parametrize("ids", [None, 5])
def test_a_skeleton_that_hops_is_two_people(every, ids):
    standing, lying = np.repeat(FALL[:1], 80, 0), np.repeat(FALL[-1:], 80, 0) + np.float32([1.2, 0, 0])
    hopping = np.where((np.arange(80) // every % 2 == 0)[:, None, None, None], standing, lying)
    clip = cleaned(hopping, ids=ids and np.full((80, 1), ids))
    assert clip.roles == ("actor", "bystander")
    assert np.ptp(clip.joints, axis=0).max() == 0


@pytest.mark.parametrize(
    "other",
    [
        walker(30, -0.6, 0.6, 2),
        walker(30, -0.6, 0.6, 0.8),
        walker(len(WAVE), -2.5, 2.5, 1),
        walker(len(WAVE), -1, 1, 3),
        walker(len(WAVE), 1, 1, 0),
    ],
    ids=["briefly", "briefly and close", "right across", "far behind", "standing by"],
)
@pytest.mark.parametrize("actor", [WAVE, np.concatenate([FALL, FALL[[-1] * 99]])[: len(WAVE)]], ids=["wave", "fall"])
def test_someone_who_passes_or_stands_by_stays_as_a_bystander(actor, other):
    clip = cleaned(other, actor)
    assert clip.roles == ("actor", "bystander")
    assert_array_equal(clip.joints[:, :1], actor)
    assert_array_equal(clip.present[:, 1], ~np.isnan(other[:, 0, 0, 0]))
    dataset = skeljax.Dataset.from_clips([clip])
    assert not dataset.paired[0] and not dataset.gather([0], 8, 2)[0][:, :, 1].any()
    assert dataset[0].roles == clip.roles


def test_of_two_who_walk_the_one_in_the_background_is_passing_by():
    strolling = WAVE + np.linspace((-0.7, 0, 0), (0.7, 0, 0), len(WAVE), dtype=np.float32)[:, None, None]
    clip = cleaned(walker(len(WAVE), -1, 1, 1.5), strolling)
    assert clip.roles == ("actor", "bystander")
    assert_array_equal(clip.joints[:, :1], strolling)


@pytest.mark.parametrize("way", [(-2, 1.5, 2, 1.5), (-3, 3, -1.5, 0.5), (-2, 2.5, 2, 1), (0, 2, 3, 2)])
def test_in_a_flat_image_too_the_one_who_walks_behind_is_passing_by(way):
    other = WAVE[:1] + np.linspace((way[0], 0, way[1]), (way[2], 0, way[3]), len(WAVE))[:, None, None]
    scene = np.concatenate([other, WAVE], 1) - [0, 1, 0]
    flat = dataclasses.replace(KINECT, channels="xy")
    assert follow_and_mend(Recording(600 * scene / scene[..., 2:] * [1, 1, 0], flat)).cast() == (1, -1)


def test_frames_of_a_camera_that_slows_down_still_count_as_seen():
    times = np.r_[:60, 60:110:2] / 30 + np.random.default_rng(0).uniform(-0.008, 0.008, 85)
    assert np.count_nonzero(cleaned(np.resize(WAVE, (85, 1, 25, 3)), times=times).confidence[:, 0, 0]) >= 80


def test_a_partner_who_only_stands_face_to_face_is_one():
    pair = perform(58, 1)
    assert cleaned(pair[:, :1], np.repeat(pair[:1, 1:], len(pair), 0)).roles == ("actor", "partner")


def test_an_hour_of_passers_by_takes_one_body():
    passing = np.concatenate([walker(30, -1, 1, 2)] * 40)
    assert (
        follow_and_mend(Recording(np.concatenate([np.tile(WAVE, (40, 1, 1, 1)), passing], 1), KINECT)).joints.shape[1]
        == 2
    )


def test_confidence_reaches_the_batches_and_unsure_joints_are_mended(tmp_path):
    values = np.ones((30, 17, 3))
    values[..., :2] = np.random.default_rng(0).uniform(300, 500, (17, 2))
    values[10:13, 9], values[20, 5, 2] = (1900, 5, 0.1), 0.5
    (tmp_path / "data" / "wave").mkdir(parents=True)
    np.save(tmp_path / "data" / "wave" / "a.npy", values)
    (batch,) = skeljax.batches(skeljax.prepare(tmp_path / "data", tmp_path / "store", layout="coco"), 1, frames=30)
    assert np.ptp(batch.inputs[0], axis=1).max() == 0
    assert_array_equal(batch.clips.confidence[0, :, 0], np.where(values[..., 2] < 0.3, 0, values[..., 2]))
    keeping = skeljax.Layout(**vars(skeljax.load_layout("coco")) | {"min_confidence": 0})
    assert skeljax.read(tmp_path / "data" / "wave" / "a.npy", layout=keeping).joints[11, 0, 9, 0] == -1900


def test_a_clip_takes_one_body_without_its_axis_and_refuses_other_shapes():
    assert skeljax.Clip(WAVE[:, 0], KINECT).joints.shape == WAVE.shape
    with pytest.raises(skeljax.SkeljaxError, match="confidence has the shape"):
        skeljax.Clip(WAVE, KINECT, confidence=np.zeros((3, 1, 25)))
    with pytest.raises(skeljax.SkeljaxError, match=r"\(frames, bodies, 25, 3\)"):
        skeljax.Clip(WAVE[:, :, :20], KINECT)
