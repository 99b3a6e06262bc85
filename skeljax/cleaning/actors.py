"""Which of the bodies in a recording are its actors."""

import functools
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from skeljax.cleaning.tracking import NEAR, Track, follow, join
from skeljax.skeleton import Layout
from skeljax.skeleton.recording import Recording

GHOST_SECONDS = 0.4  # a body seen for less than this, and for under a quarter as long as another, is a ghost
STILL = 0.04  # furniture strays from its place by less than this, in heights of the largest body
SMALLEST = 0.5  # that a person may be, in heights of the largest body
MISFIT = 0.25  # limbs are further out of proportion than this in about 1% of real Kinect clips

# Lengths in body heights. They do not depend on posture, so someone lying down has them too.
LIMBS = [("left_shoulder", "right_shoulder", 0.19)] + [
    (f"{side}_{one}", f"{side}_{other}", length)
    for side in ("left", "right")
    for one, other, length in [
        ("shoulder", "elbow", 0.15),
        ("elbow", "wrist", 0.14),
        ("shoulder", "hip", 0.28),
        ("hip", "knee", 0.23),
        ("knee", "ankle", 0.22),
        ("wrist", "hand", 0.045),
        ("ankle", "foot", 0.07),
    ]
]


class Body(NamedTuple):
    frames: Int[np.ndarray, " seen"]
    poses: Float[np.ndarray, "seen joints 3"]


def find_actors(recording: Recording, present: Bool[np.ndarray, "frames slots"]) -> list[Body]:
    """The one or two people who move most, in that order. Nothing is dropped unless a better body remains."""
    joints, ids = recording.joints, recording.ids
    if ids is not None and present.all() and (ids == ids[0]).all() and len(set(ids[0])) == ids.shape[1]:
        bodies = [Body(np.arange(len(joints)), joints[:, slot]) for slot in range(ids.shape[1])]
        bodies = [bodies[index] for index in _people(bodies, recording)]
    else:
        tracks = join(follow(joints, present, ids), joints, NEAR)
        people = _people([_body(track, joints) for track in tracks], recording)
        bodies = [_body(track, joints) for track in join([tracks[index] for index in people], joints, np.inf)]
    if len(bodies) > 1:
        bodies.sort(key=lambda body: -len(body.frames) * _motion(body.poses))
    return bodies[:2]


def _body(track: Track, joints: Float[np.ndarray, "frames slots joints 3"]) -> Body:
    frames, slots = np.array(sorted(track.items())).T
    return Body(frames, joints[frames, slots])


def _people(bodies: list[Body], recording: Recording) -> list[int]:
    """The indices of the bodies that are neither furniture nor ghosts."""
    if len(bodies) == 1:
        return [0]
    furniture = _furniture(bodies, recording.layout)
    kept = [index for index, dropped in enumerate(furniture) if not dropped or all(furniture)]
    longest = max(len(bodies[index].frames) for index in kept)
    return [index for index in kept if len(bodies[index].frames) >= min(GHOST_SECONDS * recording.fps, longest / 4)]


def _furniture(bodies: list[Body], layout: Layout) -> list[bool]:
    """Furniture stays in its place and is not built like a person. A flat image hides how a body is built."""
    first, second, shares = _limbs(layout)
    if layout.dimensions == 2 or len(shares) < 4:
        return [False] * len(bodies)
    builds = []
    for body in bodies:
        sample = body.poses[:: len(body.poses) // 16 + 1].astype(float)
        builds.append(_build(np.linalg.norm(sample[:, first] - sample[:, second], axis=-1) / shares))
    heights, misfits = np.array(builds).T
    # The best-built body shows how well this layout and this tracker keep to the usual proportions.
    inhuman = (heights < SMALLEST * heights.max()) | (misfits > max(MISFIT, 1.5 * misfits.min()))
    reach = STILL * heights.max()
    return [bool(odd) and _motion(body.poses) <= reach**2 for body, odd in zip(bodies, inhuman, strict=True)]


def _build(heights: Float[np.ndarray, "frames limbs"]) -> tuple[float, float]:
    """A body's height, from that which each limb implies, and the mean log ratio by which the limbs disagree on it."""
    heights = np.sort(heights[heights == heights])
    if not len(heights) or not (height := heights[len(heights) // 2]):
        return 0.0, np.inf
    return height, np.abs(np.log(np.maximum(heights / height, 0.1))).mean()


def _motion(poses: Float[np.ndarray, "frames joints 3"]) -> float:
    """How far joints stray from their own mean place, squared: the covariance of each frame with the next.

    Unlike the variance of all coordinates it ignores a body's size, and jitter cancels out of it.
    """
    values = poses.reshape(len(poses), -1).astype(float)
    seen = values == values
    values[~seen] = 0
    strays = (values - values.sum(0) / np.maximum(seen.sum(0), 1)) * seen
    return max(float(np.einsum("ij,ij", strays[1:], strays[:-1])), 0.0) * 3 / np.count_nonzero(seen)


@functools.cache
def _limbs(layout: Layout) -> tuple[list[int], list[int], Float[np.ndarray, " limbs"]]:
    index = {name: joint for joint, name in enumerate(layout.joints)}
    limbs = [(index[one], index[other], share) for one, other, share in LIMBS if one in index and other in index]
    return [limb[0] for limb in limbs], [limb[1] for limb in limbs], np.array([limb[2] for limb in limbs])
