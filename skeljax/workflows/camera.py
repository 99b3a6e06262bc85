"""Detection, live from a camera."""

import contextlib
import dataclasses
from collections.abc import Generator, Hashable
from pathlib import Path

import numpy as np
from PIL import Image

from skeljax.detection.events import Event
from skeljax.detection.stream import Stream
from skeljax.formats.options import ReadOptions
from skeljax.formats.video import as_recording
from skeljax.skeleton import load_layout
from skeljax.skeleton.clip import DEFAULT_FPS
from skeljax.video import LAYOUT
from skeljax.video.camera import Shot, newest_shots
from skeljax.video.drawing import Film, writing_film
from skeljax.video.estimator import Bodies, Estimator
from skeljax.video.networks import JOINTS, Networks
from skeljax.video.weights import load_weights
from skeljax.workflows.annotating import captions_of


def follow_camera(
    stream: Stream, camera: str, options: ReadOptions, annotate: str | Path | None = None, *, plain: bool = False
) -> Generator[Event, None, None]:
    """Events as they begin and close, until the source ends or Ctrl-C. Frames are dropped rather than queued.

    Args:
        stream: A new one, from `Recognizer.stream`.
        camera: A device's number or path, a stream's URL, or a video file to play in real time.
        options: Only `pose_model` and `max_people` count.
        annotate: An MP4 file to write, with the skeletons and the open events drawn in.
        plain: Leave the picture out of it.
    """
    _warm_up(stream)
    watch = _Watch(stream, Networks(load_weights(options.pose_model)), options.max_people)
    interruption, film = None, None
    with contextlib.ExitStack() as stack:
        try:
            for shot in stack.enter_context(contextlib.closing(newest_shots(camera))):
                yield from watch.take(shot)
                if annotate and shot.frame:
                    opening = writing_film(Path(annotate), load_layout(LAYOUT), shot.video.size, shot.video.fps)
                    film = film or stack.enter_context(opening)
                    watch.draw(film, shot.seconds, None if plain else shot.video.picture(shot.frame))
        except KeyboardInterrupt as error:  # the usual end of a camera's work, so the film is kept
            interruption = error
        yield from stream.close()
    if interruption:
        raise interruption


def _warm_up(stream: Stream) -> None:
    """Compiles the network on a made-up person, or the frames of the first real one would be dropped meanwhile."""
    stream.expect(load_layout(LAYOUT), DEFAULT_FPS)
    pose = np.random.default_rng(0).uniform(0.5, 1, (1, 1, JOINTS, 4))
    for seconds in np.arange(0, 2, 0.1):
        stream.push_recording(as_recording(pose, np.array([seconds]), (640, 480)))
    stream.close()
    stream.expect(load_layout(LAYOUT), DEFAULT_FPS)


class _Watch:
    """Passes a camera's frames through the estimator into the stream."""

    def __init__(self, stream: Stream, networks: Networks, max_people: int) -> None:
        self._stream, self._networks, self._max_people = stream, networks, max_people
        self._estimator, self._counted = Estimator(networks, max_people), 0
        self._bodies: Bodies = {}
        self._open: dict[Hashable, Event] = {}

    def take(self, shot: Shot) -> list[Event]:
        """The events that begin or close with this shot. A break closes all, and the camera may come back changed."""
        if shot.frame is None:
            self._estimator, self._bodies, self._open = Estimator(self._networks, self._max_people), {}, {}
            return self._stream.close()
        if not self._estimator.is_due(shot.seconds):
            return []
        for _ in range(self._counted, shot.number):  # so that events count in the camera's frames
            self._stream.skip()
        self._counted = shot.number + 1
        self._bodies = self._estimator.look(shot.video.picture(shot.frame), shot.seconds)
        values = np.array([list(self._bodies.values()) or [np.zeros((JOINTS, 4))]])
        recording = as_recording(values, np.array([shot.seconds]), shot.video.size)
        events = self._stream.push_recording(dataclasses.replace(recording, ids=np.array([list(self._bodies) or [0]])))
        latest = self._open | {event.body: event for event in events}
        self._open = {body: event for body, event in latest.items() if event.end is None}
        return events

    def draw(self, film: Film, seconds: float, picture: Image.Image | None) -> None:
        """Adds a frame with the latest poses and the events that are open."""
        least = load_layout(LAYOUT).min_confidence
        people = {person: np.where(j[:, 3:] >= least, j[:, :2], np.nan) for person, j in self._bodies.items()}
        film.add(seconds, picture, people, captions_of(self._open.values()))  # type: ignore[arg-type]
