"""Whatever stops a run, what was there stays usable."""

import errno
import json
import os
import shutil
import signal
import time

import filelock
import pytest

import skeljax
from skeljax import SkeljaxError
from skeljax.runs import checkpoints
from tests.helpers import as_flags, launch, weights_of


def wait_for(path, process):
    while not any(entry.name.isdecimal() for entry in path.glob("*")):
        assert process.poll() is None, process.communicate()
        time.sleep(0.005)


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
def test_interrupted_and_killed_in_both_stages_it_ends_with_the_same_weights(run_of, recordings, quick, tmp_path):
    command = ("train", f"--data={recordings}", f"--out={tmp_path}", *as_flags(quick["paper"]))
    first = launch(*command)
    wait_for(tmp_path / "checkpoints" / "CNN_RNN_1", first)
    first.send_signal(signal.SIGINT)
    assert "Run the same command" in first.communicate()[1]
    assert first.returncode == 130
    second = launch(*command)
    wait_for(tmp_path / "checkpoints" / "CNN_RNN_2", second)
    second.kill()
    assert "Going on with CNN_RNN_1" in second.communicate()[1]
    with pytest.raises(SkeljaxError, match="has not finished"):
        skeljax.load(tmp_path)
    skeljax.train(recordings, tmp_path, **quick["paper"])
    assert weights_of(tmp_path) == weights_of(run_of("paper"))
    assert (tmp_path / "history.json").read_text() == (run_of("paper") / "history.json").read_text()


@pytest.mark.parametrize("model", ["paper", "multistream"])
def test_a_damaged_checkpoint_is_passed_over(model, run_of, recordings, quick, tmp_path, caplog):
    copy = shutil.copytree(run_of(model), tmp_path / "run")
    (copy / "metrics.json").unlink()
    latest = max((copy / "checkpoints").glob("*/*"), key=lambda path: int(path.name))
    largest = max(latest.rglob("*"), key=lambda path: path.stat().st_size)
    content = bytearray(largest.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 64] = bytes(64)
    largest.write_bytes(content)
    skeljax.train(recordings, copy, **quick[model])
    assert "is damaged" in caplog.text
    assert weights_of(copy) == weights_of(run_of(model))


def test_after_a_full_disk_it_goes_on(run_of, recordings, quick, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints.ocp.Checkpointer, "save", full)
        with pytest.raises(SkeljaxError, match="No space left on device"):
            skeljax.train(recordings, tmp_path, **quick["paper"])
    skeljax.train(recordings, tmp_path, **quick["paper"])
    assert weights_of(tmp_path) == weights_of(run_of("paper"))


def test_a_second_process_is_refused(recordings, quick, tmp_path):
    with filelock.FileLock(tmp_path / ".lock"), pytest.raises(SkeljaxError, match="another process"):
        skeljax.train(recordings, tmp_path, **quick["paper"])


def test_a_loss_that_turns_nan_stops_the_run(recordings, quick, tmp_path):
    with pytest.raises(SkeljaxError, match=r"diverged.*--learning_rate"):
        skeljax.train(recordings, tmp_path, **quick["paper"] | {"learning_rate": 1e38})
    assert not (tmp_path / "metrics.json").exists()


@pytest.mark.parametrize("name", ["run.json", "model.json", "weights.npz"])
def test_a_damaged_file_is_named(name, run_of, tmp_path):
    copy = shutil.copytree(run_of("paper"), tmp_path / "run")
    (copy / name).write_bytes((copy / name).read_bytes()[:100])
    with pytest.raises(SkeljaxError, match=f"{name} is missing or damaged"):
        skeljax.load(copy)


def test_a_run_from_the_future_is_refused(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(SkeljaxError, match=r"format version 99.*upgrade"):
        skeljax.load(tmp_path)
