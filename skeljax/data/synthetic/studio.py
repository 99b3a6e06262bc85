"""People perform the actions, each in their own way, before noisy cameras."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from skeljax.data.synthetic.actions import ACTIONS, SCRIPTS, Pose
from skeljax.data.synthetic.body import LAYOUT, REST, Build, Y, pose, random_build, rotation
from skeljax.errors import SkeljaxError

FPS = 30
CAMERA_ANGLES = {1: 45.0, 2: 0.0, 3: -45.0}
_CAMERA_HEIGHT, _CAMERA_DISTANCE = 0.9, 3.2
_IS_ANGLE = np.array([control != "lift" for control in REST])
# Metres of jitter: a Kinect is least sure of hands and feet, and of depth.
_JITTER = np.outer(
    [0.008 if name.endswith(("hand", "tip", "thumb", "foot")) else 0.003 for name in LAYOUT.joints], (1, 1, 1.5)
)

_Keys = list[tuple[float, Float[np.ndarray, " controls"]]]


class _Person:
    """A subject's build, pace and posture, which depend on their number alone."""

    def __init__(self, subject: int) -> None:
        rng = np.random.default_rng(subject)
        self.build: Build = random_build(rng)
        self.pace = rng.uniform(0.8, 1.25)
        self.vigour = rng.uniform(0.92, 1.08, len(REST))
        self.rest = np.array([*REST.values()]) + rng.normal(0, 1.5, len(REST)) * _IS_ANGLE

    def interpret(self, keys: Sequence[tuple[float, Pose]], rng: np.random.Generator) -> _Keys:
        """Key poses as this person does them on one occasion."""
        vigour, pace = self.vigour * rng.normal(1, 0.03, len(REST)), self.pace * rng.uniform(0.9, 1.1)
        moves = np.array([[key.get(name, rest) - rest for name, rest in REST.items()] for _, key in keys])
        seconds = np.array([seconds for seconds, _ in keys]) * rng.uniform(0.9, 1.1, len(keys)) / pace
        return list(zip(seconds, self.rest + vigour * moves, strict=True))

    def move(self, keys: _Keys, frames: int, rng: np.random.Generator) -> Float[np.ndarray, "frames 25 3"]:
        """Eases from rest through the key poses and holds the last, swaying a little throughout."""
        times = np.cumsum([0, *(seconds for seconds, _ in keys)])
        poses = np.array([self.rest, *(key for _, key in keys)])
        now = np.arange(frames) / FPS
        progress = np.interp(now, times, np.arange(len(times)))
        before = np.minimum(progress.astype(int), len(keys) - 1)
        eased = np.sin((progress - before) * np.pi / 2)[:, None] ** 2
        hertz, phase = rng.uniform(0.1, 0.4, len(REST)), rng.random(len(REST))
        sway = 0.8 * np.sin(2 * np.pi * (now[:, None] * hertz + phase)) * _IS_ANGLE
        controls = poses[before] + eased * (poses[before + 1] - poses[before]) + sway
        return pose(dict(zip(REST, controls.T, strict=True)), self.build)


def perform(
    action: int, subject: int, take: int = 1, camera: int = 1, *, seed: int = 0
) -> Float[np.ndarray, "frames bodies 25 3"]:
    """One performance, in metres at 30 frames a second.

    Args:
        action: NTU's number for it: 1 drink water, 6 pickup, 7 throw, 8 sitting down, 10 clapping, 23 hand waving,
            24 kicking something, 27 jump up, 43 falling or 58 handshaking. `ACTIONS` maps these to their names.
        subject: Any whole number. Each subject has their own build, pace and posture.
        take: Another number gives another performance by the same subject.
        camera: 1, 2 or 3, which see it from 45, 0 and -45 degrees.
        seed: Varies all the performances.

    Returns:
        (frames, bodies, 25, 3), in the layout `kinect_v2`.
    """
    if action not in SCRIPTS or camera not in CAMERA_ANGLES:
        raise SkeljaxError(f"no synthetic action {action} on camera {camera}; use {[*ACTIONS]} and {[*CAMERA_ANGLES]}")
    rng = np.random.default_rng([seed, action, subject, take])
    person = _Person(subject)
    keys = person.interpret([(rng.uniform(0.05, 0.25), {}), *SCRIPTS[action].keys], rng)
    frames = _frames(keys) + int(rng.integers(2, 8))
    bodies = [person.move(keys, frames, rng)]
    if SCRIPTS[action].people == 2:
        partner = _Person(subject + 1).move(keys, frames, rng)
        bodies = [
            (body + np.array([0, 0, 0.55])) @ rotation(Y, turn) for body, turn in ((bodies[0], 90), (partner, -90))
        ]
    return _film(np.stack(bodies, axis=1), camera, rng)


def long_recording(
    actions: Sequence[int], subject: int, *, seed: int = 0
) -> tuple[Float[np.ndarray, "frames 1 25 3"], list[tuple[int, int, str]]]:
    """One person doing these actions in turn, seen by camera 2, and (start, end, name) for each, in frames.

    Between two actions the person stands for two to four seconds, after getting up where that is needed.
    """
    if unfit := [action for action in actions if action not in SCRIPTS or SCRIPTS[action].people > 1]:
        raise SkeljaxError(f"action {unfit[0]} is not a synthetic action of one person; see ACTIONS")
    rng = np.random.default_rng([seed, subject, *actions])
    person = _Person(subject)
    keys, segments = [(rng.uniform(2, 4), person.rest)], []
    for action in actions:
        start, script = _frames(keys), SCRIPTS[action].keys
        keys += person.interpret(script, rng)
        segments.append((start, _frames(keys), ACTIONS[action]))
        if script[-1][1]:
            keys.append((2.5, person.rest))
        keys.append((rng.uniform(2, 4), person.rest))
    return _film(person.move(keys, _frames(keys), rng)[:, None], 2, rng), segments


def _frames(keys: _Keys) -> int:
    return round(FPS * sum(seconds for seconds, _ in keys))


def _film(
    joints: Float[np.ndarray, "frames bodies 25 3"], camera: int, rng: np.random.Generator
) -> Float[np.ndarray, "frames bodies 25 3"]:
    """The performers take a place and a heading, which all cameras share; the noise is each camera's own."""
    staged = joints @ rotation(Y, rng.uniform(-12, 12)) + rng.uniform(-0.3, 0.3, 3) * (1, 0, 1)
    seen = staged @ rotation(Y, CAMERA_ANGLES[camera]) + (0, -_CAMERA_HEIGHT, _CAMERA_DISTANCE)
    noise = rng.spawn(camera)[-1].standard_normal(seen.shape) * _JITTER
    return (seen + noise).astype(np.float32)
