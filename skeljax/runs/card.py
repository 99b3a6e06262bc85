"""A run's trained model: `model.json`, which describes it, and the weights. Neither file holds code."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from flax import nnx

from skeljax.detection.settings import Detection
from skeljax.errors import SkeljaxError
from skeljax.files import whole_file
from skeljax.formats.options import ReadOptions
from skeljax.models.architecture import Architecture
from skeljax.models.network import Network
from skeljax.options import from_keywords
from skeljax.runs.folder import DETECTOR_WEIGHTS, WEIGHTS, RunFolder
from skeljax.runs.migration import upgrade_weights
from skeljax.runs.origin import own_pose_model
from skeljax.skeleton import Layout

__all__ = ["DETECTOR_WEIGHTS", "WEIGHTS", "ModelCard", "load_card", "load_network", "save_card", "save_weights"]


@dataclass(frozen=True)
class ModelCard:
    """All that a trained model needs beside its weights."""

    architecture: Architecture
    classes: tuple[str, ...]
    layout: Layout  # of files and arrays that state none
    reading: ReadOptions  # and how they are read
    temperature: float
    detection: Detection
    # Plain values, which `load_card` reads by their names. Each default is what a run of format 1 has.
    window_seconds: float | None = None  # where it was trained on windows of long takes, their length
    upright: bool = False  # whether no one in its training clips was upside down
    least_signs: Sequence[float] = (0.0, 0.0)  # the lead and the movement below which a clip is unfamiliar

    @property
    def detector(self) -> Architecture | None:
        """The second network, if one was trained on long recordings."""
        if self.detection.detector is None:
            return None
        # In format 1, which fitted no thresholds, it is a second classifier that is shown windows.
        model = "detector" if self.detection.thresholds else self.architecture.model
        return Architecture(model, self.architecture.layout, len(self.classes) + 1, self.detection.detector)


def save_card(run: RunFolder, card: ModelCard) -> None:
    """Writes the run's model.json."""
    run.write("model.json", dataclasses.asdict(card))


def load_card(run: RunFolder) -> ModelCard:
    """Reads the run's model.json. Videos will be read with the run's own pose estimator, if that is still there."""
    saved = run.read("model.json")
    with run.reading("model.json"):
        architecture = saved["architecture"] | {"layout": Layout.from_dict(saved["architecture"]["layout"])}
        records = {
            "architecture": Architecture(**architecture),
            "classes": tuple(saved["classes"]),
            "layout": Layout.from_dict(saved["layout"]),
            "reading": from_keywords(saved["reading"] | {"pose_model": own_pose_model(run)}, ReadOptions)[0],
            "detection": Detection(**saved["detection"]),
        }
        return ModelCard(**saved | records)


def save_weights(run: RunFolder, name: str, network: Network) -> None:
    """One array for each variable, under its path. NumPy alone reads them, sooner than Orbax is imported."""
    leaves = jax.tree.leaves_with_path(nnx.to_pure_dict(nnx.state(network)))
    with whole_file(run.path / name) as partial:
        np.savez(partial, allow_pickle=False, **{_name(path): leaf for path, leaf in leaves})


def load_network(run: RunFolder, name: str, architecture: Architecture, module: Any = None) -> Network:
    """The network of this `architecture`, or the user's `module`, with the weights in the run's file `name`."""
    network = architecture.outline(module)
    with run.reading(name) as path, path.open("rb") as file, np.load(file) as saved:

        def stored(path: Any, like: Any) -> np.ndarray:
            is_old = run.version == 1 and architecture.model == "multistream"
            array = upgrade_weights(saved, _name(path), like.shape) if is_old else saved[_name(path)]
            if array.shape != like.shape:
                raise SkeljaxError(
                    f"{run.path / name} does not fit the network: {_name(path)} is {array.shape} there and "
                    f"{like.shape} here; load it with the model or module that was trained"
                )
            return array

        nnx.update(network, jax.tree.map_with_path(stored, nnx.to_pure_dict(nnx.state(network))))
    return network


def _name(path: Any) -> str:
    return jax.tree_util.keystr(path, simple=True, separator="/")
