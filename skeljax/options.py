"""Settings are declared once, as dataclass fields: Python takes them as keywords and the commands as flags."""

import dataclasses
import difflib
import operator
import types
import typing
from collections.abc import Iterable, Mapping
from typing import Any

from absl import flags

from skeljax.errors import SkeljaxError


def option(default: Any, help: str, *, choices: tuple[str, ...] = ()) -> Any:
    """A field that is also a flag. Its type is `bool`, `int`, `float`, `str` or a tuple of one, or that or None."""
    return dataclasses.field(default=default, metadata={"help": help, "choices": choices})


def value_type(field: dataclasses.Field) -> type:
    """The type of a field when it is not None."""
    kind = _required_type(field)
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
        item_kind = typing.get_args(_required_type(field))[0]
        return tuple(_converted(field.name, item_kind, text) for item in items if (text := str(item).strip()))
    if dataclasses.is_dataclass(value):  # such as a Layout in place of its name
        return value
    return _converted(field.name, kind, value)


def _required_type(field: dataclasses.Field) -> Any:
    return typing.get_args(field.type)[0] if isinstance(field.type, types.UnionType) else field.type


def _converted(name: str, kind: type, value: Any) -> Any:
    try:
        if kind is bool:
            return flags.BooleanParser().parse(str(value))
        if kind is int and not isinstance(value, str):
            return operator.index(value)  # `int` would round 2.5 down
        return kind(value)
    except (TypeError, ValueError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}.get(kind, f"a {kind.__name__}")
        raise SkeljaxError(f"--{name} is {value!r}; it must be {wanted}") from None
