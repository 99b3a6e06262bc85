"""The Orbax checkpoints of one stage of training."""

import logging
import shutil
import zlib
from pathlib import Path

import jax
import numpy as np
import orbax.checkpoint as ocp
from jaxtyping import PyTree

from skeljax.errors import SkeljaxError

_log = logging.getLogger(__name__)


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
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._checkpointer.save(self._folder / str(step), {"tree": tree, "checksum": _checksum(tree)})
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
            try:
                target = ocp.args.StandardRestore({"tree": like, "checksum": 0})
                saved = self._checkpointer.restore(path, args=target)
                if saved["checksum"] == _checksum(saved["tree"]):
                    return step, saved["tree"]
            except (PermissionError, MemoryError):
                raise
            except Exception as error:
                _log.debug("%s: %s", path, error)
            _log.warning("The checkpoint %s is damaged; training goes on from before it.", path)
            path.replace(path.with_name(f"{step}.damaged-{path.stat().st_mtime_ns}"))
        return 0, like

    def _steps(self) -> list[int]:
        return sorted(int(entry.name) for entry in self._folder.glob("*") if entry.name.isdecimal())


def _checksum(tree: PyTree) -> int:
    return zlib.crc32(b"".join(np.asarray(leaf).tobytes() for leaf in jax.tree.leaves(tree)))
