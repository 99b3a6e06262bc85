"""The ways in: one file as a clip, or any sources as a data set."""

import contextlib
import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from skeljax.cache import cache_folder
from skeljax.cleaning.clean import clean
from skeljax.data import store
from skeljax.data.dataset import Dataset
from skeljax.errors import SkeljaxError, naming
from skeljax.files import digest
from skeljax.formats.files import Files
from skeljax.formats.options import DEFAULT_OPTIONS, ReadOptions
from skeljax.formats.reader import Reader, states_layout
from skeljax.skeleton import Clip, ClipInfo, Layout
from skeljax.skeleton.clip import DEFAULT_FPS, merge
from skeljax.skeleton.recording import Recording
from skeljax.sources.catalogue import Catalogue, list_sources
from skeljax.sources.collecting import collect, excluded
from skeljax.sources.patterns import Exclusions

logger = logging.getLogger(__name__)

IN_MEMORY_BYTES = 128 * 2**20  # larger sources are prepared into the cache

Sources = str | Path | Sequence[str | Path]


def read_recording(
    path: str | Path, options: ReadOptions = DEFAULT_OPTIONS, *, assume: Layout | None = None
) -> Recording:
    """One file, which may lie in a zip, as it is. `assume` is the layout if neither file nor options state one."""
    reader = Reader.of(options, assume)
    with Files() as files:
        file = files.find(path)
        with naming(path):
            if file is None:
                raise SkeljaxError("a folder, where one file is needed" if Path(path).is_dir() else "no such file")
            recording = reader.read(file, files)
    return dataclasses.replace(recording, info=merge(recording.info, ClipInfo(file.name, file=file.path)))


def read(path: str | Path, options: ReadOptions = DEFAULT_OPTIONS, *, assume: Layout | None = None) -> Clip:
    """One file, cleaned."""
    recording = read_recording(path, options, assume=assume)
    with naming(path):
        return clean(recording)


def open_data(
    sources: Sources,
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    assume: Layout | None = None,
    names_optional: bool = False,
) -> Dataset:
    """The clips in files, folders, zips, manifests and pickles, in the order given, or those in one store.

    Large sources are prepared once into the user's cache, and again whenever a file or an option changes.
    With `names_optional`, a file that does not fit `options.names` is read all the same.
    """
    paths, reader = as_paths(sources), Reader.of(options, assume)
    if len(paths) == 1 and store.is_store(paths[0]):
        dataset = store.open_store(paths[0])
        if assume is None:  # a store records how it was read, so a run's reading flags do not apply to it
            _check_prepared_as(paths[0], dataset, reader)
        return _announced(_without(dataset, options))
    with Files() as files:
        catalogue = _catalogue(paths, options, files, names_optional)
        if catalogue.size > IN_MEMORY_BYTES:
            whole = dataclasses.replace(catalogue, exclusions=Exclusions(None))  # one store serves any exclusions
            return _announced(_without(_cached(whole, reader, files), options))
        return _announced(store.in_memory(lambda streams: collect(catalogue, reader, files, streams)))


def prepare(sources: Sources, out: str | Path, options: ReadOptions = DEFAULT_OPTIONS) -> Dataset:
    """Reads the sources into a store at `out`. A store of the same sources is kept, or renewed if it is stale."""
    reader, folder = Reader.of(options), Path(out).resolve()
    with Files() as files:
        catalogue = _catalogue(as_paths(sources), options, files)
        stamp = _stamp(catalogue, reader)
        contents = {path.name for path in folder.glob("*")} - {".DS_Store"}
        if folder.is_file() or contents - set(store.FILES):
            raise SkeljaxError(f"{out} holds something other than a store; choose another --out")
        if contents and store.read_stamp(folder).origin != stamp.origin:
            raise SkeljaxError(f"{out} is a store of other sources; delete it, or choose another --out")
        return _announced(_up_to_date(folder, stamp, catalogue, reader, files))


def as_paths(sources: Sources) -> list[Path]:
    paths = [sources] if isinstance(sources, str | Path) else list(sources)
    if not paths or "" in paths:
        raise SkeljaxError("no data is given; name a file, a folder, a zip, a manifest or a store")
    return [Path(path).expanduser() for path in paths]


def _catalogue(paths: list[Path], options: ReadOptions, files: Files, names_optional: bool = False) -> Catalogue:
    if path := next(filter(store.is_store, paths), None):
        raise SkeljaxError(f"{path} is a store, which can only be used as it is and alone; give its sources instead")
    return list_sources(paths, options, files, names_optional=names_optional)


def _check_prepared_as(path: Path, dataset: Dataset, reader: Reader) -> None:
    asked, used, usual = map(dataclasses.asdict, (reader.own_options, dataset.options, DEFAULT_OPTIONS))
    differing = [name for name, value in asked.items() if value not in (used[name], usual[name])]
    differing += ["layout"] * (reader.layout not in (None, dataset.layout))
    if differing:
        raise SkeljaxError(f"{path} is a store, so --{differing[0]} comes too late; give it to `prepare`")


def _stamp(catalogue: Catalogue, reader: Reader) -> store.Stamp:
    """The same files give the same stamp however their paths are spelled, and whether or not defaults are."""
    options = dataclasses.replace(reader.own_options, fps=reader.options.fps or DEFAULT_FPS)
    layout = reader.layout if any(not states_layout(entry.file) for entry in catalogue.entries) else None
    files = [
        (entry.name, entry.file.size, entry.file.stamp, entry.stated, entry.guessed, [s[:3] for s in entry.segments])
        for entry in catalogue.entries
    ]
    contents = (options, layout, sorted(catalogue.exclusions.names), catalogue.skipped, files)
    origin = [path.resolve() for path in catalogue.sources]
    return store.Stamp(digest(ascii(origin).encode()), digest(ascii(contents).encode()))


def _cached(catalogue: Catalogue, reader: Reader, files: Files) -> Dataset:
    """The cache has one store for each list of sources, so a new one takes the place of what it supersedes."""
    stamp = _stamp(catalogue, reader)
    try:
        folder = cache_folder("stores") / stamp.origin
    except OSError as error:
        raise SkeljaxError(f"{error.filename}: {error.strerror}; set SKELJAX_CACHE to a writable folder") from None
    return _up_to_date(folder, stamp, catalogue, reader, files)


def _up_to_date(folder: Path, stamp: store.Stamp, catalogue: Catalogue, reader: Reader, files: Files) -> Dataset:
    with contextlib.suppress(SkeljaxError):  # absent or damaged: it is made anew
        if store.read_stamp(folder) == stamp:
            dataset = store.open_store(folder)
            logger.info("Using the store %s (%.0f MB), which is up to date", folder, dataset.poses.nbytes / 1e6)
            return dataset
    logger.info("Preparing %d files (%.0f MB)", len(catalogue.entries), catalogue.size / 1e6)
    store.write_store(folder, stamp, lambda streams: collect(catalogue, reader, files, streams))
    dataset = store.open_store(folder)
    logger.info("Wrote %d clips to the store %s (%.0f MB)", len(dataset), folder, dataset.poses.nbytes / 1e6)
    return dataset


def _without(dataset: Dataset, options: ReadOptions) -> Dataset:
    """A store without the clips that `--exclude` names, as if it had been prepared so."""
    if not options.exclude:
        return dataset
    exclusions = Exclusions(options.exclude)
    kept = dataset.subset(np.flatnonzero([not excluded(info, exclusions) for info in dataset.infos]))
    if not len(kept):
        raise SkeljaxError(f"--exclude={options.exclude} leaves no clip")
    logger.info("--exclude leaves out %d clips", len(dataset) - len(kept))
    labels, recordings = set(kept.column("label")), set(kept.column("recording"))
    return dataclasses.replace(
        kept,
        classes=tuple(label for label in kept.classes if label in labels),
        recordings={name: extent for name, extent in kept.recordings.items() if name in recordings},
        skipped=tuple(skipped for skipped in kept.skipped if skipped.file not in exclusions),
    )


def _announced(dataset: Dataset) -> Dataset:
    if dataset.skipped:
        logger.info("Skipped %d of the files (`inspect` lists all): %s: %s", len(dataset.skipped), *dataset.skipped[0])
    return dataset
