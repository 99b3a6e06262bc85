"""The file that `embed` writes."""

import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jaxtyping import Float

from skeljax.files import SIGNATURE, whole_file
from skeljax.skeleton import ClipInfo


def write_embeddings(path: Path, features: Float[np.ndarray, "clips features"], infos: Sequence[ClipInfo]) -> None:
    """`features`, and as text `names`, `labels`, `subjects` and `views`. Loading it needs no pickle."""
    texts = {f"{field}s": [getattr(info, field) for info in infos] for field in ("name", "label", "subject", "view")}
    with whole_file(path) as partial:
        with partial.open("wb") as file:
            np.savez(file, allow_pickle=False, features=features, **texts)
        with zipfile.ZipFile(partial, "a") as archive:
            archive.comment = SIGNATURE.encode()
