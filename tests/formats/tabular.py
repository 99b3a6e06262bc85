"""What the tests of tables share: made-up poses, and reading text as a file."""

import functools
import io
import re

import numpy as np

from skeljax.data.synthetic import perform
from skeljax.errors import SkeljaxError
from skeljax.formats.files import File, Files
from skeljax.formats.options import ReadOptions
from skeljax.formats.reader import Reader
from skeljax.skeleton import load_layout


class _InMemory(Files):
    def __init__(self, data):
        super().__init__()
        self.data = data

    def open(self, file):
        return io.BytesIO(self.data)


def parse_all(text, layout=None, name="a.csv", **options):
    data = text.encode() if isinstance(text, str) else text
    return list(Reader.of(ReadOptions(layout, **options)).read_all(File(name, len(data), 0), _InMemory(data)))


def parse(text, layout=None, name="a.csv", **options):
    (recording,) = parse_all(text, layout, name, **options)
    return recording


def assert_read_or_refused(text, layout=None):
    try:
        parse_all(text, layout)
    except SkeljaxError as error:
        assert "not a readable" not in str(error)  # as any other exception would be worded


def advice(text, layout=None, **options):
    """The flags of each remedy that the refusal of a table offers, as options."""
    try:
        parse_all(text, layout, **options)
    except SkeljaxError as error:
        offers = [dict(re.findall(r"--(\w+)=([\w.-]+)", part)) for part in str(error).split(" or ")]
    else:
        raise AssertionError("the table was not refused")
    counts = ("leading_columns", "bodies", "values_per_joint")
    typed = [{flag: int(value) if flag in counts else value for flag, value in offer.items()} for offer in offers]
    return [{"layout": layout, **options, **offer} for offer in typed if offer]


def columns(joints, axes="xyz", form="{joint}_{axis}"):
    joints = load_layout(joints).joints if isinstance(joints, str) else joints
    return [form.format(joint=joint, axis=axis) for joint in joints for axis in axes]


@functools.cache
def waving(frames=40):
    """A Kinect's joints of someone who waves: (frames, 25, 3)."""
    return perform(23, 1)[:frames, 0].round(4)


def uniform(*shape, low=0.1, high=0.9):
    return np.random.default_rng(0).uniform(low, high, shape).round(4).astype(np.float32)
