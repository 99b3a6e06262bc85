"""Synthetic long recordings with their actions marked, from which `train` makes a detector."""

from pathlib import Path

import numpy as np

from skeljax.data.synthetic import long_recording

ALONE = [23, 24, 27, 43]  # actions of one person


def write_marked(folder: Path) -> None:
    """Writes three people's recordings and their manifest into a new folder."""
    folder.mkdir()
    rows = ["path,label,subject,start,end"]
    for subject in range(1, 4):
        joints, segments = long_recording(ALONE * 2, subject)
        np.save(folder / f"{subject}.npy", joints)
        rows += [f"{subject}.npy,{label},{subject},{start},{end}" for start, end, label in segments]
    (folder / "manifest.csv").write_text("\n".join(rows))
