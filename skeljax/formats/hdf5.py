"""The arrays in an HDF5 file, which is also what MATLAB 7.3 writes. Nothing outside the file is read."""

import contextlib
import math
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from skeljax.errors import readable
from skeljax.formats.stored import Stored
from skeljax.limits import MAX_ARRAYS, check_count, check_size

_TEXTS_AT_ONCE = 64  # the length of a text is not known before it is read


@contextlib.contextmanager
def open_hdf5(stream: IO[bytes]) -> Iterator[dict[str, Stored]]:
    """The arrays of numbers and text by their paths, such as `take/joints`, for as long as the block lasts."""
    import h5py

    arrays: dict[str, Stored] = {}

    def add(path: str, item: Any) -> None:
        is_own = isinstance(item, h5py.Dataset) and not item.is_virtual and not item.external
        if is_own and item.shape is not None and not path.startswith("#"):  # MATLAB's `#refs#` holds the cells' parts
            check_count(len(arrays), MAX_ARRAYS, "arrays")
            if item.dtype.kind != "O" or h5py.check_string_dtype(item.dtype):
                arrays[path] = _from_matlab(item) if "MATLAB_class" in item.attrs else _stored(item)

    with readable("HDF5 file"):
        file = h5py.File(stream, "r")
    with file:
        with readable("HDF5 file"):
            file.visititems(add)  # it follows neither soft nor external links
            stated = {key: np.asarray(file.attrs[key]) for key in file.attrs if key in ("fps", "label", "layout")}
        yield {key: Stored.of(value) for key, value in stated.items()} | arrays


def _stored(dataset: Any) -> Stored:
    check_size(math.prod(dataset.chunks or ()) * dataset.dtype.itemsize)  # a chunk is inflated whole
    if dataset.dtype.kind == "O":
        return Stored(dataset.shape, np.dtype("S1"), lambda: _texts(dataset))

    def parts(count: int) -> Iterator[np.ndarray]:
        return (dataset[first : first + count] for first in range(0, len(dataset), count))

    return Stored(dataset.shape, dataset.dtype, lambda: np.asarray(dataset[()]), parts)


def _texts(dataset: Any) -> np.ndarray:
    if dataset.ndim != 1:
        return np.array(dataset[()] if dataset.size == 1 else b"", bytes)
    texts, longest = list[bytes](), 0
    for first in range(0, len(dataset), _TEXTS_AT_ONCE):
        texts.extend(part := dataset[first : first + _TEXTS_AT_ONCE])
        longest = max(longest, 8, *map(len, part))
        check_size(longest * len(dataset))
    return np.array(texts, bytes)


def _from_matlab(dataset: Any) -> Stored:
    """MATLAB writes the axes in the opposite order, and text as a number for each character."""
    stored = _stored(dataset)
    if np.asarray(dataset.attrs["MATLAB_class"], bytes) != b"char" or len(stored.shape) != 2:
        return Stored(stored.shape[::-1], stored.dtype, lambda: stored.load().T)

    def lines() -> np.ndarray:
        return np.array([row.astype("<u2").tobytes().decode("utf-16-le", "replace") for row in stored.read().T])

    return Stored(stored.shape[1:], np.dtype("U1"), lines)
