import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skeljax.cleaning.clean import clean, follow_and_mend
from skeljax.errors import SkeljaxError
from skeljax.formats.values import from_array
from skeljax.skeleton.recording import Recording
from tests.people import KINECT, person

ACTOR, PARTNER = person(), person(x=1, wave=0.1)
PAIR = np.stack([ACTOR, PARTNER], 1)


def cleaned(*bodies, ids=None, times=None):
    joints = np.stack(bodies, 1).astype(np.float32)
    ids = None if ids is None else np.broadcast_to(ids, joints.shape[:2])
    return clean(Recording(joints, KINECT, ids=ids, times=times)).joints


def seen(body, frames):
    part = np.full_like(body, np.nan)
    part[frames] = body[frames]
    return part


def furniture(kind):
    rng = np.random.default_rng(0)
    still = person(x=-1, wave=0)
    shape = {"small": still * 0.4, "flat": still * [2.5, 0.3, 1], "cloud": rng.uniform(0, 0.6, (25, 3)) + 2}[kind]
    return shape + rng.normal(0, 0.02, still.shape)


@pytest.mark.parametrize("ids", [None, [7, 8], [0, 0]])
def test_clean_bodies_keep_their_values_and_the_mover_comes_first(ids):
    assert_array_equal(cleaned(ACTOR, PARTNER, ids=ids), PAIR)
    assert_array_equal(cleaned(PARTNER, ACTOR, ids=ids), PAIR)


def test_bodies_that_are_hard_to_tell_apart_keep_their_slots():
    joints = np.random.default_rng(0).normal(size=(40, 2, 25, 3)).astype(np.float32)
    result = cleaned(*joints.swapaxes(0, 1))
    assert np.array_equal(result, joints) or np.array_equal(result, joints[:, ::-1])


def test_a_lone_body_keeps_its_frames_but_for_a_glitch_across_the_room():
    assert_array_equal(cleaned(np.concatenate([person(2, x=5), ACTOR]))[:, 0], ACTOR)
    assert len(cleaned(np.concatenate([person(2, x=0.5), ACTOR]))) == 42


def test_motion_counts_and_neither_size_nor_jitter():
    giant = person(x=2, wave=0) * 1.4 + np.random.default_rng(0).normal(0, 0.06, ACTOR.shape)
    assert_array_equal(cleaned(giant, ACTOR)[:, 0], ACTOR)


def test_ends_are_trimmed_and_gaps_interpolated():
    body = seen(ACTOR, np.r_[3:10, 13:38])
    clip = follow_and_mend(from_array(body, KINECT))
    assert_array_equal(clip.joints[:7, 0], ACTOR[3:10])
    assert_allclose(clip.joints[8, 0], (ACTOR[9] + ACTOR[13]) / 2, atol=1e-6)
    assert_array_equal(clip.joints[10:, 0], ACTOR[13:38])
    assert list(clip.places[[0, 3, 37, 39]]) == [-3, 0, 34, 36]
    assert clip.present.all()
    assert np.flatnonzero(clip.confidence.max((1, 2)) == 0).tolist() == [7, 8, 9]


@pytest.mark.parametrize("missing", [0, np.nan, np.inf, np.finfo(np.float32).max])
def test_missing_joints_are_interpolated_carried_or_borrowed(missing):
    body = ACTOR.copy()
    body[5, 11] = body[:3, 10] = body[:, 15] = missing
    joints = clean(from_array(body, KINECT)).joints[:, 0]
    assert_allclose(joints[5, 11], (ACTOR[4, 11] + ACTOR[6, 11]) / 2, atol=1e-6)
    assert_allclose(joints[0, 10] - joints[0, 9], ACTOR[3, 10] - ACTOR[3, 9], atol=1e-6)
    assert_array_equal(joints[:, 15], ACTOR[:, 14])


def test_a_late_partner_stays_aligned_and_holds_the_first_pose():
    joints = cleaned(ACTOR, seen(PARTNER, np.s_[15:]))
    assert_array_equal(joints[15:], PAIR[15:])
    assert_array_equal(joints[0, 1], PARTNER[15])


@pytest.mark.parametrize("unit", [1, 1000])
@pytest.mark.parametrize("kind", ["small", "flat", "cloud"])
def test_furniture_is_dropped_unless_it_is_alone(kind, unit):
    assert_array_equal(cleaned(furniture(kind) * unit, ACTOR * unit, ids=[1, 2]), ACTOR[:, None] * unit)
    assert_array_equal(cleaned(furniture(kind) * unit, seen(ACTOR, np.s_[9:]) * unit), ACTOR[9:, None] * unit)
    assert cleaned(furniture(kind), furniture(kind) + 1).shape[0] == 40


def test_someone_lying_still_and_a_child_are_people():
    lying = person(x=1, wave=0)[..., [1, 0, 2]]
    assert_array_equal(cleaned(lying, ACTOR)[:, 1], lying)
    assert cleaned(ACTOR, person(x=2, wave=0) * 0.6).shape[1] == 2


def test_a_ghost_is_dropped_and_of_three_the_main_two_come_first():
    assert_array_equal(cleaned(ACTOR, seen(person(x=2), np.s_[5:9])), ACTOR[:, None])
    assert_array_equal(cleaned(person(x=-1, wave=0.01), PARTNER, ACTOR)[:, :2], PAIR)


def test_changing_ids_are_joined():
    ids = np.where(np.arange(40)[:, None] < 20, [1, 2], [4, 3]) + 2**56
    assert_array_equal(cleaned(ACTOR, PARTNER, ids=ids), PAIR)
    assert_array_equal(cleaned(ACTOR, ids=np.arange(40)[:, None] // 3), ACTOR[:, None])
    assert_array_equal(cleaned(seen(ACTOR, np.s_[:22]), seen(ACTOR, np.s_[19:]), ids=[1, 2]), ACTOR[:, None])


def test_one_usable_frame_is_kept_and_none_is_refused():
    assert_array_equal(cleaned(seen(ACTOR, [7])), ACTOR[7][None, None])
    with pytest.raises(SkeljaxError, match="no frame has a body"):
        cleaned(seen(ACTOR, []))


def test_frames_left_out_are_put_back_in_time():
    kept = np.r_[0:10, 14:40]
    clip = clean(Recording(ACTOR[kept, None], KINECT, times=np.round(kept / 15, 3)))
    assert clip.fps == pytest.approx(15, abs=0.01)
    assert_array_equal(clip.joints[kept, 0], ACTOR[kept])


@pytest.mark.parametrize("steps", [np.random.default_rng(0).uniform(0.02, 0.08, 60), [1 / 30] * 30 + [1 / 25] * 30])
def test_uneven_times_are_resampled(steps):
    times = np.cumsum(steps)
    clip = clean(Recording((ACTOR[0] + times[:, None, None])[:, None].astype(np.float32), KINECT, times=times))
    assert_allclose(np.diff(clip.joints[:-1, 0, 0, 0]), 1 / clip.fps, atol=1e-5)


def test_a_jump_in_time_is_refused_before_it_is_filled():
    with pytest.raises(SkeljaxError, match="over the limit"):
        cleaned(ACTOR[:4], times=np.array([0, 0.03, 0.06, 1e9]))


@given(st.integers(0, 2**32), st.booleans(), st.sampled_from([1e-3, 1, 1e3]))
def test_bodies_are_followed_through_any_order_and_dropouts(seed, with_ids, unit):
    rng = np.random.default_rng(seed)
    present = rng.random((40, 2)) > 0.15
    present[[0, -1]] = True
    order = rng.permuted(np.tile([0, 1], (40, 1)), axis=1)
    shuffled = np.where(present[..., None, None], PAIR * unit, np.nan)[np.arange(40)[:, None], order]
    joints = cleaned(*shuffled.swapaxes(0, 1), ids=order if with_ids else None)
    assert_array_equal(joints[present], (PAIR * unit)[present])


@given(st.integers(0, 2**32), st.integers(1, 20), st.integers(1, 5), st.floats(0, 1), st.booleans(), st.booleans())
def test_any_dirt_gives_whole_bodies(seed, frames, slots, dirt, with_ids, with_times):
    rng = np.random.default_rng(seed)
    joints = rng.normal(size=(frames, slots, 25, 3)).astype(np.float32)
    joints[rng.random((frames, slots, 25)) < dirt] = joints[rng.random((frames, slots)) < dirt] = np.nan
    joints[rng.integers(frames), 0, 3] = 1
    ids = rng.integers(0, 9, (frames, slots)) if with_ids else None
    times = rng.integers(0, 4, frames).cumsum() / 30 if with_times else None
    clip = clean(Recording(joints, KINECT, ids=ids, times=times))
    assert clip.joints.dtype == np.float32 and np.isfinite(clip.joints).all() and clip.present.any(0).all()
    assert not clip.confidence[~clip.present].any()
    seen_values = clip.joints[clip.confidence > 0]
    assert ((np.nanmin(joints) <= seen_values) & (seen_values <= np.nanmax(joints))).all()
