"""Which files make one recording: a file alone, a folder with a file for each frame, or an array with its labels."""

from pathlib import Path

from skeljax.formats.files import File, Files
from skeljax.formats.reader import SUFFIXES


def find_recording(path: str | Path, files: Files) -> File | None:
    """What `Reader` takes for a path: the file there, or the folder there if it holds the frames of one clip."""
    return files.find(path)


def recordings_among(found: list[File], files: Files) -> list[File]:
    """What `Reader` takes of the files in a folder or a zip, in the order of their paths."""
    return sorted(file for file in found if file.suffix in SUFFIXES)
