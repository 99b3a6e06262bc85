import subprocess
import sys

import numpy as np


def weights_of(run):
    with np.load(run / "weights.npz") as saved:
        return {name: saved[name].tobytes() for name in saved}


def as_flags(options):
    return [f"--{name}={value}" for name, value in options.items()]


def launch(*arguments, **popen):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-m", "skeljax", *map(str, arguments)], **pipes | popen)


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
