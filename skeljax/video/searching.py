"""When and where the detector looks for people who are not followed yet."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from skeljax.video.regions import Box, Region
from skeljax.video.scene import Scene

SEARCH_SECONDS = 0.5  # between searches, unless something moves and no one is in sight


class Search:
    """The detector sees only 224 pixels across and expects heads to be up, so it gets parts and turned views too."""

    def __init__(self, width: int, height: int, scene: Scene) -> None:
        self._whole = Region(width / 2, height / 2, max(width, height))
        turned = [self._whole._replace(angle=angle) for angle in (math.pi / 2, -math.pi / 2)]
        self._all = [self._whole, *_parts(width, height), *turned]
        self._in_turn, self._closer = itertools.cycle(self._all), itertools.cycle((True, False))
        self._scene, self._before, self._searched_at = scene, scene.cells, -math.inf

    def views(self, time: float, people: Sequence[Box]) -> list[Region]:
        """The views to search in the scene's latest picture: all at the start, and then none, one or two.

        Args:
            time: The picture's time in seconds.
            people: Those who are in sight.
        """
        waited = time - self._searched_at
        if people and waited < SEARCH_SECONDS:
            return []
        views = []
        if moved := self._scene.moved_since(self._before, people):
            side = max(1.5 * moved.side, self._whole.side / 4)
            is_closer = side < self._whole.side and (bool(people) or next(self._closer))
            views.append(Region(moved.x, moved.y, side) if is_closer else self._whole)
            self._before = self._scene.cells
        if waited >= SEARCH_SECONDS:
            views += self._all if waited == math.inf else [next(self._in_turn)]
            self._searched_at = time
        return list(dict.fromkeys(views))


def _parts(width: int, height: int) -> list[Region]:
    """Squares as large as the picture's shorter side, which overlap along the longer one."""
    shorter, longer = sorted((width, height))
    count = min(math.ceil((longer / shorter - 1) / 0.75) + 1, 8)
    centres = np.linspace(shorter / 2, longer - shorter / 2, count).tolist()
    return [Region(at, height / 2, shorter) if width > height else Region(width / 2, at, shorter) for at in centres]
