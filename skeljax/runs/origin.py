"""Where a run's data is, and finding it again after either has moved."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from skeljax.data.dataset import Dataset
from skeljax.errors import SkeljaxError
from skeljax.formats.options import ReadOptions
from skeljax.options import from_keywords
from skeljax.runs.folder import RunFolder
from skeljax.skeleton import Layout, load_layout
from skeljax.sources import opening


def describe_sources(run: RunFolder, paths: Sequence[Path], reading: ReadOptions) -> dict[str, Any]:
    """The `sources` of run.json: the data's paths and the list of --exclude, both in full and as seen from the run.

    It also holds the layout of --layout, whose file need not stay, and the full path of --pose_model.
    """
    exclude = reading.exclude

    def from_run(path: str | Path) -> str:
        with contextlib.suppress(ValueError):  # on another drive of Windows
            return Path(os.path.relpath(os.path.abspath(path), os.path.abspath(run.path))).as_posix()  # noqa: PTH100
        return str(path)

    return {
        "paths": [str(path.resolve()) for path in paths],
        "exclude": exclude and str(Path(exclude).resolve()),
        "from_run": {"paths": list(map(from_run, paths)), "exclude": exclude and from_run(exclude)},
        "layout": dataclasses.asdict(load_layout(reading.layout)) if reading.layout else None,
        "pose_model": reading.pose_model and str(Path(reading.pose_model).expanduser().resolve()),
    }


def own_pose_model(run: RunFolder) -> str | None:
    """The --pose_model that the run was trained with, if it is still there."""
    path = run.request()["sources"].get("pose_model")
    return path if path and Path(path).exists() else None


def own_data(run: RunFolder, pose_model: str | None = None) -> Iterator[Dataset | SkeljaxError]:
    """The run's data, or why it cannot be read, from each place that exists: beside the run, and where it was.

    Videos are read with `pose_model`, or else with the run's if it is still there.
    """
    request = run.request()
    sources, seen = request["sources"], []
    given = {field.name: request["settings"].get(field.name) for field in dataclasses.fields(ReadOptions)}
    given["layout"] = sources["layout"] and Layout.from_dict(sources["layout"])
    given["pose_model"] = pose_model or own_pose_model(run)
    places = [(Path(), sources)]
    if beside := sources["from_run"]:
        # Data that held the run is tried last: whatever holds the run now may be a whole disk.
        held_the_run = any(path.endswith("..") for path in beside["paths"])
        places.insert(1 if held_the_run else 0, (run.path, beside))
    for base, place in places:
        paths = [_joined(base, path) for path in place["paths"]]
        if not paths or paths in seen or not all(path.exists() for path in paths):
            continue
        seen.append(paths)
        exclude = place["exclude"] and _joined(base, place["exclude"])
        given["exclude"] = str(exclude) if exclude and exclude.is_file() else None
        try:
            yield opening.open_data(paths, *from_keywords(given, ReadOptions))
        except SkeljaxError as error:
            yield error


def _joined(base: Path, path: str) -> Path:
    """`..` is taken off first, so that it leads out of a linked folder the way that it led in."""
    return Path(os.path.abspath(base / path)).resolve()  # noqa: PTH100
