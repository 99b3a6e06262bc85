import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skeljax import Clip, ClipInfo, Dataset, batches, load_layout
from skeljax.data.batches import Shuffle, balance, find_rivals
from skeljax.data.packing import Extent
from skeljax.detection.windows import NOTHING, labelled_windows

LAYOUT = load_layout("kinect_v1")


def clips_of(shapes):
    rng = np.random.default_rng(0)
    return [
        Clip(rng.normal(size=(*shape, 20, 3)).astype(np.float32), LAYOUT, info=ClipInfo(str(i), label=str(i)))
        for i, shape in enumerate(shapes)
    ]


@given(st.lists(st.tuples(st.integers(1, 40), st.integers(1, 2)), min_size=1, max_size=4), st.integers(1, 20))
def test_gather_takes_even_frames_and_pads(shapes, frames):
    clips = clips_of(shapes)
    joints, lengths = Dataset.from_clips(clips).gather(np.arange(len(clips)), frames, 2)
    for clip, gathered, length in zip(clips, joints, lengths, strict=True):
        count, bodies = clip.joints.shape[:2]
        chosen = [i * count // frames for i in range(frames)] if count > frames else list(range(count))
        assert length == len(chosen)
        np.testing.assert_array_equal(gathered[:length, :bodies], clip.joints[chosen])
        assert not gathered[:, bodies:].any()


def test_batches_have_one_shape_and_weigh_each_clip_once_a_pass():
    made = list(batches(Dataset.from_clips(clips_of([(9, 1)] * 10)), 4, frames=6, epochs=2, seed=0))
    assert {batch.inputs[0].shape for batch in made} == {(4, 6, 1, 20, 3)}
    seen = np.concatenate([batch.labels[batch.weights > 0] for batch in made]).reshape(2, 10)
    assert (np.sort(seen) == np.arange(10)).all()
    assert (seen[0] != seen[1]).any()


def test_a_shuffle_can_be_entered_anywhere():
    whole = Shuffle(np.arange(7), 3).take(0, 30)
    np.testing.assert_array_equal(Shuffle(np.arange(7), 3).take(12, 11), whole[12:23])


def test_only_rare_classes_are_repeated():
    labels = np.repeat([0, 1, 2], [100, 60, 5])
    assert np.bincount(labels[balance(labels)]).tolist() == [100, 60, 50]


def test_windows_take_their_moments_label_and_avoid_held_out_segments():
    poses = np.arange(100, dtype=np.float32)[:, None, None] * np.ones((20, 3), np.float32)
    whole = Dataset.from_clips([Clip(poses[:, None], LAYOUT, 10)])
    extents = np.array([Extent(10, 20, 1, 10), Extent(70, 10, 1, 10)], whole.extents.dtype)
    infos = [ClipInfo("a", "wave", recording="r"), ClipInfo("b", "fall", recording="r")]
    dataset = Dataset(poses, whole.marks, extents, infos, LAYOUT, ("wave", "fall"), {"r": Extent(0, 100, 1, 10)})
    windows = labelled_windows(dataset, dataset.subset([0]), seconds=1)
    frames, labels = windows.gather(np.arange(len(windows)), 16, 1)[0][:, :, 0, 0, 0], windows.column("label")
    np.testing.assert_allclose(frames[labels == "wave", 10], range(10, 30), atol=1e-4)
    np.testing.assert_allclose(frames[:5, 10], range(5), atol=1e-4)  # in place, though the past is missing
    assert set(labels) == {"wave", NOTHING}
    assert not ((frames > 69) & (frames < 80)).any()
    read = np.int32([np.floor(frames), np.ceil(frames)])
    assert set(read.flat) == set(range(100)) - set(range(70, 80))
    paces = (frames[:, -1] - frames[:, 10])[frames[:, -1] < 99]
    assert paces.max() > 2 * paces.min()
    trimmed = dataclasses.replace(dataset, infos=[infos[0], ClipInfo("b", "fall")])
    assert "fall" in labelled_windows(trimmed, trimmed, seconds=1).column("label")


@pytest.mark.parametrize(
    ("filmed", "copies", "waived"),
    [
        ({"1": "abc", "2": "abc"}, 20, set()),
        ({"1": "abc", "2": "ab"}, 20, {"2ac", "2bc"}),
        ({"1": "abc", "2": "ab"}, 2, set()),  # as chance might have it
        ({"1": "abc", "": "ab"}, 20, set()),  # no camera is known
        ({"1": "abc", "2": "a"}, 20, set()),  # its clips would teach nothing
        ({"1": "abc", "2": "abd"}, 20, {"1ad", "1bd", "2ac", "2bc"}),  # nothing else tells c from d
    ],
)
def test_a_class_that_a_camera_missed_is_no_rival_there(filmed, copies, waived):
    infos = [ClipInfo(label=label, view=view) for view, labels in filmed.items() for label in labels] * copies
    data = Dataset.from_clips([Clip(np.ones((2, 1, 20, 3), np.float32), LAYOUT, info=info) for info in infos])
    clips, classes = np.nonzero(~find_rivals(data, data.classes))
    assert {infos[i].view + infos[i].label + data.classes[c] for i, c in zip(clips, classes, strict=True)} == waived
