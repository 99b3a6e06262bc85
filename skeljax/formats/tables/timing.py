"""To which frame and time each pose of a table belongs."""

import functools
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from skeljax.errors import SkeljaxError
from skeljax.formats.clock import stamp_numbers, to_seconds
from skeljax.formats.options import ReadOptions
from skeljax.formats.tables.cells import is_missing, is_number
from skeljax.formats.tables.people import MOST_TURNS, Distances, frames_by_turns, last_equals
from skeljax.formats.tables.table import Poses, Table


class Stamps(NamedTuple):
    """A column of times or of frame numbers."""

    numbers: Float[np.ndarray, " rows"]
    are_dates: bool


class Frames(NamedTuple):
    """A recording's poses in order of time."""

    poses: Poses
    starts: Int[np.ndarray, " frames"]  # the first pose of each frame
    times: Float[np.ndarray, " frames"] | None
    body_column: int | None


def read_clocks(table: Table) -> dict[str, Stamps]:
    """The table's `frame` numbers and its `time`, where it has them. Frames that are named become its `image`."""
    frames = table.column("frame")
    if frames and table.roles["frame"] != table.roles.get("time") and not is_number(frames.cells[0]):
        table.roles["image"] = table.roles.pop("frame")
    clocks = {}
    for role in ("frame", "time"):
        if column := table.column(role):
            cells = ["nan" if is_missing(cell) else cell for cell in column.cells]
            numbers, are_dates = stamp_numbers(cells, functools.partial(_line_of_cell, table, role))
            if not np.isnan(numbers).all():
                clocks[role] = Stamps(numbers[column.codes], are_dates)
    return clocks


def find_frames(table: Table, poses: Poses, clocks: dict[str, Stamps], options: ReadOptions) -> Frames:
    """Puts the poses of one recording into frames, by its clocks, its ids, and how people take turns in its rows."""
    numbers = clocks["frame"].numbers[poses.rows] if "frame" in clocks else None
    if numbers is not None and not np.isfinite(numbers).all():
        raise SkeljaxError(f"{table.line_of(int(poses.rows[np.isnan(numbers).argmax()]))}: the frame has no number")
    body = table.roles.get("body")
    if poses.values.shape[1] > 1 or (numbers is not None and body is None and (np.diff(numbers) > 0).all()):
        starts, body = np.arange(len(poses.rows)), None
    else:
        poses, starts, body = _with_people(table, poses, clocks, options)
    return Frames(poses, starts, _times(table, poses.rows[starts], clocks, options), body)


def _with_people(
    table: Table, poses: Poses, clocks: dict[str, Stamps], options: ReadOptions
) -> tuple[Poses, Int[np.ndarray, " frames"], int | None]:
    """The poses in order of time, the first of each frame, and the column of their ids if there is one."""
    body = table.roles.get("body")
    distances = Distances(poses) if body is None and options.body_column is None and options.rows is None else None
    if distances:
        others = (at for at in table.texts if at not in table.roles.values())
        body = next((at for at in others if distances.are_ids(table.texts[at].codes[poses.rows])), None)
    ids = None if body is None else table.texts[body].codes[poses.rows]
    role = next((role for role, stamps in clocks.items() if np.ptp(stamps.numbers[poses.rows]) != 0), None)
    clock = clocks[role].numbers[poses.rows] if role else _image_numbers(table, poses, distances)
    if (
        clock is not None
        and ids is not None
        and (role == "frame" or _comes_in_runs(ids))
        and (np.diff(clock) < 0).any()
    ):
        order = np.argsort(clock, kind="stable")
        poses, clock, ids = poses.select(order), clock[order], ids[order]
    if clock is not None and role == "frame":
        _refuse_going_back(table, poses, clock)
        return poses, np.flatnonzero(np.diff(clock, prepend=np.inf)), body
    last = np.arange(len(poses.rows)) - 1
    if ids is not None:
        is_one_after_another = clock is None and np.count_nonzero(np.diff(ids)) < len(np.unique(ids))
        last = last if is_one_after_another and _comes_in_runs(ids) else last_equals(ids)
    elif distances and (clock is not None or not _labels_take_turns(table, poses)):
        last = _last_poses(distances, clock)
    return poses, frames_by_turns(last, _ticks(clock, last)), body


def _comes_in_runs(ids: Int[np.ndarray, " poses"]) -> bool:
    """Whether there are several ids and most rows have that of the row before, as in a table sorted by them."""
    return 0 < int(np.count_nonzero(np.diff(ids))) < len(ids) / 2


def _image_numbers(table: Table, poses: Poses, distances: Distances | None) -> Float[np.ndarray, " poses"] | None:
    """A clock that ticks where the image's name changes. None where that tells nothing, or they are photographs."""
    if (images := table.column("image")) is None:
        return None
    is_new = np.diff(images.codes[poses.rows], prepend=-1) != 0
    are_photographs = distances and is_new.mean() > 0.75 and distances.jumps[is_new].mean() > 0.5
    return None if are_photographs or is_new.all() or not is_new[1:].any() else np.cumsum(is_new, dtype=float)


def _last_poses(distances: Distances, clock: Float[np.ndarray, " poses"] | None) -> Int[np.ndarray, " poses"]:
    """As `Distances.last_poses`. A few poses that share a stamp and lie far apart are several people too."""
    last = distances.last_poses()
    if clock is not None and (is_tied := np.diff(clock, prepend=np.inf) == 0).any():
        ticks = np.cumsum(~is_tied)
        is_few = np.bincount(ticks)[ticks] <= MOST_TURNS
        last[is_tied & is_few & distances.jumps & (last == np.arange(len(last)) - 1)] = -1
    return last


def _ticks(clock: Float[np.ndarray, " poses"] | None, last: Int[np.ndarray, " poses"]) -> Bool[np.ndarray, " poses"]:
    """Where the clock moves on by a frame. The people of one frame may be stamped a moment apart."""
    if clock is None:
        return np.zeros(len(last), bool)
    periods = np.sort((clock - clock[last])[last >= 0])
    period = periods[len(periods) // 4] if len(periods) else 0
    return np.abs(np.diff(clock, prepend=np.inf)) > 0.75 * np.fmax(period, 0)


def _labels_take_turns(table: Table, poses: Poses) -> bool:
    """Without a clock, rows whose class keeps changing are single poses, however alike those of one class are."""
    labels = table.column("label")
    return bool(labels and np.mean(np.diff(labels.codes[poses.rows], prepend=-1) != 0) > 0.4)


def _times(
    table: Table, rows: Int[np.ndarray, " frames"], clocks: dict[str, Stamps], options: ReadOptions
) -> Float[np.ndarray, " frames"] | None:
    """From the time column, or else from frame numbers that leave gaps. A stated rate is exact, and times rounded."""

    def where(frame: int) -> str:
        return table.line_of(int(rows[frame]))

    fps = table.header.fps or options.fps
    numbers = clocks["frame"].numbers[rows] if "frame" in clocks else None
    is_gapless = numbers is None or bool((np.diff(numbers) == 1).all())
    if "time" in clocks and not (table.header.fps and is_gapless):
        stamps, are_dates = clocks["time"]
        is_count = table.roles["time"] == table.roles.get("frame")
        unit = "s" if are_dates else options.time_unit or ("frames" if is_count else None)
        times = to_seconds(stamps[rows], table.header.names[table.roles["time"]], unit, fps, where=where)
        if times is not None:
            return times
    return None if numbers is None or is_gapless else to_seconds(numbers, unit="frames", fps=fps, where=where)


def _refuse_going_back(table: Table, poses: Poses, numbers: Float[np.ndarray, " poses"]) -> None:
    if not len(back := np.flatnonzero(np.diff(numbers) < 0)):
        return
    before, after = poses.rows[back[0] : back[0] + 2].tolist()
    others = [
        at for at, text in table.texts.items() if at not in table.roles.values() and len(text.cells) <= len(back) + 1
    ]
    changed = [table.name_of(at) for at in others if table.texts[at].codes[before] != table.texts[at].codes[after]]
    people = f"give --body_column={changed[0]} if that column tells people apart, or " if changed else ""
    raise SkeljaxError(
        f"{table.line_of(after)}: time goes backwards; {people}add a column named clip to tell recordings apart"
    )


def _line_of_cell(table: Table, role: str, code: int) -> str:
    return table.line_of(int((table.texts[table.roles[role]].codes == code).argmax()))
