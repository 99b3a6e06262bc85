"""absl flags from the fields of options classes."""

import dataclasses
import difflib
import sys
import textwrap
from collections.abc import Sequence
from typing import Any

from absl import flags

from skeljax.errors import SkeljaxError
from skeljax.formats.options import ReadOptions
from skeljax.options import value_type
from skeljax.runs.config import TrainOptions
from skeljax.splits.options import SplitOptions

_GROUPS: dict[str, Any] = {"reading": ReadOptions, "splitting": SplitOptions, "training": TrainOptions}
_DEFINE: dict[type, Any] = {
    bool: flags.DEFINE_bool,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    str: flags.DEFINE_string,
    tuple: flags.DEFINE_list,
    list: flags.DEFINE_multi_string,
}


def define_flags(*groups: str, flag_values: flags.FlagValues = flags.FLAGS) -> None:
    """Defines skeljax's flags in an absl script of one's own, whose `--help` then lists them.

    Args:
        *groups: Some of `reading`, `splitting` and `training`. By default all three.
        flag_values: Where to define them.
    """
    _define(_fields_of(groups), flag_values)


def flag_keywords(*groups: str, flag_values: flags.FlagValues = flags.FLAGS) -> dict[str, Any]:
    """The flags of `define_flags` that have been given a value, as keywords.

    Args:
        *groups: `reading` gives those of `open_data`, `splitting` those of `split`, and all three, which is the
            default, those of `train`.
        flag_values: Where they were defined and parsed.

    >>> values = flags.FlagValues()
    >>> define_flags(flag_values=values)
    >>> _ = values(["script", "--fps=15", "--epochs=3"])
    >>> flag_keywords("reading", flag_values=values)
    {'fps': 15.0}
    """
    names = [field.name for field in _fields_of(groups)]
    if undefined := [name for name in names if name not in flag_values]:
        raise SkeljaxError(f"--{undefined[0]} is not defined; give flag_keywords only the groups that define_flags got")
    return {name: value for name in names if (value := getattr(flag_values, name)) is not None}


def _fields_of(groups: Sequence[str]) -> list[dataclasses.Field]:
    for group in groups:
        if not isinstance(group, str) or group not in _GROUPS:
            raise SkeljaxError(f"the groups of flags are {', '.join(_GROUPS)}; give other FLAGS as flag_values=")
    return [field for group in groups or _GROUPS for field in dataclasses.fields(_GROUPS[group])]


def _define(fields: Sequence[dataclasses.Field], values: flags.FlagValues) -> None:
    """With a default of None, since a flag that is not given leaves the choice to a run, a store or a recipe."""
    for field in fields:
        choices = f"<{'|'.join(field.metadata['choices'])}>: " if field.metadata["choices"] else ""
        text = choices + field.metadata["help"]
        _DEFINE[value_type(field)](field.name, None, text, flag_values=values, module_name=sys.argv[0])


def parse(fields: Sequence[dataclasses.Field], arguments: Sequence[str]) -> tuple[dict[str, Any], list[str]]:
    """The flags that were given, and the other arguments."""
    values = flags.FlagValues()
    _define(fields, values)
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
    """The flags as `--help` lists them."""
    return "\n".join(
        f"  {flag}\n{textwrap.fill(text, 100, initial_indent=' ' * 6, subsequent_indent=' ' * 6)}"
        for flag, text in map(explain, fields)
    )
