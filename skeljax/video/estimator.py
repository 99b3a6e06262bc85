"""The people in a sequence of pictures. Each is looked for where they last were, and the detector looks for more.

The thresholds were chosen on folds 1 and 2 of UR Fall. `experiments/video_poses.py` measures them on the others.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from PIL import Image

from skeljax.video.networks import Networks, Sighting
from skeljax.video.regions import Region
from skeljax.video.scene import Scene
from skeljax.video.searching import Search

Bodies = dict[int, Float[np.ndarray, "33 4"]]  # by the person's number: x, y and depth in fractions, and confidence

SEEN = 0.5  # the score of a sighting that counts
HINT = 0.1  # the score of one whose region is still worth following
SUPPORT = (0.2, 0.6)  # between these values of `Scene.support`, a pose goes from furniture to a person
STEP = 0.05  # of their region's side: how far a person's fastest joint may move between looks
SHORTEST_WAIT, USUAL_WAIT, LONGEST_WAIT = 1 / 30, 1 / 15, 1 / 10  # seconds between looks
EAGER_SECONDS, MEMORY_SECONDS = 1.0, 10.0  # someone who is lost is sought at every look, and then twice a second
_RETRIES = ((0, 1), (0.5, 1), (0.25, 1.2), (-0.25, 1.2), (0, 1.4), (0.5, 1.4))  # turns in circles, and sizes
_RETRIES_A_LOOK = 2


@dataclass
class _Person:
    number: int
    sighting: Sighting  # the last that counted
    region: Region  # where to look next
    seen_at: float
    sought_at: float = -math.inf
    wait: float = SHORTEST_WAIT  # the seconds in which they move a `STEP`
    retries: int = 0


class Estimator:
    """Give it the pictures of one video or camera in order, each when `is_due` says so. They must be of one size."""

    _picture: Image.Image
    _scene: Scene
    _search: Search

    def __init__(self, networks: Networks, max_people: int) -> None:
        self._networks, self._max_people = networks, max_people
        self._people: list[_Person] = []
        self._numbers, self._now, self._due = itertools.count(), -math.inf, -math.inf

    def is_due(self, time: float) -> bool:
        """Whether the frame at this time needs a look. The faster people move, the more frames do."""
        return time >= self._due

    def look(self, picture: Image.Image, time: float) -> Bodies:
        """The people who are seen in this picture, whose time is in seconds."""
        elapsed, self._now, self._picture = time - self._now, time, picture
        if elapsed == math.inf:
            self._scene = Scene(picture)
            self._search = Search(picture.width, picture.height, self._scene)
        self._scene.update(picture)
        self._follow_everyone()
        self._find_more()
        self._scene.learn([person.sighting.box for person in self._people], elapsed)
        wait = min((person.wait for person in self._seen), default=USUAL_WAIT)
        self._due = time + wait - 0.4 * SHORTEST_WAIT  # the frame nearest to the wait's end may come before it
        scale = picture.width, picture.height, picture.width, 1
        return {person.number: person.sighting.joints / scale for person in self._seen}

    @property
    def _seen(self) -> list[_Person]:
        return [person for person in self._people if person.seen_at == self._now]

    def _follow_everyone(self) -> None:
        """Those seen last go first, so they keep their numbers when two regions slide onto one body."""
        known, self._people = sorted(self._people, key=lambda person: -person.seen_at), []
        for person in known:
            lost_for = self._now - person.seen_at
            is_sought = lost_for <= EAGER_SECONDS or self._now - person.sought_at >= EAGER_SECONDS / 2
            if is_sought and len(self._seen) < self._max_people:
                self._follow(person)
            if person.seen_at == self._now:
                is_kept = not any(person.sighting.overlaps(other.sighting) for other in self._seen)
            else:
                is_kept = lost_for <= MEMORY_SECONDS and self._scene.new_within(person.region) is not None
            if is_kept:
                self._people.append(person)

    def _follow(self, person: _Person) -> None:
        """Looks where the person was. Failing that, as after a fall, at what is new there, turned another way."""
        best, person.sought_at = self._locate(person.region), self._now
        for _ in range(_RETRIES_A_LOOK):
            if best.score >= SEEN or not (new := self._scene.new_within(person.region)):
                break
            turn, size = _RETRIES[person.retries % len(_RETRIES)]
            person.retries += 1
            retry = self._locate(new._replace(side=new.side * size, angle=new.angle + turn * math.tau))
            best = max(best, retry, key=lambda sighting: sighting.score)
        elapsed = self._now - person.seen_at
        if best.score >= HINT:
            # A region that cuts off a part of the body gives a smaller one, and so would shrink to nothing.
            least = person.region.side * 0.5 ** min(elapsed, LONGEST_WAIT)
            person.region = best.region._replace(side=max(best.region.side, least))
        if best.score >= SEEN:
            steps = _farthest_move(person.sighting, best) / (STEP * person.region.side)
            person.wait = min(max(elapsed / max(steps, 1e-3), SHORTEST_WAIT), LONGEST_WAIT)
            person.sighting, person.seen_at = best, self._now

    def _locate(self, region: Region) -> Sighting:
        sighting = self._networks.locate(self._picture, region, self._scene.gain)
        weight = float(np.interp(self._scene.support(sighting.joints), SUPPORT, (0, 1)))
        return sighting._replace(score=sighting.score * weight)

    def _find_more(self) -> None:
        if len(self._seen) == self._max_people:
            return
        for view in self._search.views(self._now, [person.sighting.box for person in self._seen]):
            for probability, region in self._networks.detect(self._picture, view, self._scene.gain):
                is_known = any(region.distance(person.region) < 0.15 for person in self._seen)
                if not is_known and (sighting := self._confirm(probability, region)):
                    self._admit(sighting)
                if len(self._seen) == self._max_people:
                    return

    def _confirm(self, probability: float, region: Region) -> Sighting | None:
        """A detection must hold twice. Where nothing has changed, as in the first frame, it must be beyond doubt."""
        least_score = 1.0
        for _ in range(2):
            sighting = self._networks.locate(self._picture, region, self._scene.gain)
            region, least_score = sighting.region, min(least_score, sighting.score)
            if least_score < SEEN or any(sighting.overlaps(person.sighting) for person in self._seen):
                return None
        is_likely = probability >= 0.75 or not self._seen  # a false second person does more harm than a late one
        if is_likely and self._scene.support(sighting.joints) >= sum(SUPPORT) / 2:
            return sighting
        if probability >= 0.9 or (is_likely and least_score >= 0.99):
            self._scene.forget(sighting.box)
            return sighting
        return None

    def _admit(self, sighting: Sighting) -> None:
        """Someone who is found where a person was lost is that person."""
        lost = [person for person in self._people if person.seen_at < self._now]
        same = next((person for person in lost if sighting.region.distance(person.region) < 0.5), None)
        self._people = [person for person in self._people if person is not same]
        number = same.number if same else next(self._numbers)
        self._people.append(_Person(number, sighting, sighting.region, self._now))


def _farthest_move(before: Sighting, after: Sighting) -> float:
    """In pixels. Hidden joints count for less, since guesses at them jump about."""
    moves = np.linalg.norm(after.joints[:, :2] - before.joints[:, :2], axis=-1)
    return float((moves * np.minimum(before.joints[:, 3], after.joints[:, 3])).max())
