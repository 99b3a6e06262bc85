"""Frames of people as JSON gives them, in a file or on a live stream."""

import dataclasses
import functools
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from jaxtyping import Float, Shaped

from skeljax.errors import SkeljaxError
from skeljax.formats.clock import stamp_numbers, time_key
from skeljax.formats.options import DEFAULT_OPTIONS, ReadOptions
from skeljax.formats.values import from_array, numeric, require_layout
from skeljax.limits import check_shape
from skeljax.skeleton import Layout
from skeljax.skeleton.recording import Recording

_EXAMPLE = '{"time": 0.5, "bodies": [{"id": 1, "joints": [[x, y, z], ...]}]}'
_LONGEST_STRIDE = 30  # of a tool that looks at every so many frames
_LATEST_START = 10_000  # a larger first number does not count from the video's start
_OTHER_JOINTS = ("keypoints", "landmarks", "pose_landmarks")
_CONFIDENCES = ("confidence", "visibility", "score", "conf", "c", "v")


def from_frames(
    frames: Sequence[Any] | Mapping[str, Any], layout: Layout | None, options: ReadOptions = DEFAULT_OPTIONS
) -> Recording:
    """Frames that may differ in their number of bodies, as a recording.

    Args:
        frames: A list of frames, or one that is an object. A frame is an object with `bodies` and perhaps a time, a
            list of bodies, or one body. A body is an object with `joints` and perhaps an `id` and a `confidence` for
            each joint, or just its joints. A joint is a list in the layout's units and order, an object with `x`,
            `y` and perhaps `z` and a confidence, or None.
        layout: Which joints these are.
        options: The rate, the image's size and the key of the time.

    Returns:
        A recording with at least one slot. Its `times` are the frames' own stamps, in whatever unit and order they
        have, and NaN where one has none. Its `ids` are whole numbers if all are, None if no body has one, and
        otherwise objects.

    >>> from skeljax import load_layout
    >>> frame = {"time": 40, "bodies": [{"id": "ann", "joints": [None] + [[5, 6, 0.9]] * 16}]}
    >>> recording = from_frames(frame, load_layout("coco"))
    >>> recording.joints[0, 0, :2, 0].tolist(), recording.ids.tolist(), recording.times.tolist()
    ([nan, -5.0], [['ann']], [40.0])
    """
    frames = [frames] if isinstance(frames, Mapping) else frames
    groups = [_bodies(frame) for frame in frames]
    bodies = [body for group in groups for body in group]
    counts = [len(group) for group in groups]
    layout = require_layout(layout, *(len(body["joints"]) for body in bodies[:1]))
    check_shape(len(frames), max(counts, default=1), len(layout.joints))
    poses, confidence = _poses(bodies, layout)
    confidence = None if confidence is None else into_frames(confidence, counts, np.nan)
    recording = from_array(into_frames(poses, counts, np.nan), layout, options=options, confidence=confidence)
    ids = body_ids([body.get("id") for body in bodies])
    return dataclasses.replace(
        recording,
        ids=None if ids is None else into_frames(ids, counts, 0),
        times=_stamps(frames, options),
        read_as="JSON: a list of bodies for each frame",
    )


def stamps_of(frames: Sequence[Any], options: ReadOptions = DEFAULT_OPTIONS) -> tuple[str, list[Any]]:
    """The key of the frames' time, which may name its unit, and what each frame has there. Both are empty for none.

    >>> stamps_of([{"timestamp_ms": 40, "bodies": []}, {"bodies": []}])
    ('timestamp_ms', [40, None])
    """
    keys = (_time_key(tuple(frame), options.time_column) for frame in frames if isinstance(frame, Mapping))
    key = next(filter(None, keys), "")
    return key, [frame.get(key) if isinstance(frame, Mapping) else None for frame in frames] if key else []


def into_frames(
    items: Shaped[np.ndarray, "bodies *shape"], counts: Sequence[int], empty: float
) -> Shaped[np.ndarray, "frames slots *shape"]:
    """Deals `items` out to frames that take `counts` of them each, in order. Slots that are left hold `empty`.

    >>> into_frames(np.array([7, 8, 9]), [1, 0, 2], 0).tolist()
    [[7, 0], [0, 0], [8, 9]]
    """
    slots = max(max(counts, default=0), 1)
    shape = (len(counts), slots, *items.shape[1:])
    if len(items) == len(counts) * slots:
        return items.reshape(shape)
    check_shape(*shape[:3])
    frames = np.full(shape, empty, items.dtype)
    frames[np.arange(slots) < np.array(counts)[:, None]] = items
    return frames


def numbered_places(numbers: Sequence[int], first: int) -> tuple[list[int], int]:
    """Where frames with these rising numbers lie in a recording, and how many of the video's frames each stands for.

    A number that is left out is a frame with no one, and a tool counts from `first`. Numbers that are too far apart
    for that, such as times, only give the order.

    >>> numbered_places([2, 3, 5], first=1), numbered_places([0, 5, 10, 20], first=0)
    (([1, 2, 4], 1), ([0, 1, 2, 4], 5))
    """
    steps = np.diff(np.array(numbers, np.int64))
    if len(steps) > 1 and steps.min() > _LONGEST_STRIDE:
        return list(range(len(numbers))), 1
    stride = max(int(np.gcd.reduce(steps)), 1) if len(steps) > 2 else 1
    start = min(first, numbers[0]) if len(steps) and numbers[0] < _LATEST_START else numbers[0]
    check_shape((numbers[-1] - start) // stride + 1)
    return [(number - start) // stride for number in numbers], stride


def body_ids(ids: list[Hashable]) -> Shaped[np.ndarray, " bodies"] | None:
    """Ids as an array: of whole numbers if all are, else of objects. None if no body has an id."""
    if all(type(each) is int and abs(each) < 2**63 for each in ids):
        return np.array(ids, np.int64) if ids else None
    ids = [int(each) if isinstance(each, float) and each.is_integer() else each for each in ids]
    if not all(isinstance(each, str | int | np.integer | None) for each in ids):
        raise SkeljaxError("a body's id must be text or a whole number")
    return np.array(ids, object) if ids.count(None) < len(ids) else None


@functools.lru_cache(maxsize=256)
def _time_key(keys: tuple[str, ...], stated: str | None) -> str | None:
    if stated == "none":
        return None
    return stated if stated in keys else time_key(map(str, keys))


def _bodies(frame: Any) -> list[Mapping[str, Any]]:
    bodies = frame.get("bodies", [frame]) if isinstance(frame, Mapping) else frame
    if bodies is None:
        return []
    if not isinstance(bodies, list | tuple | np.ndarray):
        raise SkeljaxError(f"a frame must be like {_EXAMPLE}")
    if _is_joint(next((item for item in bodies if item is not None), None)):
        bodies = [bodies]
    bodies = [_with_joints(body) for body in bodies]
    if not all(isinstance(body.get("joints", ""), list | tuple | np.ndarray | None) for body in bodies):
        raise SkeljaxError(f"a frame must be like {_EXAMPLE}")
    return [body for body in bodies if body["joints"] is not None and len(body["joints"])]


def _with_joints(body: Any) -> Mapping[str, Any]:
    if not isinstance(body, Mapping):
        return {"joints": body}
    key = "joints" if "joints" in body else next((key for key in _OTHER_JOINTS if key in body), "joints")
    return body if key == "joints" else {**body, "joints": body[key]}


def _is_joint(item: Any) -> bool:
    if isinstance(item, Mapping):
        return "x" in item
    return isinstance(item, list | tuple | np.ndarray) and any(isinstance(v, int | float | np.number) for v in item)


def _poses(
    bodies: list[Mapping[str, Any]], layout: Layout
) -> tuple[Float[np.ndarray, "bodies joints values"], Float[np.ndarray, "bodies joints"] | None]:
    """Each joint's values, and the confidence if that is given apart from them."""
    if not bodies:
        return np.empty((0, len(layout.joints), len(layout.channels))), None
    joints = [body["joints"] for body in bodies]
    try:
        poses, confidence = numeric(joints), None
    except SkeljaxError:
        poses, confidence = _irregular_poses(joints, layout)
    if poses.ndim == 2 and np.isnan(poses).all():  # every joint is null
        poses = np.full((*poses.shape, len(layout.channels)), np.nan)
    if poses.ndim != 3:
        raise SkeljaxError(f"a frame must be like {_EXAMPLE}")
    if any(isinstance(body.get("confidence"), list | np.ndarray) for body in bodies):
        unknown = [None] * poses.shape[1]
        confidence = numeric([body.get("confidence", unknown) for body in bodies])
    return poses, confidence


def _irregular_poses(
    bodies: list[Any], layout: Layout
) -> tuple[Float[np.ndarray, "bodies ..."], Float[np.ndarray, "bodies joints"] | None]:
    """Joints that are objects, or of which some are null."""
    example = next((joint for body in bodies for joint in body if joint is not None), None)
    if not isinstance(example, Mapping):
        null = [None] * np.size(np.array(example, object))
        return numeric([[null if joint is None else joint for joint in body] for body in bodies]), None
    axes = layout.channels.replace("c", "")
    if absent := [axis for axis in axes if axis not in example]:
        raise SkeljaxError(f"a joint has no {absent[0]}, which layout {layout.name} needs; check --layout")
    sure = next((key for key in _CONFIDENCES if key in example), None)
    keys = [*axes, sure]
    try:
        rows = [[joint.get(key) for key in keys] if joint else [None] * len(keys) for body in bodies for joint in body]
    except AttributeError:
        raise SkeljaxError("some joints are objects and others are not") from None
    if len(set(map(len, bodies))) > 1:
        raise SkeljaxError("the bodies differ in their number of joints")
    values = numeric(rows).reshape(len(bodies), -1, len(keys))
    poses = values[..., [keys.index(channel) if channel in axes else -1 for channel in layout.channels.rstrip("c")]]
    is_unused = "c" not in layout.channels and not (values[..., -1] > 0).any()  # MediaPipe's hands have visibility 0
    return poses, None if sure is None or is_unused else values[..., -1]


def _stamps(frames: Sequence[Any], options: ReadOptions) -> Float[np.ndarray, " frames"] | None:
    stamps = stamps_of(frames, options)[1]
    return None if stamps.count(None) == len(stamps) else stamp_numbers(stamps)[0]
