"""A recording as a video, with its skeletons and any captions drawn in."""

import contextlib
import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from jaxtyping import Float, Shaped
from tqdm import tqdm

from skeljax.cleaning.mending import sure_joints
from skeljax.cleaning.pacing import grid_places
from skeljax.cleaning.tracking import Tracker
from skeljax.detection.events import Event
from skeljax.files import check_replaceable
from skeljax.formats.files import Files
from skeljax.formats.video import VIDEO_SUFFIXES
from skeljax.skeleton.recording import Recording
from skeljax.video import require_extra

# From a frame's number to its captions by person, as `Event.body` names them. The key None is for the whole picture.
Captioner = Callable[[int], Mapping[Hashable, str]]

_PLAIN_SIZE = 640, 480


def check_output(out: str | Path) -> None:
    """Refuses, before any work is done, an output that `annotate` could not or must not write."""
    require_extra()
    check_replaceable(Path(out), ".mp4")


def annotate(recording: Recording, out: str | Path, captions: Captioner, *, plain: bool = False) -> None:
    """Writes an MP4 file with a frame for each of the recording's.

    Args:
        recording: As it was read. One from a video is drawn over that video, and any other on a plain background.
        out: The file to write.
        captions: What to write in each frame.
        plain: Leave a video's picture out too.
    """
    check_output(out)
    from skeljax.video.decoding import open_video
    from skeljax.video.drawing import writing_film

    (places, fps), joints = grid_places(recording), sure_joints(recording)[0]
    people = people_in(recording)
    points = -joints[..., :2]  # a clip's x runs to the camera's left, and its y up
    with Files() as files:
        file = files.find(recording.info.file)
        pictures: Iterable = itertools.repeat(None)
        if file and file.suffix in VIDEO_SUFFIXES:
            video = files.enter_context(open_video(files.enter_context(files.open(file))))
            size, points = video.size, points / np.array(video.size, np.float32)
            if not plain:
                pictures = (video.picture(frame) for _, frame in video.frames())
        else:
            size, points = _PLAIN_SIZE, _fitted(points)
        frames = zip(range(len(points)), pictures, strict=False)
        with writing_film(Path(out), recording.layout, size, fps) as film, _progress(frames, len(points)) as counted:
            for frame, picture in counted:
                there = np.flatnonzero(~np.isnan(points[frame, ..., 0]).all(-1))
                bodies = dict(zip(people[frame, there].tolist(), points[frame, there], strict=True))
                film.add(places[frame] / fps, picture, bodies, captions(frame))


def event_captions(events: Sequence[Event]) -> Captioner:
    """Captions that name each closed event over its person, for as long as it lasts."""
    starts, ends = np.array([(event.start, event.end) for event in events]).reshape(-1, 2).T
    return lambda frame: captions_of(events[i] for i in np.flatnonzero((starts <= frame) & (frame < ends)).tolist())


def captions_of(events: Iterable[Event]) -> dict[Hashable, str]:
    """Each event's label and probability, by its person."""
    return {event.body: f"{event.label} {event.probability:.0%}" for event in events}


def people_in(recording: Recording) -> Shaped[np.ndarray, "frames slots"]:
    """Who is in each slot, under the name that detection gives them: the id that they came with, or their number."""
    places, fps = grid_places(recording)
    numbers = Tracker(recording.layout, fps).follow(places / fps, sure_joints(recording)[0], recording.ids)
    if recording.ids is None:
        return numbers
    names: dict[int, Hashable] = {}
    for number, first in zip(*np.unique(numbers, return_index=True), strict=True):
        name = recording.ids.flat[first]
        names[number] = number if name is None or number < 0 else name
    return np.frompyfunc(names.get, 1, 1)(numbers)


def _fitted(points: Float[np.ndarray, "frames slots joints 2"]) -> Float[np.ndarray, "frames slots joints 2"]:
    """As fractions of the plain picture, at one scale that keeps all but stray joints in it."""
    seen = points[~np.isnan(points[..., 0])]
    low, high = np.percentile(seen, (0.1, 99.9), axis=0) if len(seen) else np.zeros((2, 2))
    extent = np.max((high - low) / _PLAIN_SIZE) * np.array(_PLAIN_SIZE)
    return (points - (low + high) / 2) * 0.75 / np.where(extent, extent, 1) + (0.5, 0.55)


def _progress(frames: Iterator, total: int) -> contextlib.AbstractContextManager[Iterable]:
    return tqdm(frames, "drawing", total, leave=False, unit=" frames", delay=1, disable=None)
