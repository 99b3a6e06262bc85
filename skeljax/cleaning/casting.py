"""Who is the actor, the partner or a bystander. It is decided on a whole clip, once everyone has been followed.

The code has no branch on the data and takes NumPy or `jax.numpy` as `xp`, so an exported model casts by it too.
Lengths are in body sizes: the diagonal of the box around a pose.
"""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Shaped

from skeljax.cleaning.measures import is_whole_body
from skeljax.skeleton import Layout

MOVING = 0.03  # someone moves if any joint strays this far from its mean place
CROSSING = 0.3  # someone who covers this much ground, and stays upright, is crossing the scene
BRIEF = 0.6  # of the time for which another person is seen
NEAR = 0.9  # two people who never come closer than this are not acting together
MEETING = 0.6  # one has come to the other, or is leaving them, if they are this close at the start or the end
BEHIND = 0.5  # someone this much further from the camera is in the background
APPROACH = 0.15  # by which two people's distance changes when one comes to the other, or leaves
FACING = 0.5  # the cosine of the angle within which one person faces another
_GROUND = np.array([1, 0, 1], np.float32)


class _Traits(NamedTuple):
    """Each is an array with an entry for each body."""

    frames: Any
    size: Any
    activity: Any  # frames times the mean square by which the joints stray
    moves: Any
    upright: Any  # its height changes little
    crosses: Any
    depth: Any  # its mean distance from the camera, about in body sizes
    ground: Any  # the variance of its place on the ground


def cast(joints: Any, present: Any, layout: Layout, actor: int | None = None, xp: Any = np) -> tuple[Any, Any]:
    """The actor's slot, and the partner's or -1. Everyone else is a bystander.

    The actor is whoever moves most, passers-by aside. The partner is there for at least half of the actor's time,
    comes near, and either moves too, stands face to face with the actor, or watches the actor come or go.

    Args:
        joints: (frames, bodies, joints, 3), with no NaN.
        present: (frames, bodies), true for someone in some frame.
        layout: Which joints these are.
        actor: The actor's slot, where a label says who it is.
        xp: The array library of `joints`.

    >>> from skeljax import load_layout
    >>> from skeljax.data.synthetic import perform
    >>> waving = perform(23, 1)
    >>> scene = np.concatenate([waving[:1].repeat(len(waving), 0) + [1, 0, 0], waving], axis=1)
    >>> [int(slot) for slot in cast(scene, np.ones(scene.shape[:2], bool), load_layout("kinect_v2"))]
    [1, -1]
    """
    weights, is_flat = present.astype(np.float32), layout.dimensions == 2 or layout.centred == "z"
    traits, centres = _traits(joints, weights, is_flat, xp)
    slots, together = xp.arange(joints.shape[1]), weights[:, :, None] * weights[:, None]
    if is_whole_body(layout):
        offsets = centres[:, None] - centres[:, :, None]  # from each body to each other
        apart = _squared(offsets) / xp.maximum(xp.maximum(traits.size[:, None], traits.size[None]) ** 2, 1e-20)
        near = together * (apart < NEAR**2)
        meets = _at_either_end(together * (apart < MEETING**2), together, xp)
        if is_flat:  # people who overlap in an image may be far apart
            meets &= xp.abs(traits.depth[:, None] - traits.depth[None]) < BEHIND
        engaged = traits.upright[:, None] & _distance_changes(offsets, together, traits.size, xp)
        engaged &= _at_either_end(near, together, xp)
        if layout.dimensions == 3:  # a flat image does not show where someone looks
            looks = 4 * (together * faces(joints[:, :, None], offsets, layout, xp)).sum(0) > together.sum(0)
            engaged, meets = looks.T & (looks | engaged), meets | (looks & looks.T & (near.sum(0) > 0))
        passes = _passers_by(traits, meets)
        takes_part = (near.sum(0) > 0) & (traits.moves[None] | engaged) & ~passes[None]
    else:
        passes, takes_part = traits.frames < 0, together.sum(0) > 0
    rank = xp.where(traits.frames > 0, xp.where(passes, -1 / (1 + traits.activity), traits.activity), -2)
    chosen = xp.argmax(rank) if actor is None else actor
    partners = takes_part & (2 * together.sum(0) >= traits.frames[:, None]) & (slots[:, None] != slots[None])
    partner_rank = xp.where(partners & (slots == chosen)[:, None], rank[None], -1).max(0)
    return chosen, xp.where(partner_rank.max() >= 0, xp.argmax(partner_rank), -1)


def strays(
    values: Float[Any, "frames bodies *each"], weights: Shaped[Any, "frames bodies"], xp: Any = np
) -> Float[Any, "bodies *each"]:
    """The variance of each value over time, without its jitter.

    It is the covariance of each frame with the next, out of which independent noise cancels.

    Args:
        values: Any number of values for each body in each frame, such as its (joints, 3).
        weights: 1 or true for a frame that counts, and 0 for one to ignore.
        xp: The array library of `values`.

    >>> drifting, jittering = np.linspace(-1, 1, 1000), np.random.default_rng(0).normal(size=1000)
    >>> abs(strays(np.stack([drifting, jittering], 1), np.ones((1000, 2)))).round(1).tolist()
    [0.3, 0.0]
    """
    weights = weights[(..., *[None] * (values.ndim - 2))]
    frames = xp.maximum(weights.sum(0), 1)
    offsets = (values - (values * weights).sum(0, keepdims=True) / frames[None]) * weights
    return (offsets[1:] * offsets[:-1]).sum(0) / frames


def _traits(joints: Any, weights: Any, is_flat: bool, xp: Any) -> tuple[_Traits, Any]:
    """Each body's traits, and its centre in each frame."""
    frames, (length, bodies, count, _) = weights.sum(0), joints.shape
    by_joint = xp.transpose(joints, (2, 0, 1, 3)).reshape(count, length * bodies * 3)  # far faster to reduce
    centres, spans = (each.reshape(length, bodies, 3) for each in (by_joint.mean(0), by_joint.max(0) - by_joint.min(0)))
    size = (xp.sqrt(_squared(spans)) * weights).sum(0) / xp.maximum(frames, 1)
    of_joints = strays(joints, weights, xp).sum(-1)
    of_centre = strays(centres, weights, xp)
    along, up = of_centre[:, 0] + of_centre[:, 2], of_centre[:, 1]
    upright = up < xp.maximum(along / 4, (2 * MOVING * size) ** 2)
    depth = (centres[..., 2] * weights).sum(0) / xp.maximum(frames, 1) / xp.maximum(size.max(), 1e-10)
    if is_flat:  # someone further away looks smaller, and rises in the image as they go
        depth = -2 * xp.log(size + 1e-10)
        upright |= (weights * (spans[..., 1] < 1.5 * spans[..., 0])).sum(0) < frames / 10
        # Width and height that grow together are a walk towards the camera. Their covariance is from two variances.
        width, height = (xp.log(spans[..., axis] + 1e-10) for axis in (0, 1))
        growth = (strays(width + height, weights, xp) - strays(width - height, weights, xp)) / 4
        along = along + xp.maximum(growth, 0) * size**2
    crosses = upright & (12 * along > (CROSSING * size) ** 2)  # a steady walk of length L has the variance L^2 / 12
    moves = of_joints.max(1) > (MOVING * size) ** 2
    activity = frames * xp.maximum(of_joints.mean(1), 0)
    return _Traits(frames, size, activity, moves, upright, crosses, depth, along), centres


def _passers_by(traits: _Traits, meets: Any) -> Any:
    """Who is only briefly there, or crosses behind someone who stays and acts. In each table they are the rows."""
    crosses, other_moves = traits.crosses[:, None], traits.moves[None]
    brief = (traits.frames[:, None] < BRIEF * traits.frames[None]) & traits.upright[:, None] & (crosses | other_moves)
    stays = ~traits.crosses[None] | (4 * traits.ground[None] < traits.ground[:, None])  # or goes under half as far
    further_back = traits.depth[:, None] > traits.depth[None] + BEHIND  # decides if both walk alike
    behind = crosses & other_moves & (stays | (further_back & ~stays.T)) & ~meets
    return (brief | behind).any(1)


def _at_either_end(near: Any, together: Any, xp: Any) -> Any:
    """Which pairs are `near` in the first or the last frame that has both."""
    count = xp.cumsum(together, axis=0)
    return (near * ((count == 1) | (count == together.sum(0)[None]))).sum(0) > 0


def _distance_changes(offsets: Any, together: Any, size: Any, xp: Any) -> Any:
    distances = xp.sqrt(_squared(offsets))
    farthest = (distances * together).max(0)
    return farthest - xp.where(together > 0, distances, farthest[None]).min(0) > APPROACH * size[:, None]


def faces(joints: Any, towards: Any, layout: Layout, xp: Any = np) -> Any:
    """Whether each of the poses (..., joints, 3) of a whole body in 3D faces along its vector in `towards` (..., 3)."""
    left, right = (joints[..., layout.joints.index(f"{side}_shoulder"), :] for side in ("left", "right"))
    across, ground = (left - right) * _GROUND, towards * _GROUND
    ahead = across[..., 0] * ground[..., 2] - across[..., 2] * ground[..., 0]  # left x up is forward
    return ahead > FACING * xp.sqrt(_squared(across) * _squared(ground))


def _squared(vectors: Any) -> Any:
    return vectors[..., 0] ** 2 + vectors[..., 1] ** 2 + vectors[..., 2] ** 2
