"""Runs a page's examples in order, in the current folder, as a reader would."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skeljax.cli.main import run

DOCS = Path(__file__).parents[1]


def blocks(page: Path, language: str) -> list[str]:
    """The page's fenced blocks in one language."""
    return [text for found, text in _all_blocks(page) if found == language]


def commands(block: str) -> list[list[str]]:
    """The arguments of each `skeljax` command in a block of shell."""
    lines = [shlex.split(line, comments=True) for line in block.replace("\\\n", " ").splitlines()]
    return [words[1:] for words in lines if words[:1] == ["skeljax"]]


def follow(page: Path, training_flags: Sequence[str] = ()) -> dict[str, Any]:
    """Runs a tutorial's Python and its `skeljax` commands, and gives the names that the Python defined.

    Args:
        page: The Markdown file.
        training_flags: Added to each `train` command, to make it shorter.
    """
    names: dict[str, Any] = {"__name__": "tutorial"}
    for language, text in _all_blocks(page):
        if language == "python":
            exec(compile(text, page.name, "exec"), names)
        for arguments in commands(text) if language == "sh" else ():
            if run([*arguments, *training_flags] if arguments[0] == "train" else arguments):
                raise RuntimeError(f"{page.name}: `skeljax {shlex.join(arguments)}` failed")
    return names


def _all_blocks(page: Path) -> list[tuple[str, str]]:
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
