"""Pose estimators' files, and folders with a file for each frame."""

import json
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skeljax.errors import SkeljaxError
from skeljax.formats.options import ReadOptions
from skeljax.skeleton import load_layout
from skeljax.sources.opening import open_data, read, read_recording
from tests.formats import writers
from tests.formats.writers import following_advice, parse
from tests.people import KINECT, noise, person, save


def pixels(frames, bodies, joints):
    """x, y and a confidence, of people who stand apart and hardly move."""
    values = noise(1, bodies, joints, 3) / [1, 1, 128] + [100, 100, 0.5] + noise(frames, 1, 1, 3) * [0.02, 0.02, 0]
    return values + np.arange(bodies)[:, None, None] * [300, 0, 0]


def assert_holds(recording, values):
    assert_allclose(recording.joints[..., :2], -values[..., :2], rtol=1e-6)
    seen = ~np.isnan(values[..., 0])
    assert_allclose(recording.confidence[seen], values[seen][:, 2], rtol=1e-6)


def save_openpose(folder, video, values):
    for frame, people in enumerate(values):
        save(folder / f"{video}_{frame:012}_keypoints.json", writers.openpose_frame(people))
    return folder


@pytest.mark.parametrize(("joints", "layout"), [(25, "openpose_body25"), (18, "openpose_18")])
def test_a_folder_of_openpose_frames_is_one_clip(tmp_path, joints, layout):
    values = pixels(12, 2, joints)
    folder = save_openpose(tmp_path / "wave", "wave", values)
    save(folder / "wave_000000000003_keypoints.json", writers.openpose_frame([]))
    (folder / "wave_000000000007_keypoints.json").unlink()
    values[[3, 7]] = np.nan
    for path in (
        folder,
        shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "wave"),
        tmp_path / "packed.zip/wave",
    ):
        recording = read_recording(path, assume=KINECT)
        assert_holds(recording, values)
        assert (recording.layout.name, recording.ids) == (layout, None)
    assert read(folder).joints.shape == (12, 2, joints, 3)


@pytest.mark.parametrize("own_folders", [True, False])
def test_openpose_clips_take_their_class_from_their_folder(tmp_path, own_folders):
    for label, video in [("kick", "a"), ("kick", "b"), ("wave", "c")]:
        save_openpose(tmp_path / "data" / label / (video * own_folders), video, pixels(3, 1, 25) + ord(video) / 1e3)
    infos = open_data(tmp_path / "data").infos
    assert [(info.name, info.label) for info in infos] == [("kick/a", "kick"), ("kick/b", "kick"), ("wave/c", "wave")]
    manifest = save(tmp_path / "list.csv", "path,label\ndata/kick/b,x\n")
    assert open_data(manifest).infos[0].digest == infos[1].digest


def test_openposes_hands_come_with_its_body():
    body, hand = pixels(1, 1, 25)[0], pixels(1, 1, 21)[0, 0]
    frame = writers.openpose_frame(body, hand_left_keypoints_2d=[0] * 63, hand_right_keypoints_2d=hand.ravel().tolist())
    (recording,) = parse("a_0_keypoints.json", frame)
    joints = dict(zip(recording.layout.joints, recording.joints[0, 0, :, :2], strict=True))
    assert_allclose([joints["right_index_4"], joints["right_wrist"]], [-hand[8, :2], -body[0, 4, :2]], rtol=1e-6)
    assert np.isnan(joints["left_index_4"]).all()


def test_a_damaged_frame_is_refused_by_its_name_and_line(tmp_path):
    folder = save_openpose(tmp_path / "wave", "wave", pixels(4, 1, 25))
    save(folder / "wave_000000000000_keypoints.json", '{"version": 1.3,\n"peo')
    with pytest.raises(SkeljaxError, match=r"wave: wave_000000000000_keypoints\.json: .*line 2"):
        read(folder)


@pytest.mark.parametrize("joints", [17, 26, 133, 136])
def test_alphapose(joints):
    values = pixels(12, 2, joints)
    values[4], values[5, 1] = np.nan, np.nan
    entries = sorted(json.loads(writers.alphapose(values)), key=lambda entry: entry["image_id"])  # 10 before 2
    (recording,) = parse("alphapose-results.json", json.dumps(entries))
    assert_holds(recording, values)
    assert (recording.ids, recording.layout.joints[9]) == (None, "left_wrist")


def test_alphaposes_tracks_strides_and_times():
    values = pixels(5, 2, 17)
    assert parse("a.json", writers.alphapose(values, tracked=True))[0].ids.tolist() == [[1, 2]] * 5
    (every_tenth,) = parse("a.json", writers.alphapose(values, "frame{}0.png"))
    assert (len(every_tenth.joints), every_tenth.fps) == (5, 3)
    assert_holds(parse("a.json", writers.alphapose(values, "2018-07-04T12_06_2{}.05.png"))[0], values)


def test_a_damaged_entry_is_refused_by_its_number():
    entries = json.loads(writers.alphapose(pixels(4, 1, 17)))
    entries[2]["keypoints"].pop()
    with pytest.raises(SkeljaxError, match="keypoints number 3 in the file"):
        parse("a.json", json.dumps(entries))


def test_an_unknown_order_of_joints_needs_a_layout_file(tmp_path):
    path = save(tmp_path / "a.json", writers.alphapose(values := pixels(3, 1, 3)))
    with pytest.raises(SkeljaxError, match="give --layout a JSON file"):
        read_recording(path)
    layout = save(tmp_path / "arm.json", json.dumps({"joints": ["a", "b", "c"], "parents": [-1, 0, 1]}))
    assert_holds(read_recording(path, ReadOptions(layout=str(layout))), values)


@pytest.mark.parametrize("names", [None, load_layout("coco").joints], ids=["inferencer", "demo"])
def test_mmpose_in_2d(names):
    (recording,) = parse("a.json", writers.mmpose(values := pixels(3, 2, 17), names))
    assert_holds(recording, values)
    assert recording.layout == load_layout("coco")


@pytest.mark.parametrize("mirror", [1, -1], ids=["as written", "turned back"])
def test_mmpose_in_3d_is_upright_and_no_mirror_image(mirror):
    layout = load_layout("human36m")
    true = person(3)[:, None, [KINECT.joints.index(joint) for joint in layout.joints]]
    true[:, :, [2, 5], 2] -= 0.1  # the knees bend towards the camera
    x, y, z = np.moveaxis(true * [-1, -1, 1], -1, 0)  # a camera's axes, from which MMPose goes on
    (recording,) = parse("a.json", writers.mmpose(np.stack([-x * mirror, z, -y, 0 * x + 1], -1)))
    assert_allclose(recording.joints, true * [-1, 1, -1], atol=1e-6)  # half a turn about the vertical


def test_azure_kinect():
    values = 100 * noise(4, 2, 32, 3)
    (recording,) = parse("a.json", writers.azure(values), layout="kinect_v2")
    assert_allclose(recording.joints, values * [-0.001, -0.001, 0.001], rtol=1e-6)
    assert_allclose(recording.times, np.arange(4) / 15, atol=1e-5)
    assert recording.ids.tolist() == [[5, 6]] * 4


def test_kinetics_skeleton():
    values = pixels(3, 2, 18)
    (recording,) = parse("a.json", writers.kinetics(values / [340, 256, 1]))
    assert_holds(recording, values)
    assert (recording.layout.name, recording.info.label) == ("openpose_18", "waving")


@pytest.mark.parametrize(("face", "layout"), [(468, "mediapipe_holistic"), (0, "mediapipe_pose_hands")])
def test_the_holistic_tutorials_folders(tmp_path, face, layout):
    pose, hand = noise(11, 33, 4) / 64, noise(11, 21, 3, seed=1) / 64
    for label, take, frame in np.ndindex(2, 2, 11):
        row = np.concatenate([pose[frame].ravel(), np.zeros(3 * face + 63), hand[frame].ravel()])
        save(tmp_path / "MP_Data" / ["hello", "thanks"][label] / f"{take}/{frame}.npy", row)
    (recording,) = following_advice(tmp_path / "MP_Data/hello/1", "--image_size=1280x720")
    assert_allclose(recording.joints[:, 0, :33], pose[..., :3] * [-1280, -720, 1280], rtol=1e-6)
    assert_allclose(recording.joints[:, 0, -21:], hand * [-1280, -720, 1280], rtol=1e-6)
    assert_array_equal(recording.confidence[:, 0, :33], pose[..., 3])
    assert np.isnan(recording.joints[:, 0, 33:-21]).all()
    dataset = open_data(tmp_path / "MP_Data", ReadOptions(image_size="1280x720"))
    assert (recording.layout.name, list(dataset.column("label"))) == (layout, ["hello", "hello", "thanks", "thanks"])


def test_numbered_clips_are_not_taken_for_frames(tmp_path):
    for take in range(3):
        save(tmp_path / f"wave/{take}.npy", person(4, x=take))
        save(tmp_path / f"wave/take_{take}.json", json.dumps(person(5, x=take).tolist()))
    assert len(open_data(tmp_path / "wave", ReadOptions(layout="kinect_v2"))) == 6


def test_yolos_folder_of_labels_belongs_to_its_clip(tmp_path):
    for take, frame in np.ndindex(2, 3):
        points = (0.4 + noise(17, 3, seed=take) / 320).ravel()
        save(tmp_path / f"wave/{take}/labels/v_{frame + 1}.txt", " ".join(map(str, [0, 0.5, 0.5, 0.2, 0.2, *points])))
    options = ReadOptions(image_size="640x480")
    assert [info.label for info in open_data(tmp_path, options).infos] == ["wave", "wave"]
    assert len(read(tmp_path / "wave/0", options).joints) == len(read(tmp_path / "wave/0/labels", options).joints) == 3
