"""What a parser is handed, and what it gives back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO

from skeljax.errors import Skipped
from skeljax.formats.files import File, Files
from skeljax.formats.options import ReadOptions
from skeljax.skeleton import Layout
from skeljax.skeleton.recording import Recording


@dataclass(frozen=True)
class Handle:
    """One file to parse, which is not empty and is within its format's size limit.

    Attributes:
        file: Its path and size, its `frames` if it stands for a folder, and the `labels` that lie beside it.
        files: Opens those other files.
        layout: The layout to take if the file states none.
        options: What the user says of the file. `options.layout` is set only if the user chose the layout.
        max_bytes: The size limit, which also holds for what the file inflates to.
    """

    file: File
    files: Files
    layout: Layout | None
    options: ReadOptions
    max_bytes: int

    def read(self) -> bytes:
        """All of the file."""
        return self.files.read(self.file)

    def open(self) -> IO[bytes]:
        """The file as a stream that can seek, for the parser to close."""
        return self.files.open(self.file)


# One recording is the whole file. An iterator is a data set, and each of its clips has a name in its `info`.
Parsed = Recording | Iterator[Recording | Skipped]
Parser = Callable[[Handle], Parsed]
