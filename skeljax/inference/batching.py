"""Running a network on clips that are sampled already, as a stream's windows are."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike

from skeljax.data.packing import ClipArrays
from skeljax.models.runner import Runner


@dataclass(frozen=True)
class _Sampled:
    """Stands in for a data set."""

    clips: ClipArrays

    def __len__(self) -> int:
        return len(self.clips.joints)

    def sample(self, indices: ArrayLike, frames: int, bodies: int) -> ClipArrays:
        return ClipArrays(*(values[indices] for values in self.clips))


def logits_of(runner: Runner, clips: ClipArrays) -> Float[np.ndarray, "clips classes"]:
    """The network's logits for a batch of any size."""
    return runner(cast(Any, _Sampled(clips))).logits
