"""Finding the classes that need a cue: those that look alike, and that pace, direction, lean or rhythm tells apart."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.sparse.csgraph import connected_components

from skeljax import devices
from skeljax.data.activity import trimmed
from skeljax.data.batches import encode_labels
from skeljax.data.dataset import Dataset
from skeljax.models.cues import CUES, FRAMES, Cues, measure
from skeljax.preprocess import anatomy

LEAST_CLIPS, MOST_CLIPS = 3, 48  # of each class, to judge by
ALIKE = 0.15  # two classes look alike if this share of their clips lie nearer to a clip of the other
LEAST_GAP = 1.5  # between two classes' means, in standard deviations
BEYOND_CHANCE = 4  # and in standard errors
WORTH = 0.75  # the least product of that gap and that share: the less alike two classes look, the clearer a cue must be
RHYTHM_DISCOUNT = 0.5  # it has a hundred measures, so chance favours it; and it needs a high frame rate

_log = logging.getLogger(__name__)

Labels = Int[np.ndarray, " clips"]
Table = Float[np.ndarray, "clips measures"]


class Need(NamedTuple):
    """Two classes that a cue tells apart, and which of the cue's measures do."""

    first: int
    second: int
    cue: str
    measures: Bool[np.ndarray, " measures"]


def fit_cues(dataset: Dataset, classes: Sequence[str]) -> Cues | None:
    """The discriminant for those of the training clips' classes that need one, or None if none does."""
    dataset = trimmed(_some_of_each(dataset, classes), bodies=1)
    labels = encode_labels(dataset, classes)
    confusions = _confusions(dataset, labels, len(classes)) if len(dataset) else np.zeros((0, 0))
    alike = np.argwhere(np.triu(confusions >= ALIKE, 1)).tolist()
    if not alike:
        return None
    tables = _measured(dataset)
    needs = [need for a, b in alike if (need := _need(tables, labels, a, b, confusions[a, b]))]
    if not needs:
        return None
    for cue in dict.fromkeys(need.cue for need in needs):
        pairs = [f"{classes[need.first]!r} from {classes[need.second]!r}" for need in needs if need.cue == cue]
        more = f", and {len(pairs) - 3} more pairs" if len(pairs) > 3 else ""
        _log.info("%s is used to tell %s%s.", cue.capitalize(), ", ".join(pairs[:3]), more)
    names = [cue for cue in CUES if cue in {need.cue for need in needs}]
    return _discriminant(Cues(dataset.layout, len(classes), names), tables, labels, needs)


def _some_of_each(dataset: Dataset, classes: Sequence[str]) -> Dataset:
    labels, rng = encode_labels(dataset, classes), np.random.default_rng(0)
    members = (rng.permutation(np.flatnonzero(labels == label))[:MOST_CLIPS] for label in range(len(classes)))
    return dataset.subset([clip for clips in members if len(clips) >= LEAST_CLIPS for clip in clips])


def _confusions(dataset: Dataset, labels: Labels, classes: int) -> Float[np.ndarray, "classes classes"]:
    """For two classes, the share of their clips whose nearest form, among other people's, is of the other class."""
    forms = _forms(dataset)
    squares = (forms**2).sum(1)
    distances, subjects = squares[:, None] + squares - 2 * forms @ forms.T, dataset.column("subject")
    people = np.unique(subjects, return_inverse=True)[1]
    same = (people[:, None] == people) & (subjects != "") & (people.max() > 0)
    distances += (distances.max() + 1) * (same + np.eye(len(labels), dtype=np.float32) * 2)
    nearest = np.stack([distances[:, labels == label].min(1, initial=np.inf) for label in range(classes)], 1)
    wrong, shares = nearest <= nearest[np.arange(len(labels)), labels, None], np.zeros((classes, classes))
    np.add.at(shares, labels, wrong / np.bincount(labels)[labels, None])
    return (shares + shares.T) / 2


def _forms(dataset: Dataset) -> Float[np.ndarray, "clips values"]:
    """A rough likeness of what the streams show: the mean pose, the movement about it, and how much there is."""
    layout, clips = dataset.layout, dataset.sample(np.arange(len(dataset)), 32, 1)
    frames = np.arange(32) * clips.length[:, None] // 32
    joints = clips.joints[np.arange(len(frames))[:, None], frames, 0]
    joints = joints.reshape(len(joints), 8, 4, -1, 3).mean(2)
    joints = joints - joints.mean((1, 2), keepdims=True)
    joints /= (joints - joints.mean(2, keepdims=True)).std((1, 2, 3), keepdims=True) + 1e-9
    amounts = np.log(np.linalg.norm(joints.std(1), axis=-1) + 0.05)
    if layout.dimensions == 3 and anatomy.sides(layout):  # heading and tilt are taken out, which distances imitate
        landmarks = joints[:, :, None, anatomy.landmarks(layout)]
        joints = np.linalg.norm(joints[:, :, :, None] - (landmarks + landmarks.mean(1, keepdims=True)) / 2, axis=-1)
    pose = joints.mean(1, keepdims=True)
    movement = (joints - pose) / ((joints - pose).std((1, 2, 3), keepdims=True) + 0.1)
    return np.hstack([part.reshape(len(part), -1) / part[0].size ** 0.5 for part in (2 * pose, movement, amounts)])


def _measured(dataset: Dataset) -> dict[str, Table]:
    def gather(rows: Int[np.ndarray, " rows"]) -> object:
        return dataset.sample(rows, FRAMES, 1, closely=True)

    cues = jax.vmap(lambda _, clip: measure(clip, dataset.layout, list(CUES)), (None, 0))
    tables = devices.map_rows(cues, (), gather, len(dataset), devices.make_mesh(jax.local_devices()[:1], 64), 64)
    return {cue: table.astype(float) for cue, table in zip(CUES, tables, strict=True)}


def _need(tables: dict[str, Table], labels: Labels, first: int, second: int, confusion: float) -> Need | None:
    """The cue that parts two classes best, if it does so clearly enough."""
    gaps = {}
    for cue, table in tables.items():
        ones, others = table[labels == first], table[labels == second]
        spread = np.sqrt((ones.var(0, ddof=1) + others.var(0, ddof=1)) / 2 + 1)
        gaps[cue] = np.abs(ones.mean(0) - others.mean(0)) / spread * (RHYTHM_DISCOUNT if cue == "rhythm" else 1)
    cue = max(gaps, key=lambda cue: gaps[cue].max())
    gap, error = gaps[cue].max(), np.sqrt(1 / np.sum(labels == first) + 1 / np.sum(labels == second))
    if gap < max(LEAST_GAP, BEYOND_CHANCE * error, WORTH / confusion):
        return None
    return Need(first, second, cue, gaps[cue] >= max(0.6 * gap, np.sort(gaps[cue])[-4:][0]))


def _discriminant(cues: Cues, tables: dict[str, Table], labels: Labels, needs: list[Need]) -> Cues:
    """Each class is a normal distribution in its group's measures, with the covariance that the group shares."""
    table, kernel, bias = (
        np.hstack([tables[cue] for cue in cues.names]),
        np.zeros(cues.kernel.shape),
        np.zeros(cues.bias.shape),
    )
    linked = np.zeros(cues.together.shape, bool)
    linked[[need.first for need in needs], [need.second for need in needs]] = True
    groups = connected_components(linked, directed=False)[1]
    for group in {groups[need.first] for need in needs}:
        used = {cue: np.zeros(tables[cue].shape[1], bool) for cue in cues.names}
        for need in needs:
            used[need.cue] |= need.measures & (groups[need.first] == group)
        columns, members = np.concatenate(list(used.values())), np.flatnonzero(groups == group)
        values = [table[labels == member][:, columns] for member in members]
        means, offsets = np.array([rows.mean(0) for rows in values]), np.vstack([r - r.mean(0) for r in values])
        covariance = offsets.T @ offsets / (len(offsets) - len(members)) + np.eye(columns.sum()) / 2
        weights = np.linalg.solve(covariance, (means - means.mean(0)).T)
        kernel[np.ix_(columns, members)] = weights
        bias[members] = -np.sum((means + means.mean(0)).T * weights, 0) / 2
    cues.kernel.set_value(np.float32(kernel))
    cues.bias.set_value(np.float32(bias))
    cues.together.set_value(np.float32(groups[:, None] == groups))
    return cues
