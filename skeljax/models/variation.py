"""How the multi-stream network's clips are sampled, and varied in training."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from skeljax import preprocess
from skeljax.data.packing import ClipArrays
from skeljax.preprocess import anatomy
from skeljax.preprocess.fusion import once
from skeljax.preprocess.geometry import Joints
from skeljax.preprocess.normalize import normalize_clip, present
from skeljax.preprocess.padding import Length, hold_last
from skeljax.skeleton import Layout

SAMPLES = 16  # the frames that the network sees
FOLLOW = 0.6  # how far frames are chosen by movement rather than by time
MARGIN = 0.06  # left out at each end of a clip: about what training crops on average
LEGLESS = 0.12  # the share of training clips whose legs are out of view
JITTER, JITTER_OF_STEP = 0.04, 0.5  # the most, in body sizes, and as a share of the movement from sample to sample

Samples = Float[Array, "samples bodies joints 3"]
Confidence = Float[Array, "bodies joints"]  # the mean over a clip


def sample(joints: Joints, length: Length, key: PRNGKeyArray | None = None) -> Samples:
    """`SAMPLES` poses, closer together where the clip moves more. A key varies the ends, the pace and the rate."""
    if key is not None:
        return preprocess.random_resample(key, joints, length, count=SAMPLES, follow=FOLLOW)
    even = np.linspace(MARGIN, 1 - MARGIN, SAMPLES, dtype=np.float32)
    return preprocess.resample(joints, length, preprocess.follow_motion(joints, length, even, share=FOLLOW))


def evenly_in_time(clip: ClipArrays, count: int) -> Float[Array, "count bodies joints 3"]:
    """Poses at equal steps of time, from a clip whose frames were chosen `closely`."""
    times = hold_last(jnp.asarray(clip.times), clip.length)
    wanted, steps = times[0] + np.linspace(0, 1, count, dtype=np.float32) * (times[-1] - times[0]), jnp.diff(times)
    passed = jnp.clip((wanted[:, None] - times[None, :-1]) / jnp.where(steps > 0, steps, np.inf)[None], 0, 1)
    return preprocess.resample(clip.joints, clip.length, passed.sum(1) / jnp.maximum(clip.length - 1, 1))


def from_body(poses: Samples, confidence: Confidence, second: bool | Bool[Array, ""]) -> tuple[Samples, Confidence]:
    """The clip with the chosen body first, or with the only one that is there."""
    if poses.shape[1] == 1:
        return poses, confidence
    there = present(poses)
    swap = there[1] & (second | ~there[0])
    swapped = jnp.concatenate([poses[:, 1:], poses[:, :1]], 1), jnp.concatenate([confidence[1:], confidence[:1]])
    return jnp.where(swap, swapped[0], poses), jnp.where(swap, swapped[1], confidence)


def mirrored(poses: Samples, confidence: Confidence, layout: Layout) -> tuple[Samples, Confidence]:
    """The clip as a mirror shows it."""
    return preprocess.mirror(poses, layout), confidence[:, anatomy.opposites(layout)]


def vary(key: PRNGKeyArray, poses: Samples, confidence: Confidence, layout: Layout) -> tuple[Samples, Confidence]:
    """The clip normalised, as another person, tracker and camera might have given it."""
    keys, stand_ins = once(jax.random.split(key, 6)), _without_legs(layout)
    second, legs, stated = once(jax.random.uniform(keys[0], (3,), jnp.float32))

    def in_view(clip: Samples) -> Samples:
        return once(jnp.where(legs < LEGLESS, clip[:, :, stand_ins], clip))

    clip, confidence = from_body(poses, confidence, second < 0.5)
    clip = normalize_clip(in_view(clip), layout)
    clip = once(preprocess.random_rebuild(keys[1], clip, layout, bend=0.12))
    clip = once(preprocess.random_hide_joints(keys[2], clip, layout))
    clip = once(preprocess.random_stretch(keys[3], clip))
    step = jnp.sqrt(jnp.mean(jnp.diff(clip[:, 0], axis=0) ** 2))  # more jitter than this would drown a small movement
    jitter = jnp.minimum(JITTER, JITTER_OF_STEP * step)
    clip = in_view(once(preprocess.random_noise(keys[4], clip, layout, size=jitter)))
    confidence = jnp.where(stated < 0.5, confidence, confidence > 0)  # many sources state none
    confidence *= (legs >= LEGLESS) | (stand_ins == np.arange(len(stand_ins)))
    return once((preprocess.random_rotate(keys[5], clip, **_turns(layout)), confidence))


def _without_legs(layout: Layout) -> Int[np.ndarray, " joints"]:
    """Where cleaning puts each joint if nothing is seen from the knees down: those lie on the hips."""
    places = np.arange(len(layout.joints))
    for knee in anatomy.find(layout, "knee"):
        places[anatomy.chains(layout)[:, knee]] = anatomy.parents(layout)[knee]
    return places


def _turns(layout: Layout) -> dict[str, float]:
    """The limits of `random_rotate`. Trackers misjudge a heading widely; a hand has none, and keeps the camera's."""
    if layout.dimensions == 2:
        return {"yaw": 0.0, "pitch": 0.0}
    return {"yaw": 0.8 if anatomy.sides(layout) else 0.3}
