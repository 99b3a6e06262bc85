"""Loading a pickle's lists, dictionaries, text, numbers and arrays. No code that the file names is run."""

import math
import pickle
import pickletools
import re
from typing import IO, Any

import numpy as np

from skeljax.errors import SkeljaxError
from skeljax.limits import check_size


def load_pickle(stream: IO[bytes]) -> Any:
    """What the pickle at the stream's position holds. Pass each of its values through `unwrapped`."""
    start = stream.tell()
    # Unpickling would first make room for any length or memo index that a damaged file claims.
    for count, (opcode, argument, _) in enumerate(pickletools.genops(stream)):
        if opcode.name in ("PUT", "LONG_BINPUT") and int(argument or 0) > count:
            raise ValueError("a memo index is out of range")
    stream.seek(start)
    return _Unpickler(stream, encoding="latin1").load()


def unwrapped(value: Any) -> Any:
    """A value of a pickle with a real array in place of its stand-in, and an array of one item as that item."""
    value = value.values if isinstance(value, _Array) else value
    return value.item() if isinstance(value, np.ndarray) and value.shape in ((), (1,)) else value


def as_array(value: Any) -> np.ndarray:
    """An array, a text, a number or a flat list of them, as an array. Anything else gives an empty one.

    >>> as_array(["walk", "run"]).shape, as_array([{}]).shape
    ((2,), (0,))
    """
    value = value.values if isinstance(value, _Array) else value
    if isinstance(value, list | tuple) and all(isinstance(item, str | bytes | int | float) for item in value):
        longest = max((len(item) for item in value if isinstance(item, str | bytes)), default=2)
        check_size(4 * longest * len(value))  # each item gets the room of the longest
        return np.array(value)
    return np.asarray(value) if isinstance(value, np.ndarray | str | int | float) else np.empty(0)


class _Dtype:
    """Stands in for `np.dtype`, whose own unpickling would let a file make pointers out of bytes."""

    def __init__(self, code: str, *_: object) -> None:
        self.code, self.order = code, "="

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.order = state[1]

    def array(self, data: bytes | str, shape: tuple[int, ...], order: str = "C") -> np.ndarray | None:
        """None for anything but numbers and text."""
        if not re.fullmatch(r"[<>=|][fiubU]\d{1,4}", self.order + self.code):
            return None
        buffer = data.encode("latin1") if isinstance(data, str) else data
        values = np.frombuffer(buffer, self.order + self.code, math.prod(shape))
        return values.reshape(shape, order="F" if order == "F" else "C")


class _Array:
    """Stands in for an array, which a pickle first makes empty and then fills."""

    def __init__(self, *_: object) -> None:
        self.values: np.ndarray | None = None

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, dtype, fortran, data = state[-4:]
        if isinstance(data, list):  # of Python objects
            is_plain = all(isinstance(item, str | int | float) for item in data)
            self.values = as_array(data).reshape(shape) if is_plain else None
        else:
            self.values = dtype.array(data, shape, "F" if fortran else "C")


def _from_buffer(data: bytes, dtype: _Dtype, shape: tuple[int, ...], order: str, axes: Any = None) -> np.ndarray | None:
    values = dtype.array(data, shape, order)
    return values if axes is None or values is None else values.transpose(axes)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        # New functions each time, since a pickle can set attributes on what it is given.
        allowed: dict[str, Any] = {
            "numpy.dtype": lambda *arguments: _Dtype(*arguments),
            "numpy.ndarray": None,
            "numpy.core.multiarray._reconstruct": lambda *_: _Array(),
            "numpy.core.multiarray.scalar": lambda dtype, data: unwrapped(dtype.array(data, ())),
            "numpy.core.numeric._frombuffer": lambda *arguments: _from_buffer(*arguments),
            "_codecs.encode": lambda text, _: text.encode("latin1"),
            "__builtin__.bytes": lambda: b"",
            "collections.OrderedDict": lambda: {},
        }
        if (full_name := f"{module.replace('._core', '.core')}.{name}") not in allowed:
            raise SkeljaxError(f"the pickle asks for {full_name[:60]!r}; only lists, dicts and arrays are loaded")
        return allowed[full_name]
