"""To which frame, and to what time, each row of a table belongs."""

import contextlib
import datetime

import numpy as np
from jaxtyping import Float, Int

from skeljax.errors import SkeljaxError
from skeljax.formats.options import SECONDS, ReadOptions
from skeljax.formats.tables.cells import Table
from skeljax.formats.tables.columns import time_unit_named
from skeljax.skeleton.clip import DEFAULT_FPS


def place_rows(
    table: Table, rows: Int[np.ndarray, " rows"], options: ReadOptions
) -> tuple[Int[np.ndarray, " rows"], Float[np.ndarray, " rows"] | None]:
    """For each of the rows, the index of its frame and, where the table tells, its time."""
    fps, roles = options.fps or DEFAULT_FPS, table.roles
    clocks = [_seconds(table, "frame", "frames", fps)[rows]] if "frame" in roles else []
    if "time" in roles:
        unit = options.time_unit or time_unit_named(table.header[roles["time"]])
        clocks.append(_seconds(table, "time", unit, fps)[rows])
    if clocks and ("frame" in roles or "body" in roles):
        frames = np.unique(clocks[0], return_inverse=True)[1]
    elif "body" in roles:
        frames = _frames_by_turns([table.texts["body"][row] for row in rows])
    else:
        frames = np.arange(len(rows))
    if not clocks:
        return frames, None
    _check_clock(table, rows, frames, clocks[-1])
    return frames, clocks[-1]


def _check_clock(
    table: Table, rows: Int[np.ndarray, " rows"], frames: Int[np.ndarray, " rows"], times: Float[np.ndarray, " rows"]
) -> None:
    firsts = np.unique(frames, return_index=True)[1]
    # Only a table with a body column may be sorted by something other than time.
    order = firsts if "body" in table.roles else np.arange(len(rows))
    if len(back := np.flatnonzero(np.diff(times[order]) < 0)):
        line = table.lines[rows[order[back[0] + 1]]]
        raise SkeljaxError(f"line {line}: time goes backwards; keep one recording in a file, in order of time")
    if np.count_nonzero(np.diff(times[firsts]) == 0) > max(len(firsts) / 4, 1):
        raise SkeljaxError("many rows share a time; give --body_column if they are people, or else --time_column=none")


def _frames_by_turns(bodies: list[str]) -> Int[np.ndarray, " rows"]:
    """With nothing else to tell, a frame ends when a body comes again."""
    frames, frame, seen = [], 0, set[str]()
    for body in bodies:
        if body in seen:
            frame, seen = frame + 1, set()
        seen.add(body)
        frames.append(frame)
    return np.array(frames)


def _seconds(table: Table, role: str, unit: str | None, fps: float) -> Float[np.ndarray, " rows"]:
    """A column of numbers, clock times or ISO dates, in seconds from the earliest."""
    texts = table.texts[role]
    times = np.array([_time(text, line) for text, line in zip(texts, table.lines, strict=True)])
    times -= times.min()
    if ":" in texts[0] or not times.any():
        return times
    unit = unit or _time_unit(float(np.median(np.diff(np.unique(times)))))
    return times / fps if unit == "frames" else times * SECONDS[unit]


def _time(text: str, line: int) -> float:
    with contextlib.suppress(ValueError, OverflowError):
        plain = text.replace(",", ".")
        if ":" not in plain:
            time = float(plain)
        elif "-" in plain:
            moment = datetime.datetime.fromisoformat(plain)
            time = moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()
        else:
            time = sum(float(part) * 60**power for power, part in enumerate(reversed(plain.split(":", 2))))
        if abs(time) < 1e20:
            return time
    raise SkeljaxError(f"line {line}: {text[:30]!r} is not a time; mend it, or give --time_column=none")


def _time_unit(step: float) -> str:
    """The one unit, if any, in which rows come at a rate that a camera could have."""
    if 0.002 < step < 0.9:
        return "s"
    for unit in ("ms", "us", "ns"):
        if 1 / 125 <= step * SECONDS[unit] <= 1 / 5:
            return unit
    raise SkeljaxError(f"the time column goes in steps of {step:g}; give --time_unit as {', '.join(SECONDS)} or frames")
