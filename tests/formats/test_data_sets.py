"""Many clips in one array, and what lies beside an array of joints."""

import pickle
import tracemalloc

import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal

from skeljax.errors import SkeljaxError
from skeljax.formats.files import Files
from skeljax.formats.options import ReadOptions
from skeljax.formats.reader import Reader
from skeljax.sources.opening import open_data, prepare, read
from tests.formats import writers
from tests.formats.writers import following_advice, parse, recordings_at
from tests.people import noise, person, save

CLIPS = np.stack([person(10, x=index) for index in range(6)])
LABELS = np.arange(6) % 2
KINECT = ReadOptions(layout="kinect_v2")


def assert_clips(recordings, labels=None):
    assert_array_equal([recording.joints[:, 0] for recording in recordings], CLIPS)
    assert [recording.info.label for recording in recordings] == list(map(str, [""] * 6 if labels is None else labels))


@pytest.mark.parametrize(
    ("array", "axes"),
    [
        (CLIPS, "clips,frames,joints,channels"),
        (CLIPS.reshape(6, 10, 75), "clips,frames,values"),
        (CLIPS.transpose(0, 3, 1, 2), "clips,channels,frames,joints"),
        (CLIPS.transpose(0, 3, 1, 2)[..., None], "clips,channels,frames,joints,bodies"),
        (CLIPS[:, None], "clips,bodies,frames,joints,channels"),
        (CLIPS[:, :, None], "clips,frames,bodies,joints,channels"),
    ],
)
def test_clips_in_one_array_need_their_axes_or_their_labels(tmp_path, array, axes):
    path = save(tmp_path / "X.npy", array)
    assert_clips(following_advice(path, f"--axes={axes}", layout="kinect_v2"))
    save(tmp_path / "y.npy", LABELS)
    assert_clips(following_advice(path, "--layout=kinect_v2"), LABELS)


@pytest.mark.parametrize(
    ("array", "flag"),
    [
        (CLIPS[0].transpose(1, 2, 0), "--axes=joints,channels,frames"),
        (CLIPS[0].transpose(2, 0, 1)[..., None], "--axes=channels,frames,joints,bodies"),
        (np.concatenate([CLIPS[0], noise(10, 25, 5)], -1), "--values_per_joint=8"),
    ],
)
def test_one_clip_in_another_shape(tmp_path, array, flag):
    (recording,) = following_advice(save(tmp_path / "a.npy", array), flag, layout="kinect_v2")
    assert_array_equal(recording.joints[:, 0], CLIPS[0])


def test_a_crowd_is_one_clip(tmp_path):
    crowd = np.stack([person(30, x=place) for place in range(12)], 1)
    assert_array_equal(recordings_at(save(tmp_path / "a.npy", crowd), layout="kinect_v2")[0].joints, crowd)


def test_the_axes_of_a_data_set_also_read_one_of_its_clips(tmp_path):
    for clip in (CLIPS[0], CLIPS[0].reshape(10, 75)):
        options = ReadOptions("kinect_v2", axes=("clips", "frames", "values"))
        assert_array_equal(read(save(tmp_path / "a.npy", clip), options).joints[:, 0], CLIPS[0])


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("labels.npy", np.eye(2)[LABELS]),
        ("labels.npy", LABELS[:, None].astype(float)),
        ("labels.npy", LABELS.astype(str).astype(object)),
        ("labels.pkl", pickle.dumps(list(LABELS))),
        ("labels.txt", writers.written(lambda file: np.savetxt(file, LABELS))),
        ("labels.csv", "\ufeffLabel\r\n" + "\r\n".join(map(str, LABELS)) + "\r\n\r\n"),
    ],
    ids=["one-hot", "column", "objects", "pickle", "savetxt", "spreadsheet"],
)
def test_labels_as_people_save_them_count_from_zero(tmp_path, name, labels):
    save(tmp_path / "sequences.npy", CLIPS)
    save(tmp_path / name, labels)
    dataset = open_data(tmp_path, ReadOptions("kinect_v2", class_names=("walk", "run")))
    assert (list(dataset.column("label")), dataset.skipped) == (["walk", "run"] * 3, ())


def test_each_side_has_its_own_labels_and_a_store_notices_new_ones(tmp_path):
    for side, part in (("train", slice(4)), ("test", slice(4, 6))):
        save(tmp_path / f"data/X_{side}.npy", CLIPS[part])
        save(tmp_path / f"data/y_{side}.npy", np.array(list("abcdef"))[part])
    infos = prepare(tmp_path / "data", tmp_path / "store", KINECT).infos
    assert {info.label: info.split for info in infos} == dict(zip("abcdef", ["train"] * 4 + ["test"] * 2, strict=True))
    save(tmp_path / "data/y_test.npy", np.array(["x", "y"]))
    assert prepare(tmp_path / "data", tmp_path / "store", KINECT).classes == tuple("abcdxy")


def test_too_few_labels_are_refused(tmp_path):
    save(tmp_path / "labels.npy", LABELS[:5])
    with pytest.raises(SkeljaxError, match="5 labels for 6 clips"):
        following_advice(save(tmp_path / "data.npy", CLIPS), "--axes=clips,frames,joints,channels", layout="kinect_v2")


def test_a_label_for_each_frame_makes_segments():
    (recording,) = parse("a.npz", writers.npz(joints=CLIPS[0], labels=["sit"] * 4 + ["go"] * 6), layout="kinect_v2")
    assert [(part.start, part.end, part.info.label) for part in recording.segments] == [(0, 4, "sit"), (4, 10, "go")]


def test_stgcn(tmp_path):
    padded = np.zeros((6, 3, 14, 25, 2), np.float32)
    padded[:, :, :10, :, 0] = CLIPS.transpose(0, 3, 1, 2)
    names = [f"S001C002P00{index + 1}R001A00{label + 1}.skeleton" for index, label in enumerate(LABELS)]
    save(tmp_path / "val_data_joint.npy", padded)
    save(tmp_path / "val_data_bone.npy", padded + 1)
    save(tmp_path / "val_label.pkl", pickle.dumps((names, LABELS.tolist())))
    dataset = open_data(tmp_path)
    assert_array_equal([dataset[index].joints[:, 0] for index in range(len(dataset))], CLIPS)
    assert (dataset.infos[3].subject, dataset.infos[3].label, dataset.infos[3].split) == ("4", "eat meal/snack", "test")
    assert [skipped.file for skipped in dataset.skipped] == ["val_data_bone.npy"]


@pytest.mark.parametrize("joints", [18, 25])
def test_stgcn_of_openpose_has_a_score_and_no_depth(tmp_path, joints):
    values = noise(2, 3, 5, joints, 1) / 64 - np.array([0.5, 0.5, 0])[:, None, None, None]
    save(tmp_path / "train_label.pkl", pickle.dumps((["a", "b"], [7, 0])))
    path = save(tmp_path / "train_data.npy", values)
    if joints == 25:
        with pytest.raises(SkeljaxError, match="--layout=openpose_body25"):
            recordings_at(path)
    first, _ = recordings_at(path, layout="openpose_body25") if joints == 25 else recordings_at(path)
    assert_allclose(first.confidence[:, 0], values[0, 2, :, :, 0])
    assert_allclose(first.joints[:, 0, :, 0], values[0, 0, :, :, 0] * (-340 if joints == 18 else -1), rtol=1e-6)


def test_ctrgcn():
    rows, hot = np.pad(CLIPS.reshape(6, 10, 75), ((0, 0), (0, 4), (0, 75))), np.eye(60)[LABELS]
    data = writers.npz(x_train=rows[:5], y_train=hot[:5], x_test=rows[5:], y_test=hot[5:])
    assert_clips(recordings := parse("NTU60_CS.npz", data), LABELS)
    assert [recording.info.split for recording in recordings] == ["train"] * 5 + ["test"]


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.npz", writers.npz),
        ("a.h5", writers.hdf5),
        ("a.mat", writers.matlab_73),
        ("a.mat", lambda **arrays: writers.written(lambda file: scipy.io.savemat(file, arrays))),
        ("a.pkl", lambda **arrays: pickle.dumps(arrays)),
    ],
)
def test_what_lies_beside_the_joints(name, write):
    scores, subjects = noise(6, 10, 25) / 64, np.arange(6) // 2
    data = write(data=CLIPS, labels=LABELS, scores=scores, subjects=subjects, fps=12)
    assert_clips(recordings := parse(name, data, layout="kinect_v2"), LABELS)
    assert_array_equal([recording.confidence[:, 0] for recording in recordings], scores)
    assert (recordings[5].info.subject, recordings[5].fps) == ("2", 12)
    data = write(pose=CLIPS[0], confidence=scores[0], timestamps=np.arange(10) * 40.0, label="wave")
    (recording,) = parse(name, data, layout="kinect_v2")
    assert_allclose(recording.times, np.arange(10) * 0.04)
    assert (recording.confidence[3, 0, 4], recording.info.label) == (scores[0, 3, 4], "wave")


def test_a_file_that_states_its_layout_ignores_the_flags_of_others():
    joints = noise(4, 1, 33, 3) / 64
    data = writers.npz(joints=joints, layout="mediapipe_image", image_size=[640, 480])
    options = {"layout": "coco", "image_size": "10x10", "axes": ("joints", "channels", "frames"), "array_key": "pose"}
    assert_allclose(parse("a.npz", data, **options)[0].joints, joints * [-640, -480, 640])


def test_one_pyskl_annotation_is_a_clip_with_its_scores(tmp_path):
    scores = (noise(1, 4, 17) / 128 + 0.5).astype(np.float16)
    annotation = {"frame_dir": "a", "label": -1, "keypoint": noise(1, 1, 17, 2).repeat(4, 1), "keypoint_score": scores}
    clip = read(save(tmp_path / "a.pkl", pickle.dumps(annotation)))
    assert_allclose(clip.confidence[:, 0], scores[0], atol=0.01)
    assert (clip.layout.name, clip.info.label) == ("coco", "")


def test_read_refuses_a_data_set(tmp_path):
    with pytest.raises(SkeljaxError, match="a data set, not one recording"):
        read(save(tmp_path / "a.npz", writers.npz(x=CLIPS, y=LABELS)), KINECT)


def test_a_data_set_larger_than_a_file_may_be_is_read_a_part_at_a_time(tmp_path):
    np.lib.format.open_memmap(tmp_path / "a.npy", "w+", np.float32, (10_000, 300, 75))[0, :10] = CLIPS[0].reshape(
        10, 75
    )
    tracemalloc.start()
    with Files() as files:
        reader = Reader.of(ReadOptions("kinect_v2", axes=("clips", "frames", "values")))
        first = next(reader.read_all(files.find(tmp_path / "a.npy"), files))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(first.joints[:10, 0], CLIPS[0])
    assert peak < 40e6
