"""Whatever becomes of the standard output and error, a command does its work and shows no traceback."""

import os
import subprocess
import sys

import pytest

# Stands in for `train`: it writes notices as logging and a progress bar do, saves its work, and prints the result.
PROGRAM = """
import logging, pathlib, sys
from skeljax.cli import main

def command(name, arguments):
    for _ in range(3):
        logging.getLogger("skeljax").info("a notice")
        print("a bar", file=sys.stderr, flush=True)
    if name == "fail":
        raise BrokenPipeError(32, "a worker is gone")
    pathlib.Path("model").write_text("saved")
    print("the result")

main._dispatch = command
main.main()
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it uses a shell's redirections and /dev/full")


def run(folder, redirections, name="train", program=PROGRAM):
    """Descriptor 0 is a pipe that no one reads."""
    reader, writer = os.pipe()
    os.close(reader)
    command = ["sh", "-c", f'exec "$0" -c "$1" {name} {redirections}', sys.executable, program]
    with os.fdopen(writer) as pipe:
        return subprocess.run(command, cwd=folder, stdin=pipe, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("redirections", [">&0 2>&0", ">&0", ">&- 2>&- <&-", "2>/dev/full"])
def test_the_work_is_done(redirections, tmp_path):
    finished = run(tmp_path, redirections)
    assert (finished.returncode, (tmp_path / "model").read_text()) == (0, "saved")
    assert set(finished.stderr.splitlines()) <= {"a notice", "a bar"}


@pytest.mark.parametrize(
    ("redirections", "name", "cause"), [(">/dev/full", "train", "No space"), ("", "fail", "worker")]
)
def test_a_lost_result_or_another_broken_pipe_is_a_failure(redirections, name, cause, tmp_path):
    finished = run(tmp_path, redirections, name)
    assert finished.returncode == 1
    assert finished.stderr.splitlines()[-1].startswith("skeljax: ")
    assert cause in finished.stderr


@pytest.mark.parametrize(
    ("flags", "written"), [([], False), (["--annotate=a.mp4"], True), (["--timeline=a.png"], True)]
)
def test_a_command_outlasts_its_reader_only_to_write_a_file(flags, written, tmp_path):
    program = """
import dataclasses, pathlib
from skeljax.cli import main

def detect(*_, **__):
    print("an event", flush=True)
    pathlib.Path("written").touch()

main.COMMANDS["detect"] = dataclasses.replace(main.COMMANDS["detect"], function=detect)
main.main()
"""
    finished = run(tmp_path, ">&0", " ".join(["detect --run=run file", *flags]), program)
    assert (finished.returncode, finished.stderr, (tmp_path / "written").exists()) == (0, "", written)
