"""Trains DD-Net on SHREC'17 and prints its test accuracy, as a process to time beside `skeljax train`.

    cd experiments && python -m baselines.ddnet_train --manifest=shrec17/manifest.csv

The defaults are the authors' recipe: 400 steps on the whole training side, at a rate that halves when the loss
stalls, and 20 more at the least rate on frames that are drawn afresh. With `--batch_size` the rate instead rises and
falls once, which suits a short schedule far better.
"""

import csv
import json
from pathlib import Path

import numpy as np
import torch
from absl import app, flags
from torch import Tensor
from torch.optim.lr_scheduler import OneCycleLR, ReduceLROnPlateau

from baselines import ddnet

_MANIFEST = flags.DEFINE_string("manifest", None, "With the columns path, label and split.", required=True)
_SIZE = flags.DEFINE_enum("size", "large", list(ddnet.FILTERS), "Which of the published sizes.")
_EPOCHS = flags.DEFINE_integer("epochs", 420, "Passes over the training side.")
_BATCH_SIZE = flags.DEFINE_integer("batch_size", None, "The clips in a step. By default all.")

METRES = 0.0005  # in a unit of the files
LEAST_RATE = 5e-6
PEAK_RATE = 3e-3


def read(manifest: Path, side: str) -> tuple[list[np.ndarray], Tensor]:
    """The clips of one side, and their labels from 0."""
    with manifest.open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == side]
    clips = [ddnet.denoised(np.load(manifest.parent / row["path"]) * np.float32(METRES)) for row in rows]
    return clips, torch.tensor([int(row["label"]) - 1 for row in rows])


def _redrawn(clip: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Nine tenths or more of the frames: a stretch of them, or any."""
    count = round(rng.uniform(0.9, 1) * len(clip))
    if rng.random() < 0.5:
        return clip[rng.integers(len(clip) - count + 1) :][:count]
    return clip[np.sort(rng.choice(len(clip), count, replace=False))]


def fit_as_published(model: ddnet.DDNet, clips: list[np.ndarray], labels: Tensor, epochs: int) -> None:
    optimizer, inputs, rng = ddnet.adam(model), ddnet.features(ddnet.resampled(clips)), np.random.default_rng(0)
    step = ddnet.training_step(model, optimizer)
    plateau = ReduceLROnPlateau(optimizer, factor=0.5, patience=5, cooldown=5, min_lr=LEAST_RATE)
    for _ in range(epochs - epochs // 21):
        plateau.step(step(inputs, labels))
    step = ddnet.training_step(model, ddnet.adam(model, LEAST_RATE))
    for _ in range(epochs // 21):
        step(ddnet.features(ddnet.resampled([_redrawn(clip, rng) for clip in clips])), labels)


def fit_in_batches(model: ddnet.DDNet, clips: list[np.ndarray], labels: Tensor, epochs: int, size: int) -> None:
    optimizer, inputs = ddnet.adam(model), ddnet.features(ddnet.resampled(clips))
    step, cycle = ddnet.training_step(model, optimizer), OneCycleLR(optimizer, PEAK_RATE, epochs * (len(clips) // size))
    for _ in range(epochs):
        for rows in torch.randperm(len(clips))[: len(clips) // size * size].split(size):
            step([values[rows] for values in inputs], labels[rows])
            cycle.step()


def main(_: list[str]) -> None:
    torch.manual_seed(0)
    (clips, labels), (tests, answers) = (read(Path(_MANIFEST.value), side) for side in ("train", "test"))
    model = ddnet.DDNet(clips[0].shape[1], int(labels.max()) + 1, ddnet.FILTERS[_SIZE.value])
    if _BATCH_SIZE.value:
        fit_in_batches(model, clips, labels, _EPOCHS.value, _BATCH_SIZE.value)
    else:
        fit_as_published(model, clips, labels, _EPOCHS.value)
    with torch.inference_mode():
        correct = model.eval()(*ddnet.features(ddnet.resampled(tests))).argmax(-1) == answers
    print(json.dumps({"parameters": model.size(), "accuracy": correct.float().mean().item()}))


if __name__ == "__main__":
    app.run(main)
