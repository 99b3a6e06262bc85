"""Videos among the other files of a source."""

import logging

from skeljax import video
from skeljax.formats.files import File
from skeljax.formats.options import ReadOptions
from skeljax.formats.video import VIDEO_SUFFIXES

logger = logging.getLogger(__name__)


def is_video(file: File) -> bool:
    """Whether the file's name ends like a video's."""
    return file.suffix in VIDEO_SUFFIXES


def bytes_to_read(file: File) -> int:
    """The file's size or, for a video, about that of its poses."""
    return file.size // 50 if is_video(file) else file.size


def without_companion_videos(found: list[File], options: ReadOptions) -> list[File]:
    """The files of a folder, less the videos that only show what other files hold as skeletons.

    That is one with such a file of the same name beside it, or all of them in a data set of another sensor's files.
    """
    videos = [file for file in found if is_video(file)]
    skeletons = [file for file in found if not is_video(file)]
    if not videos or not skeletons:
        return found
    from_estimator = options.layout == video.LAYOUT or (
        options.layout is None and all(file.suffix == ".npz" for file in skeletons)
    )
    if from_estimator or 2 * len(skeletons) < len(videos):
        stems = {file.path.rpartition(".")[0] for file in skeletons}
        skeletons += [file for file in videos if stems.isdisjoint((file.path, file.path.rpartition(".")[0]))]
    if passed_over := len(found) - len(skeletons):
        logger.info("%d videos are not read, since skeleton files lie beside them and are used instead", passed_over)
    return sorted(skeletons, key=lambda file: file.path)


def estimator_stamp(options: ReadOptions) -> tuple[int, str]:
    """What changes when the same video would give other poses."""
    video.require_extra()
    from skeljax.video.weights import load_weights

    return video.REVISION, load_weights(options.pose_model).digest
