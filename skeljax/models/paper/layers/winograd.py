"""Tables that compute a 3x3 convolution with few multiplications, a 2x2 tile of outputs at a time.

A tile is `collect @ ((spread @ pixels) * (transform @ kernel))`, as in Lavin and Gray (2016), "Fast Algorithms for
Convolutional Neural Networks". That takes 16 products for 36, and a tile is exactly what max pooling reduces.
"""

import functools
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

# For one axis: (spread, transform, collect). The four pixels are the tile's two and one on either side.
_WINOGRAD = (
    [[1, 0, -1, 0], [0, 1, 1, 0], [0, -1, 1, 0], [0, 1, 0, -1]],
    [[1, 0, 0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0, 0, 1]],
    [[1, 1, 1, 0], [0, 1, -1, -1]],
)
# On an axis of one or two pixels the rest are padding, so fewer products do.
_SHORT = {
    1: ([[0, 1, 0, 0]], [[0, 1, 0]], [[1]]),
    2: ([[0, 1, 1, 0], [0, 0, 1, 0], [0, 1, 0, 0]], [[0, 1, 0], [0, -1, 1], [1, -1, 0]], [[1, 1, 0], [1, 0, 1]]),
}


class Grid(NamedTuple):
    """The size of an image, and whether pooling keeps an odd last row or column."""

    height: int
    width: int
    round_up: bool

    @property
    def pooled(self) -> "Grid":
        return Grid((self.height + self.round_up) // 2, (self.width + self.round_up) // 2, self.round_up)

    @property
    def tiles(self) -> int:
        return self.pooled.height * self.pooled.width


class Tiling(NamedTuple):
    spread: Int[np.ndarray, "products tiles pixels"]
    transform: Float[np.ndarray, "products 9"]
    collect: Float[np.ndarray, "corners products tiles"]


@functools.cache
def tiling(grid: Grid) -> Tiling:
    """The tables for an image, with its zero padding built in. Pixels, tiles and corners run row by row."""
    return Tiling(*map(np.kron, _axis(grid.height, grid.pooled.height), _axis(grid.width, grid.pooled.width)))


def inside(grid: Grid) -> Bool[np.ndarray, "4 height width"]:
    """Whether each corner of each tile lies in the image. The last tiles overhang an odd size that is rounded up."""
    rows, columns = 2 * np.arange(grid.pooled.height), 2 * np.arange(grid.pooled.width)
    return np.array([np.outer(rows + i < grid.height, columns + j < grid.width) for i, j in np.ndindex(2, 2)])


def _corners(size: int, tiles: int) -> Int[np.ndarray, "corners tiles"]:
    """Each tile's pixels along an axis. One that overhangs repeats the last, which leaves the maximum as it is."""
    return np.minimum(np.arange(min(size, 2))[:, None] + 2 * np.arange(tiles), size - 1)


def _axis(size: int, tiles: int) -> Tiling:
    spread, transform, collect = _SHORT.get(size, _WINOGRAD)
    corners = _corners(size, tiles)
    is_pixel = np.arange(-1, 3)[:, None, None] + corners[0, :, None] == np.arange(size)
    return Tiling(
        np.tensordot(np.array(spread, np.int8), is_pixel, 1),
        np.array(transform, np.float32),
        np.array(collect, np.float32)[corners % 2].swapaxes(1, 2),
    )
