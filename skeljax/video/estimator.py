"""The people in a sequence of pictures. Each is looked for where they were, and the detector looks for more."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from PIL import Image

from skeljax.video.networks import Networks, Sighting
from skeljax.video.regions import Region

Bodies = dict[int, Float[np.ndarray, "33 4"]]  # by the person's number: x, y and depth in fractions, and confidence

SEARCH_SECONDS = 0.5


@dataclass
class _Person:
    number: int
    sighting: Sighting


class Estimator:
    """Give it the pictures of one video or camera in order, each when `is_due` says so."""

    def __init__(self, networks: Networks, max_people: int) -> None:
        self._networks, self._max_people = networks, max_people
        self._people: list[_Person] = []
        self._numbers, self._searched = itertools.count(), -math.inf

    def is_due(self, time: float) -> bool:
        return True

    def look(self, picture: Image.Image, time: float) -> Bodies:
        for person in self._people:
            person.sighting = self._networks.locate(picture, person.sighting.region)
        self._people = [person for person in self._people if person.sighting.score >= 0.5]
        if not self._people:
            view = Region(picture.width / 2, picture.height / 2, max(picture.size))
            for region in self._networks.detect(picture, view, 0.5)[: self._max_people]:
                if (sighting := self._networks.locate(picture, region)).score >= 0.5:
                    self._people.append(_Person(next(self._numbers), sighting))
        scale = picture.width, picture.height, picture.width, 1
        return {person.number: person.sighting.joints / scale for person in self._people}
