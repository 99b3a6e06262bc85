"""Which files the sources hold, and what their paths or a manifest say of each. No recording is read here."""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from skeljax.data.store import INDEX
from skeljax.errors import SkeljaxError, Skipped
from skeljax.formats.files import File, Files, path_prefix
from skeljax.formats.finding import find_recording, recordings_among
from skeljax.formats.options import ReadOptions
from skeljax.formats.reader import SUFFIXES
from skeljax.limits import check_size
from skeljax.names import SPLITS, STATED_FIELDS
from skeljax.skeleton import ClipInfo, Layout
from skeljax.skeleton.clip import merge
from skeljax.skeleton.layout import parse_layout
from skeljax.sources.folders import guess_from_folders
from skeljax.sources.manifest import Entry, is_manifest, read_manifest
from skeljax.sources.patterns import Exclusions, Pattern
from skeljax.sources.videos import bytes_to_read, without_companion_videos

LAYOUT_FILE = "layout.json"
_NOTES = re.compile(r"(read_?me|licen[cs]e|copying|changelog|citation)(\b|_).*txt", re.IGNORECASE)


@dataclass
class Catalogue:
    """The files of some sources, those that were passed over with a reason, and the clips to leave out."""

    sources: list[Path]
    exclusions: Exclusions
    entries: list[Entry] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    @property
    def size(self) -> int:
        """About how many bytes there are to parse."""
        return sum(bytes_to_read(entry.file) for entry in self.entries)


def list_sources(
    sources: Sequence[str | Path],
    options: ReadOptions,
    files: Files,
    *,
    names_optional: bool = False,
    all_videos: bool = False,
) -> Catalogue:
    """The sources in the order given, and the files of each in the order of their paths.

    Args:
        sources: Files, folders, zips and manifests.
        options: Its `names`, `exclude` and `layout` count here.
        files: Keeps the zips open for whoever reads the files next.
        names_optional: Whether a file that does not fit `options.names` is listed all the same.
        all_videos: Whether a video is listed even where its skeletons seem to lie beside it.
    """
    catalogue = Catalogue([Path(source) for source in sources], Exclusions(options.exclude))
    listings = [_list_source(source, options, files, all_videos) for source in catalogue.sources]
    # --layout is for the sources that have no layout file. If all have one, it can only be meant to replace them.
    overridden = options.layout is not None and all(layout_file for _, layout_file in listings)
    for entries, layout_file in listings:
        layout = _read_layout(layout_file, files) if layout_file and not overridden else None
        catalogue.entries += [entry._replace(layout=layout) for entry in entries] if layout else entries
    if options.names:
        _apply_pattern(Pattern(options.names), catalogue, names_optional)
    return catalogue


def _list_source(source: Path, options: ReadOptions, files: Files, all_videos: bool) -> tuple[list[Entry], File | None]:
    """The source's entries, and its layout file if it has one."""
    file = find_recording(source, files)
    if file is None and not source.is_dir():
        raise SkeljaxError(f"{source}: no such file or folder")
    if file and file.suffix != ".zip":
        return _list_manifest(file, files) if is_manifest(file, files) else ([Entry(file, file.name)], None)
    found, folder = _recordings_in(source, options, files), path_prefix(source)
    found = found if all_videos else without_companion_videos(found, options)
    if not found:
        raise SkeljaxError(f"{source}: holds no recordings; their files end in {', '.join(SUFFIXES)}")
    strays: list[Entry] = []
    layout_file = None
    # A zip often wraps everything in a folder, perhaps beside a stray file. Names start inside that folder.
    while True:
        layout_file = files.find(folder + LAYOUT_FILE) or layout_file
        at_top = [file for file in found if "/" not in file.path[len(folder) :]]
        for file in at_top:
            if file.name.lower() == "manifest.csv" and is_manifest(file, files):
                return read_manifest(file, files), layout_file
        subfolders = {file.path[len(folder) :].partition("/")[0] for file in found} - {file.name for file in at_top}
        if len(subfolders) != 1 or 2 * len(at_top) >= len(found):
            break
        strays += [Entry(file, file.name) for file in at_top]
        folder += f"{subfolders.pop()}/"
        found = [file for file in found if file.path.startswith(folder)]
    # A folder's only subfolder names its only class. In a zip, the first one is the folder that was packed.
    depth = folder[len(path_prefix(source)) :].count("/") - (0 if source.is_dir() else 1)
    only_class = Path(folder).name if depth > 0 and not subfolders else ""
    return strays + _guessed_entries(found, folder, only_class), layout_file


def _list_manifest(manifest: File, files: Files) -> tuple[list[Entry], File | None]:
    return read_manifest(manifest, files), files.find(Path(manifest.path).with_name(LAYOUT_FILE))


def _guessed_entries(found: list[File], top: str, only_class: str) -> list[Entry]:
    names = [file.path[len(top) :] for file in found]
    folders = [name.rpartition("/")[0] or only_class for name in names]
    guesses = guess_from_folders(dict.fromkeys(folders))
    return [
        Entry(file, name, guessed=guesses[inside]) for file, name, inside in zip(found, names, folders, strict=True)
    ]


def _read_layout(file: File, files: Files) -> Layout:
    check_size(file.size)
    return parse_layout(files.read(file), Path(file.path))


def _recordings_in(source: Path, options: ReadOptions, files: Files) -> list[File]:
    found = _outside_our_output(list(files.within(source)))
    for archive in [file for file in found if file.suffix == ".zip" and not file.archive]:
        found += files.within(Path(archive.path))
    flag_files = [Path(path).resolve() for path in (options.layout, options.exclude) if isinstance(path, str)]
    flag_names = {path.name for path in flag_files}

    def is_no_recording(file: File) -> bool:
        is_flag_file = file.name in flag_names and Path(file.path).resolve() in flag_files
        return is_flag_file or file.name in (INDEX, LAYOUT_FILE) or _is_note(file, files)

    return recordings_among([file for file in found if not is_no_recording(file)], files)


def _is_note(file: File, files: Files) -> bool:
    """A README or a licence. A clip too may be named `license-1.txt`, but it is mostly digits."""
    if not _NOTES.fullmatch(file.name):
        return False
    try:
        start = files.read(file, 2**16)
    except SkeljaxError:
        return False  # its reader lists it with the cause
    return len(re.findall(rb"\d", start)) <= len(start) / 8


def _outside_our_output(found: list[File]) -> list[File]:
    """A run or a store may lie in the data's folder. A clip too may be named run.json, so that is not enough."""
    paths = {file.path for file in found}
    folders = [path.removesuffix(INDEX) for path in paths if path.endswith(f"/{INDEX}")]
    for folder in (path.removesuffix("run.json") for path in paths if path.endswith("/run.json")):
        if f"{folder}model.json" in paths or Path(folder, "checkpoints").is_dir() or Path(folder, ".lock").exists():
            folders.append(folder)
    return [file for file in found if not file.path.startswith(tuple(folders))]


def _apply_pattern(pattern: Pattern, catalogue: Catalogue, optional: bool) -> None:
    """A file that does not fit is listed as skipped, or kept if the pattern is optional.

    One of another format than those that fit is passed over.
    """
    here, match = Path.cwd().as_posix(), pattern.match_if_plain if optional else pattern.match
    matches = [(entry, match(f"{here}/{entry.file.path}")) for entry in catalogue.entries]
    suffixes = {entry.file.suffix for entry, info in matches if info}
    catalogue.entries = []
    for entry, info in matches:
        same_format = entry.file.suffix in suffixes or not suffixes
        if info:
            catalogue.entries.append(_with_stated(entry, info))
        elif entry.listed or (optional and same_format):
            catalogue.entries.append(entry)
        elif same_format:
            catalogue.skipped.append(Skipped(entry.name, "its path does not fit --names"))
    if not catalogue.entries:
        raise SkeljaxError(f"--names={pattern.text} fits no file, such as {matches[0][0].file.path}")


def _with_stated(entry: Entry, info: ClipInfo) -> Entry:
    """A folder that the pattern calls a person or a class is no split, whatever its name."""
    guessed = entry.guessed
    if guessed.split and any(SPLITS.get(getattr(info, name).lower()) == guessed.split for name in STATED_FIELDS):
        guessed = dataclasses.replace(guessed, split="")
    return entry._replace(stated=merge(entry.stated, info), guessed=guessed)
