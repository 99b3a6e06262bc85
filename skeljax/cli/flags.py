"""absl flags from the fields of options classes."""

import dataclasses
import difflib
import textwrap
from collections.abc import Sequence
from typing import Any

from absl import flags

from skeljax.errors import SkeljaxError
from skeljax.options import value_type

_DEFINE: dict[type, Any] = {
    bool: flags.DEFINE_bool,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    str: flags.DEFINE_string,
    tuple: flags.DEFINE_list,
    list: flags.DEFINE_multi_string,
}


def parse(fields: Sequence[dataclasses.Field], arguments: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    """The flags that were given, and the other arguments."""
    values = flags.FlagValues()
    for field in fields:
        _DEFINE[value_type(field)](field.name, None, field.metadata["help"], flag_values=values)
    try:
        others = values(["skeljax", *arguments])[1:]
    except flags.UnrecognizedFlagError as error:
        close = difflib.get_close_matches(error.flagname, list(values), 1)
        remedy = f"did you mean --{close[0]}?" if close else "--help lists the flags"
        raise SkeljaxError(f"unknown flag --{error.flagname}; {remedy}") from None
    except (flags.Error, UnicodeDecodeError) as error:
        raise SkeljaxError(str(error).removeprefix("ERROR:: ")) from None
    return {name: values[name].value for name in values if values[name].present}, others


def explain(field: dataclasses.Field) -> tuple[str, str]:
    """A flag as it is typed, and what it does."""
    choices, default = "|".join(field.metadata["choices"]), field.default
    is_stated = default not in (None, ()) and not isinstance(default, bool)
    value = default if is_stated and not choices else choices or ("A,B" if value_type(field) is tuple else "...")
    return f"--{field.name}" + ("" if value_type(field) is bool else f"={value}"), field.metadata["help"]


def help_text(fields: Sequence[dataclasses.Field]) -> str:
    return "\n".join(
        f"  {flag}\n{textwrap.fill(text, 100, initial_indent=' ' * 6, subsequent_indent=' ' * 6)}"
        for flag, text in map(explain, fields)
    )
