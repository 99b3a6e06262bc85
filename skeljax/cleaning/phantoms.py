"""What a depth camera takes for a body and is none: furniture, and ghosts that last a few frames."""

import functools
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from skeljax.cleaning.casting import strays
from skeljax.skeleton import Layout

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

Body = Float[np.ndarray, "_ joints 3"]  # the poses in which it was seen, with NaN for a joint that was not


def real_people(bodies: Sequence[Body], layout: Layout, fps: float) -> list[int]:
    """The indices of the bodies that are neither furniture nor ghosts. None is dropped unless a better one remains."""
    if len(bodies) == 1:
        return [0]
    furniture = _furniture(bodies, layout)
    kept = [index for index, dropped in enumerate(furniture) if not dropped or all(furniture)]
    longest = max(len(bodies[index]) for index in kept)
    return [index for index in kept if len(bodies[index]) >= min(GHOST_SECONDS * fps, longest / 4)]


def _furniture(bodies: Sequence[Body], layout: Layout) -> list[bool]:
    """Furniture stays in its place and is not built like a person. A flat image hides how a body is built."""
    first, second, shares = _limbs(layout)
    if layout.dimensions == 2 or layout.fractions or len(shares) < 4:
        return [False] * len(bodies)
    samples = (body[:: len(body) // 16 + 1].astype(float) for body in bodies)
    builds = [_build(np.linalg.norm(sample[:, first] - sample[:, second], axis=-1) / shares) for sample in samples]
    heights, misfits = np.array(builds).T
    # The best-built body shows how well this layout and this tracker keep to the usual proportions.
    inhuman = (heights < SMALLEST * heights.max()) | (misfits > max(MISFIT, 1.5 * misfits.min()))
    return [bool(odd) and _stays(body, STILL * heights.max()) for body, odd in zip(bodies, inhuman, strict=True)]


def _stays(body: Body, reach: float) -> bool:
    seen = ~np.isnan(body[..., 0])
    return bool(strays(np.nan_to_num(body), seen)[seen.any(0)].sum(-1).mean() <= reach**2)


def _build(heights: Float[np.ndarray, "frames limbs"]) -> tuple[float, float]:
    """A body's height, from that which each limb implies, and the mean log ratio by which the limbs disagree on it."""
    known = np.sort(heights[heights == heights])
    if not len(known) or not (height := known[len(known) // 2]):
        return 0.0, np.inf
    return float(height), float(np.abs(np.log(np.maximum(known / height, 0.1))).mean())


@functools.cache
def _limbs(layout: Layout) -> tuple[list[int], list[int], Float[np.ndarray, " limbs"]]:
    index = {name: joint for joint, name in enumerate(layout.joints)}
    limbs = [(index[one], index[other], share) for one, other, share in LIMBS if one in index and other in index]
    return [limb[0] for limb in limbs], [limb[1] for limb in limbs], np.array([limb[2] for limb in limbs])
