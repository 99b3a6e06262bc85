"""Following people from frame to frame. It sees only the past, so a file and a live stream give the same people."""

import itertools
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int, Shaped

from skeljax.cleaning.measures import boxes, is_whole_body, pose_distance
from skeljax.cleaning.mending import longest_step
from skeljax.limits import MAX_BODIES
from skeljax.skeleton import Layout
from skeljax.skeleton.clip import DEFAULT_FPS

NOBODY = -1
# Lengths are in body sizes, and speeds in body sizes a second.
JUMP = 0.35  # an estimator may be this far out from one frame to the next; any further, it has hopped to someone else
RUNNING = 3.0  # the speed allowed to someone who keeps their id, or who was seen in the frame before
WALKING = 1.0  # and to someone who was lost and has no id to be known by
SAME_PLACE = 0.08  # a new body this close to a person is that person, reported twice while their id changes
HANDOVER_SECONDS = 0.4  # if it stays for longer, it is someone else after all
CLEARLY = 0.7  # bodies without ids have changed slots only if that shortens a step to less than this share
_FRAMES_AT_ONCE = _PAIRS_AT_ONCE = 4096


class _Frames(NamedTuple):
    """Some frames or, without the first axis, one."""

    times: Float[np.ndarray, "*frames"]
    poses: Float[np.ndarray, "*frames slots joints 3"]
    ids: Shaped[np.ndarray, "*frames slots"]
    centres: Float[np.ndarray, "*frames slots 3"]  # NaN in an empty slot
    sizes: Float[np.ndarray, "*frames slots"]

    @property
    def occupied(self) -> Bool[np.ndarray, "*frames slots"]:
        return self.centres[..., 0] == self.centres[..., 0]

    def at(self, frames: int | slice) -> "_Frames":
        return _Frames(*(values[frames] for values in self))


@dataclass
class _Person:
    """Someone as they were last seen. `size` is the greatest so far, since a body may be partly hidden."""

    time: float
    pose: Float[np.ndarray, "joints 3"]
    id: Hashable
    centre: Float[np.ndarray, "3"]
    size: float


class Tracker:
    """Gives each body the number of the person that it is, counting from 0 in the order in which people appear.

    An id is a strong hint and no more: a person is held through a change of id, and an id that hops across the room
    is two people. Someone who is away for longer than a gap that is mended comes back under a new number.

    Args:
        layout: The joints of the poses.
        fps: The usual frame rate, which only says how long an ordinary step is.

    >>> from skeljax import load_layout
    >>> from skeljax.data.synthetic import perform
    >>> left, right = perform(23, 1)[0, 0], perform(23, 2)[0, 0] + [2, 0, 0]
    >>> Tracker(load_layout("kinect_v2")).follow(np.arange(2) / 30, np.array([[left, right], [right, left]])).tolist()
    [[0, 1], [1, 0]]
    """

    def __init__(self, layout: Layout, fps: float = DEFAULT_FPS) -> None:
        self.longest_step = longest_step(fps)
        self._jump = JUMP if is_whole_body(layout) else np.inf
        self._people: dict[int, _Person] = {}
        self._new_numbers = itertools.count()
        self._last_frame: _Frames | None = None
        self._last_numbers: list[int] = []
        self._doubled_since: float | None = None

    def follow(
        self,
        times: Float[np.ndarray, " frames"],
        joints: Float[np.ndarray, "frames slots joints 3"],
        ids: Shaped[np.ndarray, "frames slots"] | None = None,
    ) -> Int[np.ndarray, "frames slots"]:
        """The person in each slot of the next frames, or -1. One frame at a time gives the same as all at once.

        Args:
            times: In seconds, never decreasing.
            joints: NaN where a joint is not seen.
            ids: What the source calls each body, with None for a body that it does not name.
        """
        ids = np.full(joints.shape[:2], None) if ids is None else ids
        parts = [slice(start, start + _FRAMES_AT_ONCE) for start in range(0, len(times), _FRAMES_AT_ONCE)]
        return np.concatenate([self._follow(_Frames(times[p], joints[p], ids[p], *boxes(joints[p]))) for p in parts])

    def _follow(self, frames: _Frames) -> Int[np.ndarray, "frames slots"]:
        """Matches only the frames in which something changes. In the others everyone keeps their slot."""
        count, slots = frames.sizes.shape
        steady = np.concatenate([[self._continues_last_frame(frames)], self._steady(frames), [False]])
        numbers, start = np.empty((count, slots), int), 0
        while start < count:
            if steady[start] and self._doubled_since is None:
                self._last_numbers = (self._last_numbers + [NOBODY] * slots)[:slots]
            else:
                before = frames.at(start - 1) if start else self._last_frame
                self._last_numbers = self._match(frames.at(start), -np.inf if before is None else before.times.item())
            end = start + 1 + (int(steady[start + 1 :].argmin()) if self._doubled_since is None else 0)
            numbers[start:end] = self._last_numbers
            self._remember(frames.at(slice(start, end)))
            start = end
        self._last_frame = _Frames(*(np.array(values[-1:]) for values in frames))
        return numbers

    def _continues_last_frame(self, frames: _Frames) -> bool:
        if self._last_frame is None:
            return False
        pair = (self._last_frame, frames.at(slice(1)))
        counts = [len(np.trim_zeros(frame.occupied[0], "b")) for frame in pair]  # empty slots at the end do not count
        if counts[0] != counts[1]:
            return False
        trimmed = [(frame.times, *(values[:, : counts[0]] for values in frame[1:])) for frame in pair]
        return bool(self._steady(_Frames(*map(np.concatenate, zip(*trimmed, strict=True))))[0])

    def _steady(self, frames: _Frames) -> Bool[np.ndarray, " steps"]:
        """For each frame after the first, whether each of its bodies plainly continues the one in the same slot."""
        if len(frames.times) == 1:
            return np.empty(0, bool)
        before, now, occupied = frames.at(slice(-1)), frames.at(slice(1, None)), frames.occupied
        seconds, moves = now.times - before.times, now.centres - before.centres
        reach = np.fmax(now.sizes, before.sizes) * (self._jump + RUNNING * seconds[:, None])
        follows = ~(np.einsum("...i,...i", moves, moves) > reach * reach) & (now.ids == before.ids)
        if occupied.shape[1] > 1:
            follows &= _unmistakable(before, now)
        unchanged = (occupied[1:] == occupied[:-1]) & (follows | ~occupied[1:])
        return unchanged.all(1) & (now.times - self.longest_step <= before.times)

    def _match(self, frame: _Frames, time_before: float) -> list[int]:
        """The person in each slot of one frame: someone known, someone new, or nobody for a double."""
        recent = [item for item in self._people.items() if frame.times - self.longest_step <= item[1].time]
        self._people = dict(recent[-2 * MAX_BODIES :])
        known, slots = list(self._people), np.flatnonzero(frame.occupied)
        numbers, doubled = [NOBODY] * len(frame.sizes), False
        if known and len(slots):
            for body, person in _best_pairs(self._costs(frame, slots, time_before)):
                numbers[slots[body]] = known[person]
        continued = frame.poses[np.array(numbers, int) != NOBODY]
        may_double = self._doubled_since is None or frame.times - self._doubled_since <= HANDOVER_SECONDS
        for slot in (slot for slot in slots if numbers[slot] == NOBODY):
            near = SAME_PLACE * frame.sizes[slot]
            if len(continued) and may_double and pose_distance(continued, frame.poses[slot]).min() <= near:
                doubled = True
            else:
                numbers[slot] = next(self._new_numbers)
        if not doubled:
            self._doubled_since = None
        elif self._doubled_since is None:
            self._doubled_since = float(frame.times)
        return numbers

    def _costs(
        self, frame: _Frames, slots: Int[np.ndarray, " bodies"], time_before: float
    ) -> Float[np.ndarray, "bodies people"]:
        """How unlike each known person each body is, and infinity where they cannot have come so far."""
        people = list(self._people.values())
        times, poses, centres, sizes = (
            np.array([getattr(person, name) for person in people]) for name in ("time", "pose", "centre", "size")
        )
        same_id = np.array([[id_ is not None and id_ == person.id for person in people] for id_ in frame.ids[slots]])
        moves = np.linalg.norm(frame.centres[slots, None] - centres, axis=-1)
        apart = pose_distance(frame.poses[slots, None], poses)
        apart = np.where(np.isfinite(apart), apart, moves)
        speed = np.where(same_id | (times == time_before), RUNNING, WALKING)
        reach = np.fmax(frame.sizes[slots, None], sizes) * (self._jump + speed * (frame.times - times))
        unlikeness = apart / (apart.max() or 1) - 2 * same_id
        return np.where(np.minimum(moves, apart) > reach, np.inf, unlikeness)

    def _remember(self, frames: _Frames) -> None:
        """Takes note of frames in which everyone kept the slot that `_last_numbers` gives them."""
        last, sizes = frames.at(-1), np.fmax.reduce(frames.sizes)
        for slot, number in enumerate(self._last_numbers):
            if number != NOBODY:
                size = np.fmax(sizes[slot], self._people[number].size) if number in self._people else sizes[slot]
                pose, centre = last.poses[slot].copy(), last.centres[slot]
                self._people[number] = _Person(float(last.times), pose, last.ids[slot], centre, size)


def is_plainly_one_person(
    joints: Float[np.ndarray, "frames slots joints 3"], ids: Shaped[np.ndarray, "frames slots"] | None
) -> bool:
    """A quick test that suffices for the tracker to find one whole person in all of some evenly spaced frames."""
    if joints.shape[1] != 1 or len(joints) < 2 or (ids is not None and (ids != ids[0]).any()):
        return False
    by_joint = np.ascontiguousarray(joints[:, 0].transpose(1, 2, 0))
    low, high = by_joint.min(0), by_joint.max(0)  # of each frame's box, and NaN if a joint is not seen
    steps = np.diff(low + high) / 2
    return bool(np.square(steps).sum(0).max() <= JUMP**2 * np.square(high - low).sum(0).min())


def _unmistakable(before: _Frames, now: _Frames) -> Bool[np.ndarray, "frames slots"]:
    """Whether each body has an id of its own, or else is not clearly nearer to another slot's pose than to its own."""
    frames, slots = now.ids.shape
    shifted = (np.arange(slots)[:, None] + np.arange(slots)) % slots  # row 0 is each slot, and the rest the others
    named = np.not_equal(now.ids, np.array(None))
    if named.any():
        named &= ((now.ids[:, None] != now.ids[:, shifted[1:]]) | ~now.occupied[:, shifted[1:]]).all(1)
    if (named | ~now.occupied).all():
        return named
    at_once = max(_PAIRS_AT_ONCE // slots**2, 1)
    parts = (slice(start, start + at_once) for start in range(0, frames, at_once))
    distances = np.concatenate([pose_distance(now.poses[p, None], before.poses[p][:, shifted]) for p in parts])
    return named | (CLEARLY * distances[:, 0] <= distances[:, 1:].min(1))


def _best_pairs(costs: Float[np.ndarray, "bodies people"]) -> list[tuple[int, int]]:
    """The one-to-one pairs of least total cost, without those that are infinite. A pair is worth more than none."""
    bodies = np.flatnonzero(np.isfinite(costs).any(1))
    people = costs[bodies].argmin(1)
    if len(set(people.tolist())) < len(people):
        from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

        bodies, people = linear_sum_assignment(np.minimum(costs, 1.5))
    return [
        (int(body), int(person)) for body, person in zip(bodies, people, strict=True) if costs[body, person] < np.inf
    ]
