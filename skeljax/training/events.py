"""A stage's curves as a TensorBoard event file, written while it trains."""

import contextlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float

from skeljax import devices
from skeljax.runs.folder import RunFolder
from skeljax.training.saving import Curves

_TAGS = ("loss/train", "accuracy/train", "loss/validation", "accuracy/validation")  # the columns of `Curves`


def tensorboard_writer(checkpoints: Path, earlier: Curves) -> Callable[[Float[np.ndarray, "5"]], None]:
    """Begins the file of a stage in `RUN/tensorboard/STAGE`, and gives the function that adds a row of its curves.

    A stage that is resumed gets a new file in place of the old, which may hold steps that will be taken again.
    Curves that cannot be written are no reason to stop training.

    Args:
        checkpoints: The stage's folder of checkpoints. Outside a run, nothing is written.
        earlier: The rows that were restored with its checkpoint.
    """
    run = RunFolder.around(checkpoints)
    if run is None or not devices.is_first_process():
        return lambda _: None
    # Its `EventFileWriter` would import TensorFlow wherever that is installed, and put the host's name in the file's.
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.summary.writer.record_writer import RecordWriter

    folder = run.path / "tensorboard" / checkpoints.name
    path = folder / f"events.out.tfevents.{time.time_ns()}"  # an open TensorBoard reads files in order of name

    def append(**fields: Any) -> None:
        with contextlib.suppress(OSError), path.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())

    def add(row: Float[np.ndarray, "5"]) -> None:
        points = [{"tag": tag, "simple_value": y} for tag, y in zip(_TAGS, row[1:], strict=True) if np.isfinite(y)]
        append(step=int(row[0]), summary={"value": points})

    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        for old in folder.glob("events.out.tfevents.*"):
            old.unlink()
    append(file_version="brain.Event:2")
    for row in earlier:
        add(row)
    return add
