"""A table once its cells are read, and the poses that its rows hold."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from skeljax.formats.tables.grid import Column, Grid, Plan
from skeljax.formats.tables.header import Header
from skeljax.skeleton import Layout


class Table(NamedTuple):
    """The numbers of a table's joints, and the text of its other columns."""

    header: Header
    numbers: Float[np.ndarray, "rows columns"]
    texts: dict[int, Column]
    roles: dict[str, int]  # as `find_roles` gives them
    line_of: Callable[[int], str]

    def column(self, role: str) -> Column | None:
        """The text of the column with a role, if there is one."""
        return self.texts[self.roles[role]] if role in self.roles else None

    def name_of(self, column: int) -> str:
        """What a flag such as `--body_column` calls a column."""
        return self.header.names[column].strip() or str(column)


class Poses(NamedTuple):
    """What each group of rows holds. A group is one row, or the rows of one body or frame."""

    values: Float[np.ndarray, "groups bodies joints values"]  # in the layout's units and order
    rows: Int[np.ndarray, " groups"]  # the first of each group
    layout: Layout
    read_as: str
    confidence: Float[np.ndarray, "groups bodies joints"] | None = None  # where it is not among the values

    def select(self, groups: Int[np.ndarray, " some"]) -> "Poses":
        """Some of the groups, in this order."""
        confidence = None if self.confidence is None else self.confidence[groups]
        return self._replace(values=self.values[groups], rows=self.rows[groups], confidence=confidence)


def read_table(
    grid: Grid, header: Header, roles: dict[str, int], numbers: Sequence[int], others: Sequence[int] = ()
) -> Table:
    """Reads `numbers` as such, and as text the columns with a role and `others`, which may prove to have one."""
    taken = set(numbers)
    roles = {role: column for role, column in roles.items() if column not in taken}
    confidences = tuple(each.column for each in header.coordinates if each.channel == "c")
    texts = tuple(sorted({*roles.values(), *others}))
    plan = Plan(header.start, len(header.names), tuple(numbers), texts, confidences, header.sizes, bool(header.maker))
    cells = grid.read(plan)
    filled = {role: column for role, column in roles.items() if any(cells.texts[column].cells)}
    for role in filled.keys() & {"body", "joint", "label", "part", "subject"}:
        cells.texts[filled[role]] = cells.texts[filled[role]].tidied()
    return Table(header, *cells, filled, functools.partial(grid.line_of, plan))
