"""Three processes on loopback meet and keep in touch. They load no JAX, so each starts at once."""

import json
import os
import signal
import socket
import subprocess
import sys

import pytest

PROGRAM = """
import sys, time
from skeljax.cluster import group, meeting
from skeljax.errors import SkeljaxError

port, processes, index, wait, silence = map(int, sys.argv[2:])
meeting.WAIT_SECONDS, group.SILENCE_SECONDS, group._BEAT_SECONDS, group._GRACE_SECONDS = wait, silence, 0.1, 1
try:
    group.keep_in_touch(meeting.meet("127.0.0.1", port, processes, index).links, processes, index)
    with group.together():
        print(group.exchange(10 * index), flush=True)
        if sys.argv[1] == "fail":
            raise SkeljaxError("the disk is full")
        if sys.argv[1] == "compute":  # as inside JAX, where nothing can be raised
            time.sleep(120)
except SkeljaxError as error:
    sys.exit(f"skeljax: {error}")
"""


@pytest.fixture
def start():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port, started = probe.getsockname()[1], []

    def launch(index, task="end", processes=3, wait=50, silence=40):
        command = [sys.executable, "-c", PROGRAM, task, *map(str, (port, processes, index, wait, silence))]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        return started[-1]

    yield launch
    for process in started:
        process.kill()
        process.communicate()


def check_all_stop(processes, words):
    for process in processes:
        (line,) = process.communicate(timeout=100)[1].strip().splitlines()
        assert (process.returncode, words in line) == (1, True), line


def test_each_gets_the_values_of_all(start):
    for process in [start(index) for index in (2, 0, 1)]:
        printed, errors = process.communicate(timeout=100)
        assert (json.loads(printed), errors, process.returncode) == ([0, 10, 20], "", 0)


@pytest.mark.parametrize("failing", [0, 2])
def test_one_fault_is_told_to_all(failing, start):
    check_all_stop([start(index, "fail" if index == failing else "end") for index in range(3)], "the disk is full")


@pytest.mark.parametrize("killed", [0, 2])
def test_a_killed_process_stops_those_that_wait_and_those_that_compute(killed, start):
    processes = [start(0, "compute"), start(1), start(2, "compute")]
    assert all(process.stdout.readline() for process in processes)
    processes.pop(killed).kill()
    check_all_stop(processes, f"process {killed} is gone; run the same commands again")


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot freeze a process")
def test_a_frozen_process_stops_the_others(start):
    processes = [start(index, "compute", silence=3) for index in range(3)]
    assert all(process.stdout.readline() for process in processes)
    processes.pop().send_signal(signal.SIGSTOP)
    check_all_stop(processes, "process 2 has been silent for 3 seconds")


def test_an_absent_process_is_named(start):
    check_all_stop([start(1, wait=1)], "process 0 did not answer")
    check_all_stop([start(0, wait=1)], "process 1, 2 did not arrive")


def test_processes_that_do_not_fit_are_refused(start):
    check_all_stop([start(0), start(1), start(1)], "two processes have --process_index=1")
    check_all_stop([start(0), start(1, processes=2)], "--processes is 3 for process 0 and 2 for process 1")
