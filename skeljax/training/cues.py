"""Finding the classes that need a cue: those that look alike, and that pace, direction, lean or rhythm tells apart."""

import functools
import logging
from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist, squareform

from skeljax import devices
from skeljax.compiling import Tuning
from skeljax.data.activity import trimmed
from skeljax.data.batches import encode_labels
from skeljax.data.dataset import Dataset
from skeljax.models.cues import CUES, FRAMES, Cues, measure
from skeljax.preprocess import anatomy
from skeljax.skeleton import Layout

LEAST_CLIPS, MOST_CLIPS = 3, 48  # of each class, to judge by
ALIKE = 0.08  # two classes look alike if their rough forms mislead for this share of their clips
LEAST_GAP = 1.5  # between two classes' means, in standard deviations
BEYOND_CHANCE = 4  # and in standard errors
WORTH = 0.75  # the least product of that gap and that share: the less alike two classes look, the clearer a cue must be
FOLDS = 7  # the most groups of people that are held out in turn
SEVERAL = 3  # a measure that parts so many pairs clearly is believed sooner for the others
# Rhythm has hundreds of measures, so chance favours it, and it needs a high frame rate. So it is the last resort.
RHYTHM_DISCOUNT = (0.25, 0.35), (0.4, 0.85)  # two confusions, and what its gaps count for at each
CLEAR_GAP = 3  # where another cue has this, rhythm is not tried
BATCH = 64
FEW_CLIPS = 1500  # measuring no more than these does not repay the compiler's optimisations

_log = logging.getLogger(__name__)

Labels = Int[np.ndarray, " clips"]
Table = Float[np.ndarray, "clips measures"]
Gaps = dict[str, Float[np.ndarray, " _measures"]]  # by cue: between two classes' means, in standard deviations


class Pair(NamedTuple):
    """Two classes that look alike."""

    first: int
    second: int
    confusion: float
    gaps: Gaps
    error: float  # the standard error of a gap


class Need(NamedTuple):
    """Two classes that a cue tells apart, and which of the cue's measures do."""

    first: int
    second: int
    cue: str
    measures: Bool[np.ndarray, " measures"]


def fit_cues(dataset: Dataset, classes: Sequence[str]) -> Cues | None:
    """The discriminant for those of the training clips' classes that need one, or None if none does."""
    dataset = _some_of_each(dataset, classes)
    labels = encode_labels(dataset, classes)
    if len(set(labels)) < 2:
        return None
    # A margin in seconds is a larger share of a quick action, so pace would show in the form.
    forms, subjects = _forms(trimmed(dataset, 1, least=0)), dataset.column("subject")
    closest = np.argwhere(np.triu(_closest(forms, labels, len(classes)), 1)).tolist()
    alike = [(a, b, share) for a, b in closest if (share := _confusion(forms, labels, subjects, a, b)) >= ALIKE]
    if not alike:
        return None
    tables = _measured(trimmed(dataset, 1))
    needs = _needs([_compared(tables, labels, *pair) for pair in alike])
    if not needs:
        return None
    names = [cue for cue in CUES if cue in {need.cue for need in needs}]
    for cue in names:
        pairs = [f"{classes[need.first]!r} from {classes[need.second]!r}" for need in needs if need.cue == cue]
        more = f", and {len(pairs) - 3} more pairs" if len(pairs) > 3 else ""
        _log.info("%s is used to tell %s%s.", cue.capitalize(), ", ".join(pairs[:3]), more)
    return _discriminant(Cues(dataset.layout, len(classes), names), tables, labels, needs)


def _some_of_each(dataset: Dataset, classes: Sequence[str]) -> Dataset:
    labels, rng = encode_labels(dataset, classes), np.random.default_rng(0)
    members = (rng.permutation(np.flatnonzero(labels == label))[:MOST_CLIPS] for label in range(len(classes)))
    return dataset.subset([clip for clips in members if len(clips) >= LEAST_CLIPS for clip in clips])


def _confusion(forms: Table, labels: Labels, subjects: np.ndarray, first: int, second: int) -> float:
    """The share of two classes' clips that ridge regression on other people's forms gets wrong."""
    chosen = np.isin(labels, (first, second))
    forms, is_second = forms[chosen], labels[chosen] == second
    people = np.unique(subjects[chosen], return_inverse=True)[1]
    folds, wrong = (people if people.any() else np.arange(len(people))) % FOLDS, 0
    for fold in np.unique(folds):
        known = folds != fold
        centred = forms - forms[known].mean(0)
        kernel = centred @ centred[known].T
        ridge = (0.1 * kernel[known].diagonal().mean() + 1e-9) * np.eye(known.sum())
        scores = kernel[~known] @ np.linalg.solve(kernel[known] + ridge, is_second[known] - is_second[known].mean())
        wrong += np.sum((scores > 0) != is_second[~known])
    return wrong / len(folds)


def _closest(forms: Table, labels: Labels, classes: int) -> Bool[np.ndarray, "classes classes"]:
    """The pairs whose mean forms differ by chance alone, or are about the nearest. This keeps groups small."""
    present, closest = np.unique(labels), np.zeros((classes, classes), bool)
    members = [forms[labels == label] for label in present]
    squares = squareform(pdist([rows.mean(0) for rows in members], "sqeuclidean")) + np.diag([np.inf] * len(present))
    by_chance, least = np.array([rows.var(0, ddof=1).sum() / len(rows) for rows in members]), squares.min(1)
    closest[np.ix_(present, present)] = squares <= np.maximum(
        by_chance[:, None] + by_chance, 1.5 * np.minimum(least[:, None], least)
    )
    return closest


def _forms(dataset: Dataset) -> Table:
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

    mesh = devices.make_mesh(jax.local_devices(), BATCH)
    tuning = Tuning.BRIEF if len(dataset) <= FEW_CLIPS else Tuning.SMALL_KERNELS
    tables = devices.map_rows(_measurer(dataset.layout), (), gather, len(dataset), mesh, BATCH, tuning)
    return {cue: table.astype(float) for cue, table in zip(CUES, tables, strict=True)}


@functools.lru_cache(maxsize=4)
def _measurer(layout: Layout) -> devices.Apply:
    """One function for a layout, so that folds and seeds compile it once."""
    return jax.vmap(lambda _, clip: measure(clip, layout, list(CUES)), (None, 0))


def _compared(tables: dict[str, Table], labels: Labels, first: int, second: int, confusion: float) -> Pair:
    gaps = {}
    for cue, table in tables.items():
        ones, others = table[labels == first], table[labels == second]
        spread = np.sqrt((ones.var(0, ddof=1) + others.var(0, ddof=1)) / 2 + 1)
        gaps[cue] = np.abs(ones.mean(0) - others.mean(0)) / spread
    others_suffice = max(gap.max() for cue, gap in gaps.items() if cue != "rhythm") >= CLEAR_GAP
    gaps["rhythm"] *= 0 if others_suffice else np.interp(confusion, *RHYTHM_DISCOUNT)
    return Pair(first, second, confusion, gaps, np.sqrt(1 / np.sum(labels == first) + 1 / np.sum(labels == second)))


def _needs(pairs: list[Pair]) -> list[Need]:
    """The clear cases, and then the fainter ones in measures that several clear cases have singled out."""
    clear = [_need(pair, pair.gaps, strictness=1) for pair in pairs]
    common = {cue: sum(need.measures for need in clear if need and need.cue == cue) >= SEVERAL for cue in CUES}
    needs = (
        need or _need(pair, {cue: pair.gaps[cue] * common[cue] for cue in CUES}, strictness=0.3)
        for pair, need in zip(pairs, clear, strict=True)
    )
    return [need for need in needs if need]


def _need(pair: Pair, gaps: Gaps, strictness: float) -> Need | None:
    """The cue that parts two classes best, if it does so clearly enough, with up to four of its measures."""
    cue = max(gaps, key=lambda cue: gaps[cue].max())
    gap = gaps[cue].max()
    if gap < strictness * max(LEAST_GAP, BEYOND_CHANCE * pair.error, WORTH / pair.confusion):
        return None
    return Need(pair.first, pair.second, cue, gaps[cue] >= max(0.6 * gap, np.sort(gaps[cue])[-4:][0]))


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
