"""Writing the skeletons of videos as files."""

import contextlib
import shutil
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from skeljax.errors import SkeljaxError, Skipped
from skeljax.files import check_replaceable, whole_file
from skeljax.formats.files import Files
from skeljax.formats.options import ReadOptions
from skeljax.formats.video import VIDEO_SUFFIXES, check_poses, estimate_videos
from skeljax.names import folded
from skeljax.options import from_keywords
from skeljax.sources.catalogue import list_sources
from skeljax.sources.manifest import Entry
from skeljax.sources.opening import Sources, as_paths


class Written(NamedTuple):
    """What `poses` did."""

    files: list[Path]
    skipped: list[Skipped]


def poses(sources: Sources, out: str | Path, **options: Any) -> Written:
    """Writes an `.npz` of poses for each video, under the video's own relative name.

    Args:
        sources: Videos, or folders, zips and manifests that hold some.
        out: The folder to write into. Only files that skeljax wrote are replaced.
        **options: The reading flags, such as `max_people` and `pose_model`.

    Returns:
        The files written, and the videos that were skipped, each with the reason.
    """
    (reading,) = from_keywords(options, ReadOptions)
    with Files() as files:
        catalogue = list_sources(as_paths(sources), reading, files, all_videos=True)
        entries = [entry for entry in catalogue.entries if entry.name not in catalogue.exclusions]
        videos = list({entry.file: entry for entry in entries if entry.file.suffix in VIDEO_SUFFIXES}.values())
        if not videos:
            raise SkeljaxError(
                f"{catalogue.sources[0]}: holds no videos; their files end in {', '.join(VIDEO_SUFFIXES)}"
            )
        targets = [Path(out, name) for name in _output_names(videos)]
        for target in targets:
            check_replaceable(target, ".npz")
        written = Written([], list(catalogue.skipped))
        with contextlib.closing(estimate_videos([video.file for video in videos], files, reading)) as results:
            for video, target, cached in zip(videos, targets, results, strict=True):
                _deliver(cached, video.name, target, written)
    return written


def _deliver(cached: Path | SkeljaxError, name: str, target: Path, written: Written) -> None:
    try:
        if isinstance(cached, SkeljaxError):
            raise cached
        check_poses(cached, name)
    except SkeljaxError as error:
        written.skipped.append(Skipped(name, str(error)))
        return
    with whole_file(target) as draft:
        shutil.copyfile(cached, draft)
    written.files.append(target)


def _output_names(videos: list[Entry]) -> list[str]:
    """`a.mp4` gives `a.npz`, or `a.mp4.npz` beside an `a.mov`. No name leads out of the output folder."""
    parts = [PurePosixPath(video.name.replace(":", "/")).parts for video in videos]
    names = ["/".join(part for part in name if part.strip("/.")) for name in parts]
    stems = Counter(folded(name.rpartition(".")[0]) for name in names)
    outputs: dict[str, Entry] = {}
    chosen = []
    for video, name in zip(videos, names, strict=True):
        stem = name.rpartition(".")[0]
        chosen.append(f"{stem if stems[folded(stem)] == 1 else name}.npz")
        if (other := outputs.setdefault(name.casefold(), video)) is not video:
            raise SkeljaxError(
                f"{other.file.path} and {video.file.path} would both be {chosen[-1]}; give a folder that holds both"
            )
    return chosen
