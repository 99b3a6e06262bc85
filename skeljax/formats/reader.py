"""One reader for each format. To add a format, write its `parse_` function and name its suffix in `_PARSERS`."""

import dataclasses
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from skeljax.errors import SkeljaxError, Skipped, readable
from skeljax.formats.arrays import parse_mat, parse_npy, parse_npz
from skeljax.formats.corpora import ntu_info
from skeljax.formats.documents import parse_json, parse_json_lines
from skeljax.formats.files import File, Files
from skeljax.formats.ntu import parse_skeleton
from skeljax.formats.options import ReadOptions
from skeljax.formats.pickles import parse_pickle
from skeljax.formats.tables.text import parse_table
from skeljax.limits import MAX_PICKLE_BYTES, check_size
from skeljax.skeleton import Layout, load_layout
from skeljax.skeleton.recording import Recording

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
PICKLE_SUFFIXES = (".pkl", ".pickle")
_PARSERS: dict[str, Callable[[bytes, Layout | None, ReadOptions], Recording]] = {
    ".skeleton": lambda data, *_: parse_skeleton(data),
    ".npy": parse_npy,
    ".npz": parse_npz,
    ".mat": parse_mat,
    ".json": parse_json,
    ".jsonl": parse_json_lines,
    **dict.fromkeys(TABLE_SUFFIXES, parse_table),
}
SUFFIXES = (*_PARSERS, *PICKLE_SUFFIXES)


def states_layout(file: File) -> bool:
    """Whether the file surely does, so that no option changes how its joints are read."""
    return file.suffix == ".skeleton"


@dataclass(frozen=True)
class Reader:
    """The options, and the layout of files that state none."""

    options: ReadOptions
    layout: Layout | None

    @classmethod
    def of(cls, options: ReadOptions, assume: Layout | None = None) -> "Reader":
        return cls(options, assume if options.layout is None else load_layout(options.layout))

    def read_all(self, file: File, files: Files) -> Iterator[Recording | Skipped]:
        """The recording in a file, or each of those in a pickle."""
        if file.suffix not in PICKLE_SUFFIXES:
            yield self.read(file, files)
            return
        check_size(file.size, MAX_PICKLE_BYTES)
        with readable(), files.open(file) as stream:
            yield from parse_pickle(stream, self.layout, self.options)

    @property
    def own_options(self) -> ReadOptions:
        """The options that name no other file, and so hold wherever a store or a run is moved."""
        return dataclasses.replace(self.options, layout=None, exclude=None)

    def read(self, file: File, files: Files) -> Recording:
        """A file of one recording. The message of a fault does not name the file."""
        if file.suffix not in _PARSERS:
            raise SkeljaxError(f"not a file of one recording; those end in {', '.join(_PARSERS)}")
        check_size(file.size)
        if not (data := files.read(file)):
            raise SkeljaxError("the file is empty")
        recording = _PARSERS[file.suffix](data, self.layout, self.options)
        info = ntu_info(file.name)
        return dataclasses.replace(recording, info=info, corpus="ntu") if info else recording
