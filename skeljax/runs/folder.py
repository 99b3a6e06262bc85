"""A run's folder: who may write to it, and the JSON files in it."""

import contextlib
import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from skeljax.errors import SkeljaxError
from skeljax.files import PARTIAL, whole_file
from skeljax.runs import migration
from skeljax.runs.requests import differences

FORMAT_VERSION = 2  # `migration` reads the older one
WEIGHTS = "weights.npz"
DETECTOR_WEIGHTS = "detector.npz"
_LOCK = ".lock"


class RunFolder:
    """`run.json` is written first and says what was asked for. `metrics.json` is written last, and marks the end."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)

    @classmethod
    def finished_at(cls, path: str | Path) -> "RunFolder":
        """The run at this path, which must be complete."""
        run = cls(path)
        if not (run.path / "run.json").is_file():
            raise SkeljaxError(f"{path} is not a run; give the folder that `skeljax train` wrote")
        run.request()
        if not run.finished:
            run._check_resumable()
            raise SkeljaxError(f"{path} has not finished training; run its train command again to go on")
        return run

    @classmethod
    def around(cls, path: Path) -> "RunFolder | None":
        """The run that this path lies in, if any."""
        return next((cls(parent) for parent in path.parents if (parent / "run.json").is_file()), None)

    @property
    def finished(self) -> bool:
        """Whether training has ended and all the results are written."""
        return (self.path / "metrics.json").is_file()

    @property
    def version(self) -> int:
        """The format that the run was written in. One from a later skeljax is refused."""
        with self.reading("run.json") as path:
            version = json.loads(path.read_bytes())["format_version"]
            if version > FORMAT_VERSION:
                raise SkeljaxError(
                    f"{self.path} has format version {version} and this skeljax reads up to {FORMAT_VERSION}; "
                    "upgrade skeljax"
                )
        return version

    def of_seed(self, seed: int) -> "RunFolder":
        """The run of one of the further seeds of --seeds, which lies inside this one."""
        return RunFolder(self.path / "seeds" / str(seed))

    def read(self, name: str) -> Any:
        """The content of one of the run's JSON files, in today's format."""
        version = self.version
        with self.reading(name) as path:
            content = json.loads(path.read_bytes())
            return migration.upgrade(self.path, name, content) if version == 1 else content

    def write(self, name: str, content: Any) -> None:
        """Writes one of the run's JSON files, whole or not at all."""
        with whole_file(self.path / name) as partial:
            partial.write_text(json.dumps(content, indent=1, allow_nan=False) + "\n", encoding="utf-8")

    @contextlib.contextmanager
    def reading(self, name: str) -> Iterator[Path]:
        """The path of one of the run's files. Whatever goes wrong in making sense of it is reported as damage."""
        try:
            yield self.path / name
        except SkeljaxError:
            raise
        except Exception as error:
            raise SkeljaxError(
                f"{self.path / name} is missing or damaged ({type(error).__name__}); restore it from a copy, "
                "or train into another folder"
            ) from None

    def request(self) -> dict[str, Any]:
        """What was asked for: the `settings`, the `fingerprints` of what they led to, and the data's `sources`."""
        request = self.read("run.json")
        with self.reading("run.json"):
            return {key: request[key] for key in ("settings", "fingerprints", "sources")}

    def check_free(self, beside: Collection[str] = ()) -> None:
        """Refuses a path that holds something other than a run, or than the entries that may lie `beside` one."""
        if not self.path.exists() or (self.path / "run.json").exists():
            return
        ours = (_LOCK, *beside)
        if not self.path.is_dir() or any(p.name not in ours and PARTIAL not in p.name for p in self.path.iterdir()):
            raise SkeljaxError(f"{self.path} exists and is not a run; choose a new or empty folder for --out")

    def holds(self, request: dict[str, Any]) -> bool:
        """Whether this request was begun here. If another was, the difference is the error."""
        if not (self.path / "run.json").exists():
            return False
        if not self.finished:
            self._check_resumable()
        if changes := [
            f"{name} was {old} and is now {new}"
            if name.startswith("--")
            else f"{name} changed ({old} before, {new} now)"
            for name, old, new in differences(self.request(), request)
        ]:
            raise SkeljaxError(
                f"{self.path} holds another run: {'; '.join(changes)}; choose another --out, or delete that run"
            )
        return True

    @contextlib.contextmanager
    def claim(self, request: dict[str, Any]) -> Iterator[None]:
        """Holds the folder for this request alone. The system frees the lock of a process that is killed."""
        import filelock  # loading a run takes no lock, and should not wait for this import

        with contextlib.ExitStack() as stack:
            try:
                self.path.mkdir(parents=True, exist_ok=True)
                stack.enter_context(filelock.FileLock(self.path / _LOCK, timeout=0))
            except filelock.Timeout:
                raise SkeljaxError(
                    f"another process is training in {self.path}; wait, or choose another --out"
                ) from None
            except OSError as error:
                raise SkeljaxError(f"cannot write {self.path}: {error.strerror}; choose another --out") from None
            if not (self.holds(request) and self.finished):  # a resumed run notes where its data is now
                self.write("run.json", {"format_version": FORMAT_VERSION, **request})
            yield

    def _check_resumable(self) -> None:
        if self.version < FORMAT_VERSION:
            raise SkeljaxError(
                f"{self.path} was begun by an earlier skeljax, and this version cannot go on with it; "
                "finish it with that version, or train into another --out"
            )
