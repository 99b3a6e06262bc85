"""The arrays of numbers and text in a MATLAB `.mat` file."""

import io
import struct
import zlib
from collections.abc import Iterator

import numpy as np

from skeljax.errors import readable
from skeljax.limits import MAX_BYTES, check_size

# Codes from MathWorks' MAT-File Format, level 5.
_COMPRESSED = 15
_PLAIN_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_PLAIN_CLASSES = {4, *range(6, 16)}  # text and numbers
_COMPLEX = 0x800


def is_hdf5(head: bytes) -> bool:
    """Whether a file that begins with these 128 bytes is of version 7.3, which is HDF5 behind MATLAB's header."""
    return head.startswith(b"MATLAB") and head[124:128] in (b"\x00\x02IM", b"\x02\x00MI")


def load_matlab(data: bytes) -> dict[str, np.ndarray]:
    """The variables of a file of a version before 7.3, by their names."""
    from scipy.io import matlab  # slow to import

    with readable(".mat file"):
        version = matlab.matfile_version(io.BytesIO(data))[0]
        arrays = matlab.loadmat(io.BytesIO(_plain_variables(data) if version == 1 else data))
    # SciPy adds entries of its own, such as `__function_workspace__`. No name of MATLAB's begins so.
    return {name: array for name, array in arrays.items() if isinstance(array, np.ndarray) and name[:1] != "_"}


def _plain_variables(data: bytes) -> bytes:
    """The file with its plain arrays alone, inflated. SciPy inflates without limit, and crashes on an unknown type."""
    order = "<" if data[126:128] == b"IM" else ">"
    kept, room = list[bytes | memoryview]([data[:128]]), MAX_BYTES
    for kind, body in _elements(memoryview(data)[128:], order):
        if kind == _COMPRESSED:
            body = memoryview(zlib.decompressobj().decompress(body, room + 1))
            room -= len(body)
            check_size(MAX_BYTES - room)
            body = body[8:]
        flags = struct.unpack_from(f"{order}I", body, 8)[0]
        if flags & 0xFF in _PLAIN_CLASSES and not flags & _COMPLEX:
            kinds = [kind for kind, _ in _elements(body[16:], order)]
            if len(kinds) != 3 or not _PLAIN_TYPES.issuperset(kinds):  # shape, name and values
                raise ValueError("a variable is damaged")
            kept += [struct.pack(f"{order}II", 14, len(body)), body]
    return b"".join(kept)


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from(f"{order}II", data, at)
        if kind >> 16:  # up to four bytes are packed into their own tag
            kind, size = kind & 0xFFFF, 0
        if at + 8 + size > len(data):
            raise ValueError("it is cut off")
        yield kind, data[at + 8 : at + 8 + size]
        at += 8 + size + (0 if kind == _COMPRESSED else -size % 8)
