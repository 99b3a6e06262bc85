import subprocess
import sys

import numpy as np
from flax import nnx


class Tiny(nnx.Module):
    frames = 4

    def __init__(self, classes, *, rngs):
        self.hidden = nnx.Linear(4 * 25 * 3, 16, rngs=rngs)
        self.norm, self.dropout = nnx.BatchNorm(16, momentum=0.8, rngs=rngs), nnx.Dropout(0.1, rngs=rngs)
        self.head = nnx.Linear(16, classes, rngs=rngs)

    def __call__(self, x):
        return self.head(self.dropout(nnx.relu(self.norm(self.hidden(x[:, :, 0].reshape(len(x), -1))))))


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
