"""What a user says about files that do not say it themselves."""

import dataclasses
import re
from collections.abc import Collection
from dataclasses import dataclass

from skeljax.errors import SkeljaxError
from skeljax.limits import FASTEST, SLOWEST
from skeljax.names import without_zeros
from skeljax.options import option

SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ticks": 1e-7, "ns": 1e-9}  # in each unit of time
AXES = ("clips", "frames", "bodies", "joints", "channels", "values")  # `values` is joints and channels in one axis
_NUMBERED = re.compile(r"(\d{1,9})=(.*)")
_ROWS = ("frames", "poses")
_UP_AXES = ("y", "-y", "z", "-z")


@dataclass(frozen=True)
class ReadOptions:
    """How to read files. What a file states, as a `.skeleton` file does its layout and rate, comes first."""

    layout: str | None = option(
        None, "Which joints the files hold, if they do not say: a built-in layout's name or a JSON file."
    )
    fps: float | None = option(
        None, "Frames a second, for files with no rate or time column of their own. By default 30."
    )
    names: str | None = option(
        None, "A pattern that reads labels and subjects from paths, such as '{label}/s{subject}_v{view}_{take}.csv'."
    )
    exclude: str | None = option(None, "A text file that names clips to leave out, one a line.")
    class_names: tuple[str, ...] = option(
        (), "Names for numbered labels, in order from 1, or from 0 if a label is 0. '5=walk,run' starts at 5."
    )
    leading_columns: int | None = option(
        None, "Read a table by position, passing over this many columns before the first joint."
    )
    values_per_joint: int | None = option(
        None, "How many values each joint has, if others follow the layout's channels."
    )
    bodies: int = option(1, "For a table read by position: how many bodies each frame has.")
    time_column: str | None = option(None, "A table's time column: its name, its index from 0, or 'none'.")
    time_unit: str | None = option(None, "The time column's unit. A tick is 100 ns.", choices=(*SECONDS, "frames"))
    body_column: str | None = option(None, "A table's column of body ids: its name, its index from 0, or 'none'.")
    label_column: str | None = option(None, "A table's column of classes: its name, its index from 0, or 'none'.")
    rows: str | None = option(
        None,
        "Whether a table's rows are a recording's frames or separate poses. By default judged from the data.",
        choices=_ROWS,
    )
    up_axis: str | None = option(None, "Which axis points up in 3D files that name their joints.", choices=_UP_AXES)
    array_key: str | None = option(None, "Which array of a .npz, .mat, HDF5 or JSON file holds the joints.")
    axes: tuple[str, ...] = option(
        (),
        "An array's axes in order, if not frames,[bodies,]joints,channels. Use clips for a data set's axis, and "
        "values for joints and channels in one axis.",
    )
    image_size: str | None = option(
        None, "The image's WIDTHxHEIGHT in pixels, for coordinates that are fractions of the image."
    )
    pickle_split: str | None = option(None, "Which of a pyskl pickle's splits to use, such as xsub.")
    pose_model: str | None = option(
        None, "Your own copy of the pose estimator's weights: a .task bundle, or a folder of .tflite files."
    )
    max_people: int = option(4, "The most people to follow at once in a video.")

    def __post_init__(self) -> None:
        if problem := self._problem():
            raise SkeljaxError(problem)

    def counting_as(self, labels: Collection[str]) -> "ReadOptions":
        """The same options, whose `class_names` say that they count from 0 if the data's `labels` do.

        >>> ReadOptions(class_names=("walk", "run")).counting_as({"0", "1"}).class_names
        ('0=walk', 'run')
        """
        if not self.class_names or any(map(_NUMBERED.fullmatch, self.class_names)):
            return self
        if "0" not in map(without_zeros, labels):
            return self
        return dataclasses.replace(self, class_names=(f"0={self.class_names[0]}", *self.class_names[1:]))

    def numbered_classes(self) -> dict[str, str]:
        """The name that `class_names` gives to each number.

        >>> ReadOptions(class_names=("walk", "7=run", "sit")).numbered_classes()
        {'1': 'walk', '7': 'run', '8': 'sit'}
        """
        names, number = {}, 0
        for name in self.class_names:
            stated = _NUMBERED.fullmatch(name)
            number, name = (int(stated[1]), stated[2]) if stated else (number + 1, name)
            names[str(number)] = name
        return names

    def _problem(self) -> str:
        if self.fps is not None and not SLOWEST <= self.fps <= FASTEST:
            return f"--fps must be from {SLOWEST} to {FASTEST}, not {self.fps}"
        for name, least in (("leading_columns", 0), ("values_per_joint", 2), ("bodies", 1)):
            if (value := getattr(self, name)) is not None and value < least:
                return f"--{name} must be at least {least}, not {value}"
        if not 1 <= self.max_people <= 16:
            return f"--max_people must be from 1 to 16, not {self.max_people}"
        if self.time_unit not in (None, "frames", *SECONDS):
            return f"--time_unit must be one of {', '.join(SECONDS)} or frames, not {self.time_unit}"
        for name, choices in (("rows", _ROWS), ("up_axis", _UP_AXES)):
            if (choice := getattr(self, name)) not in (None, *choices):
                return f"--{name} must be one of {', '.join(choices)}, not {choice}"
        if self.axes and not _are_axes(self.axes):
            return (
                "--axes must name, once each and in the array's order: frames; joints and channels, or values for "
                "both in one axis; and perhaps bodies and clips"
            )
        if self.image_size is not None and not re.fullmatch(r"[1-9]\d{0,5}x[1-9]\d{0,5}", self.image_size):
            return f"--image_size must look like 1280x720, not {self.image_size}"
        return ""


def _are_axes(axes: tuple[str, ...]) -> bool:
    needed = set(axes) - {"bodies", "clips"}
    return len(set(axes)) == len(axes) and needed in ({"frames", "joints", "channels"}, {"frames", "values"})


DEFAULT_OPTIONS = ReadOptions()
