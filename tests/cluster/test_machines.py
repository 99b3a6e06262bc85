"""`train` on two machines. The trials that take minutes run only with SKELJAX_LONG_TESTS=1."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import jax
import pytest

import skeljax
from skeljax.data import synthetic
from tests.cluster.machines import two_machines
from tests.helpers import Tiny, as_flags, weights_of

long = pytest.mark.skipif(not os.environ.get("SKELJAX_LONG_TESTS"), reason="it is long; set SKELJAX_LONG_TESTS=1")
OPTIONS = {"epochs": 60, "batch_size": 16}
# The command, with a module that compiles in a second. Only the first process has JAX's cache of compiled programs.
WITH_TINY = """
import functools, skeljax, skeljax.cli.main, tests.helpers
skeljax.train = functools.partial(skeljax.train, module=tests.helpers.Tiny)
skeljax.cli.main.main()
"""


class Trial:
    """Each machine has a folder of its own, so nothing passes between them but by the network."""

    def __init__(self, machines, folder, flags):
        self.machines, self.folder, self.flags, self.started = machines, folder, flags, []
        self.run, self.program = folder / "0", ["-c", WITH_TINY]

    def start(self, index, *flags, cores=1):
        command = [sys.executable, *self.program, "train", *self.flags, f"--out={self.folder / str(index)}", *flags]
        command += ["--coordinator=node0:9876", "--processes=2", f"--process_index={index}"]
        environment = os.environ | {"JAX_NUM_CPU_DEVICES": str(cores), "JAX_PLATFORMS": "cpu"}
        environment["PYTHONPATH"] = str(Path(__file__).parents[2])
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
        # The batch keeps one core of each busy, and the first process scores on two.
        both = self.start(0, "--json", cores=2), self.start(1, "--json")
        (result, notices), other = (process.communicate(timeout=400) for process in both)
        assert [process.returncode for process in both] == [0, 0], (notices, other)
        assert json.loads(result)["test"]["clips"]
        assert (other[0], (self.folder / "1").exists()) == ("", False)
        return notices


def ending(process):
    """The status, and the lines of the standard error that are no progress."""
    errors = process.communicate(timeout=400)[1]
    lines = [line for line in errors.splitlines() if line and "steps" not in line and "Clips:" not in line]
    print(process.returncode, *lines, sep="\n")
    return process.returncode, lines


@pytest.fixture(scope="module")
def weights_on_one_machine(recordings, tmp_path_factory):
    skeljax.train(recordings, run := tmp_path_factory.mktemp("alone"), module=Tiny, **OPTIONS)
    return weights_of(run)


@pytest.fixture
def trial(recordings, tmp_path):
    if jax.default_backend() != "cpu":
        pytest.skip("it compares with a run on two CPU devices")
    with two_machines(tmp_path) as machines:
        yield (made := Trial(machines, tmp_path, [f"--data={recordings}", *as_flags(OPTIONS)]))
        for process in made.started:
            process.kill()
            process.communicate()


@pytest.mark.parametrize("index", [1, pytest.param(0, marks=long)])
def test_sigterm_to_one_saves_and_ends_both_and_they_go_on(index, trial, weights_on_one_machine):
    both = trial.under_way()
    both[index].send_signal(signal.SIGTERM)
    for process in both:
        assert ending(process) == (143, ["Interrupted. Run the same command to go on from the last checkpoint."])
    assert "Going on with custom" in trial.finish()
    assert weights_of(trial.run) == weights_on_one_machine


@long
@pytest.mark.parametrize("killed", [0, 1])
def test_when_one_is_killed_the_other_says_so_and_they_go_on(killed, trial, weights_on_one_machine):
    both = trial.under_way()
    both[killed].kill()
    status, (line,) = ending(both[1 - killed])
    assert (status, line.partition(";")[0]) == (1, f"skeljax: process {killed} is gone")
    assert "Going on with custom" in trial.finish()
    assert weights_of(trial.run) == weights_on_one_machine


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
    synthetic.write_dataset(tmp_path / "clips", subjects=1, actions=[8])
    for process in trial.start(0), trial.start(1, flag.format(clips=tmp_path / "clips")):
        status, (line,) = ending(process)
        assert (status, words in line, trial.run.exists()) == (1, True, False)


@long
def test_machines_of_unequal_cores_train_several_seeds_of_the_default_model(trial):
    trial.program = ["-m", "skeljax"]
    trial.flags += ["--batch_size=32", "--epochs=4", "--seeds=2", "--validation=0", "--depth=1", "--width=32"]
    both = trial.start(0, cores=2), trial.start(1, cores=1)
    assert [ending(process)[0] for process in both] == [0, 0]
    assert json.loads((trial.run / "metrics.json").read_text())["seeds"]["seeds"] == [0, 1]
