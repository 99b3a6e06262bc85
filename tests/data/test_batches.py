import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skeljax import Clip, ClipInfo, Dataset, batches, load_layout
from skeljax.data.batches import Shuffle, balance, find_rivals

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
