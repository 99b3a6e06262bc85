"""Poses from columns that are not named, and so are read by position. The class may be the first or the last."""

import numpy as np
from jaxtyping import Float

from skeljax.errors import SkeljaxError
from skeljax.formats.flat import for_scale, for_width, row_form, unflatten, unit_confidence
from skeljax.formats.handle import Handle
from skeljax.formats.options import ReadOptions
from skeljax.formats.tables.cells import is_number
from skeljax.formats.tables.grid import Column, Grid
from skeljax.formats.tables.header import Header
from skeljax.formats.tables.table import Poses, Table, read_table
from skeljax.skeleton import Layout, builtin_layouts

_HAND = 42  # x and y of MediaPipe's 21 joints
_LEAST_RUN = 5  # rows of one class in a row, on average; shorter runs may be of ids or of frames


def read_bare(grid: Grid, header: Header, roles: dict[str, int], handle: Handle) -> tuple[Table, Poses]:
    """The table, and its poses in the order of the layout's joints."""
    options = handle.options
    table = _read(grid, header, roles, options)
    numbers, layout = table.numbers, handle.layout
    if np.isnan(numbers[:, -1]).all() and not (layout and row_form(numbers.shape[1], layout, options)):
        numbers = numbers[:, :-1]  # each line ends in a delimiter
    is_hand = _is_scaled_hand(numbers[:, -_HAND:]) and numbers.shape[1] <= _HAND + 1
    if is_hand and not options.layout:
        layout = builtin_layouts()["mediapipe_hand"]
    if options.leading_columns is None and options.label_column is None and "label" not in table.roles:
        numbers = _without_class(table, numbers, layout, options, is_hand)
    layout = layout and for_width(layout, numbers.shape[1], options)
    values, read_as = unflatten(numbers, layout, options)
    assert layout is not None
    layout = for_scale(layout, values)
    channel = layout.channels.find("c")
    confidence = unit_confidence(values[..., channel]) if 0 <= channel < values.shape[-1] else None
    rows = np.arange(0, len(numbers), len(numbers) // len(values))
    return table, Poses(values, rows, layout, read_as, confidence)


def _read(grid: Grid, header: Header, roles: dict[str, int], options: ReadOptions) -> Table:
    """The joints are what is left without the leading columns, those with a role, and words at either end."""
    first = next((row.cells for row in grid.top if row.line >= header.start), [])
    columns = [at for at in range(options.leading_columns or 0, len(header.names)) if at not in roles.values()]
    words: list[int] = []
    if header.sizes:
        is_listed = np.repeat(np.array(header.sizes) == max(header.sizes), header.sizes)
        columns = [at for at in columns if is_listed[at]]
    elif len(first) == len(header.names):
        for end in (0, -1):
            while len(columns) > 2 and not is_number(first[columns[end]]):
                words.append(columns.pop(end))
    if options.leading_columns is None and not header.sizes:
        _refuse_unknown_names(header, columns)
    if len(columns) < 2:
        raise SkeljaxError(f"the table has {len(header.names)} columns, and none is left for joints; check the flags")
    table = read_table(grid, header, roles, columns, words)
    for column in words:
        cells = table.texts[column].cells
        if ":" in cells[0] and cells[0][0].isdecimal() and options.time_column is None:
            table.roles.setdefault("time", column)
        elif len(cells) < len(table.numbers) and "." not in cells[0] and options.label_column is None:
            table.roles.setdefault("label", column)
    return table


def _refuse_unknown_names(header: Header, columns: list[int]) -> None:
    if sum(not is_number(header.names[at]) for at in columns) > len(columns) / 2:
        raise SkeljaxError(
            f"line {header.start - 1}: the header does not name x and y of joints, as in pelvis_x; "
            f"give --leading_columns={columns[0]} to read by position"
        )


def _is_scaled_hand(numbers: Float[np.ndarray, "rows columns"]) -> bool:
    """Whether each row is measured from the wrist and scaled to a largest value of 1, as in MediaPipe's tutorials."""
    if numbers.shape[1] != _HAND:
        return False
    return bool(np.mean(~numbers[:, :2].any(1) & (np.abs(numbers).max(1) == 1)) > 0.7)


def _without_class(
    table: Table, numbers: Float[np.ndarray, "rows columns"], layout: Layout | None, options: ReadOptions, is_hand: bool
) -> Float[np.ndarray, "rows joint_columns"]:
    """Where there is one column too many and the first or the last has whole numbers, that one is the table's label."""
    width = numbers.shape[1]
    if layout is None or width < 8 or row_form(width, for_width(layout, width, options), options):
        return numbers
    if not row_form(width - 1, for_width(layout, width - 1, options), options):
        return numbers
    free = [at for at in range(len(table.header.names)) if at not in table.texts]
    whole = [end for end in (0, width - 1) if (numbers[:, end] == np.rint(numbers[:, end])).all()]
    runs = {end: np.count_nonzero(np.diff(numbers[:, end])) + 1 for end in whole}
    classes = [0] if is_hand else [end for end in whole if 1 < runs[end] <= len(numbers) / _LEAST_RUN]
    if len(classes) == 1:
        names, codes = np.unique(numbers[:, classes[0]], return_inverse=True)
        table.roles["label"] = free[classes[0]]
        table.texts[free[classes[0]]] = Column([f"{name:g}" for name in names], codes)
        return np.delete(numbers, classes[0], axis=1)
    if whole:
        flags = [f"--label_column={free[end]} if column {free[end]} is the class" for end in whole]
        flags += [f"--body_column={free[whole[0]]} if it is a person's id"]
        flags += [f"--leading_columns={free[1]} to pass over the first"] * (whole[0] == 0)
        raise SkeljaxError(f"{width} columns are one more than layout {layout.name} has; give {', or '.join(flags)}")
    return numbers
