"""Cleaning as part of an exported graph: the rules of `skeljax.cleaning`, with masks in place of loops and indices.

It follows no one, so each person needs a slot of their own, and it drops no furniture. Tests hold it to the others.
"""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from skeljax.cleaning.casting import cast
from skeljax.cleaning.mending import longest_step
from skeljax.data.activity import active_frames
from skeljax.data.packing import STEPS, ClipArrays, frame_places
from skeljax.formats.options import ReadOptions
from skeljax.formats.values import image_scale
from skeljax.skeleton import Layout
from skeljax.skeleton.clip import DEFAULT_FPS
from skeljax.skeleton.mapping import convert, joint_map

_FAR = 1e9  # frames


class Sampling(NamedTuple):
    """The attributes of a `Network` that say which frames and bodies it takes."""

    frames: int
    bodies: int
    trims: bool = False
    closely: bool = False


def sample_raw(
    values: Float[Array, "frames slots joints channels"],
    layout: Layout,
    options: ReadOptions,
    target: Layout,
    sampling: Sampling,
) -> ClipArrays:
    """What reading, cleaning and `Network.reader` make of an array in the layout's units, in `target`'s joints."""
    count, bodies, trims, closely = sampling
    fps = options.fps or DEFAULT_FPS
    longest = int(longest_step(fps) * fps + 1e-6)
    positions, confidence = _sure_positions(values, layout, options)
    seen = jnp.where(confidence > 0, 1.0, 0.0)
    ever = seen.sum(0, keepdims=True)[..., None]
    usual = positions.sum(0, keepdims=True) / jnp.maximum(ever, 1)  # stands in for a joint that is not seen
    middle = positions.sum((0, 2), keepdims=True) / jnp.maximum(ever.sum(2, keepdims=True), 1)
    usual = jnp.where(ever > 0, usual, middle)
    roles = cast(jnp.where(seen[..., None] > 0, positions, usual), seen.max(2) > 0, layout, xp=jnp)[:bodies]
    slots = [jnp.where(jnp.arange(values.shape[1]) == role, 1.0, 0.0)[None, :, None] for role in roles]
    people = [((positions * slot[..., None]).sum(1), (confidence * slot).sum(1)) for slot in slots]

    there = [_present(sure.max(1) > 0, longest) for _, sure in people]
    kept = there[0]
    if trims:
        converted = [_converted(*person, layout, target) for person in people]
        everyone, sure = (jnp.concatenate(parts, 1) for parts in zip(*converted, strict=True))
        active = jnp.where(active_frames(everyone, jnp.where(sure > 0, 1.0, 0.0), fps, jnp), kept, 0.0)
        kept = jnp.where(active.sum() > 0, active, kept)
    chosen, length = _choose_frames(kept, count, fps if closely else None)
    frames = jnp.cumsum(jnp.ones_like(there[0]))
    at = (chosen * frames[None]).sum(1)
    sampled = [
        _converted(
            _mend(joints, sure, frames, at, layout, longest), (chosen[..., None] * sure[None]).sum(1), layout, target
        )
        for joints, sure in people
    ]
    return ClipArrays(
        joints=jnp.stack([joints for joints, _ in sampled], 1),
        confidence=jnp.stack([sure for _, sure in sampled], 1),
        present=jnp.stack([(chosen * present[None]).sum(1) > 0 for present in there], 1),
        times=(at - at[:1]) / fps,
        length=length.astype(jnp.int32),
    )


def _converted(
    joints: Float[Array, "frames joints 3"], confidence: Float[Array, "frames joints"], layout: Layout, target: Layout
) -> tuple[Float[Array, "frames others 3"], Float[Array, "frames others"]]:
    if layout == target:
        return joints, confidence
    # Mapping joints is linear, so what it makes of each joint alone is its matrix: (target, source, axis).
    alone = np.eye(len(layout.joints), dtype=np.float32)[..., None].repeat(3, -1)
    mapping, parts = convert(alone, layout, target).swapaxes(0, 1).astype(np.float32), joint_map(layout, target) != 0
    return jnp.sum(mapping[None] * joints[:, None], 2), jnp.where(parts[None], confidence[:, None], 1.0).min(2)


def _sure_positions(
    values: Float[Array, "frames slots joints channels"], layout: Layout, options: ReadOptions
) -> tuple[Float[Array, "frames slots joints 3"], Float[Array, "frames slots joints"]]:
    """Positions on a clip's axes and their confidence, both 0 for a joint that is missing or unsure."""
    axes = jnp.stack([values[..., layout.channels.index(axis)] for axis in "xyz"[: layout.dimensions]], -1)
    size = jnp.abs(axes).sum(-1)
    given = (size > 0) & (size < 1e15) & (jnp.abs(axes + 1).sum(-1) > 0)  # false for NaN too
    axes = jnp.where(given[..., None], axes, 0.0)
    given |= _centred_root(axes, given, layout)
    stated = values[..., layout.channels.index("c")] if "c" in layout.channels else jnp.ones_like(size)
    stated = jnp.where(stated < 1, stated, 1.0)  # NaN is not stated
    sure = given & (stated >= (layout.min_confidence or -np.inf))
    positions = jnp.concatenate([axes, jnp.zeros_like(axes[..., :1])], -1)[..., :3]
    scale, offset = np.array(layout.scale, np.float32), np.array(layout.offset, np.float32)
    positions = (positions * scale + offset) * image_scale(layout, options)
    confidence = jnp.maximum(jnp.ceil(stated * (STEPS - 1e-3)), 1) / STEPS
    return jnp.where(sure[..., None], positions, 0.0), jnp.where(sure, confidence, 0.0)


def _centred_root(
    axes: Float[Array, "frames slots joints axes"], given: Bool[Array, "frames slots joints"], layout: Layout
) -> Bool[Array, "frames slots joints"]:
    """A root that is zeros throughout is seen, with its body, if the body lies around the origin."""
    seen = jnp.where(given, 1.0, 0.0)
    distances = jnp.where(given, jnp.abs(axes).max(-1), np.inf)
    nearest = jnp.stack([distances[..., joint] for joint in layout.neighbours(layout.root) or [0]]).min((0, 1))
    around = (nearest < jnp.abs(axes).max((0, 2, 3)) * 0.75) & (axes.min((0, 2, 3)) < 0) & (not layout.centred)
    is_root = np.arange(len(layout.joints)) == layout.root
    is_centred = around & (seen[..., layout.root].max(0) == 0)
    return is_centred[None, :, None] & (seen.max(2, keepdims=True) > 0) & is_root[None, None]


def _present(seen: Bool[Array, " frames"], longest: int) -> Float[Array, " frames"]:
    """1 where a person is seen, or between two sightings that are at most `longest` frames apart."""
    padding = jnp.zeros(longest + 1)
    padded = jnp.concatenate([padding, jnp.where(seen, 1.0, 0.0), padding])

    def distance(side: int) -> Float[Array, " frames"]:
        shifted = (padded[longest + 1 + side * steps : side * steps - longest - 1] for steps in range(longest + 1))
        return jnp.stack([jnp.where(there > 0, float(steps), _FAR) for steps, there in enumerate(shifted)]).min(0)

    return jnp.where(distance(-1) + distance(1) <= longest, 1.0, 0.0)


def _choose_frames(
    present: Float[Array, " frames"], count: int, fps: float | None
) -> tuple[Float[Array, "count frames"], Float[Array, ""]]:
    """A 1 at each of `count` frames spread over those that are present, and how many of them are distinct."""
    length, ranks = present.sum(), jnp.cumsum(present)[None] - 1
    wanted = frame_places(length, count, fps, jnp)[:, None]
    chosen = jnp.where((ranks * count <= wanted) & (wanted < (ranks + 1) * count), 1.0, 0.0) * present[None]
    return chosen, jnp.minimum(length, count)


def _mend(
    positions: Float[Array, "frames joints 3"],
    confidence: Float[Array, "frames joints"],
    frames: Float[Array, " frames"],
    at: Float[Array, " count"],
    layout: Layout,
    longest: int,
) -> Float[Array, "count joints 3"]:
    """One person's joints in the frames `at`, as `cleaning.mending.mend` gives them."""
    seen, lag = jnp.transpose(confidence > 0)[None], at[:, None, None] - frames[None, None]  # count, joints, frames

    def nearest(distances: Float[Array, "count joints frames"]) -> tuple[Array, Array]:
        distances = jnp.where(seen & (distances >= 0), distances, _FAR)
        least = distances.min(2, keepdims=True)
        return least, jnp.where((distances == least) & (least < _FAR), 1.0, 0.0)

    (since, before), (until, after) = nearest(lag), nearest(-lag)
    known, held = since + until <= longest, jnp.where(since < _FAR, before, after)
    weights = jnp.where(known, before + (after - before) * since / jnp.maximum(since + until, 1), held)
    own = (weights[..., None] * jnp.transpose(positions, (1, 0, 2))[None]).sum(2)

    # A lost joint moves as the nearest joint has that is known now, and was seen when the lost one last was.
    order = _nearness(layout)
    witnesses = (jnp.matmul(held, jnp.where(confidence > 0, 1.0, 0.0)) > 0) & jnp.transpose(known, (0, 2, 1))
    carriers = _least(jnp.where(witnesses, order[None], _FAR))
    then = jnp.stack([(jnp.matmul(held, positions[..., axis]) * carriers).sum(2) for axis in range(3)], -1)
    carried = jnp.where(known, own, own + jnp.matmul(carriers, own) - then)
    stand_ins = _least(jnp.where(confidence.max(0)[None] > 0, order, _FAR))  # for a joint that is never seen
    return (stand_ins[None, :, :, None] * carried[:, None]).sum(2)


def _least(ranks: Float[Array, "*rows joints"]) -> Float[Array, "*rows joints"]:
    return jnp.where((ranks == ranks.min(-1, keepdims=True)) & (ranks < _FAR), 1.0, 0.0)


def _nearness(layout: Layout) -> Float[np.ndarray, "joints joints"]:
    """For each joint, the rank of every joint by its distance along the bones."""
    joints = range(len(layout.joints))
    orders = [[joint, *(other for other, _ in layout.outwards_from([joint]))] for joint in joints]
    return np.argsort(orders).astype(np.float32)
