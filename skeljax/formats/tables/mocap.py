"""The headers of motion capture tables: TRC, Vicon's CSV and OptiTrack's CSV."""

import itertools
import re

from skeljax.errors import SkeljaxError, naming
from skeljax.formats.tables.cells import to_number
from skeljax.formats.tables.columns import METRES, Coordinate, length_unit
from skeljax.formats.tables.delimited import Row
from skeljax.formats.tables.grid import Grid
from skeljax.formats.tables.header import Header, first_numbers, stacked_coordinates
from skeljax.limits import FASTEST, SLOWEST

_VICON_SECTIONS = {"trajectories", "devices", "joints", "model outputs", "segments", "events", "gait cycle parameters"}
_UNLABELLED = re.compile(r"\*\d+|unlabell?ed.*|u_\d+|", re.IGNORECASE)
_MOTIVE_KINDS = (
    "bone",
    "marker",
    "bone marker",
    "rigid body",
    "rigid body marker",
)  # the first that a file has is read


def read_mocap_header(grid: Grid) -> tuple[Grid, Header] | None:
    """The part of a grid that holds the markers and its header, if it is in one of these formats."""
    for at, row in enumerate(grid.top[:5]):
        first = row.cells[0].strip().lower()
        if first.startswith("pathfiletype"):
            return grid, _trc(grid.top[at:])
        if first == "format version" and "export frame rate" in _lower(row):
            return grid, _motive(grid.top[at:])
        if first in _VICON_SECTIONS and len(_filled(row)) == 1 and _row_of(grid.top, "frame", "subject") is not None:
            if (section := grid.section("Trajectories")) is None:
                raise SkeljaxError("this Vicon file has no Trajectories; export them from Nexus")
            return section, _vicon(section.top)
    return None


def _trc(top: list[Row]) -> Header:
    """The format does not say which axis is up: OpenSim's is y, and many exporters keep a lab's z."""
    at = _required_row(top, "frame#", "TRC")
    facts = dict(zip(_filled(top[at - 2]), _filled(top[at - 1]), strict=False)) if at > 1 else {}
    markers = [cell.strip() for cell in top[at].cells[2:] if cell.strip()]
    joints = ["", "", *(marker for marker in markers for _ in "xyz")]
    names = ("Frame", "Time", *"XYZ" * len(markers))
    has_axes = at + 1 < len(top) and _filled(top[at + 1])[0].startswith("x")
    fps, unit = _rate(facts.get("datarate", ""), top[at - 1]), METRES.get(facts.get("units", ""))
    coordinates = _labelled(stacked_coordinates(names, joints))
    return Header(names, top[at + has_axes].line + 1, coordinates, unit=unit, fps=fps, maker="TRC")


def _vicon(top: list[Row]) -> Header:
    at = _required_row(top, "frame", "Vicon")
    coordinates = _labelled(stacked_coordinates(top[at].cells, top[at - 1].cells))
    start, units = first_numbers(top, at, coordinates)
    unit = length_unit(units[coordinates[0].column :][:1] or ["mm"])
    fps = _rate(top[1].cells[0], top[1])
    return Header(tuple(top[at].cells), start, coordinates, unit=unit, up="z", fps=fps, maker="Vicon")


def _motive(top: list[Row]) -> Header:
    """Each column has its kind, its name and what it measures in the rows above its axis."""
    at = _required_row(top, "frame", "OptiTrack")
    if at < 4:
        raise SkeljaxError("this OptiTrack file lacks the rows of types and names; export it with its header")
    facts = dict(itertools.pairwise(_lower(top[0])))
    kinds, measures = _lower(top[1]), _lower(top[at - 1])
    positions = [
        each
        for each in stacked_coordinates(top[at].cells, top[2].cells)
        if measures[each.column : each.column + 1] == ["position"] and each.column < len(kinds)
    ]
    is_local = facts.get("coordinate space") == "local"  # then a bone's position is measured from its parent
    usable = [each for each in _labelled(positions) if not (is_local and kinds[each.column] == "bone")]
    found = {kinds[each.column] for each in usable}
    if (kind := next((kind for kind in _MOTIVE_KINDS if kind in found), None)) is None:
        raise SkeljaxError("this OptiTrack file has no positions in the room; export it with global coordinates")
    # A skeleton's root bone may have the skeleton's own name.
    coordinates = tuple(
        each._replace(joint="Hip") if kind == "bone" and each.joint == each.slot else each
        for each in usable
        if kinds[each.column] == kind
    )
    fps, unit = _rate(facts.get("export frame rate", ""), top[0]), METRES.get(facts.get("length units", ""))
    return Header(tuple(top[at].cells), top[at].line + 1, coordinates, unit=unit, fps=fps, maker="OptiTrack")


def _labelled(coordinates: list[Coordinate]) -> tuple[Coordinate, ...]:
    """Without markers that no one has named, which are mostly reflections, unless there are no others."""
    if not coordinates:
        raise SkeljaxError("the header names no positions of markers; export them")
    return tuple([each for each in coordinates if not _UNLABELLED.fullmatch(each.joint)] or coordinates)


def _rate(cell: str, row: Row) -> float:
    with naming(f"line {row.line}"):
        if not SLOWEST <= (rate := to_number(cell.replace(",", "."))) <= FASTEST:
            raise SkeljaxError(f"the frame rate is {cell!r:.30}; it must be from {SLOWEST} to {FASTEST}")
    return rate


def _required_row(top: list[Row], first: str, maker: str) -> int:
    if (at := _row_of(top, first)) is None or at < 2:
        raise SkeljaxError(
            f"this {maker} file has no row that begins with {first.title()} below its rate; export it anew"
        )
    return at


def _row_of(top: list[Row], *firsts: str) -> int | None:
    return next((at for at, row in enumerate(top) if row.cells[0].strip().lower() in firsts), None)


def _lower(row: Row) -> list[str]:
    return [cell.strip().lower() for cell in row.cells]


def _filled(row: Row) -> list[str]:
    return [cell for cell in _lower(row) if cell]
