"""A live stream as text: a line of JSON for each frame."""

import itertools
import json
import logging
from collections.abc import Iterator
from typing import IO

from skeljax.detection.clock import UnusableClockError
from skeljax.detection.events import Event
from skeljax.detection.stream import Stream
from skeljax.errors import SkeljaxError

MAX_LINE = 2**20
_log = logging.getLogger(__name__)


def follow_lines(stream: Stream, lines: IO[bytes]) -> Iterator[Event]:
    """Events as they happen, until the input ends or Ctrl-C. A bad line is reported, and counts as a lost frame."""
    good = bad = 0
    try:
        for number in itertools.count(1):
            if not (line := lines.readline(MAX_LINE)):
                break
            if not line.strip():
                continue
            try:
                yield from stream.push(_frame(line, lines, stream))
                good += 1
            except SkeljaxError as error:
                if isinstance(error, UnusableClockError):
                    raise SkeljaxError(f"line {number}: {error}") from None
                _log.warning("line %d: %s", number, error)
                bad += 1
    except KeyboardInterrupt:
        yield from stream.close()
        raise
    yield from stream.close()
    if bad and not good:
        raise SkeljaxError(f"none of the {bad:,} lines was a usable frame")


def _frame(line: bytes, lines: IO[bytes], stream: Stream) -> dict:
    try:
        if len(line) == MAX_LINE and not line.endswith(b"\n"):
            while (rest := lines.readline(MAX_LINE)) and not rest.endswith(b"\n"):
                pass
            raise ValueError(f"longer than {MAX_LINE:,} bytes")
        frame = json.loads(line)
    except (ValueError, RecursionError) as error:
        stream.skip()
        raise SkeljaxError(f"not a line of JSON ({error})") from None
    return frame if isinstance(frame, dict) else {}
