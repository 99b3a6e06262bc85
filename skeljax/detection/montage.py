"""A detector's training sequences: pieces of footage spliced at random, so that no order of actions can be learnt."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from skeljax.cleaning.casting import MOVING
from skeljax.data.dataset import Dataset
from skeljax.data.packing import EXTENT
from skeljax.detection.footage import UNKNOWN, Action, Footage
from skeljax.detection.timing import FARTHEST, FRAME_RATE, HOP
from skeljax.errors import SkeljaxError

MOMENTS = 96  # in a sequence
FRAMES = 2 * MOMENTS
PACE = 1.45  # a piece is played up to this many times faster or slower
AT_AN_ACTION = 0.6  # the share of the pieces that are drawn around an action, and not from anywhere
ECHO, WANDER = 0.3, 0.25  # of a made-up pause: its most share of a clip's movement, and its drift in body sizes
CUT_OFF = 0.25  # the share of the sequences whose person comes late, and of those whose person is lost

Joints = Float[np.ndarray, "frames bodies joints 3"]


class Scenes(NamedTuple):
    """A training sequence or, with leading axes, a batch of them."""

    joints: Float[np.ndarray, "*batch frames bodies joints 3"]
    present: Bool[np.ndarray, "*batch frames bodies"]
    labels: Int[np.ndarray, "*batch moments"]  # the count of classes for nothing, or UNKNOWN
    reaches: Float[np.ndarray, "*batch moments 2"]  # seconds since the action began, and until it ends
    mirrored: Bool[np.ndarray, "*batch"] = np.array(False)


class _Piece(NamedTuple):
    joints: Joints  # the partner is NaN where there is none
    actions: list[Action]  # in seconds as it is played


class Montage:
    """Draws sequences from footage.

    Args:
        dataset: Holds the footage's frames.
        footage: What may be used.
        classes: How many classes of action there are.
        bodies: 2 if any class takes two people, else 1.
    """

    def __init__(self, dataset: Dataset, footage: Sequence[Footage], classes: int, bodies: int) -> None:
        self.dataset, self.classes, self.bodies = dataset, classes, bodies
        self._actions = [(part, action) for part in footage for action in part.actions if action.label != UNKNOWN]
        if not self._actions:
            raise SkeljaxError("a training side has no action for the detector to learn; spread them over the folds")
        labels = np.array([action.label for _, action in self._actions])
        self._by_rarity = np.cumsum(np.bincount(labels)[labels] ** -0.5)
        self._recorded = [part for part in footage if not part.is_trimmed]
        self._by_length = np.cumsum([part.seconds for part in self._recorded])

    def draw(self, rng: np.random.Generator) -> Scenes:
        """One sequence of `FRAMES` frames, in units of the size of its first pose."""
        joints, actions = self._splice(rng, FRAMES)
        present = np.ones(joints.shape[:2], bool)
        if self.bodies == 2:
            actions = self._add_stranger(rng, joints, present, actions)
        if rng.random() < CUT_OFF:
            first = rng.integers(1, FRAMES // 2)
            joints[:first], present[:first] = joints[first], False
            actions = [_seen_from(action, first / FRAME_RATE) for action in actions if action.end > first / FRAME_RATE]
        if rng.random() < CUT_OFF:
            last = self._moment_of_loss(rng, actions)
            joints[last:], present[last:] = joints[last - 1], False
            actions = [_seen_until(action, last / FRAME_RATE) for action in actions if action.start < last / FRAME_RATE]
        return Scenes(joints, present, *self._targets(actions))

    def _splice(self, rng: np.random.Generator, frames: int) -> _Piece:
        pieces, actions = list[Joints](), list[Action]()
        filled, chance_of_pause = 0, 0.0 if self._recorded else 0.6
        while filled < frames:
            if rng.random() < chance_of_pause:
                piece, chance_of_pause = self._pause(rng), 0.4
            else:
                piece, is_trimmed = self._excerpt(rng, is_first=not pieces)
                chance_of_pause = 0.8 * is_trimmed  # the other trimmed clips follow each other with no pause
            joints = _standardised(piece.joints)
            pieces.append(_continuing(pieces[-1][-1], joints, rng) if pieces else joints)
            shift = filled / FRAME_RATE
            actions += [action._replace(start=action.start + shift, end=action.end + shift) for action in piece.actions]
            filled += len(joints)
        return _Piece(np.concatenate(pieces)[:frames], actions)

    def _excerpt(self, rng: np.random.Generator, is_first: bool) -> tuple[_Piece, bool]:
        """A stretch of footage that cuts no action, unless it opens the sequence; and whether it is a trimmed clip."""
        partner = -1
        if not self._recorded or rng.random() < AT_AN_ACTION:
            part, action = self._actions[_draw(rng, self._by_rarity)]
            start, end, partner = action.start - rng.uniform(0, 3), action.end + rng.uniform(0, 2.5), action.partner
        else:
            part = self._recorded[_draw(rng, self._by_length)]
            start = rng.uniform(-1, part.seconds - 1)
            end = start + rng.uniform(2, 6)
        for action in part.actions:
            end = action.end if action.start < end < action.end else end
        for action in reversed(part.actions):
            start = action.start if action.start < start < action.end else start
        if is_first:  # or no sequence would show how a long action ends
            start += max(end - start - MOMENTS * HOP / PACE, 0) * rng.random()
        return self._play(part, max(start, 0), min(end, part.seconds), partner, rng), part.is_trimmed

    def _pause(self, rng: np.random.Generator) -> _Piece:
        """What lies between trimmed clips: real footage where there is some, else a made-up fidget.

        That is a clip's first pose, with a faint echo of another clip's movement, wandering and turning slowly.
        """
        if self._recorded and rng.random() < 0.7:
            return self._excerpt(rng, is_first=False)[0]
        (first, _), (second, _) = (self._actions[_draw(rng, self._by_rarity)] for _ in range(2))
        pose = _standardised(self._play(first, 0, 0, -1, rng).joints)
        echo = _standardised(self._play(second, 0, second.seconds, -1, rng).joints)[:: rng.choice([1, -1])]
        echo = echo[: rng.integers(8, 60)]
        joints = pose + (echo - echo[0]) * np.float32(rng.uniform(0, ECHO))
        waves = np.sin(np.arange(len(joints))[:, None] * rng.uniform(0.03, 0.25, 6) + rng.uniform(0, 7, 6))
        path, turn = np.split((waves - waves[0]) * rng.normal(0, rng.choice([0.01, WANDER]), 6), 2, axis=1)
        if self.dataset.layout.dimensions == 2:
            path[:, 2] = turn[:, :2] = 0
        joints += path[:, None, None] + np.cross(turn[:, None, None] / 2, joints)
        return _Piece(joints, [])

    def _play(self, part: Footage, start: float, end: float, partner: int, rng: np.random.Generator) -> _Piece:
        pace, extent = PACE ** rng.uniform(-1, 1), part.extent._replace(partner=partner)
        frames = min(max(round((end - start) / pace * FRAME_RATE), 1), FRAMES)
        places = ((start + (np.arange(frames) + 0.5) * pace / FRAME_RATE) * extent.fps).clip(0, extent.frames - 1)
        sides = np.array([np.floor(places), np.ceil(places)], int)
        read = self.dataset.frames_at(np.array(extent, EXTENT), sides.ravel(), self.bodies)
        read.joints[~read.present] = np.nan
        before, after = read.joints[:frames], read.joints[frames:]
        joints = before + (after - before) * (places % 1).astype(np.float32)[:, None, None, None]
        actions = [
            Action(
                (action.start - start) / pace,
                (action.end - start) / pace,
                action.label if action.partner in (-1, partner) else UNKNOWN,  # it is with someone who is not shown
                action.partner,
            )
            for action in part.actions
            if action.start < end and action.end > start
        ]
        return _Piece(joints, actions)

    def _add_stranger(
        self, rng: np.random.Generator, joints: Joints, present: Bool[np.ndarray, "frames 2"], actions: list[Action]
    ) -> list[Action]:
        """Puts no one, or someone who takes no part, wherever there is no partner, and at times in their place."""
        if rng.random() < 0.25:
            joints[:, 1], actions = np.nan, [action for action in actions if action.partner < 0]
        actions = [action for action in actions if rng.random() > 0.25 or not _freeze_one(rng, joints, action)]
        alone = np.isnan(joints[:, 1, 0, 0])
        stranger = self._splice(rng, FRAMES).joints[:, 0]
        angle, depth = rng.uniform(0, 2 * np.pi), self.dataset.layout.dimensions == 3
        away = rng.uniform(0.3, 1.5) * np.array([np.cos(angle), 0, np.sin(angle) * depth], np.float32)
        stranger += joints[:, 0].mean((0, 1)) - stranger.mean((0, 1)) + away
        present[alone, 1] = rng.random() < 0.7
        joints[alone, 1] = stranger[alone]
        return actions

    @staticmethod
    def _moment_of_loss(rng: np.random.Generator, actions: list[Action]) -> int:
        """People are most often lost as an action ends, as when they fall out of view."""
        late = [action for action in actions if MOMENTS * HOP / 2 < action.end < MOMENTS * HOP]
        if not late or rng.random() < 0.5:
            return int(rng.integers(FRAMES // 2 + 1, FRAMES))
        action = late[rng.integers(len(late))]
        seconds = action.start + (action.end - action.start) * rng.uniform(0.5, 1.3)
        return int(np.clip(seconds * FRAME_RATE, FRAMES // 2 + 1, FRAMES - 1))

    def _targets(self, actions: list[Action]) -> tuple[Int[np.ndarray, " moments"], Float[np.ndarray, "moments 2"]]:
        times = (np.arange(MOMENTS) + 0.5) * HOP
        labels, reaches = np.full(MOMENTS, self.classes, np.int32), np.ones((MOMENTS, 2), np.float32)
        for action in sorted(actions, key=lambda action: action.start - action.end):  # the shorter wins an overlap
            inside = slice(*times.searchsorted([action.start, action.end]))
            labels[inside] = action.label
            reaches[inside, 0], reaches[inside, 1] = times[inside] - action.start, action.end - times[inside]
        return labels, reaches.clip(0, FARTHEST)


def _draw(rng: np.random.Generator, cumulative: Float[np.ndarray, " choices"]) -> int:
    return int(cumulative.searchsorted(rng.random() * cumulative[-1]))


def _extent(pose: Float[np.ndarray, "joints 3"]) -> float:
    return float(np.linalg.norm(pose.max(0) - pose.min(0))) or 1.0


def _standardised(joints: Joints) -> Joints:
    return (joints - joints[0, 0].mean(0)) / np.float32(max(_extent(joints[0, 0]), _extent(joints[-1, 0])))


def _continuing(last: Float[np.ndarray, "bodies joints 3"], joints: Joints, rng: np.random.Generator) -> Joints:
    """A piece moved to where the one before ended, and eased out of that one's last pose."""
    joints = joints + last[0].mean(0)
    difference = last[0] - joints[0, 0]
    # The further apart the poses, the longer it takes: rising from the floor in a blink would look like an action.
    frames = rng.uniform(3, 8) + 60 * np.abs(difference).mean()
    fade = np.cos(np.minimum(np.arange(1, len(joints) + 1) / frames, 1) * np.pi / 2) ** 2
    joints[:, 0] += difference * fade.astype(np.float32)[:, None, None]
    return joints


def _freeze_one(rng: np.random.Generator, joints: Joints, action: Action) -> bool:
    """Keeps one of two people still throughout their action, if they move in it; and says whether it did."""
    poses = joints[max(round(action.start * FRAME_RATE), 0) : round(action.end * FRAME_RATE), rng.integers(2)]
    if action.partner < 0 or not len(poses) or not np.linalg.norm(poses.std(0), axis=-1).max() > 2 * MOVING:
        return False
    poses[:] = poses[0]
    return True


def _seen_from(action: Action, seconds: float) -> Action:
    return action._replace(label=UNKNOWN) if action.start < seconds else action


def _seen_until(action: Action, seconds: float) -> Action:
    return action._replace(label=UNKNOWN) if seconds < action.start + 0.45 * (action.end - action.start) else action
