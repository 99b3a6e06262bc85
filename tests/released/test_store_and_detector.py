"""What the first release wrote still opens, and cleaning still knows the clips that it was made of."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import skeljax

RELEASED = Path(__file__).with_name("format_1")
READING = {"layout": "kinect_v2", "fps": 15, "names": "{label}/{subject}_{take}"}


def test_the_store_opens_whole_and_its_clips_keep_their_digests():
    stored, fresh = skeljax.open_data(RELEASED / "store"), skeljax.open_data(RELEASED / "clips", **READING)
    assert stored.infos == fresh.infos
    assert (stored.classes, stored.options, len(stored)) == (fresh.classes, fresh.options, 18)
    assert stored.paired.tolist() == (stored.column("label") == "handshake").tolist()
    for old, new in zip(stored, fresh, strict=True):
        assert old.confidence.all() and old.present.all()
        assert np.array_equal(old.joints, new.joints) == ("clean" in old.info.name) == new.present.all()


def test_a_damaged_store_is_still_refused(tmp_path):
    poses = shutil.copytree(RELEASED / "store", tmp_path / "store") / "poses.float32"
    poses.write_bytes(bytes(poses.stat().st_size))
    with pytest.raises(skeljax.SkeljaxError, match="damaged"):
        skeljax.open_data(tmp_path / "store")


@pytest.mark.parametrize("run", ["detector", "multistream", "paper"])
def test_a_run_finds_the_same_events(run):
    expected = json.loads((RELEASED / "answers.json").read_text())[run]["events"]
    found = [event.to_json() for event in skeljax.load(RELEASED / run).detect(RELEASED / "recording.npy")]
    assert found == [pytest.approx(event, abs=6e-4) for event in expected]
