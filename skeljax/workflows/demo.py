"""Synthetic recordings, through the real reader and trainer, to a report for each model."""

import logging
from pathlib import Path
from typing import Any

from skeljax.data import synthetic
from skeljax.files import whole_file
from skeljax.runs.folder import RunFolder
from skeljax.workflows.train import train_into

_log = logging.getLogger(__name__)

# Far shorter than the models' own schedules, and the paper's at a higher rate, so that both fit in two minutes.
_SCHEDULES: dict[str, dict[str, Any]] = {
    "paper": {"model": "paper", "epochs": 80, "batch_size": 32, "learning_rate": 1e-3},
    "": {"model": "multistream", "epochs": 40},
}


def demo(out: str | Path) -> dict[Path, dict[str, Any]]:
    """The metrics of each run by its folder: the default model's is `out` itself, and the paper's lies in it."""
    out, beside = Path(out), ("synthetic", "paper")
    RunFolder(out).check_free(beside)
    recordings = out / "synthetic"
    if not recordings.exists():
        _log.info("Writing synthetic recordings to %s", recordings)
        with whole_file(recordings) as partial:
            synthetic.write_dataset(partial)
    return {
        out / name: train_into(RunFolder(out / name), recordings, None, options, beside)
        for name, options in _SCHEDULES.items()
    }
