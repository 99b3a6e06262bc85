"""Whatever a user hands a trained model, read as the run's own files were."""

import dataclasses
import itertools
import numbers
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from skeljax.cleaning.clean import clean
from skeljax.data.checks import check_layout
from skeljax.data.dataset import Dataset
from skeljax.errors import naming
from skeljax.formats.axes import check_one_clip
from skeljax.formats.options import ReadOptions
from skeljax.formats.values import from_array, numeric
from skeljax.options import from_keywords
from skeljax.skeleton import Clip, Layout, load_layout
from skeljax.skeleton.recording import Recording
from skeljax.sources import opening

Item = Clip | str | Path | np.ndarray  # a path may be any source; an array is in the layout's own units
Clips = Dataset | Item | Iterable[Dataset | Item]

_STACKED = 1024  # clips are put together up to this many at a time


@dataclass(frozen=True)
class Inputs:
    """How a run reads new files and arrays."""

    layout: Layout  # of files and arrays that state none
    options: ReadOptions
    upright: bool = False  # whether people who are upside down must have been misread
    names_optional: bool = True  # the pattern is the run's, which new files need not follow

    def changed(self, keywords: dict[str, Any]) -> "Inputs":
        """Files of another layout come from another exporter, so the other options do not carry over to them."""
        (given,) = from_keywords(keywords, ReadOptions)
        layout = load_layout(given.layout or self.layout)
        kept = self.options if layout == self.layout else ReadOptions(fps=self.options.fps)
        changes: dict[str, Any] = {
            name: getattr(given, name) for name, value in keywords.items() if value is not None and name != "layout"
        }
        return Inputs(layout, dataclasses.replace(kept, **changes), self.upright, not given.names)

    def open(self, data: opening.Sources) -> Dataset:
        """The clips of any sources. Those that plainly contradict their layout are refused."""
        dataset = opening.open_data(data, self.options, assume=self.layout, names_optional=self.names_optional)
        with naming(opening.as_paths(data)[0]):
            check_layout(dataset, upright=self.upright)
        return dataset

    def recording(self, item: Item | Recording) -> Recording | Clip:
        """One file or array, uncleaned."""
        if isinstance(item, str | Path):
            return opening.read_recording(item, self.options, assume=self.layout)
        return item if isinstance(item, Clip | Recording) else from_array(item, self.layout, options=self.options)

    def datasets(self, clips: Clips) -> Iterator[Dataset]:
        """The clips in order. Neighbours of one layout go together, so that they can share batches."""
        parts = map(self._read, [clips] if _is_one(clips) else clips)  # type: ignore[arg-type]
        for layout, group in itertools.groupby(parts, lambda part: part.layout if isinstance(part, Clip) else None):
            if layout is None:
                yield from group
            while some := list(itertools.islice(group, _STACKED)):
                yield Dataset.stack(some)

    def _read(self, item: Any) -> Any:
        item = self.open(item) if isinstance(item, str | Path) else item
        if isinstance(item, Dataset):
            return item[0] if len(item) == 1 else item
        if isinstance(item, Clip):
            return item
        check_one_clip(values := numeric(item))
        return clean(from_array(values, self.layout, options=self.options))


def _is_one(clips: Any) -> bool:
    """An array is one clip, and so are nested lists of numbers. A list of arrays is several."""
    innermost, depth = clips, 0
    while isinstance(innermost, list | tuple) and innermost:
        innermost, depth = innermost[0], depth + 1
    return (
        isinstance(clips, Dataset | Item)
        or hasattr(clips, "__array__")
        or (depth in (3, 4) and isinstance(innermost, numbers.Real))
    )
