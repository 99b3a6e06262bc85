import logging
import shutil
import subprocess
import sys

import numpy as np
import pytest
from absl import logging as absl_logging

from skeljax.errors import SkeljaxError
from skeljax.runs.checkpoints import Checkpoints


def weights(step):
    return {"kernel": np.random.default_rng(step).random((40, 40), np.float32), "count": np.array(step, np.int32)}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoints")
    for step in (1, 2, 3):
        Checkpoints(folder).save(step, weights(step))
    return folder


def restored_step(folder):
    step, tree = Checkpoints(folder).restore(weights(0))
    np.testing.assert_equal(tree, weights(step))
    return step


def test_the_latest_two_are_kept(saved):
    assert sorted(path.name for path in saved.iterdir()) == ["2", "3"]
    assert restored_step(saved) == 3


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("damage", [flip_a_bit, lambda path: path.write_bytes(b""), lambda path: path.unlink()])
def test_damage_to_any_file_falls_back_on_the_checkpoint_before(damage, saved, tmp_path):
    files = [path.relative_to(saved) for path in (saved / "3").rglob("*") if path.is_file()]
    assert len(files) > 3
    for number, file in enumerate(files):
        copy = shutil.copytree(saved, tmp_path / str(number))
        damage(copy / file)
        assert restored_step(copy) == 2, file


def test_a_file_manager_s_hidden_file_is_no_damage(saved, tmp_path):
    copy = shutil.copytree(saved, tmp_path / "copy")
    (copy / "3" / ".DS_Store").write_bytes(b"view settings")
    assert restored_step(copy) == 3


def test_a_save_that_was_cut_off_is_done_again(saved, tmp_path):
    copy = shutil.copytree(saved, tmp_path / "copy")
    shutil.copytree(copy / "2", copy / "4.orbax-checkpoint-tmp")
    assert restored_step(copy) == 3
    Checkpoints(copy).save(4, weights(4))
    assert restored_step(copy) == 4


def test_no_room_gives_one_line_and_keeps_the_checkpoints(saved, tmp_path):
    pytest.importorskip("resource", reason="a limit on the size of files stands in for a full disk")
    copy = shutil.copytree(saved, tmp_path / "copy")
    script = f"""
import pathlib, resource, numpy
from skeljax import SkeljaxError
from skeljax.runs.checkpoints import Checkpoints
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
try:
    Checkpoints(pathlib.Path({str(copy)!r})).save(4, {{"kernel": numpy.random.rand(9999)}})
except SkeljaxError as error:
    raise SystemExit(error)
"""
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False).stderr
    assert "(File too large); make room" in said
    assert "Traceback" not in said
    assert restored_step(copy) == 3


def test_a_path_with_brackets_is_restored_and_checked_for_damage(tmp_path):
    folder = tmp_path / "run [1]"
    for step in (1, 2):
        Checkpoints(folder).save(step, weights(step), {"devices": step})
    assert (restored_step(folder), Checkpoints(folder).notes(2)) == (2, {"devices": 2})
    flip_a_bit(next((folder / "2").rglob(".zarray")))
    assert restored_step(folder) == 1


def test_a_checkpoint_of_another_network_is_refused_in_one_line(saved):
    with pytest.raises(SkeljaxError, match="to start afresh"):
        Checkpoints(saved).restore({"other": np.zeros(3)})


def test_orbax_leaves_the_callers_log_alone(tmp_path, caplog):
    with caplog.at_level(logging.DEBUG), caplog.at_level(logging.DEBUG, "absl"):
        Checkpoints(tmp_path).save(1, weights(1))
        assert restored_step(tmp_path) == 1
        absl_logging.warning("the caller's own")
    assert [record.message for record in caplog.records if record.name == "absl"] == ["the caller's own"]
