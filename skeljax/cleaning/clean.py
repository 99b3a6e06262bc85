"""From a recording to a clip: follow the people, mend each one, and cast them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from skeljax.cleaning.casting import cast
from skeljax.cleaning.measures import pose_distance
from skeljax.cleaning.mending import carry, interpolate, longest_step, mend, sure_joints
from skeljax.cleaning.pacing import grid_places
from skeljax.cleaning.phantoms import real_people
from skeljax.cleaning.tracking import NOBODY, Tracker, is_plainly_one_person
from skeljax.errors import SkeljaxError
from skeljax.limits import check_shape
from skeljax.skeleton import Clip
from skeljax.skeleton.clip import roles_of
from skeljax.skeleton.recording import Recording

_CAST_FRAMES, _STRETCH = 4096, 128
_NEIGHBOURING = 1.75  # frames: a position between sightings this close is resampled, and not filled in


class _Sightings(NamedTuple):
    """Where one person lies in a recording."""

    frames: Int[np.ndarray, " seen"]
    slots: Int[np.ndarray, " seen"]


@dataclass(frozen=True, eq=False)
class Scene:
    """Everyone in a recording, mended and evenly spaced in time, before anyone has a role.

    People who are never there at once share a body, so an hour of passers-by stays small.
    """

    recording: Recording
    joints: Float[np.ndarray, "frames bodies joints 3"]
    confidence: Float[np.ndarray, "frames bodies joints"]
    present: Bool[np.ndarray, "frames bodies"]
    fps: float
    places: Float[np.ndarray, " recorded"]  # where each of the recording's frames falls; trimmed ones fall outside
    body_in_slot: Int[np.ndarray, "recorded slots"]  # -1 where the recording has no person

    def cast(self, frames: slice = slice(None), actor: int | None = None) -> tuple[int, int]:
        """The bodies of the actor and of the partner, or -1, in these frames. `actor` is given where it is known."""
        if self.present.shape[1] == 1:
            return 0, NOBODY
        joints, confidence, present = self.joints[frames], self.confidence[frames], self.present[frames]
        if actor is None and len(joints) > _CAST_FRAMES:  # stretches from across it tell as much, in bounded memory
            shown = np.flatnonzero(present.max(1))
            shown = shown[np.arange(len(shown)) // _STRETCH % (len(shown) // _CAST_FRAMES + 1) == 0]
            joints, confidence, present = joints[shown], confidence[shown], present[shown]
        there = np.flatnonzero(present.any(0))
        if len(there) == 1:
            return int(there[0]), NOBODY
        given = None if actor is None else there.tolist().index(actor)
        some = slice(None) if len(there) == self.present.shape[1] else there
        first, second = cast(joints[:, some], present[:, some], self.recording.layout, given)
        # Two people between whom one skeleton hops were never seen to act together.
        together = second >= 0 and confidence[:, there[[first, second]]].max(2).min(1).any()
        return int(there[first]), int(there[second]) if together else NOBODY

    def clip(self) -> Clip:
        """The whole scene, with its bodies in the order of their roles."""
        roles, source = roles_of(*self.cast(), self.present.max(0)), self.recording
        joints, confidence, present = (
            values[:, list(roles)] for values in (self.joints, self.confidence, self.present)
        )
        return Clip(joints, source.layout, self.fps, source.info, confidence, present, tuple(roles.values()))

    def as_recorded(self) -> Float[np.ndarray, "frames bodies joints 3"]:
        """The recording's own joints, unsure ones too, with every gap a straight line.

        A clip's digest is of these, so that it names what was recorded and outlives any change to mending.
        """
        if self.confidence.all() and len(self.places) == len(self.joints):
            return self.joints
        grid, bodies, body_in_slot = np.arange(len(self.joints), dtype=float), [], self.body_in_slot
        if body_in_slot.shape[1] == 1:  # a file with one skeleton recorded one, whoever it lay on
            body_in_slot = np.where(np.isnan(self.recording.joints[..., 0]).all(-1), NOBODY, 0)
        for body in range(body_in_slot.max() + 1):
            frames, slots = np.nonzero(body_in_slot == body)
            poses = self.recording.joints[frames, slots].astype(np.float32)
            bodies.append(carry(interpolate(self.places[frames], poses, grid), self.recording.layout))
        return np.stack(bodies, 1)


def clean(recording: Recording) -> Clip:
    """The recording as a clip, from the first frame with someone in it to the last. Clean values stay as they are."""
    return follow_and_mend(recording).clip()


def follow_and_mend(recording: Recording) -> Scene:
    """The scene that a recording shows. One with no person in it is refused."""
    joints, confidence = sure_joints(recording)
    places, fps = grid_places(recording)
    if recording.times is None and is_plainly_one_person(joints, recording.ids):  # most files, which need nothing
        everywhere = np.ones(joints.shape[:2], bool)
        return Scene(recording, joints, confidence, everywhere, fps, places, np.zeros(joints.shape[:2], int))
    people = _people(recording, joints, places / fps, fps)
    places -= np.rint(min(places[person.frames[0]] for person in people))
    length = int(np.rint(max(places[person.frames[-1]] for person in people))) + 1
    longest = longest_step(fps) * fps
    bodies = _share_bodies(people, joints, places, longest)
    check_shape(length, len(bodies), joints.shape[2])

    shape = (length, len(bodies), joints.shape[2])
    arrays = np.empty((*shape, 3), np.float32), np.zeros(shape, np.float32), np.zeros(shape[:2], bool)
    scene = Scene(recording, *arrays, fps, places, np.full(joints.shape[:2], NOBODY))
    for body, sharing in enumerate(bodies):
        for turn, person in enumerate(sharing):
            times = places[person.frames]
            start, end = round(times[0]), round(times[-1]) + 1
            grid = np.arange(start, end, dtype=float)
            poses = interpolate(times, mend(times, joints[person], recording.layout, longest), grid)
            scene.joints[start:end, body], scene.present[start:end, body] = poses, True
            scene.confidence[start:end, body] = _confidence_at(times, confidence[person], grid)
            scene.body_in_slot[person] = body
            # While no one is there, the body holds a pose: nothing is made up between the people who share it.
            until = round(places[sharing[turn + 1].frames[0]]) if turn + 1 < len(sharing) else length
            scene.joints[end:until, body] = poses[-1]
            if turn == 0:
                scene.joints[:start, body] = poses[0]
    return scene


def _people(
    recording: Recording, joints: Float[np.ndarray, "frames slots joints 3"], times: np.ndarray, fps: float
) -> list[_Sightings]:
    """In the order in which they appear."""
    numbers = Tracker(recording.layout, fps).follow(times, joints, recording.ids) if len(times) else np.empty((0, 1))
    frames, slots = np.nonzero(numbers != NOBODY)
    if not len(frames):
        if np.isnan(recording.joints).all():
            raise SkeljaxError("no frame has a body in it")
        raise SkeljaxError(
            f"no joint has a confidence of {recording.layout.min_confidence} or more; check that --layout "
            'fits the file, or keep unsure joints with a layout file that has "min_confidence": 0'
        )
    if not numbers.max():
        return [_Sightings(frames, slots)]
    order = np.argsort(numbers[frames, slots], stable=True)
    parts = np.split(order, np.bincount(numbers[frames, slots]).cumsum()[:-1])
    people = [_Sightings(frames[part], slots[part]) for part in parts]
    return [people[index] for index in real_people([joints[person] for person in people], recording.layout, fps)]


def _share_bodies(
    people: list[_Sightings], joints: Float[np.ndarray, "frames slots joints 3"], places: np.ndarray, longest: float
) -> list[list[_Sightings]]:
    """The people of each body. Someone new takes the nearest body that has been free for longer than a short gap."""
    bodies: list[list[_Sightings]] = []
    for person in people:
        free = [body for body in bodies if places[body[-1].frames[-1]] + longest < places[person.frames[0]]]
        if free:
            left = np.array([joints[body[-1].frames[-1], body[-1].slots[-1]] for body in free])
            free[pose_distance(left, joints[person.frames[0], person.slots[0]]).argmin()].append(person)
        else:
            bodies.append([person])
            check_shape(1, len(bodies))
    return bodies


def _confidence_at(
    times: Float[np.ndarray, " seen"], confidence: Float[np.ndarray, "seen joints"], grid: Float[np.ndarray, " frames"]
) -> Float[np.ndarray, "frames joints"]:
    """The confidence of resampled joints: that of a frame within half a step, or of those on either side, or 0."""
    if len(times) == len(grid) and (times == grid).all():
        return confidence
    before = (times.searchsorted(grid, "right") - 1).clip(0)
    after = times.searchsorted(grid).clip(max=len(times) - 1)
    between = (
        np.minimum(confidence[before], confidence[after]) * (times[after] - times[before] <= _NEIGHBOURING)[:, None]
    )
    nearest = np.where(grid - times[before] <= times[after] - grid, before, after)
    return np.where((np.abs(times[nearest] - grid) <= 0.5)[:, None], confidence[nearest], between)
