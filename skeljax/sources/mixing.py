"""Making one data set of clips that were read in several layouts."""

import itertools
import logging
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import IO, NamedTuple

import numpy as np

from skeljax.data.store import Streams
from skeljax.skeleton import Layout
from skeljax.skeleton.mapping import convert, convert_confidence
from skeljax.skeleton.sharing import SHARED, shared_layout

logger = logging.getLogger(__name__)


class Stretch(NamedTuple):
    """The rows that one recording added to the streams, in its own layout, and the labels of its clips."""

    layout: Layout
    rows: int
    labels: list[str]


def unify_layouts(stretches: Sequence[Stretch], streams: Streams) -> Layout:
    """The one layout of all the rows. Where they were written in several, they are written again in shared joints."""
    layouts = [layout for layout, _ in itertools.groupby(stretch.layout for stretch in stretches)]
    shared = shared_layout(list(dict.fromkeys(layouts)))
    if any(layout.joints != shared.joints for layout in layouts) or shared.name == SHARED:
        _rewrite(streams.poses, stretches, np.dtype(("<f4", 3)), lambda rows, own: convert(rows, own, shared))
        _rewrite(streams.marks, stretches, np.dtype("u1"), lambda rows, own: convert_confidence(rows, own, shared))
    if shared.name == SHARED:
        _announce(stretches, shared)
    return shared


def _rewrite(
    stream: IO[bytes],
    stretches: Sequence[Stretch],
    joint: np.dtype,
    change: Callable[[np.ndarray, Layout], np.ndarray],
) -> None:
    """Puts `change(rows, layout)` in the place of each stretch, whose items are of the type `joint`."""
    with tempfile.TemporaryFile() as original:
        stream.seek(0)
        shutil.copyfileobj(stream, original)
        original.seek(0)
        stream.seek(0)
        for layout, rows, _ in stretches:
            values = np.frombuffer(original.read(rows * len(layout.joints) * joint.itemsize), joint)
            changed = change(values.reshape(rows, len(layout.joints), *joint.shape), layout)
            stream.write(np.ascontiguousarray(changed, joint.base).data)
        stream.truncate()


def _announce(stretches: Sequence[Stretch], shared: Layout) -> None:
    labels: dict[tuple[str, frozenset[str]], set[str]] = defaultdict(set)
    for stretch in stretches:
        labels[stretch.layout.name, frozenset(stretch.layout.joints)].update(filter(None, stretch.labels))
    logger.info(
        "The sources have several layouts (%s), so only the %d joints that they share are used, in %dD",
        ", ".join(dict.fromkeys(name for name, _ in labels)),
        len(shared.joints),
        shared.dimensions,
    )
    if uneven := sorted(set.union(*labels.values()) - set.intersection(*labels.values())):
        logger.warning(
            "Some layouts have no clips of the classes %.200s, so a model may learn the sensor in place of the "
            "action; record each class with each sensor",
            ", ".join(uneven),
        )
