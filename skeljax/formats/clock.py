"""From the stamps that a file gives its frames to seconds: their unit, stray stamps, and coarse or frozen clocks."""

import datetime
import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from jaxtyping import Float

from skeljax.errors import SkeljaxError
from skeljax.formats.options import SECONDS
from skeljax.skeleton.clip import DEFAULT_FPS

Stamps = Float[np.ndarray, " frames"]

_UNITS = {
    "s": "s|secs?|seconds?",
    "ms": "ms|msecs?|millis|milliseconds?",
    "us": "[uµμ]s|usecs?|micros|microseconds?",
    "ns": "ns|nsecs?|nanos|nanoseconds?",
    "ticks": "ticks?",
}
_UNIT = "|".join(_UNITS.values())
_WHOSE = "elapsed|relative|rel|frame|device|video|system|unix|epoch|capture|date|utc|current|pos"
_TIME_NAME = re.compile(
    rf"(({_WHOSE})*(time(stamps?|span)?|stamp)s??|t|ts|pts|elapsed|epoch)(in)?(?P<unit>{_UNIT})?"
    rf"|({_WHOSE})?(?P<bare>(?!s$){_UNIT})"
)
_CAMERA_STEPS = (1 / 125, 1 / 5)  # seconds between the frames of a camera
_UNIX_TIMES = (1e9, 4e9)  # seconds from 1970 to 2001 and to 2096
_STRAY_STEPS = 300  # a stamp is a stray when it is further from its neighbours than so many usual steps


def is_time_name(name: str) -> bool:
    """Whether a column or a key with this name holds the time.

    >>> [is_time_name(name) for name in ("Time (Seconds)", "timestamp_usec", "t", "frame")]
    [True, True, True, False]
    """
    return _match(name) is not None


def time_key(names: Iterable[str]) -> str | None:
    """The first of the names that is a time's, such as the key of a JSON frame that holds its stamp."""
    return next(filter(is_time_name, names), None)


def named_unit(name: str) -> str | None:
    """The unit that a time's name states, as a key of `SECONDS`.

    >>> named_unit("timestamp_usec"), named_unit("timestamps")
    ('us', None)
    """
    match = _match(name)
    word = match and (match["unit"] or match["bare"])
    if not word or name.lower().endswith(("ts", "times", "stamps")):
        return None
    return next(unit for unit, words in _UNITS.items() if re.fullmatch(words, word))


def to_seconds(
    stamps: Sequence[float | str | None] | np.ndarray,
    name: str = "time",
    unit: str | None = None,
    fps: float | None = None,
    *,
    default_unit: str | None = None,
    where: Callable[[int], str] = "frame {}".format,
) -> Stamps | None:
    """The time of each frame, in seconds from the first.

    A stamp that is missing or far from its neighbours is put between them. Frames that share a stamp, because the
    clock counts whole seconds or stands still for a while, are spread out.

    Args:
        stamps: One for each frame: numbers, clock times (`10:00:01.033`) or ISO dates. None and NaN are missing.
        name: Of their column or key. It may state the unit, as `time_ms` does.
        unit: The unit that the user states, which comes first: a key of `SECONDS`, or `frames`.
        fps: The rate that the user states, for the unit `frames`.
        default_unit: The unit where neither the name nor the steps tell it. Without one, that is an error.
        where: Names the place of a frame, for an error.

    Returns:
        Times that never decrease, or None where the clock tells nothing, so that the rate counts instead.

    >>> to_seconds([5000, 5040, None, 5120, 5160]).round(2).tolist()
    [0.0, 0.04, 0.08, 0.12, 0.16]
    >>> to_seconds([7, 7, 7]) is None
    True
    """
    numbers, are_dates = stamp_numbers(stamps, where)
    if np.count_nonzero(~np.isnan(numbers)) < 2:
        return None
    numbers = _without_strays(numbers)
    if numbers.max() == numbers.min():
        return None
    if len(back := np.flatnonzero(np.diff(numbers) < 0)):
        place = where(int(back[0]) + 1)
        raise SkeljaxError(f"{place}: time goes backwards; keep one recording in a file, in order of time")
    times = _spread_ties(numbers - numbers[0])
    if times is None:
        return None
    if are_dates:
        return times
    unit = unit or named_unit(name) or guess_unit(_usual_step(times), float(numbers[0]), default_unit)
    return times / (fps or DEFAULT_FPS) if unit == "frames" else times * SECONDS[unit]


def guess_unit(step: float, start: float = 0, default: str | None = None) -> str:
    """The one unit in which frames that are `step` apart come at a camera's rate, or `start` is a date of our time.

    >>> guess_unit(0.04), guess_unit(33), guess_unit(333_333), guess_unit(1, start=1.7e9)
    ('s', 'ms', 'ticks', 's')
    """
    for unit, size in SECONDS.items():
        if _UNIX_TIMES[0] < start * size < _UNIX_TIMES[1] and 0.001 <= step * size <= 2:
            return unit
    if 0.002 < step < 0.9:
        return "s"
    fitting = [unit for unit, size in SECONDS.items() if _CAMERA_STEPS[0] <= step * size <= _CAMERA_STEPS[1]]
    if len(fitting) == 1:
        return fitting[0]
    if default and not fitting:
        return default
    rates = {unit: 1 / (step * SECONDS[unit]) for unit in fitting or SECONDS}
    choices = [f"--time_unit={unit} for {rate:.4g} frames a second" for unit, rate in rates.items() if 0.1 < rate < 2e3]
    if not fitting:
        choices.append("--time_unit=frames if it counts frames")
    raise SkeljaxError(f"the time steps by {step:g}, and its unit is unclear; give {', or '.join(choices)}")


def stamp_numbers(
    stamps: Sequence[float | str | None] | np.ndarray, where: Callable[[int], str] = "frame {}".format
) -> tuple[Stamps, bool]:
    """Stamps as numbers, NaN for a missing one; and whether they were clock times or dates, and so are seconds."""
    try:
        numbers, are_dates = np.array(stamps, float), False
    except (ValueError, TypeError, OverflowError):
        numbers, are_dates = np.empty(len(stamps)), any(":" in str(stamp) for stamp in stamps)
        for index, stamp in enumerate(stamps):
            try:
                numbers[index] = _parse(str("" if stamp is None else stamp).strip().replace(",", "."))
            except (ValueError, OverflowError):
                raise SkeljaxError(f"{where(index)}: {stamp!r:.40} is not a time") from None
    if numbers.ndim != 1:
        raise SkeljaxError(f"{where(0)}: {stamps[0]!r:.40} is not a time")
    numbers[~(np.abs(numbers) < 1e20)] = np.nan
    if are_dates:
        day = 24 * 3600
        numbers[1:] += day * np.cumsum(np.abs(np.diff(numbers) + day) < 60)  # a clock time starts again at midnight
    return numbers, are_dates


def _parse(text: str) -> float:
    if ":" not in text:
        return float(text or "nan")
    if "-" in text:
        moment = datetime.datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()
    return sum(float(part) * 60**power for power, part in enumerate(reversed(text.split(":", 2))))


def _match(name: str) -> re.Match[str] | None:
    return _TIME_NAME.fullmatch(bare_name(name))


def bare_name(name: str) -> str:
    """A column's or a key's name in lower case, with only its letters and digits.

    >>> bare_name("Time (ms)")
    'timems'
    """
    return re.sub(r"[\W_]", "", name[:100]).lower()


def _usual_step(stamps: Stamps) -> float:
    """The median step forwards, or 0 where there is none."""
    steps = np.diff(stamps)
    steps = np.sort(steps[steps > 0])
    return float(steps[(len(steps) - 1) // 2]) if len(steps) else 0.0


def _without_strays(stamps: Stamps) -> Stamps:
    """Stamps that are missing, or far from a clock that runs on without them, are put where that clock would be."""
    known = np.flatnonzero(~np.isnan(stamps))
    values, step = stamps[known], _usual_step(stamps[known])
    steps, stray = np.diff(values), np.zeros(len(known), bool)
    far = _STRAY_STEPS * step
    if len(known) > 3 and step and (steps.max() > far or steps.min() < 0):
        before, after = steps[:-1], steps[1:]
        stray[1:-1] = (np.minimum(before, after) < -10 * step) & (before + after >= 0)
        stray[0], stray[-1] = steps[0] < -10 * step and not stray[1], steps[-1] < -10 * step and not stray[-2]
        inner = values[~stray]
        for end, others in ((inner[0], inner[inner != inner[0]]), (inner[-1], inner[inner != inner[-1]])):
            # A long pause after the first frame is a pause, unless it is longer than all that follows.
            if len(others) > max(len(inner) / 2, 2) and np.abs(others - end).min() > max(far, np.ptp(others)):
                stray |= values == end
    known, values = known[~stray], values[~stray]
    if len(known) == len(stamps):
        return stamps
    frames = np.arange(len(stamps))
    return np.interp(frames, known, values) + step * (frames - frames.clip(known[0], known[-1]))


def _spread_ties(stamps: Stamps) -> Stamps | None:
    """Gives each frame a time of its own where several share a stamp. None where too few stamps differ to tell."""
    firsts = np.flatnonzero(np.diff(stamps, prepend=-1))
    if len(firsts) == len(stamps):
        return stamps
    if len(firsts) < 3:
        return None
    counts, tick = np.diff(firsts, append=len(stamps)), _usual_step(stamps)
    starts, frames = stamps[firsts], np.arange(len(stamps))
    whole = counts[1:-1]  # the first and the last tick may be cut short
    step = tick / np.median(whole)
    if np.mean(whole > 1) > 0.25:
        even = frames * (starts[-1] - starts[1]) / whole.sum()
        if np.ptp(even - stamps) < 1.5 * tick:  # a coarse clock on a steady camera
            return even
    lengths = np.diff(starts, append=np.inf)
    stalled = (counts > 2) & (lengths < counts * step / 2)  # the clock went on from where it had stopped
    lengths[stalled] = counts[stalled] * step
    starts = np.concatenate([[0], lengths[:-1].cumsum()])
    return starts.repeat(counts) + (frames - firsts.repeat(counts)) * np.minimum(step, lengths / counts).repeat(counts)
