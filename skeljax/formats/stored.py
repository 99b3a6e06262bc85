"""Arrays in files. Their shapes are known before they are read, so limits hold and a data set is read in parts."""

import contextlib
import functools
import io
import math
import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import IO

import numpy as np

from skeljax.errors import SkeljaxError, readable
from skeljax.limits import MAX_ARRAYS, check_count, check_size

_PART_BYTES = 16 * 2**20
_MAX_HEADER = 10_000  # NumPy's own limit


class ObjectsError(SkeljaxError):
    """The array holds Python objects, which would need unpickling."""


@dataclass(frozen=True)
class Stored:
    """An array that has not been read yet.

    Attributes:
        shape: Its shape.
        dtype: The type of its values.
        load: Reads all of it.
        load_parts: Reads it so many entries of the first axis at a time, where the file allows that.
    """

    shape: tuple[int, ...]
    dtype: np.dtype
    load: Callable[[], np.ndarray]
    load_parts: Callable[[int], Iterator[np.ndarray]] | None = None

    @classmethod
    def of(cls, array: np.ndarray) -> "Stored":
        """An array that is in memory already."""
        return cls(array.shape, array.dtype, lambda: array, lambda _: iter([array]))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def read(self) -> np.ndarray:
        """The whole array, if it is within the limit."""
        check_size(self.size * self.dtype.itemsize)
        with readable("array"):
            return self.load()

    def along(self, axis: int) -> Iterator[np.ndarray]:
        """Each entry of an axis in turn. Only along the first axis may the whole be larger than the limit."""
        if axis or self.load_parts is None:
            yield from np.moveaxis(self.read(), axis, 0)
            return
        check_size(each := math.prod(self.shape[1:]) * self.dtype.itemsize)
        with readable("array"):
            for part in self.load_parts(_PART_BYTES // max(each, 1) + 1):
                yield from part


Arrays = Mapping[str, Stored]  # those of one file, by their names


def open_npy(opener: Callable[[], IO[bytes]]) -> Stored:
    """The array in a `.npy` file, which `opener` opens anew for each reading."""
    with readable(".npy file"), opener() as stream:
        shape, is_fortran, dtype = read_npy_header(stream)
        start = stream.tell()
    if dtype.hasobject:
        raise ObjectsError("not a readable .npy file of numbers: it holds Python objects; save a plain array")

    def parts(shapes: list[tuple[int, ...]]) -> Iterator[np.ndarray]:
        with opener() as stream:
            stream.read(start)
            for part in shapes:
                data = stream.read(size := math.prod(part) * dtype.itemsize)
                if len(data) < size:
                    raise SkeljaxError("the array is cut off; save or copy the file again")
                yield np.frombuffer(data, dtype).reshape(part, order="F" if is_fortran else "C")

    def by_rows(count: int) -> Iterator[np.ndarray]:
        return parts([(min(count, shape[0] - first), *shape[1:]) for first in range(0, shape[0], count)])

    return Stored(shape, dtype, lambda: list(parts([shape])).pop(), None if is_fortran else by_rows)


def read_npy_header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    """The shape, whether the order is Fortran's, and the type. Leaves the stream at the first value."""
    major, _ = np.lib.format.read_magic(stream)
    length = stream.read(2 if major == 1 else 4)
    return _parse_header(length + stream.read(min(int.from_bytes(length, "little"), _MAX_HEADER)), major)


@contextlib.contextmanager
def open_npz(stream: IO[bytes]) -> Iterator[dict[str, Stored]]:
    """The arrays of a `.npz` file by their names, for as long as the block lasts."""
    with readable(".npz file"):
        archive = zipfile.ZipFile(stream)
    with archive:
        names, arrays = [name for name in archive.namelist() if name.endswith(".npy")], {}
        check_count(len(names), MAX_ARRAYS, "arrays")
        for name in names:
            with contextlib.suppress(ObjectsError):
                arrays[name.removesuffix(".npy")] = open_npy(functools.partial(archive.open, name))
        yield arrays


@functools.lru_cache(maxsize=256)  # NumPy takes longer over a header than over a small array
def _parse_header(header: bytes, major: int) -> tuple[tuple[int, ...], bool, np.dtype]:
    parse = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
    shape, is_fortran, dtype = parse(io.BytesIO(header))
    if min(shape, default=0) < 0:
        raise ValueError("its shape is negative")
    return shape, is_fortran, dtype
