"""Reading and cleaning the files of a catalogue, on every core when there is much to read."""

import collections
import contextlib
import dataclasses
import functools
import multiprocessing
import os
import threading
from collections.abc import Generator, Iterator
from multiprocessing.connection import Connection

from skeljax.cores import available_cores
from skeljax.errors import SkeljaxError, Skipped
from skeljax.formats.files import Files
from skeljax.formats.reader import Reader, suits_workers
from skeljax.skeleton.recording import Recording
from skeljax.sources.cutting import Loaded, cut_clips
from skeljax.sources.manifest import Entry
from skeljax.sources.single_poses import holds_single_poses, load_poses
from skeljax.sources.videos import is_video

PARALLEL_BYTES = 32 * 2**20  # less than this is read before workers would have started
TASK_BYTES = 8 * 2**20
MAX_WORKERS = 12  # each holds the index of every zip, and one process writes for all


Result = Loaded | Skipped | int  # a number is progress: so many bytes of the sources are done


def load(entries: list[Entry], reader: Reader, files: Files) -> Generator[Result, None, None]:
    """What the entries hold, in their order. The poses of videos should be in the cache by now."""
    size = sum(entry.file.size for entry in entries)
    tasks = _tasks(entries)
    suited = all(suits_workers(entry.file) and not is_video(entry.file) for entry in entries)
    if size < PARALLEL_BYTES or len(tasks) == 1 or not suited or (cores := available_cores()) == 1:
        return _load_here(entries, reader, files)
    return _load_in_workers(tasks, reader, min(cores, len(tasks), MAX_WORKERS))


def _tasks(entries: list[Entry]) -> list[list[Entry]]:
    tasks: list[list[Entry]] = []
    size = TASK_BYTES
    for entry in entries:
        if size >= TASK_BYTES:
            tasks.append([])
            size = 0
        tasks[-1].append(entry)
        size += entry.file.size
    return tasks


def _load_in_workers(tasks: list[list[Entry]], reader: Reader, workers: int) -> Generator[Result, None, None]:
    # Unlike the standard library's pool, loky's neither forks nor runs the user's script again.
    import loky

    lifeline, held = multiprocessing.Pipe(duplex=False)
    one_thread = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    pool = loky.ProcessPoolExecutor(workers, initializer=_end_with_parent, initargs=(lifeline,), env=one_thread)
    running: collections.deque[loky.Future] = collections.deque()
    try:
        for task in tasks:
            running.append(pool.submit(_load_task, task, reader))
            if len(running) > 3 * workers:  # bounds the memory when the disk is slower than the workers
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()
    except loky.BrokenProcessPool:
        raise SkeljaxError("a process that was reading files died, perhaps for lack of memory; run again") from None
    finally:
        pool.shutdown(kill_workers=bool(running))
        held.close()
        lifeline.close()


def _end_with_parent(lifeline: Connection) -> None:
    """The pipe closes however the parent ends, so a parent that is killed leaves no workers behind."""

    def watch() -> None:
        with contextlib.suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _load_task(entries: list[Entry], reader: Reader) -> list[Result]:
    return list(_load_here(entries, reader, _worker_files()))


@functools.cache
def _worker_files() -> Files:
    return Files()


def _load_here(entries: list[Entry], reader: Reader, files: Files) -> Generator[Result, None, None]:
    for entry in entries:
        for item in _read(entry, reader, files):
            if isinstance(item, Skipped):
                yield item
            elif holds_single_poses(item, entry, reader.options):
                yield load_poses(item, entry)
            else:
                yield from cut_clips(item, entry)
        yield entry.file.size


def _read(entry: Entry, reader: Reader, files: Files) -> Iterator[Recording | Skipped]:
    reader = dataclasses.replace(reader, layout=entry.layout) if entry.layout else reader
    try:
        yield from reader.read_all(entry.file, files)
    except SkeljaxError as error:
        yield Skipped(entry.name, str(error))
