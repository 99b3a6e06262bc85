"""The settings of a training run."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from skeljax.errors import SkeljaxError
from skeljax.options import option

STREAMS = ("joint", "bone", "motion", "summary")
PAPER_SIZES = ("channels", "kernel", "units", "dropout", "frames")  # the networks know the paper's own
_NETWORK_SETTINGS = {
    "paper": ("reading", "centre", "random_frames", *PAPER_SIZES),
    "multistream": ("streams", "depth", "width"),
}


@dataclass(frozen=True)
class TrainOptions:
    """The flags of training. One that is left at None gets its value from the model's recipe."""

    model: str | None = option(
        None, "The network to train. By default multistream, or that of --init_from.", choices=("multistream", "paper")
    )
    recipe: str | None = option(
        None,
        "Train the network as the paper trains its own: Adam at 1e-4, batches of 128, 500 epochs, no augmentation.",
        choices=("paper",),
    )
    seed: int = option(0, "The random seed of the first weights, the batches and the augmentation.")
    seeds: int = option(
        1, "Train this many times, with --seed and the seeds after it, and report the scores' mean and spread."
    )
    epochs: int | None = option(
        None, "Passes over the training clips, in each stage. By default the model's recipe decides."
    )
    batch_size: int | None = option(None, "The clips in one step, on all cores or devices together.")
    learning_rate: float | None = option(None, "The learning rate, or its peak where it rises and falls.")
    precision: str = option(
        "auto",
        "The number type for multiplying large matrices. auto means float32. bfloat16 is less exact, and faster only "
        "on hardware made for it.",
        choices=("auto", "float32", "bfloat16"),
    )
    as_layout: str | None = option(
        None, "Convert the data to this layout's joints, so that the run can be used with another kind of camera."
    )
    init_from: str | None = option(
        None, "Fine-tune this earlier run: start from its weights, with new layers for the classes."
    )
    freeze: bool = option(False, "With --init_from: train only the new layers for the classes.")
    streams: tuple[str, ...] = option((), "multistream: some of joint, bone, motion and summary. By default all.")
    depth: int | None = option(None, "multistream: the number of blocks.")
    width: int | None = option(None, "multistream: the number of channels in each block.")
    reading: str | None = option(
        None,
        "paper: the convolutions see each frame as an image (frames, the default), or the whole clip as one (image).",
        choices=("frames", "image"),
    )
    centre: bool = option(False, "paper: centre each clip on the spine's position in its first frame.")
    random_frames: bool = option(False, "paper: train on a random frame from each tenth of a clip.")
    channels: tuple[int, ...] = option((), "paper: the channels of each convolution block. By default 32,48,64.")
    kernel: int | None = option(None, "paper: the height and width of the convolutions. By default 3, the fastest.")
    units: int | None = option(None, "paper: the units of each LSTM, and the size of the embedding. By default 128.")
    dropout: float | None = option(None, "paper: the share of LSTM outputs dropped in training. By default 0.5.")
    frames: int | None = option(None, "paper: how many frames are taken from each clip. By default 10.")

    def __post_init__(self) -> None:
        for name in ("seeds", "epochs", "batch_size", "learning_rate", "depth", "width", "kernel", "units", "frames"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise SkeljaxError(f"--{name} is {value}; it must be above 0")
        if min(self.channels, default=1) < 1:
            raise SkeljaxError(f"--channels has {min(self.channels)}; each must be above 0")
        if self.dropout is not None and not 0 <= self.dropout < 1:
            raise SkeljaxError(f"--dropout is {self.dropout}; it must be at least 0 and below 1")
        if not 0 <= self.seed <= 2**31 - self.seeds:
            raise SkeljaxError(f"--seed must be from 0 to {2**31 - self.seeds}")
        if unknown := set(self.streams) - set(STREAMS):
            raise SkeljaxError(f"--streams has {min(unknown)!r}; choose from {', '.join(STREAMS)}")
        if self.freeze and not self.init_from:
            raise SkeljaxError("--freeze needs --init_from, the run whose weights are to be kept")
        if self.as_layout and self.init_from:
            raise SkeljaxError(
                "--as_layout cannot be given with --init_from, since a fine-tuned run keeps the earlier run's layout"
            )
        self._check_network_settings()

    def given(self, names: Iterable[str]) -> dict[str, Any]:
        """Those of these options that are not at their default, with their values."""
        return {name: getattr(self, name) for name in names if getattr(self, name) != getattr(TrainOptions, name)}

    def _check_network_settings(self) -> None:
        """A setting that would have no effect is refused."""
        for model, names in _NETWORK_SETTINGS.items():
            for name in self.given(names):
                if self.init_from:
                    raise SkeljaxError(f"--{name} cannot be given with --init_from, which keeps the earlier network")
                if model != (self.model or "multistream"):
                    raise SkeljaxError(
                        f"--{name} is a setting of --model={model} only; give that too, or drop --{name}"
                    )
