"""Synthetic clips, and models whose answer depends by construction on one limb at one moment."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from skeljax.data.packing import ClipArrays
from skeljax.data.synthetic import body
from skeljax.reporting.limbs import limbs
from skeljax.reporting.occlusion import occlude, usual_pose
from skeljax.reporting.review import Portrait
from skeljax.skeleton import Clip, Layout, load_layout
from skeljax.skeleton.layout import builtin_layouts

FRAMES, JOINT = 51, body.LAYOUT.joints.index


def performed(**moves):
    """(frames, joints, 3). Each control goes by so much and back within its fifth of the clip, or is held for None."""
    controls = {name: np.full(FRAMES, float(rest)) for name, rest in body.REST.items()}
    for name, (amount, moment) in moves.items():
        controls[name] += amount * (
            1 if moment is None else np.sin(np.pi * np.clip(np.linspace(0, 5, FRAMES) - moment, 0, 1))
        )
    return body.pose(controls, body.random_build(np.random.default_rng(0))).astype(np.float32)


def portrait(bodies, measure, seen=None):
    """What decides for a model whose one logit is a `measure` of (clips, frames, bodies, joints, 3)."""
    joints = np.stack(bodies, 1)
    clips = ClipArrays.of(joints[None])._replace(present=joints.any((2, 3))[None])

    def model(gather, count):
        changed = gather(np.arange(count)).joints
        if seen is not None:
            seen.append(changed)
        return np.stack([20 * measure(changed), np.zeros(count)], 1)

    losses = occlude(model, clips, np.array([0]), usual_pose(performed()[None]), body.LAYOUT)
    found = Portrait(Clip(joints, body.LAYOUT), losses.parts[0], losses.moments[0])
    return found.deciding_parts(), found.deciding_moments()


def bend(end, start, person=0):
    """The most by which a limb's end comes nearer to its start than 0.8 m."""
    return lambda joints: (
        0.8 - np.linalg.norm(joints[:, :, person, JOINT(end)] - joints[:, :, person, JOINT(start)], axis=-1).min(1)
    )


BUSY = {"right_elbow": (120, 1), "left_knee": (100, 3), "lift": (0.3, 4)}


@pytest.mark.parametrize("turn", [(0, 0, 0), (0, 140, 0), (80, 20, -30)])
@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        (bend("right_wrist", "right_shoulder"), (["right arm"], [1])),
        (bend("left_ankle", "left_hip"), (["left leg"], [3])),
    ],
)
def test_of_all_that_moves_only_what_the_model_reads_is_named_from_any_side(turn, measure, expected):
    assert (
        portrait([performed(**BUSY) @ Rotation.from_euler("xyz", turn, degrees=True).as_matrix() + 3], measure)
        == expected
    )


def test_travel_and_a_held_pose_are_found_and_a_model_that_reads_nothing_gets_nothing():
    clip = performed(right_elbow=(120, None), lift=(0.3, 4))
    assert portrait([clip], lambda joints: np.ptp(joints[:, :, 0, 0, 1], axis=1)) == (["travel"], [4])
    assert portrait([clip], bend("right_wrist", "right_shoulder"))[0] == ["right arm"]
    assert portrait([clip], lambda joints: np.ones(len(joints))) == ([], [])


def test_a_partner_has_parts_of_their_own_and_an_absent_one_stays_absent():
    clip, seen = performed(**BUSY), []
    assert portrait([clip, clip + 1], bend("left_ankle", "left_hip", 1)) == (["partner's left leg"], [3])
    assert portrait([clip, 0 * clip], bend("left_ankle", "left_hip"), seen) == (["left leg"], [3])
    assert len(seen[0]) == 1 + 7 + 5
    assert not seen[0][:, :, 1].any()
    np.testing.assert_array_equal(seen[0][0, :, 0], clip)


def test_the_usual_pose_is_that_of_most_frames_whichever_way_people_face():
    clips = [performed(right_raise=(90, moment)) @ body.rotation(body.Y, 70 * moment) for moment in range(5)]
    usual, rest = usual_pose(np.stack(clips)), performed()[0]
    np.testing.assert_allclose(*(np.linalg.norm(pose - pose[:, None], axis=-1) for pose in (usual, rest)), atol=0.02)


@pytest.mark.parametrize(
    ("layout", "joint", "limb"),
    [
        ("coco", "left_ear", "head"),
        ("coco", "right_hip", "trunk"),
        ("mediapipe_image", "left_pinky", "left arm"),
        ("mediapipe_holistic", "left_pinky_2", "left hand"),
        ("mediapipe_hands", "right_thumb_4", "right thumb"),
        ("openpose_body25", "left_small_toe", "left leg"),
    ],
)
def test_joints_belong_to_the_limbs_that_their_names_say(layout, joint, limb):
    layout = load_layout(layout)
    assert layout.joints.index(joint) in limbs(layout)[limb]


def unnamed(choices):
    parents = (-1, *(choice % (joint + 1) for joint, choice in enumerate(choices)))
    return Layout("unnamed", tuple(f"j{joint}" for joint in range(len(parents))), parents)


@given(st.lists(st.integers(0, 99), max_size=60).map(unnamed) | st.sampled_from(list(builtin_layouts().values())))
def test_every_joint_but_the_root_is_in_one_of_a_few_limbs(layout):
    assert sorted([layout.root, *(joint for limb in limbs(layout).values() for joint in limb)]) == list(
        range(len(layout.joints))
    )
    assert len(limbs(layout)) <= 12
