"""Poses are estimated once: the cache holds a file for each video's content, set of weights and limit on people."""

import contextlib
import hashlib
import math
import threading
import zipfile
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path
from typing import IO, NamedTuple

from tqdm import tqdm

from skeljax.cache import required_cache_folder
from skeljax.cores import available_cores
from skeljax.errors import SkeljaxError, readable
from skeljax.video import REVISION
from skeljax.video.decoding import open_video
from skeljax.video.estimator import Estimator
from skeljax.video.networks import Networks
from skeljax.video.poses import estimate, write_poses
from skeljax.video.weights import load_weights

MAX_VIDEOS_AT_ONCE = 8  # more would wait for Python's lock
MAX_THREADS_A_VIDEO = 4  # the networks are too small for more
_BAR = "poses {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"


class Source(NamedTuple):
    """A video file: how to open it, and its size in bytes, which stands for the work in it."""

    open: Callable[[], contextlib.AbstractContextManager[IO[bytes]]]
    size: int


def cached_poses(
    sources: Sequence[Source], pose_model: str | None, max_people: int
) -> Generator[Path | SkeljaxError, None, None]:
    """Estimates the videos that the cache lacks, on every core and with a progress bar.

    Args:
        sources: The videos.
        pose_model: As `load_weights` takes it. A fault in the weights is raised.
        max_people: The most people to follow at once.

    Yields:
        For each video in order, its file of poses in the cache, or what is wrong with it. Closing the generator
        stops the work within a frame, and keeps the videos that are finished.
    """
    cores = available_cores()
    workers = min(cores, len(sources), MAX_VIDEOS_AT_ONCE)
    total = sum(source.size for source in sources)
    with (
        tqdm(total=total, bar_format=_BAR, delay=1, leave=False, disable=None, smoothing=0.02) as bar,
        ThreadPoolExecutor(workers) as pool,
    ):
        job = _Job(pose_model, max_people, min(cores // workers, MAX_THREADS_A_VIDEO), bar)
        try:
            yield from pool.map(job.poses_of, sources)
        finally:
            job.stop.set()


class _Job:
    """What the threads share. LiteRT, FFmpeg and Pillow release Python's lock, so threads fill the cores."""

    def __init__(self, pose_model: str | None, max_people: int, threads: int, bar: tqdm) -> None:
        self._weights, self._folder = load_weights(pose_model), required_cache_folder("poses")
        self._max_people, self._threads, self._bar = max_people, threads, bar
        self._own, self.stop = threading.local(), threading.Event()

    def poses_of(self, source: Source) -> Path | SkeljaxError:
        """The video's file of poses, or its fault. One that is the weights' and not the video's is raised."""
        self._own.counted = 0
        try:
            with readable("video"), source.open() as stream:
                content = hashlib.file_digest(stream, "sha256").hexdigest()[:32]  # type: ignore[call-overload]
        except SkeljaxError as error:
            return error
        path = self._folder / f"{content}-{self._weights.digest}-{self._max_people}-{REVISION}.npz"
        networks = None if zipfile.is_zipfile(path) else self._networks()
        try:
            if networks:
                self._estimate(source, networks, path)
        except SkeljaxError as error:
            return error
        finally:
            self._advance(source.size)
        return path

    def _estimate(self, source: Source, networks: Networks, path: Path) -> None:
        with readable("video"), source.open() as stream, open_video(stream) as video:
            bytes_a_second = source.size / (video.seconds or math.inf)
            estimator = Estimator(networks, self._max_people)
            frames = estimate(video, estimator, lambda time: self._advance(min(time * bytes_a_second, source.size)))
            write_poses(path, video, frames, self._max_people)

    def _networks(self) -> Networks:
        if not hasattr(self._own, "networks"):
            self._own.networks = Networks(self._weights, self._threads)
        return self._own.networks

    def _advance(self, position: float) -> None:
        """Moves the bar to this byte of the thread's video."""
        if self.stop.is_set():
            raise CancelledError
        with self._bar.get_lock():
            self._bar.update(int(position) - self._own.counted)
        self._own.counted = int(position)
