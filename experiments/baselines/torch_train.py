"""The paper's two stages in PyTorch, as a process to time beside `skeljax train`. It imports no JAX.

cd experiments && python -m baselines.torch_train --features=FILE.npz --epochs=100
"""

import numpy as np
import torch
from absl import app, flags
from torch import Tensor, nn

from baselines.torch_paper import Both, inference, training_step

_FEATURES = flags.DEFINE_string("features", None, "Holds features (clips, 10, 147), labels and is_test.", required=True)
_EPOCHS = flags.DEFINE_integer("epochs", 500, "Of each stage.")
_PRECISION = flags.DEFINE_enum("precision", "float32", ["float32", "bfloat16"], "bfloat16 switches autocast on.")
_THREADS = flags.DEFINE_integer("threads", torch.get_num_threads(), "How many cores to use.")

BATCH = 128


def fit(model: nn.Module, inputs: Tensor, labels: Tensor) -> None:
    step = training_step(model, bfloat16=_PRECISION.value == "bfloat16")
    for _ in range(_EPOCHS.value):
        for rows in torch.randperm(len(inputs)).split(BATCH):
            step(inputs[rows], labels[rows])


def outputs(model: nn.Module, inputs: Tensor) -> list[Tensor]:
    infer = inference(model, bfloat16=_PRECISION.value == "bfloat16")
    return [torch.cat(parts).float() for parts in zip(*map(infer, inputs.split(BATCH)), strict=True)]


def main(_: list[str]) -> None:
    torch.set_num_threads(_THREADS.value)
    with np.load(_FEATURES.value) as saved:
        features, labels, is_test = (torch.tensor(saved[name]) for name in ("features", "labels", "is_test"))
    model, inputs, targets = Both(int(labels.max()) + 1), features[~is_test], labels[~is_test].long()
    fit(model.extractor, inputs, targets)
    fit(model.classifier, outputs(model.extractor, inputs)[1][:, None], targets)
    correct = outputs(model, features[is_test])[0].argmax(-1) == labels[is_test]
    print(f"test accuracy {correct.float().mean():.1%}")


if __name__ == "__main__":
    app.run(main)
