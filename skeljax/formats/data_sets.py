"""The clips of a data set in one array."""

import dataclasses
import itertools
from collections.abc import Iterator

import numpy as np

from skeljax.errors import SkeljaxError, Skipped
from skeljax.formats.axes import Axes, arrange
from skeljax.formats.corpora import ntu_info
from skeljax.formats.handle import Handle
from skeljax.formats.labels import texts
from skeljax.formats.stored import Arrays, Stored
from skeljax.limits import MAX_CLIPS, check_count
from skeljax.skeleton import ClipInfo
from skeljax.skeleton.clip import merge
from skeljax.skeleton.recording import Recording

_CLIP_KEYS = {"name": ("names",), "subject": ("subjects", "subject"), "view": ("views", "view")}


def clip_infos(key: str, count: int, labels: list[str], arrays: Arrays, file: str, split: str) -> list[ClipInfo]:
    """What is known of each of the `count` clips in the array `key` of a `file`, from the `arrays` beside it."""
    check_count(count, MAX_CLIPS, "clips")
    if (stated := len(labels) or ("labels" in arrays and arrays["labels"].size)) and stated != count:
        raise SkeljaxError(f"there are {stated:,} labels for {count:,} clips; give one for each")
    where = f"{file}:{key}" if key != "joints" else file
    columns = {"name": [f"{where}[{index}]" for index in range(count)], "label": labels or [""] * count}
    for field, keys in _CLIP_KEYS.items():
        for other in (arrays[name] for name in keys if name in arrays and arrays[name].size == count):
            columns[field] = texts(other.read())
    return [
        ClipInfo(split=split, **dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)
    ]


def read_clips(
    array: Stored, confidence: Stored | None, axes: Axes, infos: list[ClipInfo], handle: Handle
) -> Iterator[Recording | Skipped]:
    """Each clip of `array` with its `confidence` and its entry of `infos`, read as it is asked for.

    What is wrong with the first clip is wrong with all, so it is raised.
    """
    inner, axis = tuple(name for name in axes if name != "clips"), axes.index("clips")
    scores = confidence.along(axis - ("channels" in axes[:axis])) if confidence else itertools.repeat(None)
    for info, values, score in zip(infos, array.along(axis), scores, strict=False):
        try:
            recording = arrange(values, inner, handle.layout, handle.options, score)
        except SkeljaxError as error:
            if info is infos[0]:
                raise
            yield Skipped(info.name, str(error))
            continue
        recording, ntu = _without_padding(recording), ntu_info(info.name)
        info, reading = merge(ntu, info) if ntu else info, f"clips in one array; {recording.read_as}"
        yield dataclasses.replace(recording, info=info, corpus="ntu" if ntu else "", read_as=reading)


def _without_padding(clip: Recording) -> Recording:
    """Clips in one array are made equally long by empty frames at their end."""
    if not np.isnan(clip.joints[-1:]).all():
        return clip
    end = np.flatnonzero(~np.isnan(clip.joints).all((1, 2, 3))).max(initial=0) + 1
    confidence = None if clip.confidence is None else clip.confidence[:end]
    return dataclasses.replace(clip, joints=clip.joints[:end], confidence=confidence)
