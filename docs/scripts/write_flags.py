"""Rewrites the tables of commands and flags in docs/reference.md from the commands' own help.

python docs/scripts/write_flags.py
"""

import dataclasses
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from skeljax.cli.flags import explain
from skeljax.cli.table import COMMANDS, Command
from skeljax.formats.options import ReadOptions
from skeljax.runs.config import TrainOptions
from skeljax.splits.options import SplitOptions

PAGE = Path(__file__).parents[1] / "reference.md"
GROUPS = {TrainOptions: "training", SplitOptions: "splitting", ReadOptions: "reading"}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def flag_table(fields: Iterable[dataclasses.Field]) -> str:
    rows = dict.fromkeys(map(explain, fields))
    return table(["Flag", "Meaning"], [(f"`{flag}`", re.sub(r"--\w+", r"`\g<0>`", text)) for flag, text in rows])


def other_flags(command: Command) -> str:
    """The flags and groups of flags that the command's usage line leaves out."""
    flags = [f"`--{name}`" for name in command.optional if f"--{name}" not in command.usage]
    return ", ".join(flags + [f"[{GROUPS[group]}](#{GROUPS[group]})" for group in command.options])


def updated(page: str) -> str:
    """The page with new tables between its two markers."""
    commands = [(f"`{name} {one.usage}`", one.summary, other_flags(one)) for name, one in COMMANDS.items()]
    parts = [
        table(["Command", "Does", "Also takes"], commands),
        flag_table(field for command in COMMANDS.values() for field in command.own_fields),
        *(f"### {name.title()}\n\n{flag_table(dataclasses.fields(group))}" for group, name in GROUPS.items()),
    ]
    before, _, after = re.split(r"(?<=-->)(\n.*\n)(?=<!--)", page, flags=re.DOTALL)
    return "\n\n".join([before, *parts, after])


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text(encoding="utf-8")), encoding="utf-8", newline="\n")
