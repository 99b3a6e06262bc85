"""What a stream needs of whatever judges its people."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Protocol

import numpy as np
from jaxtyping import Bool, Float

from skeljax.cleaning.measures import boxes
from skeljax.detection.events import Event, Moment
from skeljax.detection.history import History, Times
from skeljax.errors import SkeljaxError
from skeljax.names import name_key
from skeljax.skeleton import Layout

PARTNER_REACH = 2.0  # body sizes: two people farther apart are not acting together

Thresholds = float | Mapping[str, float] | None


class Segmenter(Protocol):
    """Turns one person's verdicts, moment by moment, into events."""

    def step(self, begin: Moment, end: Moment, verdict: np.ndarray, now: float) -> list[Event]:
        """The events that begin or close, given the verdict on the stretch from `begin` to `end` at the time `now`."""

    def close(self, now: float) -> list[Event]:
        """The events that close because the person has left."""


class Watcher(Protocol):
    """A trained model's way of judging moments. Times are in seconds."""

    layout: Layout
    classes: Sequence[str]
    thresholds: list[float]  # of each class, unless the user gives others
    hop: float  # from one moment to the next
    lookback: float  # how far before a moment, and after it, poses are read
    lookahead: float
    overrun: float  # for how long after a person's last frame their moments are still judged
    most_moments: int  # that `judge` takes at once
    sees_others: bool  # whether a verdict can depend on other people

    def warm_up(self) -> None:
        """Compiles what a live stream needs, so that its first frames do not wait."""

    def judge(self, history: History, others: Sequence[History], moments: Times) -> Float[np.ndarray, "times ..."]:
        """A verdict on each of one person's consecutive moments."""

    def segmenter(self, body: Hashable, history: History, thresholds: Float[np.ndarray, " classes"]) -> Segmenter:
        """What turns the verdicts on a new person into events."""


def per_class(given: Thresholds, classes: Sequence[str], usual: Sequence[float]) -> Float[np.ndarray, " classes"]:
    """Each class's threshold: that of its name in `given`, else that of the key "" or for all, else its `usual` one.

    >>> per_class({"Fall": 0.2}, ["wave", "fall"], [0.5, 0.6]).tolist()
    [0.5, 0.2]
    """
    given = {} if given is None else given if isinstance(given, Mapping) else {"": given}
    keys = [name_key(name) for name in classes]
    for name, threshold in given.items():
        if name and name_key(name) not in keys:
            raise SkeljaxError(f"there is a threshold for {name!r}, but the classes are {', '.join(classes)}")
        if not threshold > 0:
            raise SkeljaxError(f"a threshold is {threshold}; give a probability above 0 (over 1 silences a class)")
    by_key = {name_key(name): threshold for name, threshold in given.items()}
    return np.array([by_key.get(key, given.get("", default)) for key, default in zip(keys, usual, strict=True)])


def nearest_others(
    history: History, others: Sequence[History], moments: Times
) -> list[tuple[History, Bool[np.ndarray, " times"]]]:
    """Each of the `others` who is the nearest to a person, and within reach, at some moments; and those moments."""
    others = [other for other in others if other.present_at(moments).any()]
    if not others:
        return []
    centres, sizes = boxes(history.poses_at(moments))
    distances = np.array([np.linalg.norm(boxes(other.poses_at(moments))[0] - centres, axis=-1) for other in others])
    distances[~np.array([other.present_at(moments) for other in others]) | (distances > PARTNER_REACH * sizes)] = np.inf
    nearest = np.where(np.isfinite(distances.min(0)), distances.argmin(0), -1)
    return [(others[index], nearest == index) for index in np.unique(nearest[nearest >= 0])]
