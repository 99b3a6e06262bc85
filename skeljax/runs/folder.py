"""A run's folder: who may write to it, and the JSON files in it."""

import contextlib
import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from skeljax.errors import SkeljaxError
from skeljax.files import PARTIAL, whole_file

FORMAT_VERSION = 1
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
            raise SkeljaxError(f"{path} has not finished training; run its train command again to go on")
        return run

    @property
    def finished(self) -> bool:
        return (self.path / "metrics.json").is_file()

    def read(self, name: str) -> Any:
        with self.reading(name) as path:
            return json.loads(path.read_bytes())

    def write(self, name: str, content: Any) -> None:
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
        request = self.read("run.json")
        with self.reading("run.json"):
            if request["format_version"] > FORMAT_VERSION:
                raise SkeljaxError(
                    f"{self.path} has format version {request['format_version']} and this skeljax reads up to "
                    f"{FORMAT_VERSION}; upgrade skeljax"
                )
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
        earlier, request = self.request(), json.loads(json.dumps(request))
        differences = [
            f"--{name} was {_shown(value)} and is now {_shown(request['settings'][name])}"
            for name, value in earlier["settings"].items()
            if value != request["settings"].get(name, value)
        ] or [
            f"the {name} changed ({value} before, {request['fingerprints'].get(name)} now)"
            for name, value in earlier["fingerprints"].items()
            if value != request["fingerprints"].get(name)
        ][:1]
        if differences:
            raise SkeljaxError(
                f"{self.path} holds another run: {'; '.join(differences)}; choose another --out, or delete that run"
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
            if not self.holds(request):
                self.write("run.json", {"format_version": FORMAT_VERSION, **request})
            yield


def _shown(value: Any) -> str:
    return "not given" if value in (None, []) else ",".join(value) if isinstance(value, list) else str(value)
