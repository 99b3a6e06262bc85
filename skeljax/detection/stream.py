"""Detection as frames arrive. Files, standard input, cameras and live Python all come through here."""

import dataclasses
import itertools
import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import Float, Int

from skeljax.cleaning.mending import sure_joints
from skeljax.cleaning.pacing import grid_places
from skeljax.cleaning.tracking import NOBODY, Tracker
from skeljax.detection.clock import Clock
from skeljax.detection.events import Event, Moment
from skeljax.detection.history import History
from skeljax.detection.watching import Segmenter, Thresholds, Watcher, per_class
from skeljax.errors import SkeljaxError
from skeljax.formats.clock import named_unit
from skeljax.formats.frames import from_frames, stamps_of
from skeljax.formats.options import SECONDS, ReadOptions
from skeljax.skeleton import Clip, Layout
from skeljax.skeleton.clip import DEFAULT_FPS
from skeljax.skeleton.mapping import joint_map
from skeljax.skeleton.recording import Recording

_FRAMES_AT_ONCE = 4096  # of a file: enough to fill the network's batches


@dataclass(eq=False)
class _Person:
    name: Hashable  # the `body` of their events
    history: History
    segmenter: Segmenter
    judged: int = 0  # moments
    finished: bool = False


class Stream:
    """Push frames as they come. Each push gives the events that begin (their end is None) or close with it.

    Args:
        watcher: Judges what a person is doing.
        layout: The joints and units of the frames.
        options: How frames are read, and the rate of those that have no time.
        thresholds: The probability that starts an event: one for all classes, or one for each class that is named.
    """

    def __init__(self, watcher: Watcher, layout: Layout, options: ReadOptions, thresholds: Thresholds = None) -> None:
        self._watcher, self._options = watcher, options
        self._thresholds = per_class(thresholds, watcher.classes, watcher.thresholds)
        self._people: dict[int, _Person] = {}  # by the tracker's number
        self._doubted: Recording | None = None  # a frame whose time leapt, until the next shows whether it is a stray
        self._unreported: list[Event] = []  # those of a push that was then refused
        self._unused_names = itertools.count()
        self.expect(layout, options.fps or DEFAULT_FPS)

    def expect(self, layout: Layout, fps: float) -> None:
        """Says, before the first frame, which joints the frames will have and at about what rate they will come."""
        joint_map(layout, self._watcher.layout)  # a layout that cannot serve is refused now, and not at each frame
        self._layout, self._fps = layout, fps
        self._tracker = Tracker(layout, fps)
        self._clock = Clock(fps, self._tracker.longest_step)

    @property
    def seconds(self) -> float:
        """The time of the latest frame."""
        return self._clock.seconds

    def push(self, frame: Any, time: float | None = None) -> list[Event]:
        """Takes (joints, channels), (bodies, joints, channels), None for no one, or a line of a live stream as a dict.

        A frame that is refused raises SkeljaxError, and counts as lost: the stream can go on.
        """
        frame = frame if isinstance(frame, Mapping) else {"bodies": frame, "time": time}
        try:
            recording = from_frames(frame, self._layout, self._options)
            stamp = None if recording.times is None else float(recording.times[0])
            if stamp is not None:
                stamp *= SECONDS[named_unit(stamps_of([frame], self._options)[0]) or "s"]
        except SkeljaxError:
            self.skip()
            raise
        events = self._settle_doubt(stamp)
        has_people = not np.isnan(recording.joints).all()
        try:
            seconds = self._clock.time_of_next(stamp, has_people)
        except SkeljaxError:
            self.skip()
            self._unreported += events
            raise
        recording = dataclasses.replace(recording, times=np.array([seconds]))
        if has_people and self._clock.leaps_to(seconds):
            self._doubted = recording
        else:
            events += self.push_recording(recording)
        return events

    def skip(self) -> None:
        """Counts a frame that was lost."""
        self._clock.frame += 1

    def push_recording(self, recording: Recording) -> list[Event]:
        """Takes any number of frames that have been read already, in the stream's layout, with times in seconds."""
        numbers = self._clock.frame + 1 + np.arange(len(recording.joints))
        times = numbers / self._fps if recording.times is None else recording.times
        events = self.close() if len(times) and times[0] < self.seconds else []  # the clock began again
        joints, ids = sure_joints(recording)[0], recording.ids
        for start in range(0, len(times), _FRAMES_AT_ONCE):
            part = slice(start, start + _FRAMES_AT_ONCE)
            self._follow(times[part], numbers[part], joints[part], None if ids is None else ids[part])
            events += self._judge_everyone()
        return events

    def close(self) -> list[Event]:
        """Ends the input: judges the last moments, and closes what is open."""
        events = self._settle_doubt(None)
        for person in self._people.values():
            person.history.leave(min(person.history.gone_at, self.seconds))
        events += self._judge_everyone()
        self._people, self._tracker = {}, Tracker(self._layout, self._fps)
        return events

    def _settle_doubt(self, next_time: float | None) -> list[Event]:
        """Takes the frame whose time leapt, unless the next time goes on from before it: then it was a stray."""
        events, doubted, self._unreported, self._doubted = self._unreported, self._doubted, [], None
        if doubted and next_time is not None and not self._clock.leaps_to(next_time):
            self.skip()
        elif doubted:
            events += self.push_recording(doubted)
        return events

    def _follow(
        self,
        times: Float[np.ndarray, " frames"],
        frames: Int[np.ndarray, " frames"],
        joints: Float[np.ndarray, "frames slots joints 3"],
        ids: np.ndarray | None,
    ) -> None:
        numbers, longest = self._tracker.follow(times, joints, ids), self._tracker.longest_step
        self._clock.frame, self._clock.seconds = int(frames[-1]), float(times[-1])
        for number in sorted(set(numbers.ravel().tolist()) - {NOBODY}):
            seen, slots = np.nonzero(numbers == number)
            if number not in self._people:
                name = self._name([] if ids is None else ids[seen[0]].tolist(), slots[0], times[seen[0]] - longest)
                history = History(self._layout, longest, float(times[seen[0]]))
                self._people[number] = _Person(name, history, self._watcher.segmenter(name, history, self._thresholds))
            self._people[number].history.extend(times[seen], frames[seen], joints[seen, slots])
        for history in (person.history for person in self._people.values()):
            if history.gone_at == math.inf and times[-1] - longest > history.last_seen:
                history.leave(float(times[(times - longest > history.last_seen).argmax()]))

    def _name(self, ids: list[Hashable], slot: int, since: float) -> Hashable:
        """A new person's id, or a number if they have none or someone seen `since` then has it."""
        taken = [person.name for person in self._people.values() if person.history.last_seen >= since]
        if ids and ids[slot] is not None and ids[slot] not in taken:
            return ids[slot]
        return next(number for number in self._unused_names if number not in taken and number not in ids)

    def _judge_everyone(self) -> list[Event]:
        """The events of all the moments that can be judged now, in the order in which they became known."""
        waiting = [person for person in self._people.values() if not person.finished]
        found = [timed for person in waiting for timed in self._judge(person)]
        next_moments = (p.history.first_seen + p.judged * self._watcher.hop for p in waiting if not p.finished)
        needed_from = min(next_moments, default=self.seconds) - self._watcher.lookback
        for number, person in list(self._people.items()):
            if person.finished and person.history.last_seen < needed_from:
                del self._people[number]
            else:
                person.history.forget_before(needed_from)
        return [event for _, event in sorted(found, key=lambda timed: timed[0])]

    def _judge(self, person: _Person) -> list[tuple[float, Event]]:
        watcher, history = self._watcher, person.history
        is_gone = history.gone_at < math.inf
        until = history.last_seen + (watcher.overrun if is_gone else -watcher.lookahead)
        count = math.floor((until - history.first_seen) / watcher.hop + 0.5 + 1e-6)  # whose middles are up to then
        if count <= person.judged and not is_gone:
            return []
        edges = history.first_seen + np.arange(person.judged, count + 1) * watcher.hop
        moments = edges[:-1] + watcher.hop / 2
        others = [other.history for other in self._people.values() if other is not person and watcher.sees_others]
        known = history.known_at(moments + watcher.lookahead)
        for other in others:
            there = other.first_seen <= moments
            known[there] = np.maximum(known, other.known_at(moments + watcher.lookahead))[there]
        found: list[tuple[float, Event]] = []
        if ready := int(np.isfinite(known).sum()):
            bounds = list(map(Moment, history.frames_at(edges[: ready + 1]).tolist(), edges.tolist()))
            parts = np.split(moments[:ready], range(watcher.most_moments, ready, watcher.most_moments))
            for index, verdict in enumerate(row for part in parts for row in watcher.judge(history, others, part)):
                now = float(known[index])
                events = person.segmenter.step(bounds[index], bounds[index + 1], verdict, now)
                found += [(now, event) for event in events]
            person.judged += ready
        if is_gone and person.judged >= count:
            person.finished, now = True, float(known.max(initial=history.gone_at))
            found += [(now, event) for event in person.segmenter.close(now)]
        return found


def replay(stream: Stream, recording: Recording | Clip) -> list[Event]:
    """The events that a new stream closes when it is given all of a recording's frames, by their start."""
    recording = _as_seen(recording) if isinstance(recording, Clip) else recording
    times, fps = grid_places(recording)
    stream.expect(recording.layout, fps)
    events = stream.push_recording(dataclasses.replace(recording, times=times / fps)) + stream.close()
    return sorted((event for event in events if event.end is not None), key=lambda event: event.start)


def _as_seen(clip: Clip) -> Recording:
    """A clip without what was filled in. Its bodies' positions are their ids."""
    seen = (clip.confidence > 0) & clip.present[..., None]
    return Recording(
        np.where(seen[..., None], clip.joints, np.nan), clip.layout, clip.fps, np.indices(seen.shape[:2])[1]
    )
