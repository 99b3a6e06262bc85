import numpy as np
import pytest

from skeljax import Clip, Dataset
from skeljax.data.activity import trimmed
from skeljax.data.synthetic import perform
from tests.people import KINECT

RNG = np.random.default_rng(0)
WAVE = perform(23, 1)


def standing(pose, frames):
    sway = 0.02 * np.sin(np.arange(frames) / 20)[:, None, None, None]
    return np.float32(pose + sway + RNG.normal(0, 0.003, (frames, *pose.shape)))


def kept(joints, bodies=1, **more):
    """The first frame that stays, and how many do."""
    extent = trimmed(Dataset.stack([Clip(joints, KINECT, **more)]), bodies).extents[0]
    return extent["offset"] // extent["bodies"], extent["frames"]


@pytest.mark.parametrize("frames", [60, 300, 3000])
def test_standing_about_is_cut_off_however_long_it_is_and_the_action_stays(frames):
    joints = np.concatenate([standing(WAVE[0], frames), WAVE, standing(WAVE[-1], frames)])
    joints[frames // 2, 0, 15] += 1  # one wild frame
    first, count = kept(joints)
    raised = frames + np.flatnonzero(np.linalg.norm(WAVE - WAVE[0], axis=-1).max((1, 2)) > 0.1)
    assert first <= raised[0] < raised[-1] < first + count
    assert count < 1.5 * len(WAVE)


def test_a_still_person_stays_whole_even_if_the_tracker_jumps():
    joints = np.float32(WAVE[0] + RNG.normal(0, 0.003, (200, 1, 25, 3)))
    assert kept(joints)[1] > 190
    joints[120:] += 0.3
    assert kept(joints) == (0, 200)


@pytest.mark.parametrize("frames", [1, 2, 5])
def test_the_shortest_clips_stay_whole(frames):
    assert kept(WAVE[20 : 20 + frames]) == (0, frames)


def test_the_partners_action_counts_for_a_network_that_sees_the_partner():
    actor = np.concatenate([WAVE, standing(WAVE[-1], 400)])
    joints = np.concatenate([actor, actor[::-1] + np.float32([1, 0, 0])], 1)
    assert kept(joints, bodies=1)[1] < 150
    assert kept(joints, bodies=2)[1] == len(joints)


def test_close_frames_follow_one_another_in_the_middle_and_span_the_clip():
    dataset = Dataset.stack([Clip(standing(WAVE[0], 1000), KINECT, fps) for fps in (30, 120)])
    frames = np.round(dataset.sample([0, 1], 128, 1, closely=True).times * [[30], [120]])
    np.testing.assert_array_equal(np.diff(frames[:, 16:113]), [[1] * 96, [4] * 96])
    assert (frames[:, 0] == 0).all()
    assert (frames[:, -1] > 960).all()


@pytest.mark.parametrize("confidence", [0, 0.1])
def test_a_clips_unsure_joints_are_mended_as_a_files_are(confidence):
    wrong = RNG.random(WAVE.shape[:-1]) < 0.1
    mended = Dataset.stack([Clip(WAVE + wrong[..., None], KINECT, confidence=np.where(wrong, confidence, 1))])[0]
    assert np.abs(mended.joints - WAVE).max() < 0.15
    np.testing.assert_array_equal(mended.confidence, ~wrong)
    np.testing.assert_array_equal(Dataset.stack([mended])[0].joints, mended.joints)
