import jax
import numpy as np
import pytest
from scipy.interpolate import interp1d
from scipy.spatial.transform import Rotation
from scipy.special import softmax

from skeljax import Clip, ClipInfo, Dataset
from skeljax.data.activity import trimmed
from skeljax.data.synthetic import perform
from skeljax.models.cues import FRAMES, Cues
from skeljax.training.cues import fit_cues
from tests.people import KINECT


def slowed(joints, factor):
    return interp1d(np.linspace(0, 1, len(joints)), joints, axis=0)(np.linspace(0, 1, factor * len(joints)))


def turned(joints, axis, degrees):
    return joints @ Rotation.from_euler(axis, degrees, degrees=True).as_matrix()


def trembling(joints, hertz):
    joints = np.repeat(joints[:1], 900, 0)
    joints[:, 0, [10, 11, 23, 24], 1] += 0.04 * np.sin(2 * np.pi * hertz * np.arange(900) / 30)[:, None]
    return joints


CHANGES = {
    "pace": lambda joints, second, _: slowed(joints, 4 if second else 1),
    "direction": lambda joints, second, _: turned(joints, "y", 90 if second else -90),
    "lean": lambda joints, second, _: turned(joints, "x", 45 if second else 15),
    "rhythm": lambda joints, second, rng: trembling(joints, (5 if second else 1) * rng.uniform(0.85, 1.15)),
}


def people(subjects, change):
    """Synthetic: the classes `a` and `b` are one wave changed in two ways, and `c` is a fall, changed as `a` is."""
    rng, clips = np.random.default_rng(0), []
    for subject in subjects:
        for take, label in enumerate("aabbcc"):
            joints = perform(43 if label == "c" else 23, subject, take, 2)
            joints = joints if label == "c" and change is CHANGES["rhythm"] else change(joints, label == "b", rng)
            joints = np.float32(joints + rng.normal(0, 0.003, joints.shape))
            clips.append(Clip(joints, KINECT, info=ClipInfo(label=label, subject=str(subject))))
    return Dataset.from_clips(clips)


@pytest.mark.parametrize("cue", CHANGES)
def test_the_cue_that_parts_two_classes_is_found_and_holds_for_new_people(cue):
    cues, test = fit_cues(people(range(1, 7), CHANGES[cue]), "abc"), people(range(7, 12), CHANGES[cue])
    assert cues.names == (cue,)
    evidence = jax.jit(jax.vmap(cues.evidence))(trimmed(test, 1).sample(range(len(test)), FRAMES, 1, closely=True))
    labels = test.column("label")
    np.testing.assert_array_equal(evidence[labels != "c", :2].argmax(1), labels[labels != "c"] == "b")
    assert not evidence[:, 2].any()


def test_a_fall_is_told_from_lying_down_although_trimming_leaves_them_other_margins():
    rng, clips = np.random.default_rng(0), []
    for subject, take in np.ndindex(6, 6):
        fall, (label, frames) = perform(43, subject + 1, take, 2), [("fall", 40), ("lie down", 240)][take % 2]
        joints = interp1d(np.linspace(0, 1, len(fall)), fall, axis=0)(np.linspace(0, 1, frames))
        joints = np.float32(joints + rng.normal(0, 0.004, joints.shape))
        clips.append(Clip(joints, KINECT, info=ClipInfo(label=label, subject=str(subject))))
    assert fit_cues(Dataset.from_clips(clips), ("fall", "lie down")).names == ("pace",)


def test_classes_that_differ_in_form_or_in_nothing_get_no_cue():
    assert fit_cues(people(range(1, 7), lambda joints, *_: joints), "abc") is None


def test_cues_only_share_out_a_groups_probability():
    cues, logits = Cues(KINECT, 3, ["pace"]), np.float32([[1, 2, 0.5]])
    cues.together.set_value(np.float32([[1, 1, 0], [1, 1, 0], [0, 0, 1]]))
    before, after = softmax(logits[0]), softmax(cues.weigh(logits, np.float32([[0, -3, 0]]))[0])
    np.testing.assert_allclose(after[2], before[2], rtol=1e-5)
    np.testing.assert_allclose(after[0] / after[1], np.exp(3) * before[0] / before[1], rtol=1e-5)
