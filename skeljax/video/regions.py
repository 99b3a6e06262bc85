"""Turned squares of a picture, which are what the networks look at."""

import math
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, UInt8
from PIL import Image

Box = Float[np.ndarray, "2 2"]  # the top left and the bottom right corner, in pixels


class Region(NamedTuple):
    """A square in pixels: its centre, its side, and how far it is turned clockwise, in radians."""

    x: float
    y: float
    side: float
    angle: float = 0.0

    @classmethod
    def of_body(cls, hips: Float[np.ndarray, " 2"], top: Float[np.ndarray, " 2"]) -> "Region":
        """The square in which a body stands upright. `top` lies on the circle around the body, towards its head.

        >>> Region.of_body(np.array([50.0, 60.0]), np.array([50.0, 20.0]))
        Region(x=50.0, y=60.0, side=100.0, angle=0.0)
        """
        right, down = (top - hips).tolist()
        return cls(float(hips[0]), float(hips[1]), 2.5 * math.hypot(right, down), math.atan2(right, -down))

    def distance(self, other: "Region") -> float:
        """How far this square's centre is from the other's, in sides of the other."""
        return math.hypot(self.x - other.x, self.y - other.y) / max(other.side, 1)

    def to_picture(self, points: Float[np.ndarray, "*points 2"]) -> Float[np.ndarray, "*points 2"]:
        """From fractions of the square to pixels of the picture.

        >>> Region(50, 60, 100).to_picture(np.array([0.5, 0.0])).tolist()
        [50.0, 10.0]
        """
        affine = self._affine(1)
        return points @ affine[:, :2].T + affine[:, 2]

    def crop(self, picture: Image.Image, pixels: int) -> UInt8[np.ndarray, "pixels pixels 3"]:
        """The square, upright and `pixels` wide. What lies outside the picture is black."""
        affine = self._affine(pixels).ravel().tolist()
        return np.asarray(
            picture.transform((pixels, pixels), Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR)
        )

    def _affine(self, pixels: int) -> Float[np.ndarray, "2 3"]:
        cos, sin = math.cos(self.angle) * self.side, math.sin(self.angle) * self.side
        return np.array(
            [
                [cos / pixels, -sin / pixels, self.x - (cos - sin) / 2],
                [sin / pixels, cos / pixels, self.y - (sin + cos) / 2],
            ]
        )
