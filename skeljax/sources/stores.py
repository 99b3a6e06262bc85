"""Keeping a store up to date with its sources."""

import contextlib
import dataclasses
import logging
from pathlib import Path

from skeljax.cache import required_cache_folder
from skeljax.data import store
from skeljax.data.dataset import Dataset
from skeljax.errors import SkeljaxError
from skeljax.files import digest
from skeljax.formats.files import Files
from skeljax.formats.reader import Reader, states_layout
from skeljax.skeleton.clip import DEFAULT_FPS
from skeljax.sources.catalogue import Catalogue
from skeljax.sources.collecting import collect
from skeljax.sources.manifest import Entry
from skeljax.sources.videos import estimator_stamp, is_video

logger = logging.getLogger(__name__)


def stamp_of(catalogue: Catalogue, reader: Reader) -> store.Stamp:
    """A stamp that changes with any file or option, but not with how a path is written."""
    options = reader.own_options
    # A run spells the default rate out, and should find the same store. NW-UCLA's JSON files have another default.
    if options.fps == DEFAULT_FPS and all(entry.file.suffix != ".json" for entry in catalogue.entries):
        options = dataclasses.replace(options, fps=None)
    layout = reader.layout if any(not states_layout(entry.file) for entry in catalogue.entries) else None
    estimator = estimator_stamp(reader.options) if any(is_video(entry.file) for entry in catalogue.entries) else None
    files = list(map(_entry_stamp, catalogue.entries))
    contents = (options, layout, estimator, sorted(catalogue.exclusions.names), catalogue.skipped, files)
    origin = [path.resolve() for path in catalogue.sources]
    return store.Stamp(digest(ascii(origin).encode()), digest(ascii(contents).encode()))


def cached_store(catalogue: Catalogue, reader: Reader, files: Files) -> Dataset:
    """The sources from a store in the user's cache, which keeps only the newest one for each list of sources."""
    stamp = stamp_of(catalogue, reader)
    folder = required_cache_folder("stores") / stamp.origin
    return up_to_date_store(folder, stamp, catalogue, reader, files)


def up_to_date_store(folder: Path, stamp: store.Stamp, catalogue: Catalogue, reader: Reader, files: Files) -> Dataset:
    """The store in `folder` if it has this stamp, or else a new one that is written in its place."""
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


def _entry_stamp(entry: Entry) -> tuple[object, ...]:
    segments = [segment._replace(where="") for segment in entry.segments]  # `where` has the manifest's path
    return entry.name, entry.file.size, entry.file.stamp, entry.stated, entry.guessed, entry.layout, segments
