"""Videos, which are read as the poses that are estimated in them."""

import dataclasses
import functools
import logging
from collections.abc import Generator, Sequence
from pathlib import Path

import numpy as np
from jaxtyping import Float

from skeljax.errors import SkeljaxError, readable
from skeljax.files import printable
from skeljax.formats.files import File, Files
from skeljax.formats.handle import Handle
from skeljax.formats.options import ReadOptions
from skeljax.formats.values import from_array
from skeljax.skeleton.recording import Recording
from skeljax.video import LAYOUT, require_extra

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm")
MAX_VIDEO_BYTES = 2**40  # a video is never in memory whole: its frames and their size are what is limited

logger = logging.getLogger(__name__)


def parse_video(handle: Handle) -> Recording:
    """The people in a video, with a frame for each of its frames. Their poses come from the cache if they are there.

    Of the options only `pose_model` and `max_people` count, since a video states its own size and clock.
    """
    (path,) = estimate_videos([handle.file], handle.files, handle.options)
    if isinstance(path, SkeljaxError):
        raise path
    check_poses(path, handle.file.path)
    with readable(f"file of poses, {path}"), np.load(path) as poses:
        values = np.concatenate([poses["joints"], poses["confidence"][..., None]], -1)
        return as_recording(values, poses["times"], poses["image_size"].tolist())


def estimate_videos(
    videos: Sequence[File], files: Files, options: ReadOptions
) -> Generator[Path | SkeljaxError, None, None]:
    """Estimates many videos side by side. Gives each one's file of poses in the cache, or what is wrong with it.

    A missing extra or missing weights are raised, since they are no fault of any one video.
    """
    if videos:
        require_extra()
        from skeljax.video.caching import Source, cached_poses

        sources = [Source(functools.partial(files.open, video), video.size) for video in videos]
        yield from cached_poses(sources, options.pose_model, options.max_people)


def check_poses(path: Path, name: str) -> float:
    """The share of frames with a person in a file of poses. Refuses a video of no one, and tells of any damage."""
    with readable(f"file of poses, {path}"), np.load(path) as poses:
        share, damage = float(poses["share"]), str(poses["damage"])
        if not share:
            raise SkeljaxError(f"no person was found in its {len(poses['times']):,} frames")
    if damage:
        logger.warning("%s: %s", printable(name), damage)
    return share


def as_recording(
    values: Float[np.ndarray, "frames bodies 33 4"], times: Float[np.ndarray, " frames"], size: Sequence[int]
) -> Recording:
    """A recording of estimated poses.

    Args:
        values: x, y and depth in fractions of the picture, and the confidence. Zeros are no one.
        times: In seconds.
        size: The picture's width and height.
    """
    fps = 1 / float(np.median(np.diff(times))) if len(times) > 1 else None
    recording = from_array(values, LAYOUT, fps, ReadOptions(image_size="{}x{}".format(*size)))
    return dataclasses.replace(recording, times=times, read_as="video: poses estimated by BlazePose")
