"""The table of formats, and reading any file by it. A new format is one module and one row of `FORMATS`."""

import dataclasses
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from skeljax.errors import SkeljaxError, Skipped, readable
from skeljax.extras import require_modules
from skeljax.formats.arrays import parse_hdf5, parse_mat, parse_npy, parse_npz
from skeljax.formats.bvh import parse_bvh
from skeljax.formats.corpora import ntu_info
from skeljax.formats.documents import parse_json, parse_json_lines
from skeljax.formats.files import File, Files
from skeljax.formats.frame_files import is_array_frame, is_openpose_frame, parse_array_frames, parse_openpose_frames
from skeljax.formats.handle import Handle, Parsed, Parser
from skeljax.formats.markers import parse_c3d
from skeljax.formats.ntu import parse_skeleton
from skeljax.formats.options import ReadOptions
from skeljax.formats.pickles import parse_pickle
from skeljax.formats.tables.text import parse_text
from skeljax.formats.tables.workbook import parse_workbook
from skeljax.formats.tables.yolo import is_yolo_text
from skeljax.formats.video import MAX_VIDEO_BYTES, VIDEO_SUFFIXES, parse_video
from skeljax.limits import MAX_BYTES, MAX_DATA_SET_BYTES, MAX_PICKLE_BYTES, check_size
from skeljax.skeleton import Layout, load_layout
from skeljax.skeleton.recording import Recording


class Format(NamedTuple):
    """A kind of file.

    Attributes:
        suffixes: What its names end in, in lower case.
        parse: Makes a recording, or those of a data set, from one file.
        max_bytes: The largest file that is read.
        needs: The modules that `parse` imports from the extra `formats`.
        states_layout: Whether every such file does, so that no option changes how its joints are read.
        data_sets: Whether one file may hold a whole data set.
        is_frame: For a format with a numbered file for each frame: whether a file that begins with these bytes is one.
    """

    suffixes: tuple[str, ...]
    parse: Parser
    max_bytes: int = MAX_BYTES
    needs: tuple[str, ...] = ()
    states_layout: bool = False
    data_sets: bool = False
    is_frame: Callable[[bytes], bool] | None = None


TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
FORMATS = (
    Format((".skeleton",), lambda handle: parse_skeleton(handle.read()), states_layout=True),
    Format((*TABLE_SUFFIXES, ".trc"), parse_text),
    Format((".xlsx", ".xlsm"), parse_workbook, needs=("python_calamine",)),
    Format((".json",), parse_json),
    Format((".jsonl",), parse_json_lines),
    Format((".npy",), parse_npy, MAX_DATA_SET_BYTES, data_sets=True),
    Format((".npz",), parse_npz, MAX_DATA_SET_BYTES, data_sets=True),
    Format((".mat",), parse_mat, MAX_DATA_SET_BYTES, data_sets=True),
    Format((".h5", ".hdf5"), parse_hdf5, MAX_DATA_SET_BYTES, needs=("h5py",), data_sets=True),
    Format((".pkl", ".pickle"), parse_pickle, MAX_PICKLE_BYTES, data_sets=True),
    Format((".bvh",), parse_bvh, states_layout=True),
    Format((".c3d",), parse_c3d, needs=("c3d",), states_layout=True),
    Format((".json",), parse_openpose_frames, is_frame=is_openpose_frame),
    Format((".npy",), parse_array_frames, is_frame=is_array_frame),
    Format((".txt",), parse_text, is_frame=is_yolo_text),
    Format(VIDEO_SUFFIXES, parse_video, MAX_VIDEO_BYTES, states_layout=True),
)
_BY_SUFFIX = {suffix: kind for kind in FORMATS if not kind.is_frame for suffix in kind.suffixes}
FRAME_TESTS = {suffix: kind.is_frame for kind in FORMATS if kind.is_frame for suffix in kind.suffixes}
_FRAMES_BY_SUFFIX = {suffix: kind for kind in FORMATS if kind.is_frame for suffix in kind.suffixes}
SUFFIXES = tuple(_BY_SUFFIX)

_WORKER_BYTES = 16 * 2**20


def states_layout(file: File) -> bool:
    """Whether the file surely states its layout, so that no option changes how its joints are read."""
    return file.suffix in _BY_SUFFIX and _BY_SUFFIX[file.suffix].states_layout


def suits_workers(file: File) -> bool:
    """False for what may be a large data set, which a worker process would hold twice and send back at once."""
    kind = None if file.frames else _BY_SUFFIX.get(file.suffix)
    return file.size < _WORKER_BYTES or kind is None or not kind.data_sets


@dataclass(frozen=True)
class Reader:
    """Reads files of any format. The message of a fault does not name the file: the caller does.

    Attributes:
        options: What the user says of the files.
        layout: The layout of files that state none.
    """

    options: ReadOptions
    layout: Layout | None

    @classmethod
    def of(cls, options: ReadOptions, assume: Layout | None = None) -> "Reader":
        """A reader whose layout is that of `options`, or else `assume`."""
        return cls(options, assume if options.layout is None else load_layout(options.layout))

    @property
    def own_options(self) -> ReadOptions:
        """The options that name no other file, and so hold wherever a store or a run is moved."""
        return dataclasses.replace(self.options, layout=None, exclude=None, pose_model=None)

    def read_all(self, file: File, files: Files) -> Iterator[Recording | Skipped]:
        """Every recording in a file.

        One that is the whole file has the file's path in `info.file`. A clip of a data set has none, and has its own
        `info.name`; if it cannot be read, a `Skipped` takes its place.
        """
        with readable():
            parsed = self._parse(file, files)
            yield from [_as_whole_file(parsed, file)] if isinstance(parsed, Recording) else parsed

    def read(self, file: File, files: Files) -> Recording:
        """The recording in a file that holds only one."""
        recordings = self.read_all(file, files)
        first = next(recordings, None)
        if first is None or next(recordings, None) is not None:
            raise SkeljaxError("it is a data set, not one recording; `open_data` and `predict` read its clips")
        if isinstance(first, Skipped):
            raise SkeljaxError(first.reason)
        return first

    def _parse(self, file: File, files: Files) -> Parsed:
        if (kind := (_FRAMES_BY_SUFFIX if file.frames else _BY_SUFFIX).get(file.suffix)) is None:
            raise SkeljaxError(f"not a file of recordings; their names end in {', '.join(SUFFIXES)}")
        require_modules(*kind.needs, extra="formats", purpose=f"reading {file.suffix} files")
        check_size(file.size, kind.max_bytes)
        if not file.size:
            raise SkeljaxError("the file is empty")
        return kind.parse(Handle(file, files, self.layout, self.options, kind.max_bytes))


def _as_whole_file(recording: Recording, file: File) -> Recording:
    ntu = ntu_info(file.name)
    info = dataclasses.replace(ntu or recording.info, file=file.path)
    return dataclasses.replace(recording, info=info, corpus="ntu" if ntu else recording.corpus)
