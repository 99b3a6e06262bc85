import gzip
import json
import os
import pickle

import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skeljax.errors import SkeljaxError
from skeljax.formats.options import ReadOptions
from skeljax.formats.values import from_array
from skeljax.skeleton import load_layout
from skeljax.sources.opening import open_data, read, read_recording
from tests.formats.writers import WRITERS, following_advice, parse, written
from tests.people import KINECT, noise, person, save

OPTIONS = ReadOptions(layout="kinect_v2")
JOINTS = person(5)


@pytest.mark.parametrize("name", WRITERS)
@given(frames=st.integers(1, 4), bodies=st.integers(1, 3), compressed=st.booleans())
def test_any_shape_comes_back(name, frames, bodies, compressed):
    joints = noise(frames, bodies, 25, 3)
    data = WRITERS[name](joints)
    (recording,) = parse(name + ".gz" * compressed, gzip.compress(data) if compressed else data, layout="kinect_v2")
    assert_array_equal(recording.joints, joints)


@pytest.mark.parametrize("compressed", [False, True])
def test_matlab_files_with_other_variables(compressed):
    variables = {"notes": {"by": "me"}, "pose": JOINTS, "label": "wave", "fps": 12, "phase": 1j}
    data = written(lambda file: scipy.io.savemat(file, variables, do_compression=compressed))
    (recording,) = parse("a.mat", data, layout="kinect_v2")
    assert_array_equal(recording.joints[:, 0], JOINTS)
    assert (recording.info.label, recording.fps) == ("wave", 12)


def test_a_type_that_would_crash_scipy_is_refused():
    data = written(lambda file: scipy.io.savemat(file, {"pose": JOINTS}))
    at = data.index(b"pose") + 4
    with pytest.raises(SkeljaxError, match="damaged"):
        parse("a.mat", data[:at] + b"\xee" + data[at + 1 :], layout="kinect_v2")


def test_key_axes_rate_and_label(tmp_path):
    np.savez(tmp_path / "a.npz", world=JOINTS.transpose(1, 2, 0), pixels=noise(25, 2, 5), fps=15, label="wave")
    with pytest.raises(SkeljaxError, match="--array_key=world or --array_key=pixels"):
        read(tmp_path / "a.npz", OPTIONS)
    clip = read(tmp_path / "a.npz", ReadOptions("kinect_v2", array_key="world", axes=("joints", "channels", "frames")))
    assert_array_equal(clip.joints[:, 0], JOINTS)
    assert (clip.fps, clip.info.label) == (15, "wave")


def test_a_layout_is_never_guessed_from_a_count(tmp_path):
    path = save(tmp_path / "a.npy", JOINTS.reshape(5, 75))
    with pytest.raises(SkeljaxError, match="--layout=kinect_v2 or --layout=openpose_body25,"):
        read(path)
    assert_array_equal(read(path, assume=KINECT).joints[:, 0], JOINTS)
    assert read(path, OPTIONS, assume=load_layout("coco")).layout == KINECT


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (noise(5, 20, 3), "25 joints"),
        (noise(5, 25, 4), "--values_per_joint"),
        (noise(5, 25, 2), "has 2 values"),
        (noise(1, 65, 25, 3), "limit"),
        (np.array([{}]), "not a readable .npy"),
        (np.full((5, 25, 3), "a"), "not numbers"),
    ],
)
def test_wrong_arrays_are_refused(tmp_path, array, cause):
    with pytest.raises(SkeljaxError, match=cause):
        read(save(tmp_path / "a.npy", array), OPTIONS)


def test_confidence_is_optional_and_does_not_mark_a_joint_missing():
    pixels = noise(4, 17, 2)
    scored = np.concatenate([pixels, np.zeros((4, 17, 1))], -1)
    assert_array_equal(from_array(pixels, "coco").joints, from_array(scored, "coco").joints)
    scored[1, 3] = 0, 0, 0.4
    assert np.argwhere(np.isnan(from_array(scored, "coco").joints[..., 0])).tolist() == [[1, 0, 3]]


def test_image_landmarks_need_the_image_size():
    landmarks = noise(2, 33, 3) / 64
    with pytest.raises(SkeljaxError, match="--image_size"):
        from_array(landmarks, "mediapipe_image")
    recording = from_array(landmarks, "mediapipe_image", options=ReadOptions(image_size="1280x720"))
    assert_allclose(recording.joints[:, 0], landmarks * [-1280, -720, 1280])


def test_json_frames_may_be_empty_timed_and_named(tmp_path):
    points = [dict(zip("xyz", joint, strict=True)) for joint in JOINTS[0].tolist()]
    frames = [{"time": 1.0, "bodies": [{"id": 7, "joints": [None, *points[1:]]}]}, {"time": "1.5", "bodies": []}]
    recording = read_recording(save(tmp_path / "a.json", json.dumps(frames)), OPTIONS)
    assert (recording.ids[0, 0], recording.times.tolist()) == (7, [0, 0.5])
    assert_array_equal(recording.joints[0, 0, 1:], JOINTS[0, 1:])
    ragged = read_recording(save(tmp_path / "b.json", json.dumps([None, JOINTS[0].tolist(), []])), OPTIONS)
    assert np.isnan(ragged.joints).all((1, 2, 3)).tolist() == [True, False, True]


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_pyskl_pickles_of_ntu(tmp_path, protocol):
    names = ["S001C001P001R001A002", "S001C002P003R001A001", "S001C003P003R001A001"]
    keypoints = np.stack([JOINTS, 0 * JOINTS]).astype(np.float16)
    annotations = [{"frame_dir": name, "label": int(name[-1]) - 1, "keypoint": keypoints} for name in names]
    annotations[2]["keypoint"] = keypoints[:0]
    split = {"xsub_train": names[:1], "xsub_val": names[1:], "xview_train": names[1:], "xview_val": names[:1]}
    path = save(tmp_path / "ntu.pkl", pickle.dumps({"split": split, "annotations": annotations}, protocol))
    dataset = open_data([path], ReadOptions(pickle_split="xsub"))
    assert [(i.subject, i.view, i.split) for i in dataset.infos] == [("1", "1", "train"), ("3", "2", "test")]
    assert (dataset.corpus, dataset.classes) == ("ntu", ("drink water", "eat meal/snack"))
    assert [skipped.file for skipped in dataset.skipped] == names[2:]
    assert_array_equal(dataset[0].joints[:, 0], keypoints[0])
    assert set(open_data([path]).column("split")) == {""}
    assert following_advice(path, "--pickle_split=xsub", pickle_split="subjects")[0].info.split == "train"


def test_2d_pickles_are_coco(tmp_path):
    annotation = {"filename": "a", "label": 0, "keypoint": noise(1, 4, 17, 2), "keypoint_score": noise(1, 4, 17)}
    dataset = open_data(
        [save(tmp_path / "a.pkl", pickle.dumps([annotation]))], ReadOptions(class_names=("0=walk", "run"))
    )
    assert (dataset.layout.name, dataset.classes, dataset.infos[0].name) == ("coco", ("walk",), "a")


def test_a_damaged_pickle_gets_no_memory_for_its_claims(tmp_path):
    with pytest.raises(SkeljaxError, match="memo index"):
        open_data([save(tmp_path / "a.pkl", b"\x80\x02]r\x00\x00\x00\x01.")])


def test_a_pickle_runs_no_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(SkeljaxError, match=r"asks for '\w+\.mkdir'"):
        open_data([save(tmp_path / "a.pkl", pickle.dumps([MakesFolder()]))])
    assert not (tmp_path / "made").exists()
