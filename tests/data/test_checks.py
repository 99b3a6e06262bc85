import numpy as np
import pytest

import skeljax
from skeljax import SkeljaxError, load_layout
from skeljax.data.checks import check_layout, findings
from skeljax.data.summary import describe, summarize
from skeljax.data.synthetic import perform
from skeljax.skeleton.mapping import available_joints
from tests.people import KINECT, save


def data(given_as, really=None, change=lambda joints: joints):
    parts = available_joints(KINECT)
    weights = np.stack([parts.get(name, parts["head"]) for name in load_layout(really or given_as).joints])
    clips = [change(weights @ perform(action, 1)) for action in (23, 43, 8)]
    return skeljax.Dataset.from_clips([skeljax.Clip(joints, load_layout(given_as)) for joints in clips])


@pytest.mark.parametrize("layout", ["kinect_v2", "kinect_v1", "coco", "human36m"])
def test_sound_data_raises_no_doubt(layout):
    assert findings(data(layout)) == []
    check_layout(data(layout), upright=True)


@pytest.mark.parametrize(
    ("given", "really"), [("coco", "human36m"), ("human36m", "coco"), ("openpose_body25", "kinect_v2")]
)
def test_the_layout_that_fits_is_named(given, really):
    with pytest.raises(SkeljaxError, match=f"they fit --layout={really}"):
        check_layout(data(given, really), upright=False)


def test_people_upside_down_are_refused_only_where_all_should_be_upright():
    turned = data("kinect_v2", change=lambda joints: joints * [-1, -1, 1])
    assert "upside down" in findings(turned)[0]
    check_layout(turned, upright=False)
    with pytest.raises(SkeljaxError, match="upside down"):
        check_layout(turned.subset([0]), upright=True)


def test_inspect_tells_of_jumps_gaps_and_what_was_filled_in(tmp_path):
    joints = perform(23, 1)[:80]
    joints[5, 0, 7] += 1
    joints[20:60], joints[:10, 0, 15] = 0, 0
    summary = summarize(skeljax.open_data(save(tmp_path / "a.npy", joints), layout="kinect_v2"))
    text = " ".join(describe(summary).split())
    for expected in (
        "a joint jumps",
        "the actor is away",
        "1.0% of the positions",
        "most often left_foot (25%)",
        "in 50% of",
    ):
        assert expected in text


@pytest.mark.parametrize("action", [7, 27])
def test_a_quick_action_at_a_low_rate_is_no_jump(action, tmp_path):
    dataset = skeljax.open_data(save(tmp_path / "a.npy", perform(action, 1)[::2]), layout="kinect_v2", fps=15)
    assert findings(dataset) == []
