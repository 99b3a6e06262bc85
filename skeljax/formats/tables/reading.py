"""From a grid of cells to recordings."""

import dataclasses
import re
from collections.abc import Hashable, Iterator

import numpy as np
from jaxtyping import Int, Shaped

from skeljax.errors import SkeljaxError, Skipped
from skeljax.formats.flat import size_notes
from skeljax.formats.frames import body_ids, into_frames
from skeljax.formats.handle import Handle, Parsed
from skeljax.formats.tables.bare import read_bare
from skeljax.formats.tables.cells import is_missing
from skeljax.formats.tables.columns import find_roles
from skeljax.formats.tables.grid import Column, Grid
from skeljax.formats.tables.header import Header, read_header
from skeljax.formats.tables.labels import label_segments
from skeljax.formats.tables.mocap import read_mocap_header
from skeljax.formats.tables.named import named_poses
from skeljax.formats.tables.table import Poses, Table, read_table
from skeljax.formats.tables.takes import find_takes
from skeljax.formats.tables.timing import Stamps, find_frames, read_clocks
from skeljax.formats.values import from_array
from skeljax.skeleton import ClipInfo
from skeljax.skeleton.recording import Recording

_MOST_OTHERS = 6  # columns with no known name that are read, since one may hold ids


def read_grid(grid: Grid, handle: Handle, header: Header | None = None) -> Parsed:
    """The recording in a table, or each of those that its columns tell apart.

    Args:
        grid: The table's cells.
        handle: Has the options, the layout for a table that names no joints, and the file's name.
        header: What the columns are, if the table does not say.
    """
    if header is None:
        grid, header = read_mocap_header(grid) or (grid, read_header(grid.top, handle.options))
    roles = find_roles(header.names, handle.options)
    if header.sizes:  # a column named `pose` may hold the joints
        roles = {role: column for role, column in roles.items() if np.repeat(header.sizes, header.sizes)[column] == 1}
    if header.coordinates and (header.maker or handle.options.leading_columns is None):
        numbers = [each.column for each in header.coordinates]
        table = read_table(grid, header, roles, numbers, _others(header, roles))
        poses = named_poses(table, handle)
    else:
        table, poses = read_bare(grid, header._replace(coordinates=()), roles, handle)
    clocks = read_clocks(table)
    takes = find_takes(table, poses, clocks)
    if len(takes) == 1:
        return _recording(table, poses, clocks, handle)
    return _recordings(table, [poses.select(take) for take in takes], clocks, handle)


def _others(header: Header, roles: dict[str, int]) -> list[int]:
    """The columns before and after the joints that have no role."""
    first, last = header.coordinates[0].column, header.coordinates[-1].column
    ends = [*range(first), *reversed(range(last + 1, len(header.names)))]
    return [] if header.maker else [column for column in ends if column not in roles.values()][:_MOST_OTHERS]


def _recordings(
    table: Table, takes: list[Poses], clocks: dict[str, Stamps], handle: Handle
) -> Iterator[Recording | Skipped]:
    """Each is named by its file and its clip, and by its number where that is not enough."""
    clips = [column.at(take.rows[:1])[0] if (column := table.column("clip")) else "" for take in takes]
    are_distinct = len(set(clips)) == len(clips)
    for number, (clip, take) in enumerate(zip(clips, takes, strict=True), 1):
        name = f"{handle.file.name}#{clip if are_distinct else f'{clip} {number}'.strip()}"
        try:
            recording = _recording(table, take, clocks, handle)
        except SkeljaxError as error:
            if number == 1:  # then the fault is most likely the whole table's
                raise
            yield Skipped(name, str(error))
        else:
            yield dataclasses.replace(recording, info=dataclasses.replace(recording.info, name=name))


def _recording(table: Table, poses: Poses, clocks: dict[str, Stamps], handle: Handle) -> Recording:
    poses, starts, times, body = find_frames(table, poses, clocks, handle.options)
    counts = np.diff(starts, append=len(poses.rows)).tolist()

    def framed(items: Shaped[np.ndarray, "poses bodies *shape"], empty: float) -> Shaped[np.ndarray, "..."]:
        return items if len(starts) == len(items) else into_frames(items[:, 0], counts, empty)

    confidence = None if poses.confidence is None else framed(poses.confidence, np.nan)
    values = framed(poses.values, np.nan)
    recording = from_array(values, poses.layout, table.header.fps, handle.options, confidence=confidence)
    ids = None if body is None else _ids(table.texts[body], poses.rows)
    roles = table.roles | ({} if body is None else {"body": body})
    sources = [
        f"{role} from {table.header.names[at] or f'column {at}'}" for role, at in roles.items() if role != "part"
    ]
    subjects = table.column("subject")
    recording = dataclasses.replace(
        recording,
        ids=None if ids is None else framed(ids[:, None], 0),
        times=times,
        info=ClipInfo(subject=subjects.at(poses.rows[:1])[0] if subjects else ""),
        read_as="; ".join([poses.read_as, *sources, *size_notes(poses.values, poses.layout, handle.options)]),
    )
    if labels := table.column("label"):
        return label_segments(recording, labels.cells, framed(labels.codes[poses.rows][:, None], -1))
    return recording


def _ids(column: Column, rows: Int[np.ndarray, " poses"]) -> Shaped[np.ndarray, " poses"] | None:
    ids = body_ids([_id(cell) for cell in column.cells])
    return None if ids is None else ids[column.codes[rows]]


def _id(cell: str) -> Hashable:
    """Read from text, since a Kinect's ids differ in digits that a float does not have. Trackers write -1 for none."""
    if whole := re.fullmatch(r"(\d{1,20})(\.0*)?", cell):
        return int(whole[1])
    return None if is_missing(cell) or cell in ("-1", "-1.0") else cell
