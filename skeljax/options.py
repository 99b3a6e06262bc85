"""Settings are declared once, as dataclass fields: Python takes them as keywords and the commands as flags."""

import dataclasses
from typing import Any


def option(default: Any, help: str, *, choices: tuple[str, ...] = ()) -> Any:
    """A field that is also a flag. Its type is `bool`, `int`, `float`, `str` or `tuple[str, ...]`, or that or None."""
    return dataclasses.field(default=default, metadata={"help": help, "choices": choices})
