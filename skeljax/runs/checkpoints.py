"""The Orbax checkpoints of one stage of training."""

import contextlib
import glob
import logging
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
from jaxtyping import PyTree

from skeljax.errors import SkeljaxError
from skeljax.files import digest
from skeljax.runs.quiet import quiet_orbax

with quiet_orbax():
    import orbax.checkpoint as ocp

_log = logging.getLogger(__name__)
_SEAL = "digest"
_ITEM = "state"  # Orbax's folder for the arrays. In format 1 they lie in the step's own
_OVERHEAD = 2**20  # bytes of a checkpoint beside its arrays, at most

# Every process has the whole state, so one saves it and waits for no other.
_ALONE = ocp.options.MultiprocessingOptions(active_processes={0}, barrier_sync_key_prefix="skeljax")


class _Manager(ocp.CheckpointManager):
    def reached_preemption(self, step: int) -> bool:
        """Orbax would ask JAX's preemption service, which is turned off so that training can handle SIGTERM."""
        return False


class Checkpoints:
    """The latest two are kept, so that a damaged one costs only the steps since the one before."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.absolute()

    def save(self, step: int, tree: PyTree, notes: dict[str, Any] | None = None) -> None:
        """Saves a tree of NumPy arrays, and beside it any `notes` that JSON can hold."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            _check_room(self._folder, tree)
            with self._manager() as manager:
                items = ocp.args.Composite(**{_ITEM: ocp.args.PyTreeSave(tree)})
                manager.save(step, args=items, force=True, custom_metadata=notes)
            (self._folder / str(step) / _SEAL).write_bytes(_seal(self._folder / str(step)))
        except (OSError, ValueError) as error:  # TensorStore reports a full disk as a ValueError
            raise SkeljaxError(
                f"cannot save a checkpoint in {self._folder} ({_cause(error)}); make room or allow writing, "
                "then run the same command to go on"
            ) from None

    def restore(self, like: PyTree) -> tuple[int, PyTree]:
        """The latest sound checkpoint and its step, or `like` at step 0. Damaged ones are deleted."""
        steps = sorted(int(entry.name) for entry in self._folder.glob("*") if entry.name.isdecimal())
        for step in reversed(steps):
            path = self._folder / str(step)
            # Checked first: when one read fails, Orbax abandons the others, and they end in stray tracebacks.
            if (path / _SEAL).is_file() and (path / _SEAL).read_bytes() == _seal(path):
                return step, self._read(path / _ITEM if (path / _ITEM).is_dir() else path, like)
            _log.warning("The checkpoint %s is damaged; training goes on from before it.", path)
            shutil.rmtree(path)
        return 0, like

    def notes(self, step: int) -> dict[str, Any]:
        """What was noted when this step was saved."""
        if not (self._folder / str(step) / _ITEM).is_dir():
            return {}
        with self._manager() as manager:
            return manager.metadata(step).custom_metadata or {}

    def _read(self, path: Path, like: PyTree) -> PyTree:
        with quiet_orbax():
            handler = ocp.StandardCheckpointHandler(multiprocessing_options=_ALONE)
            try:
                return ocp.Checkpointer(handler, multiprocessing_options=_ALONE).restore(path, like)
            except (OSError, ValueError) as error:
                raise SkeljaxError(
                    f"cannot go on from the checkpoint {path} ({_cause(error)}); delete {self._folder} to start afresh"
                ) from None

    @contextlib.contextmanager
    def _manager(self) -> Iterator[ocp.CheckpointManager]:
        # Orbax's packed format is the faster, but it finds its parts by a pattern, which [brackets] in the path spoil.
        packed = glob.escape(str(self._folder)) == str(self._folder)
        with quiet_orbax():
            options = ocp.CheckpointManagerOptions(
                max_to_keep=2,
                create=False,
                cleanup_tmp_directories=True,
                enable_async_checkpointing=False,
                multiprocessing_options=_ALONE,
            )
            handlers = {_ITEM: ocp.PyTreeCheckpointHandler(use_ocdbt=packed, multiprocessing_options=_ALONE)}
            with _Manager(self._folder, options=options, item_handlers=handlers) as manager:
                yield manager


def _cause(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error).partition(" [")[0].partition("\n")[0]


def _check_room(folder: Path, tree: PyTree) -> None:
    """Orbax meets a full disk with pages of tracebacks from its threads, so a plain file of that size goes first."""
    with tempfile.TemporaryFile(dir=folder) as probe:
        probe.write(bytes(sum(leaf.nbytes for leaf in jax.tree.leaves(tree)) + _OVERHEAD))


def _seal(checkpoint: Path) -> bytes:
    """The digest of the names and contents of all the files that Orbax wrote."""
    names = sorted(path.relative_to(checkpoint).as_posix() for path in checkpoint.rglob("*") if path.is_file())
    # File managers leave hidden files of their own. `.zarray` is Orbax's.
    written = [name for name in names if name != _SEAL and (name.endswith(".zarray") or Path(name).name[0] != ".")]
    return digest(b"".join(name.encode() + (checkpoint / name).read_bytes() for name in written)).encode()
