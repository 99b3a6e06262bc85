"""Hands without a torso, either of which may be absent."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skeljax import load_layout
from skeljax.cleaning.clean import clean
from skeljax.formats.values import from_array
from skeljax.preprocess import anatomy, mirror, normalize_clip

HANDS = load_layout("mediapipe_hands")
LEFT, RIGHT = slice(0, 21), slice(21, 42)


def hands(frames=40, apart=0.4):
    """Two hands of one shape that drift to the side, in a file's units."""
    hand = np.random.default_rng(0).uniform(0.4, 0.5, (21, 3))
    return np.concatenate([hand + np.array([apart, 0, 0]), hand]) + np.linspace(0, 0.1, frames)[:, None, None]


@pytest.mark.parametrize(("seen", "absent"), [(LEFT, RIGHT), (RIGHT, LEFT)])
def test_a_lone_hand_keeps_its_place(seen, absent):
    values = hands()
    values[:, absent] = 0
    clip = clean(from_array(values, HANDS))
    assert_allclose(clip.joints[:, 0, seen], values[:, seen] * HANDS.scale, 1e-6)
    assert (clip.confidence[:, 0, seen].min(), clip.confidence[:, 0, absent].max()) == (1, 0)


def test_hands_that_take_turns_are_one_person():
    values = hands()
    values[:20, LEFT] = values[20:, RIGHT] = 0
    clip = clean(from_array(values, HANDS))
    assert_array_equal(clip.present, np.ones((40, 1), bool))


def test_normalising_keeps_a_hands_size_and_direction_wherever_the_other_is():
    near, far = (np.asarray(normalize_clip(hands(apart=apart)[:, None], HANDS))[:, 0] for apart in (0.1, -2))
    assert_allclose(near[:, RIGHT] - near[:, 21:22], far[:, RIGHT] - far[:, 21:22], atol=1e-4)


def test_a_mirror_exchanges_the_hands_before_or_after_normalising():
    joints = hands()[:, None]
    assert_allclose(mirror(joints, HANDS)[:, :, LEFT], joints[:, :, RIGHT] * [-1, 1, 1], 1e-6)
    assert_allclose(
        normalize_clip(mirror(joints, HANDS), HANDS), mirror(normalize_clip(joints, HANDS), HANDS), atol=1e-4
    )
    assert set(anatomy.opposites(HANDS)[anatomy.landmarks(HANDS)]) == set(anatomy.landmarks(HANDS))
