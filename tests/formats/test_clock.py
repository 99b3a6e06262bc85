import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from skeljax.errors import SkeljaxError
from skeljax.formats.clock import is_time_name, named_unit, to_seconds

TIMES = np.arange(100) / 30


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        *((name, None) for name in ("time", "Timestamp", "timestamps", "times", "t", "ts", "RelativeTime", "datetime")),
        *((name, "s") for name in ("Time (Seconds)", "time_s", "seconds", "elapsed_sec", "time[s]")),
        *((name, "ms") for name in ("time_ms", "millis", "ms", "timestampInMs", "pos_msec", "t (ms)")),
        ("timestamp_usec", "us"),
        ("time (µs)", "us"),
        ("stamp_ns", "ns"),
        ("ticks", "ticks"),
    ],
)
def test_names_of_times(name, unit):
    assert is_time_name(name) and named_unit(name) == unit


@pytest.mark.parametrize("name", ["frame", "s", "x", "take", "team", ""])
def test_names_of_other_things(name):
    assert not is_time_name(name)


@pytest.mark.parametrize("start", [0, 600, 1.7e9])
@pytest.mark.parametrize("per_second", [1, 1e3, 1e6, 1e7, 1e9])
def test_the_unit_follows_from_the_steps(start, per_second):
    assert_allclose(to_seconds((start + TIMES) * per_second), TIMES, atol=1e-5)


def test_ticks_at_60_hz_are_not_taken_for_microseconds():
    with pytest.raises(SkeljaxError, match="--time_unit=us for 6 frames a second, or --time_unit=ticks for 60"):
        to_seconds(TIMES * 5e6)
    assert_allclose(to_seconds(TIMES * 5e6, unit="ticks"), TIMES / 2)


@pytest.mark.parametrize("frame", [0, 1, 50, 98, 99])
@pytest.mark.parametrize("stray", [0, -1, 1e9, np.nan, np.inf])
def test_one_stray_stamp(frame, stray):
    stamps = TIMES + 600
    stamps[frame] = stray
    assert_allclose(to_seconds(stamps), TIMES, atol=1e-9)


def test_a_pause_stays():
    stamps = TIMES + 600 * (TIMES > 1)
    assert_allclose(to_seconds(stamps), stamps)


@pytest.mark.parametrize("start", [0, 0.4, 1.7e9 + 0.9])
def test_whole_seconds(start):
    assert_allclose(to_seconds(np.floor(start + TIMES + 1e-6)), TIMES)


def test_whole_seconds_with_a_pause():
    stamps = TIMES + 20 * (TIMES >= 2)
    assert_allclose(to_seconds(np.floor(stamps)), stamps)


@pytest.mark.parametrize("catches_up", [True, False])
def test_a_clock_that_stands_still_for_a_while(catches_up):
    stamps = TIMES.copy()
    stamps[40:60] = stamps[40]
    stamps[60:] -= 0 if catches_up else 19 / 30
    assert_allclose(to_seconds(stamps), TIMES, atol=1e-9)


@pytest.mark.parametrize("stamps", [[5] * 9, [None] * 3, [0, 0, 0, 1, 1], [3], []])
def test_a_clock_that_tells_nothing(stamps):
    assert to_seconds(stamps) is None


def test_clock_times_pass_midnight():
    assert_allclose(to_seconds(["23:59:59.9", "00:00:00,0", "00:00:00.1"]), [0, 0.1, 0.2], atol=1e-9)


def test_two_recordings_in_a_row_are_refused():
    with pytest.raises(SkeljaxError, match="frame 100: time goes backwards"):
        to_seconds(np.tile(TIMES, 2))


@given(st.lists(st.sampled_from([0, 0, 0.03, 0.06, 0.1, 1, 2, 600, -50, 1e19, None, "1:00", "x"]), max_size=12))
def test_any_stamps_give_rising_times_or_a_message(stamps):
    with contextlib.suppress(SkeljaxError):
        times = to_seconds(stamps)
        assert times is None or (len(times) == len(stamps) and times[0] == 0 and (np.diff(times) >= 0).all())
