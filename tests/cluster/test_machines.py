"""`train` on two machines. The trials that take minutes run only with SKELJAX_LONG_TESTS=1."""

import json
import os
import signal
import subprocess
import sys
import time

import jax
import pytest

from tests.cluster.machines import two_machines
from tests.helpers import as_flags, weights_of

long = pytest.mark.skipif(not os.environ.get("SKELJAX_LONG_TESTS"), reason="it is long; set SKELJAX_LONG_TESTS=1")


class Trial:
    """Each machine has a folder of its own, so nothing passes between them but by the network."""

    def __init__(self, machines, folder, flags):
        self.machines, self.folder, self.flags, self.started = machines, folder, flags, []
        self.run = folder / "0"

    def start(self, index, *flags, cores=1):
        command = [sys.executable, "-m", "skeljax", "train", *self.flags, f"--out={self.folder / str(index)}", *flags]
        command += ["--coordinator=node0:9876", "--processes=2", f"--process_index={index}"]
        environment = os.environ | {"JAX_NUM_CPU_DEVICES": str(cores), "JAX_PLATFORMS": "cpu"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.started.append(subprocess.Popen([*self.machines[index].enter, *command], env=environment, **pipes))
        return self.started[-1]

    def under_way(self):
        """Both processes, once a checkpoint has been saved."""
        both = self.start(0), self.start(1)
        while not any(self.run.glob("checkpoints/*/*/digest")):
            assert both[0].poll() is None, ending(both[0])
            time.sleep(0.01)
        return both

    def finish(self):
        """Runs both to the end, and gives the first one's notices."""
        both = self.start(0, "--json"), self.start(1, "--json")
        (result, notices), other = (process.communicate(timeout=240) for process in both)
        assert [process.returncode for process in both] == [0, 0], (notices, other)
        assert json.loads(result)["test"]["clips"]
        assert (other[0], (self.folder / "1").exists()) == ("", False)
        return notices


def ending(process):
    """The status, and the lines of the standard error that are no progress."""
    errors = process.communicate(timeout=120)[1]
    lines = [line for line in errors.splitlines() if line and "steps" not in line and "Clips:" not in line]
    print(process.returncode, *lines, sep="\n")
    return process.returncode, lines


@pytest.fixture
def trial(recordings, quick, tmp_path):
    if jax.default_backend() != "cpu":
        pytest.skip("it compares with a run on two CPU devices")
    with two_machines(tmp_path) as machines:
        yield (made := Trial(machines, tmp_path, [f"--data={recordings}", *as_flags(quick["paper"])]))
        for process in made.started:
            process.kill()
            process.communicate()


@pytest.mark.parametrize("index", [1, pytest.param(0, marks=long)])
def test_sigterm_to_one_saves_and_ends_both_and_they_go_on_to_the_weights_of_one_machine(index, trial, run_of):
    both = trial.under_way()
    both[index].send_signal(signal.SIGTERM)
    for process in both:
        assert ending(process) == (143, ["Interrupted. Run the same command to go on from the last checkpoint."])
    assert "Going on with CNN_RNN_1" in trial.finish()
    assert weights_of(trial.run) == weights_of(run_of("paper"))


@long
@pytest.mark.parametrize("killed", [0, 1])
def test_when_one_is_killed_the_other_says_so_and_they_go_on(killed, trial, run_of):
    both = trial.under_way()
    both[killed].kill()
    status, (line,) = ending(both[1 - killed])
    assert (status, line.partition(";")[0]) == (1, f"skeljax: process {killed} is gone")
    assert "Going on with CNN_RNN_1" in trial.finish()
    assert weights_of(trial.run) == weights_of(run_of("paper"))


@long
def test_when_the_cable_is_pulled_both_say_so(trial):
    both = trial.under_way()
    trial.machines[1].run("ip link set cable down")
    for index, process in enumerate(both):
        status, (line,) = ending(process)
        assert (status, line.partition(";")[0]) == (1, f"skeljax: process {1 - index} has been silent for 40 seconds")


@long
@pytest.mark.parametrize(("index", "words"), [(0, "process 1 did not arrive"), (1, "process 0 did not answer")])
def test_one_that_is_left_alone_says_so(index, words, trial):
    status, (line,) = ending(trial.start(index))
    assert (status, words in line, trial.run.exists()) == (1, True, False)


@long
@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--seed=7", "--seed is 0 for process 0 and 7 for process 1"),
        ("--data={clips}", "the data is 45 clips"),
        ("--data={clips}/absent", "absent"),
    ],
)
def test_other_flags_or_data_stop_both(flag, words, trial, tmp_path):
    from skeljax.data import synthetic

    synthetic.write_dataset(tmp_path / "clips", subjects=1, actions=[8])
    for process in trial.start(0), trial.start(1, flag.format(clips=tmp_path / "clips")):
        status, (line,) = ending(process)
        assert (status, words in line, trial.run.exists()) == (1, True, False)


@long
def test_machines_of_unequal_cores_train_several_seeds(trial):
    trial.flags += ["--batch_size=27", "--epochs=4", "--seeds=2"]
    both = trial.start(0, cores=2), trial.start(1, cores=1)
    assert [ending(process)[0] for process in both] == [0, 0]
    assert json.loads((trial.run / "metrics.json").read_text())["seeds"]["seeds"] == [0, 1]
