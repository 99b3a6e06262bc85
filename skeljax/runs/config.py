"""The settings of a training run."""

import math
from dataclasses import dataclass

from skeljax.errors import SkeljaxError
from skeljax.options import option

STREAMS = ("joint", "bone", "motion")
_ONLY_FOR = {"paper": ("reading", "centre", "random_frames"), "multistream": ("streams", "depth", "width")}


@dataclass(frozen=True)
class TrainOptions:
    """What is left at None comes from the model's recipe."""

    model: str | None = option(
        None, "The network to train. By default multistream, or that of --init_from.", choices=("multistream", "paper")
    )
    seed: int = option(0, "The seed of the weights, the batches and the augmentation.")
    epochs: int | None = option(None, "Passes over the training clips, for each stage.")
    batch_size: int | None = option(None, "Clips in a step, over all devices.")
    learning_rate: float | None = option(None, "The (peak) learning rate.")
    precision: str = option(
        "auto", "Of the large matrix products; auto is float32.", choices=("auto", "float32", "bfloat16")
    )
    as_layout: str | None = option(None, "Train in the joints of this layout, which the run's files then have.")
    init_from: str | None = option(None, "Start from this run's extractor, with a new head.")
    freeze: bool = option(False, "With --init_from, keep the extractor as it is.")
    streams: tuple[str, ...] = option((), "multistream: some of joint, bone and motion. By default all.")
    depth: int | None = option(None, "multistream: the number of blocks.")
    width: int | None = option(None, "multistream: the channels of a token.")
    reading: str | None = option(
        None, "paper: the features as ten images (the default) or as one.", choices=("frames", "image")
    )
    centre: bool = option(False, "paper: centre each clip on its first frame's spine.")
    random_frames: bool = option(False, "paper: train on a random frame from each tenth of a clip.")

    def __post_init__(self) -> None:
        for name in ("epochs", "batch_size", "learning_rate", "depth", "width"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise SkeljaxError(f"--{name} is {value}; it must be above 0")
        if not 0 <= self.seed < 2**31:
            raise SkeljaxError(f"--seed must be from 0 to {2**31 - 1}")
        if unknown := set(self.streams) - set(STREAMS):
            raise SkeljaxError(f"--streams has {min(unknown)!r}; choose from {', '.join(STREAMS)}")
        if self.freeze and not self.init_from:
            raise SkeljaxError("--freeze needs --init_from, the run whose extractor is kept")
        if self.as_layout and self.init_from:
            raise SkeljaxError(
                "--as_layout cannot be given with --init_from, whose layout is used; give it to that run"
            )
        for model, names in _ONLY_FOR.items():
            for name in filter(self.__getattribute__, names):
                if self.init_from:
                    raise SkeljaxError(f"--{name} cannot be given with --init_from, whose network is used as it is")
                if model != (self.model or "multistream"):
                    raise SkeljaxError(f"--{name} is a setting of --model={model}")
