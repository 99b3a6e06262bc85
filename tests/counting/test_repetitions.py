import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d

from skeljax import Clip, Layout
from skeljax.counting import choosing, loops
from skeljax.counting.repetitions import find_repetitions
from tests.counting.exercises import FPS, HOP, LEFT_CURL, RAISE, RIGHT_CURL, SQUAT, STANDING, repeated, resting, session
from tests.people import KINECT


def sets_of(joints, fps=FPS, layout=KINECT, **marks):
    return find_repetitions(Clip(joints, layout, fps, **marks)).sets


def counts(joints, **keywords):
    return [len(group) for group in sets_of(joints, **keywords)]


@given(
    st.sampled_from([SQUAT, RAISE, LEFT_CURL]),
    st.lists(st.tuples(st.floats(0.8, 4), st.sampled_from([0, 0.5, 3])), min_size=1, max_size=8),
)
def test_each_repetition_is_found_in_its_place_at_any_pace(stroke, plan):
    parts = [resting(1), *(part for seconds, pause in plan for part in (repeated(stroke, seconds), resting(pause)))]
    truth = np.cumsum([len(part) for part in parts])[:-1].reshape(-1, 2)
    (found,) = sets_of(session(*parts, resting(1)))
    assert len(found) == len(plan)
    errors = np.abs([(frames.start, frames.stop) for frames in found] - truth)
    assert (errors <= 3 + 0.1 * np.diff(truth)).all()


@pytest.mark.parametrize(("stroke", "seconds", "times"), [(HOP, 0.4, 50), (SQUAT, 12, 4), (SQUAT / 5, 2, 10)])
def test_quick_slow_and_small_movements(stroke, seconds, times):
    assert counts(session(resting(1), repeated(stroke, *[seconds] * times), resting(1))) == [times]


def test_the_rate_the_units_and_the_layout_do_not_matter():
    joints = session(repeated(SQUAT, *[2] * 7))
    chain = Layout("chain", tuple("abcdef"), (-1, 0, 1, 2, 3, 4), channels="xy")
    assert counts(joints[::4], fps=FPS / 4) == counts(joints.repeat(8, axis=0), fps=8 * FPS) == [7]
    assert counts(joints * 1000 + 500) == counts(joints[:, [3, 4, 6, 12, 13, 14]] * [1, 1, 0], layout=chain) == [7]


def test_rests_and_other_exercises_begin_new_sets():
    squats, curls = repeated(SQUAT, *[2] * 5), repeated(LEFT_CURL, *[1.5] * 8)
    assert counts(session(squats, resting(40), squats, curls, resting(2), repeated(RAISE, 2, 2, 2))) == [5, 5, 8, 3]


@pytest.mark.parametrize("pause", [0, 1])
def test_two_unlike_movements_in_strict_turn_are_one_repetition(pause):
    pair = [repeated(LEFT_CURL, 1.5), resting(pause), repeated(RIGHT_CURL, 1.5), resting(pause)]
    assert counts(session(*pair * 5)) == [5]


def test_lunges_to_either_side_each_count():
    assert counts(session(*[repeated(SQUAT + LEFT_CURL, 2), repeated(SQUAT + RIGHT_CURL, 2)] * 5)) == [10]


def test_getting_into_position_does_not_count():
    walk = np.concatenate([repeated(LEFT_CURL, 0.6), repeated(RIGHT_CURL, 0.6)] * 4)
    walk[..., 0] += np.linspace(-5, 0, len(walk))[:, None]
    crouch = repeated(SQUAT, 3)
    work = repeated(RAISE, *[2] * 6) + SQUAT
    assert counts(session(walk, repeated(RIGHT_CURL, 2), crouch[:45], work, crouch[45:], resting(2))) == [6]


def test_a_last_repetition_that_ends_elsewhere_counts():
    last = repeated(RAISE, 2)
    last[30:] += np.linspace(0, 1, 30)[:, None, None] * 1.5 * SQUAT
    assert counts(session(resting(1), repeated(RAISE, 2, 2, 2, 2), last, last[-1:].repeat(60, axis=0))) == [5]


@pytest.mark.parametrize("metres", [0, 0.005, 0.05, 0.3])
@pytest.mark.parametrize("smoothing", [0.1, 2, 8])
def test_stillness_and_noise_give_nothing(metres, smoothing):
    noise = gaussian_filter1d(np.random.default_rng(1).normal(size=(60 * FPS, 25, 3)), smoothing, axis=0)
    assert counts(STANDING + metres * noise / noise.std()) == []


def test_a_limb_that_the_tracker_flips_gives_nothing():
    flips = np.random.default_rng(2).random(60 * FPS) < 0.05
    assert counts(session(STANDING + (flips.cumsum() % 2)[:, None, None] * LEFT_CURL)) == []


def test_what_was_not_seen_does_not_count():
    joints = session(repeated(SQUAT, *[2] * 9))
    present = (np.arange(len(joints)) // (2 * FPS)) < 6
    assert counts(joints, present=present) == [6]


@pytest.mark.parametrize("frames", [1, 2, 5, 12])
def test_a_clip_may_be_too_short_or_have_no_size(frames):
    assert counts(session(resting(1))[:frames]) == counts(np.zeros((frames, 25, 3))) == []


def test_the_blocks_in_which_it_works_change_nothing(monkeypatch):
    joints = session(repeated(SQUAT, *[2, 3] * 9), resting(20), repeated(RAISE, *[1] * 20), jitter=0.02)
    whole = sets_of(joints)
    monkeypatch.setattr(loops, "_STARTS_AT_ONCE", 37)
    monkeypatch.setattr(choosing, "_LOOPS_AT_ONCE", 11)
    assert sets_of(joints) == whole


def test_memory_grows_linearly():
    def peak(times):
        joints = session(repeated(SQUAT, *[2] * times))
        tracemalloc.start()
        assert counts(joints) == [times]
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(150) < 3 * peak(50)
