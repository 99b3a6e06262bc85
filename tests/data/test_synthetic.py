import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from skeljax.data.synthetic import ACTIONS, long_recording, perform, studio, write_dataset, write_skeleton
from skeljax.errors import SkeljaxError
from skeljax.skeleton import load_layout

LAYOUT = load_layout("kinect_v2")
JOINT = {name: index for index, name in enumerate(LAYOUT.joints)}
CHILDREN, PARENTS = np.transpose(LAYOUT.bones)


@pytest.fixture
def no_noise(monkeypatch):
    monkeypatch.setattr(studio, "_JITTER", 0)


@pytest.mark.parametrize("action", ACTIONS)
def test_bones_keep_their_length_and_only_a_jump_leaves_the_floor(action, no_noise):
    joints = perform(action, subject=3)
    assert joints.dtype == np.float32
    assert joints.shape[1:] == (2 if ACTIONS[action] == "handshaking" else 1, 25, 3)
    assert np.ptp(np.linalg.norm(joints[:, :, CHILDREN] - joints[:, :, PARENTS], axis=-1), axis=0).max() < 1e-5
    lift = np.ptp(joints[..., 1].min(axis=-1))
    assert lift > 0.2 if ACTIONS[action] == "jump up" else lift < 1e-5


def test_the_cameras_film_one_performance_from_45_degrees_apart(no_noise):
    left, front, right = (perform(7, 2, camera=camera).reshape(-1, 3) for camera in (1, 2, 3))
    turns = [Rotation.align_vectors(side - side.mean(0), front - front.mean(0)) for side in (left, right)]
    assert max(residual for _, residual in turns) < 0.05
    np.testing.assert_allclose(sorted(turn.as_rotvec(degrees=True)[1] for turn, _ in turns), [-45, 45], atol=0.01)


def test_the_actions_are_what_their_names_say():
    def track(action, joint, body=0):
        return perform(action, subject=1, camera=2)[:, body, JOINT[joint]]

    assert track(43, "head")[0, 1] - track(43, "head")[-1, 1] > 1.2
    assert (track(23, "right_hand") - track(23, "head"))[:, 1].max() > 0
    assert np.linalg.norm(track(10, "left_hand") - track(10, "right_hand"), axis=-1).min() < 0.12
    assert np.linalg.norm(track(58, "right_hand") - track(58, "right_hand", body=1), axis=-1).min() < 0.2
    assert track(1, "left_shoulder")[0, 0] < track(1, "right_shoulder")[0, 0]  # as in NTU's files


def test_the_arguments_alone_decide_a_performance():
    first = perform(1, 1)
    np.testing.assert_array_equal(first, perform(1, 1))
    for other in (perform(1, 2), perform(1, 1, take=2), perform(1, 1, seed=1)):
        assert not np.allclose(first[:30], other[:30], atol=0.03)


def test_a_file_holds_the_positions_with_exact_ids_and_orientations_along_the_bones(tmp_path):
    joints = perform(58, 1)
    write_skeleton(tmp_path / "a.skeleton", joints, ids=[2**56 + 1, 2**56 + 2])
    rows = [line.split() for line in (tmp_path / "a.skeleton").read_text().splitlines()]
    assert rows[:2] == [[str(len(joints))], ["2"]]
    assert len(rows) == 1 + len(joints) * (1 + 2 * 27)
    assert [int(row[0]) for row in rows if len(row) == 10] == [2**56 + 1, 2**56 + 2] * len(joints)
    values = np.array([row for row in rows if len(row) == 12], float).reshape(-1, 2, 25, 12)
    np.testing.assert_allclose(values[..., :3], joints, rtol=1e-6)
    assert ((values[..., 3:7] > 0) & (values[..., 3:7] < (512, 424, 1920, 1080))).all()
    shin = joints[0, 0, JOINT["left_ankle"]] - joints[0, 0, JOINT["left_knee"]]
    orientation = Rotation.from_quat(values[0, 0, JOINT["left_ankle"], 7:11], scalar_first=True)
    np.testing.assert_allclose(orientation.apply([0, 1, 0]), shin / np.linalg.norm(shin), atol=1e-3)


def test_a_data_set_has_ntu_names(tmp_path):
    paths = write_dataset(tmp_path / "new", subjects=2, cameras=(3,), actions=[43])
    assert [path.name for path in paths] == ["S000C003P001R001A043.skeleton", "S000C003P002R001A043.skeleton"]
    assert paths == sorted((tmp_path / "new").iterdir())


def test_the_actions_carry_ntu_names(real_data):
    names = (real_data / "ntu" / "class-names.txt").read_text(encoding="utf-8").splitlines()
    assert {number: names[number - 1] for number in ACTIONS} == ACTIONS


def test_a_long_recording_is_smooth_and_still_before_each_action(no_noise):
    joints, segments = long_recording([43, 23, 8, 27], subject=2)
    assert [name for *_, name in segments] == ["falling", "hand waving", "sitting down", "jump up"]
    assert np.abs(np.diff(joints[:, 0, JOINT["pelvis"]], axis=0)).max() < 0.15
    for start, end, _ in segments:
        assert np.ptp(joints[start - 45 : start], axis=0).max() < 0.1
        assert np.ptp(joints[start:end], axis=0).max() > 0.3


def test_what_cannot_be_performed_is_refused():
    with pytest.raises(SkeljaxError, match="no synthetic action 2 "):
        perform(2, 1)
    with pytest.raises(SkeljaxError, match="one person"):
        long_recording([58], 1)
