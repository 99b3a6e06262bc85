"""What the room looks like without its people.

The landmark network readily sees a person in an office chair, above all when the real one is hard to make out. A pose
on what has been there all along is no person, and what is new is where to look for one. When the camera moves,
everything is new, so nothing is ruled out.
"""

import math
from collections.abc import Iterable

import numpy as np
from jaxtyping import Bool, Float
from PIL import Image

from skeljax.video.regions import Box, Region

CELLS = 80  # along the picture's longer side
CHANGED, CHANGED_SHARE = 8, 0.1  # a colour that differs by so much of 255, and by this share of itself, is new
LEARNING_SECONDS = 10.0  # in about this time, a thing that was moved becomes part of the room
MAX_GAIN = 4.0
_FEWEST_CELLS = 6  # fewer that differ are noise
BODY = [0, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28]  # the nose, and the joints of the trunk and limbs


class Scene:
    """A coarse picture of the empty room, learned wherever no one is.

    Attributes:
        cells: The latest picture, as coarse.
        gain: What to multiply its pixels by, so that a dark room is as bright as the networks expect.
    """

    def __init__(self, picture: Image.Image) -> None:
        self._cell = math.ceil(max(picture.size) / CELLS)
        self._room = self._coarse(picture)  # NaN where it has not been seen
        self.update(picture)

    def update(self, picture: Image.Image) -> None:
        """Takes the next picture."""
        self.cells = self._coarse(picture)
        self.gain = float(np.clip(200 / max(np.percentile(self.cells[::3, ::3], 99), 1), 1, MAX_GAIN))
        self._is_new = self._differs_from(self._room)

    def learn(self, people: Iterable[Box], seconds: float) -> None:
        """Learns the room outside the boxes of `people` from the latest picture, which stands for so many seconds."""
        blended = self._room + min(1, seconds / LEARNING_SECONDS) * (self.cells - self._room)
        learned = np.where(np.isnan(blended), self.cells, blended)
        self._room = np.where(self._inside(people)[..., None], self._room, learned)

    def forget(self, person: Box) -> None:
        """Someone was found here, who may have been taken for a part of the room."""
        self._room[self._inside([person])] = np.nan

    def support(self, joints: Float[np.ndarray, "33 4"]) -> float:
        """The share of a pose's joints in the picture that lie on something other than the room."""
        columns, rows = (joints[BODY, :2] // self._cell).astype(int).T
        within = (rows >= 0) & (rows < self.cells.shape[0]) & (columns >= 0) & (columns < self.cells.shape[1])
        return float(self._is_new[rows[within], columns[within]].sum() / max(within.sum(), 3))

    def new_within(self, region: Region) -> Region | None:
        """The region of a body that is what is new in `region`, with its length upright. Its head may be down."""
        centre = np.array([region.x, region.y])
        return self._around(
            self._is_new & self._inside([np.array([centre - region.side / 3, centre + region.side / 3])])
        )

    def moved_since(self, cells: Float[np.ndarray, "rows columns 3"], people: Iterable[Box]) -> Region | None:
        """The region of what differs from the earlier `cells`, outside the boxes of `people`."""
        return self._around(self._differs_from(cells) & ~self._inside(people))

    def _coarse(self, picture: Image.Image) -> Float[np.ndarray, "rows columns 3"]:
        return np.asarray(picture.reduce(self._cell), np.float32)

    def _differs_from(self, cells: Float[np.ndarray, "rows columns 3"]) -> Bool[np.ndarray, "rows columns"]:
        """A camera's exposure changes every cell alike, and is taken out."""
        ratios = (self.cells[::4, ::4] + 1) / (cells[::4, ::4] + 1)
        expected = cells * np.median(np.append(ratios[np.isfinite(ratios)], np.float32(1)))
        is_alike = np.abs(self.cells - expected) <= CHANGED / self.gain + CHANGED_SHARE * expected
        return ~(is_alike[..., 0] & is_alike[..., 1] & is_alike[..., 2])

    def _inside(self, boxes: Iterable[Box]) -> Bool[np.ndarray, "rows columns"]:
        """The cells in these boxes or near them, since a body is wider than its joints."""
        inside = np.zeros(self.cells.shape[:2], bool)
        for low, high in boxes:
            margin = 0.25 * (high - low).max()
            (left, top), (right, bottom) = (np.array([low - margin, high + margin]) // self._cell).clip(0).astype(int)
            inside[top : bottom + 1, left : right + 1] = True
        return inside

    def _around(self, marked: Bool[np.ndarray, "rows columns"]) -> Region | None:
        points = (np.argwhere(marked)[:, ::-1] + 0.5) * self._cell
        if len(points) < _FEWEST_CELLS:
            return None
        variances, axes = np.linalg.eigh(np.cov(points.T))
        centre = points.mean(0)
        return Region.of_body(centre, centre + axes[:, 1] * 2.2 * math.sqrt(variances[1]))
