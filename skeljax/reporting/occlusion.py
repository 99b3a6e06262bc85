"""Which limbs and which moments decide a clip's class: those whose removal costs the class the most of its odds.

A limb is removed by holding its bones as they usually lie in the data, and a moment by easing the whole body into that
pose and out again. What is left is still a body in one piece, which zeros would not be. Only the model's answers are
used, so this serves any network.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from skeljax.data.packing import ClipArrays
from skeljax.reporting.limbs import limbs
from skeljax.skeleton import Layout

MOMENTS = 5
TRAVEL = "travel"  # of the whole body, which is removed like a limb

# The logits of so many clips, which the function gives by their indices.
Model = Callable[[Callable[[np.ndarray], ClipArrays], int], Float[np.ndarray, "clips classes"]]


class Losses(NamedTuple):
    """The fall in the logarithm of a class's odds when something is removed from each of some clips.

    Attributes:
        parts: (clips, bodies, parts), in the order of `part_names`.
        moments: (clips, MOMENTS), for equal spans of time.
    """

    parts: np.ndarray
    moments: np.ndarray


def part_names(layout: Layout) -> list[str]:
    """What is removed from each body in turn: each limb, and then its travel."""
    return [*limbs(layout), TRAVEL]


def usual_pose(joints: Float[np.ndarray, "clips frames joints 3"]) -> Float[np.ndarray, "joints 3"]:
    """The median pose of these clips, once each has been turned and scaled to match the others."""
    poses = joints - joints.mean(2, keepdims=True)
    means = poses.mean(1)
    usual = means[np.argsort(np.square(means).sum((1, 2)))[len(means) // 2]]
    for _ in range(2):
        usual = np.median(poses @ _matching(means, usual)[:, None], axis=(0, 1))
    return usual


def occlude(
    model: Model,
    clips: ClipArrays,
    labels: Int[np.ndarray, " clips"],
    usual: Float[np.ndarray, "joints 3"],
    layout: Layout,
) -> Losses:
    """Removes each part of each body, and each moment, from each clip in turn.

    Args:
        model: Gives the logits of the changed clips.
        clips: A batch, as the model takes it.
        labels: The class to follow in each clip.
        usual: From `usual_pose`.
        layout: The clips' joints.
    """
    count, _, bodies, _, _ = clips.joints.shape
    changes, ways = _changes(clips, usual, layout), _ways(layout, bodies)
    spans = np.concatenate([np.ones((count, len(ways) - MOMENTS, clips.times.shape[1]), np.float32), _spans(clips)], 1)
    # Removing a part of a partner who is not there changes nothing, so the model is spared those.
    tried = clips.present.any(1) @ ways.any(-1).T
    tried[:, 0] = True
    clip_of, way_of = np.nonzero(tried)

    def changed(rows: Int[np.ndarray, " rows"]) -> ClipArrays:
        clip, way = clip_of[rows], way_of[rows]
        batch = ClipArrays(*(values[clip] for values in clips))
        shifts = _shifts(changes[clip], ways[way], spans[clip, way], layout)
        return batch._replace(joints=batch.joints + shifts)

    odds = np.zeros(tried.shape)
    odds[tried] = _log_odds(model(changed, len(clip_of)), labels[clip_of])
    losses = np.where(tried, odds[:, :1] - odds, 0)[:, 1:]
    return Losses(losses[:, :-MOMENTS].reshape(count, bodies, -1), losses[:, -MOMENTS:])


def _matching(
    poses: Float[np.ndarray, "... joints 3"], goals: Float[np.ndarray, "... joints 3"]
) -> Float[np.ndarray, "... 3 3"]:
    """The turn that lays centred poses best onto centred goals (Kabsch's method), times the ratio of their sizes."""
    left, _, right = np.linalg.svd(poses.swapaxes(-1, -2) @ goals)
    left[..., -1] *= np.sign(np.linalg.det(left @ right))[..., None]  # a turn, and no mirror image
    sizes = [np.linalg.norm(points, axis=(-2, -1), keepdims=True) for points in (poses, goals)]
    return left @ right * (sizes[1] / np.maximum(sizes[0], 1e-12))


def _changes(
    clips: ClipArrays, usual: Float[np.ndarray, "joints 3"], layout: Layout
) -> Float[np.ndarray, "clips frames bodies joints 3"]:
    """What turns each bone into the usual one. The root has no bone, and gets what undoes the body's last step."""
    weights = (np.arange(clips.times.shape[1]) < clips.length[:, None])[..., None] & clips.present
    weights = (weights / np.maximum(weights.sum(1, keepdims=True), 1)).astype(np.float32)
    means = np.einsum("cfb,cfbjx->cbjx", weights, clips.joints)
    rest = usual @ _matching(usual - usual.mean(0), means - means.mean(2, keepdims=True))
    offsets = rest[:, None] - clips.joints
    changes = offsets - offsets[..., layout.parents, :]
    path = np.median(clips.joints - means[:, None], axis=3)  # the median, so that one moving limb is no travel
    changes[..., layout.root, :] = -np.diff(path, axis=1, prepend=path[:, :1])
    return changes


def _ways(layout: Layout, bodies: int) -> np.ndarray:
    """(ways, bodies, joints): what each way removes: nothing, each part of each body, and all for each moment."""
    parts = np.array([np.isin(range(len(layout.joints)), part) for part in (*limbs(layout).values(), [layout.root])])
    of_bodies = (np.eye(bodies, dtype=bool)[:, None, :, None] & parts[None, :, None]).reshape(
        -1, bodies, parts.shape[1]
    )
    return np.concatenate([np.zeros_like(of_bodies[:1]), of_bodies, np.ones((MOMENTS, *of_bodies.shape[1:]), bool)])


def _spans(clips: ClipArrays) -> Float[np.ndarray, "clips moments frames"]:
    """How much of each frame is removed with each moment: all of its own span, and less and less beyond it."""
    elapsed = clips.times - clips.times[:, :1]
    progress = MOMENTS * elapsed / np.maximum(elapsed[:, -1:], 1e-6)
    distances = np.abs(progress[:, None] - np.arange(0.5, MOMENTS, dtype=np.float32)[:, None])
    return np.clip(2 - 2 * distances, 0, 1)


def _shifts(
    changes: Float[np.ndarray, "rows frames bodies joints 3"], removed: np.ndarray, spans: np.ndarray, layout: Layout
) -> Float[np.ndarray, "rows frames bodies joints 3"]:
    """How far each joint moves: the root by the steps undone so far, and any other by the changes that lead to it."""
    shifts = np.moveaxis(changes, (1, 3), (-1, 0)).copy()  # long rows of frames are the quickest to add
    shifts *= np.moveaxis(removed, 2, 0)[..., None, None] * spans[:, None, None]
    shifts[layout.root] = shifts[layout.root].cumsum(-1)
    for joint, parent in layout.outwards_from([layout.root]):
        shifts[joint] += shifts[parent]
    return np.moveaxis(shifts, (-1, 0), (1, 3))


def _log_odds(
    logits: Float[np.ndarray, "rows classes"], labels: Int[np.ndarray, " rows"]
) -> Float[np.ndarray, " rows"]:
    """Unlike a probability, these still fall where the model stays all but certain."""
    own = np.arange(logits.shape[1]) == labels[:, None]
    others = np.where(own, -np.inf, logits)
    best = others.max(1)
    return logits[own] - best - np.log(np.exp(others - best[:, None]).sum(1))
