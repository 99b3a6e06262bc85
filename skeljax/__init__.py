"""Action recognition from 3D skeletons. Each name is imported when it is first used, so reading needs no JAX."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skeljax import preprocess
    from skeljax.cli.flags import define_flags, flag_keywords
    from skeljax.data.batches import batches
    from skeljax.data.dataset import Dataset
    from skeljax.errors import SkeljaxError
    from skeljax.formats.ntu import read_ntu_record
    from skeljax.inference.recognizer import Recognizer, load
    from skeljax.runtime import tune
    from skeljax.skeleton import Clip, ClipInfo, Layout, load_layout
    from skeljax.workflows.comparing import compare
    from skeljax.workflows.counting import count
    from skeljax.workflows.data import open_data, prepare, read, split
    from skeljax.workflows.evaluate import evaluate
    from skeljax.workflows.poses import poses
    from skeljax.workflows.train import train

_HOMES = {
    "cli.flags": ("define_flags", "flag_keywords"),
    "data.batches": ("batches",),
    "data.dataset": ("Dataset",),
    "formats.ntu": ("read_ntu_record",),
    "errors": ("SkeljaxError",),
    "inference.recognizer": ("Recognizer", "load"),
    "runtime": ("tune",),
    "skeleton": ("Clip", "ClipInfo", "Layout", "load_layout"),
    "workflows.comparing": ("compare",),
    "workflows.counting": ("count",),
    "workflows.data": ("open_data", "prepare", "read", "split"),
    "workflows.evaluate": ("evaluate",),
    "workflows.poses": ("poses",),
    "workflows.train": ("train",),
}
__all__ = [
    "Clip",
    "ClipInfo",
    "Dataset",
    "Layout",
    "Recognizer",
    "SkeljaxError",
    "batches",
    "compare",
    "count",
    "define_flags",
    "evaluate",
    "flag_keywords",
    "load",
    "load_layout",
    "open_data",
    "poses",
    "prepare",
    "preprocess",
    "read",
    "read_ntu_record",
    "split",
    "train",
    "tune",
]


def __getattr__(name: str) -> Any:
    if name in ("data", "metrics", "models", "preprocess"):
        return importlib.import_module(f"skeljax.{name}")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"skeljax.{home}"), name)
    raise AttributeError(f"module 'skeljax' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
