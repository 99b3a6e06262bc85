"""Following bodies through a recording. Distances are compared with the bodies' own size, so any unit will do."""

import numpy as np
from jaxtyping import Bool, Float, Int

from skeljax.limits import MAX_BODIES

Track = dict[int, int]  # the slot of one body in each frame where it is seen

NEAR = 0.5  # of a body's size: how far it may move while it is lost and still be known again
SAME_PLACE = 0.08  # of a body's size: two bodies this close are one person tracked twice
CLEARLY = 0.7  # bodies have changed slots only if that shortens a step to less than this share
HANDOVER_FRAMES = 10  # how long a tracker may report a person under both the old id and the new one


def pose_distance(
    a: Float[np.ndarray, "*#batch joints 3"], b: Float[np.ndarray, "*#batch joints 3"]
) -> Float[np.ndarray, "*batch"]:
    """The mean distance between the joints that both poses have, and infinity if they share none."""
    with np.errstate(over="ignore"):
        gaps = np.sqrt(np.square(a - b).sum(-1))
    shared = np.count_nonzero(gaps == gaps, axis=-1)
    return np.where(shared, np.nansum(gaps, -1) / np.maximum(shared, 1), np.inf)


def body_size(pose: Float[np.ndarray, "*batch joints 3"]) -> Float[np.ndarray, "*batch"]:
    """The diagonal of the box around a pose's joints."""
    return np.linalg.norm(np.fmax.reduce(pose, -2).astype(float) - np.fmin.reduce(pose, -2), axis=-1)


def match_nearest(
    previous: Float[np.ndarray, "before joints 3"], current: Float[np.ndarray, "now joints 3"], reach: float = np.inf
) -> list[int]:
    """For each current pose, the index of the previous pose that it continues, or -1.

    The nearest pairs are matched first, and none that are more than `reach` body sizes apart. Joints may be NaN.
    """
    distances = pose_distance(current[:, None], previous[None])
    if reach < np.inf:
        distances[distances > reach * np.fmax(body_size(current)[:, None], body_size(previous))] = np.inf
    matches = [-1] * len(current)
    for flat in np.argsort(distances, axis=None, kind="stable").tolist():
        now, before = divmod(flat, len(previous))
        if distances[now, before] < np.inf and matches[now] < 0 and before not in matches:
            matches[now] = before
    return matches


def follow(
    joints: Float[np.ndarray, "frames slots joints 3"],
    present: Bool[np.ndarray, "frames slots"],
    ids: Int[np.ndarray, "frames slots"] | None,
) -> list[Track]:
    """A track for each id. Without ids, or where one id names two bodies at once, tracks go by nearness."""
    if ids is not None:
        tracks = _group(present, ids)
        if sum(map(len, tracks)) == present.sum():
            return tracks
    return _group(present, _ids_by_nearness(joints, present))


def join(tracks: list[Track], joints: Float[np.ndarray, "frames slots joints 3"], reach: float) -> list[Track]:
    """Joins each track to the nearest earlier one that is free then and was last seen within `reach` body sizes."""
    joined: list[Track] = []
    recent: list[tuple[Track, int]] = []  # with their last frames; bounded, so that time grows as the frames do
    for track in sorted(tracks, key=min):
        start, end = min(track), max(track)
        free = [index for index, (other, _) in enumerate(recent) if _can_join(other, track, joints)]
        last_seen = [_last_pose(*recent[index], start, joints) for index in free]
        nearest = match_nearest(np.array(last_seen), joints[start, track[start]][None], reach)[0] if free else -1
        if nearest < 0:
            joined.append(track)
        else:
            earlier, last = recent.pop(free[nearest])
            earlier.update(track)
            track, end = earlier, max(end, last)
        recent.append((track, end))
        if len(recent) > MAX_BODIES:
            del recent[min(range(len(recent)), key=lambda index: recent[index][1])]
    return joined


def _group(present: Bool[np.ndarray, "frames slots"], ids: Int[np.ndarray, "frames slots"]) -> list[Track]:
    tracks: dict[int, Track] = {}
    for (frame, slot), body in zip(np.argwhere(present).tolist(), ids[present].tolist(), strict=True):
        tracks.setdefault(body, {})[frame] = slot
    return list(tracks.values())


def _ids_by_nearness(
    joints: Float[np.ndarray, "frames slots joints 3"], present: Bool[np.ndarray, "frames slots"]
) -> Int[np.ndarray, "frames slots"]:
    """A body keeps the id of the pose that it continues in the frame before. Any other gets a new id."""
    ids = np.arange(present.size).reshape(present.shape)
    steps = pose_distance(joints[1:], joints[:-1])
    steady = (steps <= NEAR * body_size(joints[1:])) | ~present[1:]
    for shift in range(1, present.shape[1]):
        steady &= CLEARLY * steps <= pose_distance(joints[1:], np.roll(joints[:-1], shift, axis=1))
    for frame, unchanged in enumerate(steady.all(1).tolist(), 1):
        if unchanged:
            ids[frame] = ids[frame - 1]
        else:
            matches = np.array(match_nearest(joints[frame - 1], joints[frame], NEAR))
            ids[frame] = np.where(matches < 0, ids[frame], ids[frame - 1, matches])
    return ids


def _can_join(earlier: Track, later: Track, joints: Float[np.ndarray, "frames slots joints 3"]) -> bool:
    shared = list(earlier.keys() & later.keys())
    if not shared:
        return True
    if len(shared) > HANDOVER_FRAMES or len(shared) == max(len(earlier), len(later)):
        return False
    old, new = (joints[shared, [track[frame] for frame in shared]] for track in (earlier, later))
    return bool((pose_distance(old, new) <= SAME_PLACE * body_size(old)).all())


def _last_pose(
    track: Track, last: int, until: int, joints: Float[np.ndarray, "frames slots joints 3"]
) -> Float[np.ndarray, "joints 3"]:
    frame = next(frame for frame in range(min(last, until), -1, -1) if frame in track)
    return joints[frame, track[frame]]
