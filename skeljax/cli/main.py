"""Finds the command, parses its flags, and turns faults into one line."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from skeljax import memo
from skeljax.cli import flags, outputs
from skeljax.cli.table import COMMANDS
from skeljax.errors import SkeljaxError


class _Terminated(KeyboardInterrupt):
    """SIGTERM, which ends a command as tidily as Ctrl-C does."""


def main() -> None:
    """Runs the process's command line, and exits."""
    # Importing and tracing make many objects that stay. Looking through them, now or at exit, slows a short command.
    gc.set_threshold(200_000)
    memo.enable()
    os.environ.setdefault("JAX_TRACEBACK_IN_LOCATIONS_LIMIT", "0")  # naming source lines is a third of lowering's time
    outputs.guard()
    _show_notices()
    signal.signal(signal.SIGTERM, _terminate)
    status = run(sys.argv[1:])
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    gc.freeze()
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Runs a command line, and gives its exit status."""
    name = next((argument for argument in arguments if not argument.startswith("-")), None)
    try:
        status = _dispatch(name, list(arguments))
        sys.stdout.flush()
        return status or 0
    except outputs.ReaderGone:  # as under `| head`: nothing is left to do but print
        return 0
    except (SkeljaxError, OSError) as error:
        print(f"skeljax: {' '.join(str(error).splitlines())}", file=sys.stderr)
    except MemoryError:
        print("skeljax: out of memory; use a smaller --batch_size or less data", file=sys.stderr)
    except KeyboardInterrupt as interrupt:
        going_on = " Run the same command to go on from the last checkpoint." if name in ("train", "demo") else ""
        print(f"\nInterrupted.{going_on}", file=sys.stderr)
        return 128 + (signal.SIGTERM if isinstance(interrupt, _Terminated) else signal.SIGINT)
    return 1


def _dispatch(name: str | None, arguments: list[str]) -> int | None:
    wants_help = not {"-h", "--help", "--helpfull", "--helpshort"}.isdisjoint(arguments)
    if name is None and arguments == ["--version"]:
        from importlib.metadata import version

        return print(f"skeljax {version('skeljax')}")
    if name == "help" or (name is None and (wants_help or not arguments)):
        lines = "\n".join(f"  {name:10}{command.summary}" for name, command in COMMANDS.items())
        return print(f"usage: skeljax COMMAND [flags]\n\n{lines}\n\n`skeljax COMMAND --help` lists a command's flags.")
    if name not in COMMANDS:
        problem = f"there is no command {name!r}" if name else f"{arguments[0]} needs a command before it"
        raise SkeljaxError(f"{problem}; choose from {', '.join(COMMANDS)}")
    command = COMMANDS[name]
    if wants_help:
        return print(f"usage: skeljax {name} {command.usage}\n\n{command.summary}\n\n{flags.help_text(command.fields)}")
    arguments.remove(name)
    given, files = flags.parse(command.fields, arguments)
    least, most = command.files
    if len(files) > most:
        raise SkeljaxError(
            f"{name} got an argument too many, {files[int(most)]!r}; usage: skeljax {name} {command.usage}"
        )
    missing = [f"--{flag}" for flag in command.required if not given.get(flag)] + ["a file"] * (len(files) < least)
    if missing:
        raise SkeljaxError(f"{name} needs {' and '.join(missing)}; usage: skeljax {name} {command.usage}")
    if given.get("annotate") or given.get("timeline"):  # these files are written after the results are printed
        outputs.outlast_reader()
    return command.function(*files, **given)


def _terminate(*_: Any) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a second one ends the process at once
    raise _Terminated


def _show_notices() -> None:
    logger = logging.getLogger("skeljax")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
