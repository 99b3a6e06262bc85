"""From a raw recording to a clip: its actors alone, evenly spaced in time, with every joint present."""

import numpy as np
from jaxtyping import Float, Int

from skeljax.cleaning.actors import Body, find_actors
from skeljax.errors import SkeljaxError
from skeljax.limits import FASTEST, SLOWEST, check_shape
from skeljax.skeleton import Clip, Layout
from skeljax.skeleton.recording import Recording

JITTER = 0.35  # of a frame: times whose errors from an even grid span less than this are taken to lie on it


def clean(recording: Recording) -> Clip:
    """The recording's one or two actors, from the first frame with one of them to the last.

    A recording with nothing to mend keeps every value.
    """
    return clean_and_locate(recording)[0]


def clean_and_locate(recording: Recording) -> tuple[Clip, Int[np.ndarray, " frames"]]:
    """The clip, and the frame of it on which each of the recording's frames falls. Trimmed ones fall outside."""
    joints, ids = recording.joints, recording.ids
    present = ~np.isnan(joints[..., 0]).all(-1)
    if not present.any():
        raise SkeljaxError("no frame has a body in it")
    alone = joints.shape[1] == 1 and (ids is None or not np.ptp(ids[present]))
    if alone and recording.times is None and not np.isnan(joints).any():
        return Clip(joints, recording.layout, recording.fps, recording.info), np.arange(len(joints))
    actors = [Body(np.flatnonzero(present), joints[present])] if alone else find_actors(recording, present)
    places, fps = timeline(recording)
    places -= np.rint(min(places[actor.frames[0]] for actor in actors))
    length = np.rint(max(places[actor.frames[-1]] for actor in actors)) + 1
    check_shape(length, len(actors), joints.shape[2])
    filled = np.stack([_fill(actor, places, int(length), recording.layout) for actor in actors], axis=1)
    return Clip(filled, recording.layout, fps, recording.info), np.rint(places.clip(-1, length)).astype(int)


def timeline(recording: Recording) -> tuple[Float[np.ndarray, " frames"], float]:
    """Where each frame lies on an even grid at the recording's usual rate, and that rate."""
    times = recording.times
    if times is None or times[0] == times[-1]:
        return np.arange(len(recording.joints), dtype=float), recording.fps
    steps = np.diff(times)
    usual = np.quantile(steps[steps > 0], 0.5, method="lower")
    if not 1 / FASTEST <= usual <= 1 / SLOWEST:
        raise SkeljaxError(f"frames are {usual:.3g} s apart, as those of no camera are; check the unit of time")
    check_shape((times[-1] - times[0]) / usual)
    # A clock in whole milliseconds gives 33 and 34: their mean is the period.
    period = steps[np.abs(steps - usual) < usual / 2].mean()
    counts = np.rint(steps / period)
    grid, fps = np.concatenate([[0], counts.cumsum()]), float(counts.sum() / (times[-1] - times[0]))
    if np.ptp((times - times[0]) * fps - grid) <= JITTER:
        return grid, round(fps, 6)
    return (times - times[0]) / period, float(1 / period)


def _fill(
    body: Body, places: Float[np.ndarray, " frames"], length: int, layout: Layout
) -> Float[np.ndarray, "length joints 3"]:
    """Each joint on the grid: interpolated between the frames that have it, and held before and after them."""
    grid, places = np.arange(length), places[body.frames]
    seen = ~np.isnan(body.poses[..., 0])
    if seen.all() and np.array_equal(places, grid):
        return body.poses
    filled = np.empty((length, *body.poses.shape[1:]), np.float32)
    known = np.flatnonzero(seen.any(0)).tolist()
    for joint in known:
        at, values = places[seen[:, joint]], body.poses[seen[:, joint], joint]
        for axis in range(3):
            filled[:, joint, axis] = np.interp(grid, at, values[:, axis])
    for joint, neighbour in layout.outwards_from(known):
        filled[:, joint] = filled[:, neighbour]
    return filled
