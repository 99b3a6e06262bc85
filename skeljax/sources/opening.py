"""The ways in: one file as a clip, or any sources as a data set."""

import contextlib
import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from skeljax.cleaning.clean import clean
from skeljax.data import store
from skeljax.data.dataset import Dataset
from skeljax.errors import SkeljaxError, naming
from skeljax.formats.files import Files
from skeljax.formats.finding import find_recording
from skeljax.formats.options import DEFAULT_OPTIONS, ReadOptions
from skeljax.formats.reader import Reader
from skeljax.skeleton import Clip, ClipInfo, Layout
from skeljax.skeleton.clip import merge
from skeljax.skeleton.recording import Recording
from skeljax.sources.catalogue import Catalogue, list_sources
from skeljax.sources.collecting import collect, excluded, with_class_name
from skeljax.sources.patterns import Exclusions, Pattern
from skeljax.sources.stores import cached_store, stamp_of, up_to_date_store

logger = logging.getLogger(__name__)

IN_MEMORY_BYTES = 128 * 2**20  # larger sources are prepared into the cache

Sources = str | Path | Sequence[str | Path]


def read_recording(
    path: str | Path,
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    assume: Layout | None = None,
    files: Files | None = None,
) -> Recording:
    """One recording as its file has it, with whatever its path says under `options.names`.

    Args:
        path: A file, which may lie in a zip, or a folder with a file for each frame.
        options: How to read it. A path that does not fit `options.names` is read all the same.
        assume: The layout if neither the file nor the options state one.
        files: Keeps zips open from one call to the next.
    """
    reader = Reader.of(options, assume)
    with contextlib.nullcontext(files) if files else Files() as opened:
        file = find_recording(path, opened)
        with naming(path):
            if file is None:
                raise SkeljaxError("it is a folder, not one file" if Path(path).is_dir() else "no such file")
            recording = reader.read(file, opened)
    stated = Pattern(options.names).match_if_plain(Path(file.path).absolute().as_posix()) if options.names else None
    info = merge(stated or ClipInfo(), recording.info, ClipInfo(file.name, file=file.path))
    return dataclasses.replace(recording, info=with_class_name(info, options.numbered_classes()))


def read(
    path: str | Path,
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    assume: Layout | None = None,
    files: Files | None = None,
) -> Clip:
    """The cleaned clip of `read_recording`, which takes the same arguments."""
    recording = read_recording(path, options, assume=assume, files=files)
    with naming(path):
        return clean(recording)


def open_data(
    sources: Sources,
    options: ReadOptions = DEFAULT_OPTIONS,
    *,
    assume: Layout | None = None,
    names_optional: bool = False,
) -> Dataset:
    """The clips of the sources, in the order given.

    Large sources are prepared once into the user's cache, and again whenever a file or an option changes.

    Args:
        sources: Files, folders, zips and manifests, or one store.
        options: How to read them.
        assume: A run's layout, for files that state none.
        names_optional: Whether a file that does not fit `options.names` is read all the same.
    """
    paths, reader = as_paths(sources), Reader.of(options, assume)
    if len(paths) == 1 and store.is_store(paths[0]):
        dataset = store.open_store(paths[0])
        if assume is None:  # a store records how it was read, so a run's reading flags do not apply to it
            _check_prepared_as(paths[0], dataset, reader)
        return _with_skips_logged(_without_excluded(dataset, options))
    with Files() as files:
        catalogue = _catalogue(paths, options, files, names_optional)
        if catalogue.size > IN_MEMORY_BYTES:
            whole = dataclasses.replace(catalogue, exclusions=Exclusions(None))  # one store serves any exclusions
            return _with_skips_logged(_without_excluded(cached_store(whole, reader, files), options))
        return _with_skips_logged(store.in_memory(lambda streams: collect(catalogue, reader, files, streams)))


def prepare(sources: Sources, out: str | Path, options: ReadOptions = DEFAULT_OPTIONS) -> Dataset:
    """Reads the sources into a store at `out`. A store of the same sources is kept, or renewed if it is stale."""
    reader, folder = Reader.of(options), Path(out).resolve()
    with Files() as files:
        catalogue = _catalogue(as_paths(sources), options, files)
        stamp = stamp_of(catalogue, reader)
        contents = {path.name for path in folder.glob("*")} - {".DS_Store"}
        if folder.is_file() or contents - set(store.FILES):
            raise SkeljaxError(f"{out} holds something other than a store; choose another --out")
        if contents and store.read_stamp(folder).origin != stamp.origin:
            raise SkeljaxError(f"{out} is a store of other sources; delete it, or choose another --out")
        return _with_skips_logged(up_to_date_store(folder, stamp, catalogue, reader, files))


def as_paths(sources: Sources) -> list[Path]:
    """One source or several as a list of paths, with `~` expanded."""
    paths = [sources] if isinstance(sources, str | Path) else list(sources)
    if not paths or "" in paths:
        raise SkeljaxError("no data is given; name a file, a folder, a zip, a manifest or a store")
    return [Path(path).expanduser() for path in paths]


def _catalogue(paths: list[Path], options: ReadOptions, files: Files, names_optional: bool = False) -> Catalogue:
    if path := next(filter(store.is_store, paths), None):
        raise SkeljaxError(f"{path} is a store, which cannot be combined or prepared again; give its sources instead")
    return list_sources(paths, options, files, names_optional=names_optional)


def _check_prepared_as(path: Path, dataset: Dataset, reader: Reader) -> None:
    # The store's class names may have been found to count from 0, which the flag need not say.
    comparable = (options.counting_as({"0"}) for options in (reader.own_options, dataset.options, DEFAULT_OPTIONS))
    asked, used, usual = map(dataclasses.asdict, comparable)
    differing = [name for name, value in asked.items() if value not in (used[name], usual[name])]
    if reader.layout not in (None, dataset.layout):
        differing.append("layout")
    if differing:
        raise SkeljaxError(
            f"{path} is a store, whose files were read without this --{differing[0]}; give the flag to `prepare`"
        )


def _without_excluded(dataset: Dataset, options: ReadOptions) -> Dataset:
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


def _with_skips_logged(dataset: Dataset) -> Dataset:
    if dataset.skipped:
        logger.info(
            "Skipped %d of the files (`inspect` lists all), such as %s: %s", len(dataset.skipped), *dataset.skipped[0]
        )
    return dataset
