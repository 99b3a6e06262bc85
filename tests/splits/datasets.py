"""Data sets with no joints to speak of, for splitting."""

import dataclasses
import itertools

import numpy as np

from skeljax import ClipInfo, Dataset, load_layout
from skeljax.data.packing import EXTENT, Extent


def dataset_of(infos, corpus=""):
    infos = [dataclasses.replace(info, name=info.name or f"clip{i}") for i, info in enumerate(infos)]
    classes = tuple(sorted({info.label for info in infos} - {""}))
    extents = np.array([Extent(0, 2, 1, 30)] * len(infos), EXTENT)
    return Dataset(
        np.ones((2, 25, 3), np.float32),
        np.ones((2, 25), np.uint8),
        extents,
        infos,
        load_layout("kinect_v2"),
        classes,
        corpus=corpus,
    )


def studio(subjects=10, named=True, labels="abc", takes=2):
    return dataset_of(
        ClipInfo(label=label, subject=str(s) * named, view=view, performance=f"{label}-{s}-{take}")
        for label, s, take, view in itertools.product(labels, range(1, subjects + 1), range(takes), "123")
    )


def values(split, field):
    return [set(side.column(field)) for side in (split.train, split.validation, split.test)]


def are_disjoint(sets):
    return sum(map(len, sets)) == len(set().union(*sets))
