"""The Orbax checkpoints of one stage of training."""

import logging
import shutil
import tempfile
from pathlib import Path

import jax
import orbax.checkpoint as ocp
from jaxtyping import PyTree

from skeljax.errors import SkeljaxError
from skeljax.files import digest

_log = logging.getLogger(__name__)
_SEAL = "digest"
_OVERHEAD = 2**20  # bytes of a checkpoint beside its arrays, at most


class Checkpoints:
    """The latest two are kept, so that a damaged one costs only the steps since the one before."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()
        # Every process has the whole state, so one saves it and waits for no other.
        alone = ocp.options.MultiprocessingOptions(active_processes={0}, barrier_sync_key_prefix="skeljax")
        self._checkpointer = ocp.Checkpointer(
            ocp.StandardCheckpointHandler(multiprocessing_options=alone), multiprocessing_options=alone
        )

    def save(self, step: int, tree: PyTree) -> None:
        unsealed = self._folder / f"{step}.saving"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            _check_room(self._folder, tree)
            self._checkpointer.save(unsealed, tree, force=True)
            (unsealed / _SEAL).write_bytes(_seal(unsealed))
            unsealed.rename(self._folder / str(step))
        except (OSError, ValueError) as error:  # TensorStore reports a full disk as a ValueError
            cause = getattr(error, "strerror", None) or str(error).partition(" [")[0]
            raise SkeljaxError(
                f"cannot save a checkpoint in {self._folder} ({cause}); make room or allow writing, "
                "then run the same command to go on"
            ) from None
        kept = {str(step) for step in self._steps()[-2:]}
        for entry in self._folder.iterdir():
            if entry.name not in kept and entry.name.partition(".")[0].isdecimal():
                shutil.rmtree(entry, ignore_errors=True)

    def restore(self, like: PyTree) -> tuple[int, PyTree]:
        """The latest sound checkpoint and its step, or `like` at step 0."""
        for step in reversed(self._steps()):
            path = self._folder / str(step)
            # Checked first: when one read fails, Orbax abandons the others, and they end in stray tracebacks.
            if (path / _SEAL).is_file() and (path / _SEAL).read_bytes() == _seal(path):
                return step, self._checkpointer.restore(path, args=ocp.args.StandardRestore(like))
            _log.warning("The checkpoint %s is damaged; training goes on from before it.", path)
            path.replace(path.with_name(f"{step}.damaged-{path.stat().st_mtime_ns}"))
        return 0, like

    def _steps(self) -> list[int]:
        return sorted(int(entry.name) for entry in self._folder.glob("*") if entry.name.isdecimal())


def _check_room(folder: Path, tree: PyTree) -> None:
    """Orbax meets a full disk with pages of tracebacks from its threads, so a plain file of that size goes first."""
    with tempfile.TemporaryFile(dir=folder) as probe:
        probe.write(bytes(sum(leaf.nbytes for leaf in jax.tree.leaves(tree)) + _OVERHEAD))


def _seal(checkpoint: Path) -> bytes:
    """The digest of the names and contents of all the files that Orbax wrote."""
    names = sorted(path.relative_to(checkpoint).as_posix() for path in checkpoint.rglob("*") if path.is_file())
    # File managers leave hidden files.
    written = [name for name in names if name != _SEAL and not Path(name).name.startswith(".")]
    return digest(b"".join(name.encode() + (checkpoint / name).read_bytes() for name in written)).encode()
