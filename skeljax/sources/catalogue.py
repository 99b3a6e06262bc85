"""Which files the sources hold, and what their paths or a manifest say of each. No recording is read here."""

import contextlib
import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from skeljax.data.store import INDEX
from skeljax.errors import SkeljaxError, Skipped
from skeljax.formats.files import File, Files, path_prefix
from skeljax.formats.options import ReadOptions
from skeljax.formats.reader import SUFFIXES
from skeljax.names import SPLITS
from skeljax.skeleton import ClipInfo
from skeljax.skeleton.clip import merge
from skeljax.sources.manifest import Entry, is_manifest, read_manifest
from skeljax.sources.patterns import Exclusions, Pattern

_NOTES = re.compile(r"(read_?me|licen[cs]e|copying|changelog|citation)\b", re.IGNORECASE)


@dataclass
class Catalogue:
    sources: list[Path]
    exclusions: Exclusions
    entries: list[Entry] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(entry.file.size for entry in self.entries)


def list_sources(
    sources: Sequence[str | Path], options: ReadOptions, files: Files, *, names_optional: bool = False
) -> Catalogue:
    """The sources in the order given, and the files of each in the order of their paths."""
    catalogue = Catalogue([Path(source) for source in sources], Exclusions(options.exclude))
    for source in catalogue.sources:
        if not (entries := _entries(source, options, files)):
            raise SkeljaxError(f"{source}: holds no recordings; their files end in {', '.join(SUFFIXES)}")
        catalogue.entries += entries
    if options.names:
        _apply(Pattern(options.names), catalogue, names_optional)
    return catalogue


def _entries(source: Path, options: ReadOptions, files: Files) -> list[Entry]:
    file = files.find(source)
    if file is None and not source.is_dir():
        raise SkeljaxError(f"{source}: no such file or folder")
    if file and file.suffix != ".zip":
        return read_manifest(file, files) if is_manifest(file, files) else [Entry(file, file.name)]
    found, folder = _recordings(source, options, files), path_prefix(source)
    entries: list[Entry] = []
    # A zip often wraps everything in a folder, perhaps beside a stray file. Names start inside that folder.
    while True:
        loose = [file for file in found if "/" not in file.path[len(folder) :]]
        for file in loose:
            if file.name.lower() == "manifest.csv" and is_manifest(file, files):
                return read_manifest(file, files)
        inner = {file.path[len(folder) :].partition("/")[0] for file in found} - {file.name for file in loose}
        if len(inner) != 1 or 2 * len(loose) >= len(found):
            break
        entries += [Entry(file, file.name) for file in loose]
        folder += f"{inner.pop()}/"
        found = [file for file in found if file.path.startswith(folder)]
    # Unlike a zip's wrapper, a folder's only subfolder names its only class.
    only_class = Path(folder).name if source.is_dir() and folder != path_prefix(source) and not inner else ""
    names = [file.path[len(folder) :] for file in found]
    guesses = [_from_folders(name.rpartition("/")[0] or only_class) for name in names]
    return entries + [Entry(file, name, guessed=guess) for file, name, guess in zip(found, names, guesses, strict=True)]


def _recordings(source: Path, options: ReadOptions, files: Files) -> list[File]:
    found = _outside_our_output(list(files.within(source)))
    for archive in [file for file in found if file.suffix == ".zip" and not file.archive]:
        found += files.within(Path(archive.path))
    settings = {
        Path(path).name: Path(path).resolve() for path in (options.layout, options.exclude) if isinstance(path, str)
    }
    return sorted(
        file
        for file in found
        if file.suffix in SUFFIXES
        and file.name != INDEX
        and not _NOTES.match(file.name)
        and not (file.name in settings and Path(file.path).resolve() == settings[file.name])
    )


def _outside_our_output(found: list[File]) -> list[File]:
    """A run or a store may lie in the data's folder. A clip too may be named run.json, so that is not enough."""
    paths = {file.path for file in found}
    folders = [path.removesuffix(INDEX) for path in paths if path.endswith(f"/{INDEX}")]
    for folder in (path.removesuffix("run.json") for path in paths if path.endswith("/run.json")):
        if f"{folder}model.json" in paths or Path(folder, "checkpoints").is_dir() or Path(folder, ".lock").exists():
            folders.append(folder)
    return [file for file in found if not file.path.startswith(tuple(folders))]


@functools.lru_cache(maxsize=1)
def _from_folders(path: str) -> ClipInfo:
    """`wave`, `train/wave` and `wave/train` name a class. Of several other folders, any one might."""
    folders = [folder for folder in path.split("/") if folder]
    splits = [SPLITS[folder.lower()] for folder in folders if folder.lower() in SPLITS]
    others = [folder.removesuffix(".zip") for folder in folders if folder.lower() not in SPLITS]
    return ClipInfo(label=others[0] if len(others) == 1 else "", split=splits[0] if splits else "")


def _apply(pattern: Pattern, catalogue: Catalogue, optional: bool) -> None:
    """A file that does not fit is listed as skipped, or kept if the pattern is optional.

    One of another format than those that fit is passed over.
    """
    here = Path.cwd().as_posix()

    def match(entry: Entry) -> ClipInfo | None:
        with contextlib.suppress(*[SkeljaxError] * optional):  # a path that fits in two ways
            return pattern.match(f"{here}/{entry.file.path}")
        return None

    matches = [(entry, match(entry)) for entry in catalogue.entries]
    suffixes = {entry.file.suffix for entry, info in matches if info}
    catalogue.entries = []
    for entry, info in matches:
        is_alike = entry.file.suffix in suffixes or not suffixes
        if info or entry.listed or (optional and is_alike):
            catalogue.entries.append(entry._replace(stated=merge(entry.stated, info or ClipInfo())))
        elif is_alike:
            catalogue.skipped.append(Skipped(entry.name, "its path does not fit --names"))
    if not catalogue.entries:
        raise SkeljaxError(f"--names={pattern.text} fits no file, such as {matches[0][0].file.path}")
