"""Long takes, single poses and several layouts as data sets."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skeljax import Clip, ClipInfo, load_layout
from skeljax.data.dataset import Dataset
from skeljax.formats.options import ReadOptions
from skeljax.skeleton.mapping import convert
from skeljax.sources.opening import open_data, prepare
from skeljax.sources.takes import windows_of
from skeljax.splits.options import SplitOptions
from skeljax.workflows.takes import find_examples
from tests.people import KINECT, person, save, table

HAND = load_layout("mediapipe_hand")


def takes(frames, each=1):
    """Clips whose x is the number of the frame."""
    ramp = np.arange(frames, dtype=np.float32)[:, None, None] * np.ones((25, 3), np.float32)
    infos = [ClipInfo(f"{label}{take}", label) for label in "ab" for take in range(each)]
    return Dataset.from_clips([Clip(ramp + np.array([0, k, 0]), KINECT, info=info) for k, info in enumerate(infos)])


@pytest.mark.parametrize("frames", [150, 151, 333, 1800, 40_000])
def test_the_sides_of_one_take_neither_overlap_nor_adjoin(frames):
    examples = find_examples(takes(frames), SplitOptions())
    for label in "ab":
        used = {}
        for side in ("train", "validation", "test"):
            chosen = np.flatnonzero((examples.sides == side) & (examples.dataset.column("label") == label))
            used[side] = np.concatenate([examples.dataset[index].joints[:, 0, 0, 0] for index in chosen] or [[]])
        assert len(set(used["train"])) > frames / 3
        assert 0.1 < len(used["test"]) / frames < 0.3
        assert len(set(used["test"])) == len(used["test"])
        assert used["test"].min() - max([*used["train"], *used["validation"]]) > 10
        assert not len(used["validation"]) or used["validation"].min() - used["train"].max() > 10


def test_only_a_few_long_takes_are_cut_and_only_a_lone_one_is_split():
    assert find_examples(takes(100), SplitOptions()).seconds is None
    assert find_examples(takes(300, each=5), SplitOptions()).seconds is None
    examples = find_examples(takes(300, each=2), SplitOptions())
    assert (examples.seconds, examples.sides) == (1, None)
    assert set(examples.dataset.column("performance")) == {"a0", "a1", "b0", "b1"}


def test_windows_are_named_by_their_frames_and_short_clips_stay_whole():
    windows, owners = windows_of(takes(300), 2)
    assert (windows.infos[1].name, owners[1], owners[-1]) == ("a0#15-75", 0, 1)
    assert_array_equal(windows[1].joints, takes(300)[0].joints[15:75])
    assert windows_of(takes(80), 2)[0].infos == takes(80).infos


def pose_table(path, layout, poses, labels):
    header = ["label", *(f"{joint}_{axis}" for joint in layout.joints for axis in "xyz")]
    return save(path, table([header, *([label, *pose.ravel()] for label, pose in zip(labels, poses, strict=True))]))


def test_rows_of_single_poses_are_clips_and_borrow_nothing_from_each_other(tmp_path):
    poses = np.random.default_rng(0).uniform(1, 2, (40, 21, 3)).round(3)
    poses[7, 4] = np.nan
    dataset = open_data(pose_table(tmp_path / "signs.csv", HAND, poses, "a" * 20 + "b" * 20))
    assert (list(dataset.column("label")), dataset.options.rows) == (["a"] * 20 + ["b"] * 20, "poses")
    poses[7, 4] = poses[7, 3]
    assert_allclose([clip.joints[0, 0] for clip in dataset], poses * HAND.scale, 1e-6)
    sides = find_examples(dataset, SplitOptions(validation=0)).sides
    assert list(sides[:20]) == ["train"] * 15 + [""] + ["test"] * 4


@pytest.mark.parametrize(("shuffled", "rows", "clips"), [(False, None, 2), (True, None, 60), (False, "poses", 60)])
def test_photographs_are_told_from_frames(tmp_path, shuffled, rows, clips):
    poses = np.random.default_rng(0).permutation(person(60)) if shuffled else person(60)
    path = pose_table(tmp_path / "yoga.csv", KINECT, poses, "a" * 30 + "b" * 30)
    assert len(open_data(path, ReadOptions(rows=rows))) == clips


def test_sources_of_several_layouts_are_stored_in_the_joints_they_share(tmp_path):
    first = load_layout("kinect_v1")
    save(tmp_path / "old" / "wave" / "a.npy", person(5)[:, :20])
    save(tmp_path / "old" / "layout.json", json.dumps({"like": "kinect_v1"}))
    save(tmp_path / "new" / "wave" / "b.npy", person(7))
    dataset = prepare([tmp_path / "old", tmp_path / "new"], tmp_path / "store", ReadOptions("kinect_v2"))
    assert (dataset.layout.name, len(dataset.layout.joints)) == ("shared", 15)
    assert_allclose(dataset[0].joints[:, 0], convert(person(5)[:, :20], first, dataset.layout), 1e-6)
    assert_allclose(dataset[1].joints[:, 0], convert(person(7), KINECT, dataset.layout), 1e-6)
    assert_array_equal(dataset[1].confidence, 1)
