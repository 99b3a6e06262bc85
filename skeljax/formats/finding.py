"""Which files make one recording: a file alone, a folder with a file for each frame, or an array with its labels."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from skeljax.errors import SkeljaxError
from skeljax.formats.files import File, Files
from skeljax.formats.frame_files import frame_number
from skeljax.formats.labels import LABEL_SUFFIXES, label_names
from skeljax.formats.reader import FRAME_TESTS, SUFFIXES

_HEAD_BYTES = 16 * 2**10
_YOLO_FOLDER = "labels"  # where Ultralytics puts a video's frames
Key = tuple[str, str, str]  # what one clip's files share: their folder, the start of their names, and their suffix


def find_recording(path: str | Path, files: Files) -> File | None:
    """What `Reader` takes for a path, or None.

    That is the file there, or the clip whose frames are all that the folder or the zip there holds. Where several
    clips share a folder, a clip's path is the folder's and the start of its files' names, as in `output/wave`.
    """
    path, file = Path(path), files.find(path)
    if file and file.suffix != ".zip":
        if _key(file) and _are_frames([file], files):
            return file._replace(frames=(file,))
        return _with_labels(file, files.find, files)
    if clip := _only_clip(files.within(path), files):
        wrapper = file and clip.path.rpartition("/")[0] == file.path  # a zip often wraps everything in a folder
        if path in (Path(clip.path), Path(clip.frames[0].path).parent) or wrapper:
            return clip._replace(path=path.as_posix())
    if file or path.is_dir():
        return file
    folder = path.parent.as_posix()
    if folder not in files.clips_in:
        groups, _ = _frame_groups(list(files.within(path.parent, deep=False)), files)
        files.clips_in[folder] = {key[1]: _clip(f"{folder}/{key[1]}", group) for key, group in groups.items()}
    return files.clips_in[folder].get(path.name)


def recordings_among(found: list[File], files: Files) -> list[File]:
    """What `Reader` takes of the files in a folder or a zip, in the order of their paths.

    The files of a clip's frames become one, and so do an array and its labels.
    """
    groups, others = _frame_groups([file for file in found if file.suffix in SUFFIXES], files)
    by_path = {file.path: file for file in others}
    others = [_with_labels(file, by_path.get, files) for file in others]
    labels = {file.labels for file in others}
    return sorted([file for file in others if file not in labels] + _named_clips(groups, others))


def _key(file: File) -> Key | None:
    numbered = frame_number(file.name) if file.suffix in FRAME_TESTS else None
    return (file.path.rpartition("/")[0], numbered[0], file.suffix) if numbered else None


def _frame_groups(found: list[File], files: Files) -> tuple[dict[Key, list[File]], list[File]]:
    """The files of each clip in the order of their frames, and the files that are no frames."""
    alike: dict[Key | None, list[File]] = defaultdict(list)
    for file in found:
        alike[_key(file)].append(file)
    groups = {key: group for key, group in alike.items() if key and _are_frames(group, files)}
    others = [file for key, group in alike.items() if key not in groups for file in group]
    return {key: sorted(group, key=lambda file: frame_number(file.name) or ()) for key, group in groups.items()}, others


def _are_frames(group: list[File], files: Files) -> bool:
    """The first few files tell, so that one damaged frame does not turn the others into clips."""
    for file in [file for file in group if file.size][:2]:
        try:
            if FRAME_TESTS[file.suffix](files.read(file, _HEAD_BYTES)):
                return True
        except SkeljaxError:  # reading the file will say what is wrong
            continue
    return False


def _only_clip(found: Iterable[File], files: Files) -> File | None:
    """It stops at the first file that does not belong, so a large folder is not walked."""
    group: list[File] = []
    for file in (file for file in found if file.suffix in (*SUFFIXES, ".zip")):
        if not _key(file) or (group and _key(file) != _key(group[0])):
            return None
        group.append(file)
        if len(group) == 8 and not _are_frames(group, files):
            return None
    return next(iter(_named_clips(_frame_groups(group, files)[0], [])), None)


def _named_clips(groups: dict[Key, list[File]], others: list[File]) -> list[File]:
    """A clip goes by its folder, unless clips share folders: then each goes by the start of its files' names."""
    if not groups:
        return []
    held = Counter(
        folder
        for path in (*(file.path for file in others), *(f"{key[0]}/" for key in groups))
        for folder in _above(path)
    )
    are_shared = len({folder for folder, _, _ in groups}) < len(groups)
    clips = []
    for (folder, start, _), group in groups.items():
        parent, _, name = folder.rpartition("/")
        if name == _YOLO_FOLDER and group[0].suffix == ".txt" and held[parent] == held[folder] and parent:
            folder = parent
        if held[folder] == 1 and not (are_shared and start):
            clips.append(_clip(folder or ".", group))
        else:
            clips.append(_clip(f"{folder}/{start}".removeprefix("/" * (not folder)) if start else group[0].path, group))
    return clips


def _above(path: str) -> list[str]:
    parts = path.split("/")
    return list({"/".join(parts[:count]) for count in range(len(parts))})


def _clip(path: str, frames: list[File]) -> File:
    stamp = hash(tuple(((frame_number(file.name) or ("", 0))[1], file.stamp) for file in frames))
    return File(path, sum(file.size for file in frames), stamp, frames[0].archive, tuple(frames))


def _with_labels(file: File, find: Callable[[str], File | None], files: Files) -> File:
    """An array's stamp covers its labels, so that a store notices when they change."""
    if file.suffix != ".npy":
        return file
    folder, stem = file.path.removesuffix(file.name), file.name.removesuffix(".gz").rpartition(".")[0]
    paths = (f"{folder}{name}{suffix}" for name in label_names(stem) if name != stem for suffix in LABEL_SUFFIXES)
    for labels in filter(None, map(find, paths)):
        if labels.suffix in (".npy", ".pkl") or b"," not in files.read(labels, _HEAD_BYTES):  # else a manifest
            return file._replace(labels=labels, stamp=hash((file.stamp, labels.size, labels.stamp)))
    return file
