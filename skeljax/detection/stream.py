"""Detection, frame by frame. Files, standard input and live Python all come through here."""

import itertools
import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import Float

from skeljax.cleaning.tracking import match_nearest
from skeljax.detection.events import HOP, Event, Moment, Segmenter
from skeljax.detection.history import Track
from skeljax.detection.watcher import Watcher
from skeljax.errors import SkeljaxError
from skeljax.formats.values import from_array, numeric
from skeljax.inference.inputs import Inputs
from skeljax.limits import check_shape
from skeljax.skeleton import Clip, Layout
from skeljax.skeleton.clip import DEFAULT_FPS
from skeljax.skeleton.mapping import convert_sparse, joint_map
from skeljax.skeleton.recording import Recording

THRESHOLD = 0.55
ABSENCE = 0.5  # seconds of frames without a person, after which they have gone
SILENCE = 2.0  # seconds without any frame, after which everyone has
REACH = 0.75  # body sizes: how far a person with no id may be from where they were


@dataclass
class _Person:
    track: Track
    segmenter: Segmenter
    since: float
    judged: int = 0  # moments


class Stream:
    """Push frames as they come. Each push gives the events that begin (their end is None) or close with it."""

    def __init__(self, watcher: Watcher, inputs: Inputs, thresholds: float | Mapping[str, float] | None) -> None:
        self._watcher, self._layout, self._reading = watcher, inputs.layout, inputs.options
        self._model_layout, self._classes = watcher.card.architecture.layout, watcher.card.classes
        joint_map(self._layout, self._model_layout)  # a layout that cannot serve is refused now, and not at each frame
        self._thresholds = _per_class(thresholds, self._classes)
        self._people: dict[Hashable, _Person] = {}
        self._new_ids = itertools.count()
        self._now = Moment(-1, -math.inf)

    @property
    def seconds(self) -> float:
        """The time of the latest frame."""
        return self._now.seconds

    def push(self, frame: Any, time: float | None = None) -> list[Event]:
        """Takes (joints, channels), (bodies, joints, channels), None for no one, or a line of a live stream as a dict.

        A frame that is refused raises SkeljaxError, and counts as lost: the stream can go on.
        """
        try:
            joints, ids, time = _unpack(frame) if isinstance(frame, Mapping) else (frame, None, time)
            values = numeric([] if joints is None else joints)
            if not len(values):
                return self.push_poses(np.empty((0, len(self._layout.joints), 3)), self._layout, None, time)
            poses = from_array(values[None], self._layout, options=self._reading).joints[0]
            return self.push_poses(poses, self._layout, ids, time)
        except SkeljaxError:
            self.skip()
            raise

    def skip(self) -> None:
        """Counts a frame that was lost."""
        self._now = self._now._replace(frame=self._now.frame + 1)

    def push_poses(
        self,
        poses: Float[np.ndarray, "bodies joints 3"],
        layout: Layout,
        ids: Sequence[Hashable] | None,
        time: float | None,
    ) -> list[Event]:
        """Takes a frame that is on a clip's axes already, with NaN for what is not seen."""
        before, self._now = self._now, self._next_moment(time)
        poses = convert_sparse(poses, layout, self._model_layout)
        seen = np.flatnonzero(~np.isnan(poses[..., 0]).all(-1))
        events = self._part_with(
            list(self._people) if self._now.seconds < before.seconds else self._unseen_for(SILENCE)
        )
        given = [None if ids is None else ids[body] for body in seen.tolist()]
        for body, pose in zip(self._identify(poses[seen], given), poses[seen], strict=True):
            if body not in self._people:
                track = Track(self._model_layout, self._watcher.span + SILENCE + HOP)
                segmenter = Segmenter(body, self._classes, self._thresholds, self._watcher.card.detection.least_seconds)
                self._people[body] = _Person(track, segmenter, self._now.seconds)
            self._people[body].track.add(self._now, pose)
        for person in self._people.values():
            events += self._judge(person, person.track.last_seen - self._watcher.lookahead)
        return events + self._part_with(self._unseen_for(ABSENCE))

    def close(self) -> list[Event]:
        """Ends the input: judges the last moments, and closes what is open."""
        return self._part_with(list(self._people))

    def _next_moment(self, time: float | None) -> Moment:
        frame, fps = self._now.frame + 1, self._reading.fps or DEFAULT_FPS
        if time is None:
            return Moment(frame, frame / fps if frame / fps > self._now.seconds else self._now.seconds + 1 / fps)
        if isinstance(time, bool) or not isinstance(time, int | float | np.number) or not abs(time) < 1e11:
            raise SkeljaxError(f"the time is {time!r:.40}; give it as a number of seconds")
        if 0 < self._now.seconds - time <= SILENCE:  # further back, the clock has restarted or the last time was wrong
            raise SkeljaxError(f"the time goes back from {self._now.seconds} to {time} seconds")
        return Moment(frame, float(time))

    def _identify(self, poses: Float[np.ndarray, "bodies joints 3"], given: list[Hashable]) -> list[Hashable]:
        """The given ids. A body without one continues the nearest person, or is someone new."""
        unnamed = [position for position, body in enumerate(given) if body is None or body in given[:position]]
        free = [body for body in self._people if body not in given]
        matches = [-1] * len(unnamed)
        if len(poses) == len(unnamed) == len(self._people) == 1:
            matches = [0]  # however far: trackers jump more often than one lone person replaces another
        elif unnamed and free:
            matches = match_nearest(np.array([self._people[body].track.pose for body in free]), poses[unnamed], REACH)
        ids, unused = list(given), (body for body in self._new_ids if body not in self._people and body not in given)
        for position, match in zip(unnamed, matches, strict=True):
            ids[position] = free[match] if match >= 0 else next(unused)
        return ids

    def _judge(self, person: _Person, until: float) -> list[Event]:
        events = []
        while (begin := person.since + person.judged * HOP) + HOP / 2 <= until:
            others = [other.track for other in self._people.values() if other is not person]
            chances = self._watcher(person.track, others, begin + HOP / 2)
            stretch = person.track.moment(begin), person.track.moment(begin + HOP)
            events += person.segmenter.step(*stretch, chances, self._now.seconds)
            person.judged += 1
        return events

    def _unseen_for(self, seconds: float) -> list[Hashable]:
        return [body for body, person in self._people.items() if self._now.seconds - person.track.last_seen > seconds]

    def _part_with(self, bodies: list[Hashable]) -> list[Event]:
        events = []
        for person in map(self._people.__getitem__, bodies):
            events += self._judge(person, person.track.last_seen) + person.segmenter.close()
        for body in bodies:
            del self._people[body]
        return events


def replay(stream: Stream, recording: Recording | Clip) -> list[Event]:
    """The closed events of a whole recording, by their start."""
    ids, times = (recording.ids, recording.times) if isinstance(recording, Recording) else (None, None)
    if isinstance(recording, Clip):  # cleaning has followed its bodies already
        ids = np.indices(recording.joints.shape[:2])[1]
    events = []
    for frame, poses in enumerate(recording.joints):
        time = frame / recording.fps if times is None else times[frame] - times[0]
        events += stream.push_poses(poses, recording.layout, None if ids is None else ids[frame].tolist(), time)
    return sorted((event for event in events + stream.close() if event.end is not None), key=lambda e: e.start)


def _unpack(frame: Mapping[str, Any]) -> tuple[list[Any], list[Hashable], Any]:
    bodies = frame.get("bodies")
    if not isinstance(bodies, list) or not all(isinstance(body, Mapping) and "joints" in body for body in bodies):
        raise SkeljaxError('a frame must be like {"time": 0.5, "bodies": [{"id": 1, "joints": [[x, y, z], ...]}]}')
    check_shape(1, len(bodies))
    ids = [body.get("id") for body in bodies]
    if not all(isinstance(body, str | int | np.integer | None) for body in ids):
        raise SkeljaxError("a body's id must be text or a whole number")
    return [body["joints"] for body in bodies], ids, frame.get("time")


def _per_class(thresholds: float | Mapping[str, float] | None, classes: Sequence[str]) -> Float[np.ndarray, " classes"]:
    """The key "" of a mapping stands for every class that it does not name."""
    given = thresholds if isinstance(thresholds, Mapping) else {"": THRESHOLD if thresholds is None else thresholds}
    for name, threshold in given.items():
        if name and name not in classes:
            raise SkeljaxError(f"there is a threshold for {name!r}, but the classes are {', '.join(classes)}")
        if not threshold > 0:
            raise SkeljaxError(f"a threshold is {threshold}; give a probability above 0 (over 1 silences a class)")
    return np.array([given.get(name, given.get("", THRESHOLD)) for name in classes])
