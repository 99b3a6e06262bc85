"""Settings are declared once, as dataclass fields: Python takes them as keywords and the commands as flags."""

import dataclasses
import difflib
import operator
import types
import typing
from collections.abc import Iterable, Mapping
from typing import Any

from skeljax.errors import SkeljaxError


def option(default: Any, help: str, *, choices: tuple[str, ...] = ()) -> Any:
    """A field that is also a flag. Its type is `bool`, `int`, `float`, `str` or `tuple[str, ...]`, or that or None."""
    return dataclasses.field(default=default, metadata={"help": help, "choices": choices})


def value_type(field: dataclasses.Field) -> type:
    """The type of a field when it is not None."""
    kind: Any = typing.get_args(field.type)[0] if isinstance(field.type, types.UnionType) else field.type
    return typing.get_origin(kind) or kind


def from_keywords(keywords: Mapping[str, Any], *classes: type) -> list[Any]:
    """An instance of each options class, from keywords spelled as a flag or as Python would have them."""
    fields = {field.name: field for cls in classes for field in dataclasses.fields(cls)}
    if name := min(keywords.keys() - fields.keys(), default=None):
        guess = "".join(f"; did you mean {close}?" for close in difflib.get_close_matches(name, fields, 1))
        raise SkeljaxError(f"there is no option {name}{guess}")
    given = {name: _checked(fields[name], value) for name, value in keywords.items() if value is not None}
    return [cls(**{f.name: given[f.name] for f in dataclasses.fields(cls) if f.name in given}) for cls in classes]


def _checked(field: dataclasses.Field, value: Any) -> Any:
    kind, choices = value_type(field), field.metadata["choices"]
    if choices and value not in choices:
        raise SkeljaxError(f"--{field.name} is {value!r}; choose from {', '.join(choices)}")
    if kind is tuple:
        items = value if isinstance(value, Iterable) and not isinstance(value, str) else str(value).split(",")
        return tuple(filter(None, (str(item).strip() for item in items)))
    if dataclasses.is_dataclass(value):  # such as a Layout in place of its name
        return value
    try:
        return operator.index(value) if kind is int else kind(value)
    except (TypeError, ValueError):
        raise SkeljaxError(f"--{field.name} is {value!r}, which is no {kind.__name__}") from None
