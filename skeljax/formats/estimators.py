"""The JSON of pose estimators: OpenPose, AlphaPose, MMPose, Azure Kinect's tracker, and Kinetics-skeleton."""

import dataclasses
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from jaxtyping import Float, Shaped

from skeljax.errors import SkeljaxError, naming
from skeljax.formats.clock import to_seconds
from skeljax.formats.corpora import KINETICS_IMAGE
from skeljax.formats.frames import body_ids, into_frames, numbered_places
from skeljax.formats.handle import Handle
from skeljax.formats.keypoints import HAND_JOINTS, flat_layout, lifted_layout, with_hands
from skeljax.formats.named import from_named_joints
from skeljax.formats.options import ReadOptions
from skeljax.formats.values import from_array, numeric
from skeljax.names import natural
from skeljax.skeleton import ClipInfo, builtin_layouts
from skeljax.skeleton.clip import DEFAULT_FPS
from skeljax.skeleton.recording import Recording

Entry = dict[str, Any]

_OPENPOSE_HANDS = ("hand_left_keypoints_2d", "hand_right_keypoints_2d")


def estimator_of(document: Any) -> Callable[[Any, Handle], Recording] | None:
    """The function that reads a document, if one of the estimators wrote it."""
    first = _first(document)
    if _is_openpose(document) or _is_openpose(first):
        return lambda frames, handle: from_openpose(frames if isinstance(frames, list) else [frames], handle)
    if _has(first, "image_id", "keypoints"):
        return _alphapose
    if _has(document, "instance_info") or _has(first, "frame_id", "instances"):
        return _mmpose
    if _has(document, "frames", "k4abt_sdk_version") or _has(document, "frames", "joint_names", "bone_list"):
        return _azure
    return _kinetics if _has(document, "data") and _has(_first(document["data"]), "frame_index", "skeleton") else None


def from_openpose(frames: list[Entry], handle: Handle, numbers: Sequence[int] | None = None) -> Recording:
    """A recording of OpenPose's documents, one for each frame, and those frames' `numbers` from 0.

    The hands are read with the body, and the face is left out.
    """
    groups = [[person for person in frame["people"] if _openpose_body(person)] for frame in frames]
    people = _everyone(groups)
    poses = numeric([_openpose_body(person) for person in people]).reshape(len(people), -1, 3)
    layout = flat_layout(poses.shape[1], handle)
    if any(person.get(hand) for person in people for hand in _OPENPOSE_HANDS):
        absent = [0] * 3 * HAND_JOINTS
        hands = numeric([[person.get(hand) or absent for hand in _OPENPOSE_HANDS] for person in people])
        poses, layout = np.concatenate([poses, hands.reshape(len(people), -1, 3)], 1), with_hands(layout)
    places = _Places.of(groups, numbers, 0, handle.options)
    ids = [_first(person.get("person_id")) for person in people]
    recording = from_array(places.deal(poses), layout, places.fps, _plain(handle.options))
    return dataclasses.replace(recording, ids=places.ids(ids), read_as="OpenPose JSON: x, y and confidence")


@dataclasses.dataclass(frozen=True)
class _Places:
    """How many bodies each frame has, counting the frames that a file leaves out."""

    counts: list[int]
    fps: float

    @classmethod
    def of(
        cls, groups: list[list[Entry]], numbers: Sequence[int] | None, first: int, options: ReadOptions
    ) -> "_Places":
        places, stride = numbered_places(range(len(groups)) if numbers is None else numbers, first)
        counts = np.bincount(places, list(map(len, groups))).astype(int)
        return cls(counts.tolist(), (options.fps or DEFAULT_FPS) / stride)

    def deal(self, poses: Float[np.ndarray, "bodies joints values"]) -> Float[np.ndarray, "frames slots joints values"]:
        return into_frames(poses, self.counts, np.nan)

    def ids(self, stated: list[Any]) -> Shaped[np.ndarray, "frames slots"] | None:
        """Where nobody is tracked, the tools write -1, a list, or one number for everyone."""
        stated = [each if isinstance(each, int | float) and each >= 0 else None for each in stated]
        ids = body_ids(stated) if len(set(stated)) > 1 else None
        return None if ids is None else into_frames(ids, self.counts, 0)


def _alphapose(entries: list[Entry], handle: Handle) -> Recording:
    """An entry for each person in each image. The images of a video are `0.jpg`, `1.jpg` and so on."""
    by_image: dict[str, list[Entry]] = {}
    for entry in entries:
        by_image.setdefault(str(entry["image_id"]), []).append(entry)
    matches = [re.fullmatch(r"(\D*)(\d{1,18})(\.\w+)?", image) for image in by_image]
    if len({match and (match[1], match[3]) for match in matches}) == 1 and matches[0]:
        numbered = sorted((int(match[2]), match[0]) for match in matches if match)
    else:
        numbered = list(enumerate(sorted(by_image, key=natural)))
    groups = [by_image[image] for _, image in numbered]
    places = _Places.of(groups, [number for number, _ in numbered], 0, handle.options)
    people = _everyone(groups)
    poses = _values_of(people, "keypoints").reshape(len(people), -1, 3)
    recording = from_array(places.deal(poses), flat_layout(poses.shape[1], handle), places.fps, _plain(handle.options))
    ids = places.ids([person.get("idx") for person in people])
    return dataclasses.replace(recording, ids=ids, read_as="AlphaPose JSON: x, y and score")


def _mmpose(document: Any, handle: Handle) -> Recording:
    """Its demos name the joints and count frames from 1. Its inferencer does neither."""
    named = document if isinstance(document, dict) else {"instance_info": document}
    frames = named["instance_info"]
    frames = frames if _has(_first(frames), "instances") else [{"frame_id": 0, "instances": frames}]  # an image
    frames = sorted(frames, key=lambda frame: int(frame["frame_id"]))
    groups = [frame["instances"] for frame in frames]
    people = _everyone(groups)
    points = _values_of(people, "keypoints")
    points = points.reshape(len(people), -1, points.shape[-1])
    if is_flat := points.shape[-1] == 2:  # in 3D the scores are all 1, or the 2D detector's, for other joints
        scores = _values_of(people, "keypoint_scores")
        points = np.concatenate([points, scores.reshape(len(people), -1, 1)], -1)
    elif not _bends_knees_forward(points):
        points[..., 0] *= -1  # MMPose exchanges two axes and negates two, which mirrors the person
    places = _Places.of(
        groups, [int(frame["frame_id"]) for frame in frames], isinstance(document, dict), handle.options
    )
    values = places.deal(points)
    names = list(named.get("meta_info", {}).get("keypoint_id2name", {}).values())
    if len(names) == points.shape[1]:
        channels, up = ("xyc", None) if is_flat else ("xyz", "z")
        recording = from_named_joints(names, values, channels, handle.options, fps=places.fps, up=up)
    else:
        layout = flat_layout(points.shape[1], handle) if is_flat else lifted_layout(points.shape[1], handle)
        recording = from_array(values, layout, places.fps, _plain(handle.options))
    ids = places.ids([person.get("track_id") for person in people])
    return dataclasses.replace(recording, ids=ids, read_as=f"MMPose JSON: {'x, y and score' if is_flat else 'z up'}")


def _bends_knees_forward(points: Float[np.ndarray, "bodies joints 3"]) -> bool:
    """Whether Human3.6M's joints are plainly no mirror image, as when a script has turned them back already."""
    if points.shape[1] != 17:
        return False
    forward = np.cross(points[:, 8] - points[:, 0], points[:, 1] - points[:, 4])  # up, crossed with to the right
    bend = points[:, [2, 5]].sum(1) - points[:, [1, 3, 4, 6]].sum(1) / 2
    return bool(np.mean((forward * bend).sum(1) > 0) > 0.9)


def _azure(document: Entry, handle: Handle) -> Recording:
    """What the body tracking SDK's offline processor writes: millimetres, with y down."""
    frames = document["frames"]
    groups = [frame.get("bodies") or [] for frame in frames]
    people = _everyone(groups)
    counts = list(map(len, groups))
    values = into_frames(_values_of(people, "joint_positions"), counts, np.nan)
    if values.shape[2] == len(builtin_layouts()["azure_kinect"].joints):
        recording = from_array(values, "azure_kinect", handle.options.fps)
    else:
        recording = from_named_joints(document["joint_names"], values, "xyz", handle.options, up="-y", unit=0.001)
    ids = body_ids([person.get("body_id") for person in people])
    return dataclasses.replace(
        recording,
        ids=None if ids is None else into_frames(ids, counts, 0),
        times=to_seconds([frame.get("timestamp_usec") for frame in frames], unit="us"),
        read_as="Azure Kinect JSON: joint_positions, body_id and timestamp_usec",
    )


def _kinetics(document: Entry, handle: Handle) -> Recording:
    """OpenPose's 18 joints in fractions of the image, with their scores apart."""
    frames = sorted(document["data"], key=lambda frame: int(frame["frame_index"]))
    groups = [frame["skeleton"] for frame in frames]
    people = _everyone(groups)
    points = _values_of(people, "pose").reshape(len(people), -1, 2)
    scores = _values_of(people, "score")
    places = _Places.of(groups, [int(frame["frame_index"]) for frame in frames], 1, handle.options)
    options = ReadOptions(image_size=handle.options.image_size or KINETICS_IMAGE)
    values = places.deal(np.concatenate([points, scores[..., None]], -1))
    recording = from_array(values, flat_layout(points.shape[1], handle), places.fps, options)
    info = ClipInfo(label=str(document.get("label", document.get("label_index", ""))).strip())
    return dataclasses.replace(recording, info=info, read_as="Kinetics-skeleton JSON: pose and score")


def _everyone(groups: list[list[Entry]]) -> list[Entry]:
    if not any(groups):
        raise SkeljaxError("no frame has a person in it")
    return [person for group in groups for person in group]


def _values_of(people: list[Entry], key: str) -> np.ndarray:
    """What each person has under `key`, as one array. A fault says whose it is."""
    try:
        return numeric([person[key] for person in people])
    except SkeljaxError:
        for number, person in enumerate(people, 1):
            with naming(f"{key} number {number} in the file"):
                numeric([people[0][key], person[key]])
        raise


def _plain(options: ReadOptions) -> ReadOptions:
    """Of the options only the image's size bears on the values, for a tool that was told to write fractions."""
    return ReadOptions(image_size=options.image_size)


def _is_openpose(document: Any) -> bool:
    people = document["people"] if _has(document, "people") else None
    return people == [] or _has(_first(people), "pose_keypoints_2d") or _has(_first(people), "pose_keypoints")


def _openpose_body(person: Entry) -> list[float]:
    return person.get("pose_keypoints_2d") or person.get("pose_keypoints") or []  # the second before version 1.3


def _first(items: Any) -> Any:
    return items[0] if isinstance(items, list) and items else None


def _has(entry: Any, *keys: str) -> bool:
    return isinstance(entry, dict) and all(key in entry for key in keys)
