"""Putting a recording's frames on an even grid in time."""

import numpy as np
from jaxtyping import Float

from skeljax.errors import SkeljaxError
from skeljax.limits import FASTEST, SLOWEST, check_shape
from skeljax.skeleton.recording import Recording

JITTER = 0.35  # of a frame: times whose errors from an even grid span less than this are taken to lie on it


def grid_places(recording: Recording) -> tuple[Float[np.ndarray, " frames"], float]:
    """Where each frame lies on an even grid at the recording's usual rate, counted from the first; and that rate."""
    times = recording.times
    if times is None or times[0] == times[-1]:
        return np.arange(len(recording.joints), dtype=float), recording.fps
    steps = np.diff(times)
    usual = np.quantile(steps[steps > 0], 0.5, method="lower")
    if not 1 / FASTEST <= usual <= 1 / SLOWEST:
        raise SkeljaxError(f"frames are {usual:.3g} s apart, which fits no camera; check the unit of time")
    check_shape((times[-1] - times[0]) / usual)
    # A clock in whole milliseconds gives 33 and 34: their mean is the period.
    period = steps[np.abs(steps - usual) < usual / 2].mean()
    counts = np.rint(steps / period)
    grid, fps = np.concatenate([[0], counts.cumsum()]), float(counts.sum() / (times[-1] - times[0]))
    if np.ptp((times - times[0]) * fps - grid) <= JITTER:
        return grid, round(fps, 6)
    return (times - times[0]) / period, float(1 / period)
