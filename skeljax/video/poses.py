"""From a video to its file of poses, with a row for every frame."""

import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

import numpy as np
from jaxtyping import Float

from skeljax.cleaning.tracking import NOBODY
from skeljax.files import SIGNATURE, whole_file
from skeljax.limits import MAX_FRAMES, check_count
from skeljax.video import LAYOUT
from skeljax.video.decoding import Video
from skeljax.video.estimator import Bodies, Estimator
from skeljax.video.networks import JOINTS

_CHUNK = 512  # frames in memory at a time


def estimate(video: Video, estimator: Estimator, progress: Callable[[float], None]) -> Iterator[tuple[float, Bodies]]:
    """The time and the bodies of every frame. Frames that the estimator passes over are interpolated.

    Args:
        video: An open video that has not been read yet.
        estimator: One that has seen no other video.
        progress: Is called with the time of each frame. It may raise to stop the work.
    """
    before: tuple[float, Bodies] = (0.0, {})
    passed: list[float] = []
    frames = video.frames()
    following = next(frames, None)
    while following:
        (time, frame), following = following, next(frames, None)
        progress(time)
        if following and not estimator.is_due(time):
            passed.append(time)
            continue
        now = time, estimator.look(video.picture(frame), time)
        yield from ((between, interpolate(before, now, between)) for between in passed)
        yield now
        before, passed = now, []


def interpolate(before: tuple[float, Bodies], after: tuple[float, Bodies], time: float) -> Bodies:
    """The people who are there both before and after, as they are at a time between.

    >>> interpolate((0, {7: np.zeros(2)}), (4, {7: np.ones(2), 8: np.ones(2)}), 1)
    {7: array([0.25, 0.25])}
    """
    (start, first), (end, last) = before, after
    share = (time - start) / (end - start)
    return {person: first[person] + share * (last[person] - first[person]) for person in first if person in last}


def write_poses(path: Path, video: Video, frames: Iterator[tuple[float, Bodies]], max_people: int) -> None:
    """Writes the `.npz` that `poses` gives. Rows wait on the disk, so memory does not grow with the video.

    Args:
        path: Where the file appears once it is whole.
        video: Gives the size, and any damage once `frames` has ended.
        frames: As `estimate` gives them.
        max_people: The most bodies in any frame.
    """
    with whole_file(path) as draft, tempfile.TemporaryFile(dir=draft.parent) as spool:
        times, slots, bodies, occupied = [], [NOBODY] * max_people, 1, 0
        for time, people in frames:
            times.append(time)
            check_count(len(times), MAX_FRAMES, "frames")
            slots, bodies, occupied = _seated(slots, people), max(bodies, len(people)), occupied + bool(people)
            spool.write(np.array([people.get(person, np.zeros((JOINTS, 4))) for person in slots], "<f4").data)
        with draft.open("wb") as file:
            notes: dict = {"share": occupied / len(times), "damage": video.damage, "written_by": "skeljax"}
            np.savez(file, times=times, layout=LAYOUT, image_size=video.size, **notes)
        with zipfile.ZipFile(draft, "a") as archive:
            archive.comment = SIGNATURE.encode()
            for name, channels, axis in (("joints", slice(3), (3,)), ("confidence", 3, ())):
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    header = {"descr": "<f4", "fortran_order": False, "shape": (len(times), bodies, JOINTS, *axis)}
                    np.lib.format.write_array_header_1_0(member, header)
                    for rows in _chunks(spool, max_people):
                        member.write(rows[:, :bodies, :, channels].tobytes())


def _seated(slots: list[int], people: Bodies) -> list[int]:
    """Who is in each slot: people stay in theirs, and newcomers take the first that are free."""
    newcomers = (person for person in people if person not in slots)
    return [person if person in people else next(newcomers, NOBODY) for person in slots]


def _chunks(spool: IO[bytes], slots: int) -> Iterator[Float[np.ndarray, "frames slots 33 4"]]:
    spool.seek(0)
    while chunk := spool.read(_CHUNK * slots * JOINTS * 4 * np.float32().nbytes):
        yield np.frombuffer(chunk, "<f4").reshape(-1, slots, JOINTS, 4)
