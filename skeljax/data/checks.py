"""What looks wrong in a data set: people upside down, the wrong layout, jumps, and how much was filled in."""

import numpy as np
from jaxtyping import Bool, Float

from skeljax.cleaning.measures import boxes, is_whole_body
from skeljax.data.dataset import Dataset
from skeljax.errors import SkeljaxError
from skeljax.skeleton import Clip, Layout, builtin_layouts
from skeljax.skeleton.layout import FROM_FILE

# The right layout has a misfit of 1.1 to 1.5 on the public sets, and a wrong one of as many joints 2.3 or more.
FITS, CONTRADICTED = 1.65, 2.0
STRETCHING = 0.25  # of their length: bones change by less than this on the public sets, even in 2D
JUMP = 0.4  # body sizes: no joint moves so far from one frame to the next at 30 frames a second or more
INVERTED = -0.7  # the cosine between the trunk and the vertical
_FEW_CLIPS, _MANY_CLIPS, _FRAMES = 16, 512, 8  # how many are looked at
_TURN_OVER = 'if y points the other way in the files, give --layout a file in which "scale" negates x and y'


def findings(dataset: Dataset) -> list[str]:
    """A plain sentence on each thing that looks wrong, judged on up to 512 clips from across the data."""
    some = _some(dataset, _MANY_CLIPS)
    clips, said = list(some), [_wrong_layout(dataset)[0]]

    def count(which: Bool[np.ndarray, " clips"]) -> str:
        looked_at = " looked at" if len(some) < len(dataset) else ""
        return f"{which.sum():,} of {len(some):,} clips{looked_at}, such as {some.infos[int(which.argmax())].name},"

    if (inverted := upside_down(some)).any():
        said.append(f"In {count(inverted)} the person is upside down throughout; {_TURN_OVER}.")
    if (jumps := np.array(list(map(_jumps, clips)))).any():
        said.append(f"In {count(jumps)} a joint jumps from one frame to the next, as when a tracker slips.")
    if (away := some.extents["away"] > 0).any():
        said.append(f"In {count(away)} the actor is away for a time; those frames are not used.")
    filled = np.concatenate([clip.confidence[clip.present[:, 0], 0] == 0 for clip in clips]).mean(0)
    if filled.mean() >= 0.0005:
        worst = dataset.layout.joints[filled.argmax()]
        said.append(f"{filled.mean():.1%} of the positions were filled in, most often {worst} ({filled.max():.0%}).")
    return list(filter(None, said))


def check_layout(dataset: Dataset, *, upright: bool) -> None:
    """Refuses clips whose joints are plainly those of another built-in layout or, with `upright`, all upside down."""
    if not is_whole_body(dataset.layout):
        return
    problem, is_plain = _wrong_layout(dataset)
    if is_plain:
        raise SkeljaxError(problem)
    if upright and upside_down(_some(dataset, _FEW_CLIPS)).all():
        raise SkeljaxError(f"with layout {dataset.layout.name}, the people are upside down; {_TURN_OVER}")


def upside_down(dataset: Dataset) -> Bool[np.ndarray, " clips"]:
    """In which clips the actor's shoulders are below their hips, and those below their knees, in every frame."""
    if not is_whole_body(dataset.layout):
        return np.zeros(len(dataset), bool)
    joints, names = dataset.gather(np.arange(len(dataset)), _FRAMES, 1)[0][:, :, 0], dataset.layout.joints
    pairs = ([f"left_{part}", f"right_{part}"] for part in ("shoulder", "hip", "knee"))
    levels = [joints[:, :, list(map(names.index, pair))].mean(2) for pair in pairs if set(pair) <= set(names)]
    trunk, lowest = levels[0] - levels[1], levels[1] - levels[-1]
    return ((trunk[..., 1] < INVERTED * np.linalg.norm(trunk, axis=-1)) & (lowest[..., 1] <= 0)).all(1)


def is_upright(dataset: Dataset) -> bool:
    """Whether none of up to 512 clips from across the data is upside down."""
    return not upside_down(_some(dataset, _MANY_CLIPS)).any()


def _some(dataset: Dataset, most: int) -> Dataset:
    return dataset if len(dataset) <= most else dataset.subset(np.linspace(0, len(dataset) - 1, most, dtype=int))


def _wrong_layout(dataset: Dataset) -> tuple[str, bool]:
    """What is wrong with the bones, if anything, and whether a built-in layout plainly fits better."""
    layout, some = dataset.layout, _some(dataset, _FEW_CLIPS)
    if not is_whole_body(layout) or layout.name == FROM_FILE:  # a file that names its joints has them right
        return "", False
    clips, body = some.sample(np.arange(len(some)), _FRAMES, 1), _body_joints(layout)
    poses = clips.joints[:, :, 0][(clips.confidence[:, :, 0, body] > 0).mean((1, 2)) > 0.85]  # of a body in view
    if not len(poses) or not _bone_lengths(poses, layout).any():
        return "", False
    misfit = _misfit(poses, layout)
    if misfit > FITS:
        others = [other for other in builtin_layouts().values() if len(other.joints) == len(layout.joints)]
        fitting = [
            f"--layout={other.name}" for other in others if is_whole_body(other) and _misfit(poses, other) <= FITS
        ]
        remedy = f"they fit {' or '.join(fitting)}" if fitting else "check the order of the joints with --animate"
        return (
            f"The bones of layout {layout.name} join joints that lie far apart and change their distance; {remedy}.",
            bool(fitting) and misfit > CONTRADICTED,
        )
    lengths = _bone_lengths(poses, layout)
    change = np.abs(lengths - np.median(lengths, 1, keepdims=True)).sum() / lengths.sum()
    cause = "the layout may be wrong, or the estimator poor"
    return (f"Bones change their length by {change:.0%} within a clip; {cause}." if change > STRETCHING else ""), False


def _misfit(poses: Float[np.ndarray, "clips frames joints 3"], layout: Layout) -> float:
    """The length of the layout's bones over that of the shortest tree through the joints, plus their asymmetry."""
    lengths, names = _bone_lengths(poses, layout).mean(1), [layout.joints[child] for child, _ in _bones(layout)]
    opposites = {name: name.replace("left_", "right_") for name in names if name.startswith("left_")}
    twins = [(names.index(left), names.index(right)) for left, right in opposites.items() if right in names]
    left, right = (lengths[:, list(side)] for side in zip(*twins or [(0, 0)], strict=True))
    asymmetry = np.abs(left - right).sum(1) / np.maximum((left + right).sum(1), 1e-12)
    body = _body_joints(layout)
    distances = np.linalg.norm(poses[:, :, body, None] - poses[:, :, None, body], axis=-1).mean(1)
    return float(np.median(lengths.sum(1) / np.maximum(_shortest_trees(distances), 1e-12) + 2 * asymmetry))


def _shortest_trees(distances: Float[np.ndarray, "clips joints joints"]) -> Float[np.ndarray, " clips"]:
    """Prim's method, on all the clips at once. SciPy's takes longer to import than `predict` takes to run."""
    clips, joined = np.arange(len(distances)), np.arange(distances.shape[1])[None].repeat(len(distances), 0) == 0
    reach, total = distances[:, 0], np.zeros(len(distances))
    for _ in range(distances.shape[1] - 1):
        nearest = np.where(joined, np.inf, reach).argmin(1)
        total += reach[clips, nearest]
        joined[clips, nearest], reach = True, np.minimum(reach, distances[clips, nearest])
    return total


def _bones(layout: Layout) -> list[tuple[int, int]]:
    """Those of the body. Fingers, whose names end in a number, are often unseen and say nothing of the layout."""
    return [bone for bone in layout.bones if not layout.joints[bone[0]][-1].isdigit()]


def _body_joints(layout: Layout) -> list[int]:
    return sorted({joint for bone in _bones(layout) for joint in bone})


def _bone_lengths(poses: Float[np.ndarray, "*poses joints 3"], layout: Layout) -> Float[np.ndarray, "*poses bones"]:
    children, parents = np.array(_bones(layout)).T
    return np.linalg.norm(poses[..., children, :] - poses[..., parents, :], axis=-1)


def _jumps(clip: Clip) -> bool:
    joints, seen = clip.joints[:, 0], clip.confidence[:, 0] > 0
    steps = np.linalg.norm(np.diff(joints, axis=0), axis=-1) * (seen[1:] & seen[:-1])
    allowed = JUMP * max(1, 30 / clip.fps) * (1 if is_whole_body(clip.layout) else 3)  # a hand moves fast for its size
    return bool(steps.max(initial=0) > allowed * np.median(boxes(joints)[1]))
