import dataclasses
import zipfile

import numpy as np
import pytest

import skeljax
from skeljax import Clip, Dataset, load_layout
from skeljax.data.synthetic import perform
from skeljax.splits.copies import resembles, sketch

TAKES = [perform(action, subject, take)[:30] for action in (8, 23, 58) for subject in (1, 2) for take in (1, 2)]


def sketches(takes):
    return sketch(Dataset.stack([Clip(np.float32(joints), load_layout("kinect_v2")) for joints in takes]))


def only_with_itself(dataset):
    """Whether each clip resembles no clip but those with its digest. Any two differ in some bit of their number."""
    found, (_, numbers) = sketch(dataset), np.unique(dataset.column("digest"), return_inverse=True)
    halves = [(numbers >> bit) % 2 == 1 for bit in range(int(numbers.max()).bit_length())]
    return not any(resembles(found[side], found[~side]).any() for half in halves for side in (half, ~half))


@pytest.mark.parametrize(
    "saved_again",
    [
        lambda joints: joints.round(3),
        lambda joints: joints.astype(np.float16),
        lambda joints: (1000 * joints).round(),
        lambda joints: joints + np.array([1, 0, -3]),
        lambda joints: joints[:, ::-1].round(3),
        lambda joints: joints[:, :1],
    ],
    ids=["rounded", "float16", "millimetres", "moved", "bodies swapped", "actor alone"],
)
def test_a_clip_that_is_saved_again_is_a_copy_of_itself_alone(saved_again):
    found = resembles(sketches(map(saved_again, TAKES)), sketches(TAKES[::2]))
    assert found.tolist() == [True, False] * 6


def test_takes_of_someone_who_stands_still_are_no_copies():
    still = TAKES[0][:1, :1] + np.random.default_rng(0).normal(0, 0.002, (40, 30, 1, 25, 3))
    assert not resembles(sketches(still[:20]), sketches(still[20:])).any()


def test_sketches_stay_as_runs_have_stored_them():
    joints = np.sin(np.arange(10 * 25 * 3)).reshape(10, 25, 3)
    assert sketches([joints])[0, 0, :5].tolist() == pytest.approx([0.015, 10.0, 0.143, -0.116, -0.272], abs=1e-3)


def test_a_split_drops_the_training_clips_that_are_rounded_test_clips():
    layout, info = load_layout("kinect_v2"), skeljax.ClipInfo(label="a", split="test")
    tests = [Clip(joints, layout, info=info) for joints in TAKES[:2]]
    others = [Clip(joints.round(3), layout, info=dataclasses.replace(info, split="train")) for joints in TAKES[1:3]]
    split = skeljax.split(Dataset.from_clips(tests + others), validation=0)
    assert split.sides.tolist() == ["test", "test", "duplicate", "train"]


def test_real_takes_are_no_copies_until_they_are_rounded(real_data, tmp_path):
    zipfile.ZipFile(real_data / "sfinge3d.zip").extractall(tmp_path)  # five of its gestures are still
    hands = skeljax.open_data(next(tmp_path.rglob("manifest.csv")), layout=next(tmp_path.rglob("layout.json")))
    for dataset, decimals in ((skeljax.open_data(real_data / "nw-ucla.zip"), 3), (hands, 4)):
        assert only_with_itself(dataset)
        assert resembles(
            sketch(dataclasses.replace(dataset, poses=dataset.poses.round(decimals))), sketch(dataset)
        ).all()
