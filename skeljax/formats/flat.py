"""Rows of bare numbers, read by position, and the flags to advise where they do not fit."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float, Real

from skeljax.errors import SkeljaxError
from skeljax.formats.channels import some_frames
from skeljax.formats.options import ReadOptions
from skeljax.formats.values import channel_counts
from skeljax.skeleton import Layout, builtin_layouts
from skeljax.skeleton.inferring import with_axes

_MOST_LEADING = 8
_MOST_FRACTION = 4  # MediaPipe guesses the feet of someone at a desk so far below the image
_SAMPLE = 200  # rows from which advice is drawn


def unflatten(
    rows: Real[np.ndarray, "rows columns"], layout: Layout | None, options: ReadOptions
) -> tuple[Real[np.ndarray, "frames bodies joints values"], str]:
    """Rows that each hold a frame, a body or a joint, as frames; and which they hold, in words.

    >>> unflatten(np.ones((50, 3)), builtin_layouts()["kinect_v2"], ReadOptions())[0].shape
    (2, 1, 25, 3)
    """
    width, bodies = rows.shape[1], options.bodies
    if layout is None:
        raise SkeljaxError(f"the file does not state its joints; {_advice(rows, None, options)}")
    joints = len(layout.joints)
    if (found := row_form(width, layout, options)) is None:
        raise SkeljaxError(
            f"{width} columns of joints are not {bodies} x {joints} x {channel_counts(layout, options)[0]} "
            f"(bodies, joints of {layout.name}, values); {_advice(rows, layout, options)}"
        )
    unit, values = found
    if rows.size % (bodies * joints * values):
        raise SkeljaxError(
            f"{len(rows)} rows are not whole frames of {bodies * joints * values // width} rows; "
            "the file is cut off, or --layout or --bodies is wrong"
        )
    read_as = f"by position: a {unit} a row, {bodies} x {joints} x {values} (bodies, joints, values) a frame"
    return rows.reshape(-1, bodies, joints, values), read_as


def row_form(width: int, layout: Layout, options: ReadOptions) -> tuple[str, int] | None:
    """Whether a row of this width is a `frame`, a `body` or a `joint`, and the values of a joint. None for neither."""
    joints = len(layout.joints)
    for values in channel_counts(layout, options)[: 1 if options.values_per_joint else None]:
        for unit, count in (("frame", options.bodies * joints), ("body", joints), ("joint", 1)):
            if count * values == width:
                return unit, values
    return None


def for_width(layout: Layout, width: int, options: ReadOptions) -> Layout:
    """The layout, or its 2D form if it is MediaPipe's and rows of this width have only x and y, as many people save."""
    is_flat = width == 2 * len(layout.joints) and options.values_per_joint in (None, 2)
    return with_dimensions(layout, 2) if is_flat and layout.name.startswith("mediapipe") else layout


@functools.lru_cache(maxsize=64)
def with_dimensions(layout: Layout, dimensions: int) -> Layout:
    """The same joints in the image, with y down, for a file that has no depth."""
    if layout.dimensions == dimensions:
        return layout
    return with_axes(layout, "xy" + "c" * ("c" in layout.channels), None if layout.scale[1] < 0 else "-y")


def unit_confidence(
    stated: Float[np.ndarray, "*shape"], are_levels: bool = False
) -> Float[np.ndarray, "*shape"] | None:
    """Confidences from 0 to 1, whether they are stated so, in percent or in levels. None if all are 0 or missing.

    Args:
        stated: As the file has them.
        are_levels: Whether whole numbers are levels even if none is above 1. Kinect's, Azure Kinect's and COCO's
            levels are 0 for a lost joint, 1 for a guess, and 2 or 3 for one that is seen.

    >>> unit_confidence(np.array([0.0, 1, 2, 3])).tolist(), unit_confidence(np.array([25.0, 90])).tolist()
    ([0.0, 0.5, 1.0, 1.0], [0.25, 0.9])
    """
    most = np.fmax.reduce(stated, None, initial=0)
    if not most:
        return None
    if most <= 3 and (most >= 2 or are_levels) and not (np.abs(stated - np.rint(stated)) > 0).any():
        return np.minimum(stated / 2, 1)
    return stated / (100 if most > 10 else 1)


def advise_layouts(
    layouts: Sequence[Layout],
    points: Real[np.ndarray, "poses *joints values"],
    options: ReadOptions,
    flags: Sequence[str] = (),
) -> str:
    """All the flags for each of the layouts that the points do not rule out, with other `flags` after each.

    >>> layouts = [builtin_layouts()[name] for name in ("mediapipe_image", "coco", "human36m")]
    >>> advise_layouts(layouts, np.full((9, 2), -0.5), ReadOptions(), ["--bodies=2"])
    '--layout=coco --bodies=2 or --layout=human36m --bodies=2'
    """
    are_in_image = are_fractions(points) or _are_pixels(points)
    likely = [each for each in layouts if ("x" not in each.centred if are_in_image else not each.fractions)]
    size = [] if options.image_size or _are_pixels(points) else ["--image_size=1280x720 (with the size of your images)"]
    offers = ([f"--layout={each.name}", *flags, *(size if each.fractions else ())] for each in likely or layouts)
    return " or ".join(map(" ".join, offers))


def are_fractions(points: Real[np.ndarray, "poses *joints values"]) -> bool:
    """Whether x and y mostly lie from 0 to 1, as in an image that may cut the legs off. Lengths about 0 do not."""
    xy = some_frames(points)[..., :2]
    xy = xy[np.abs(xy) > 0]
    return bool(
        np.count_nonzero((xy > 0) & (xy < _MOST_FRACTION)) > 0.9 * len(xy) and np.count_nonzero(xy < 1) > len(xy) / 2
    )


def for_scale(layout: Layout, points: Real[np.ndarray, "poses *joints values"]) -> Layout:
    """The layout, or its form in pixels if it is in fractions and the points have been multiplied out already."""
    if not layout.fractions or not _are_pixels(points):
        return layout
    return dataclasses.replace(layout, name=layout.name.replace("_image", "_pixels"), fractions=False)


def _are_pixels(points: Real[np.ndarray, "poses *joints values"]) -> bool:
    xy = some_frames(points)[..., :2]
    return bool(np.count_nonzero(xy > _MOST_FRACTION) > 0.8 * np.count_nonzero(np.abs(xy) > 0))


def size_notes(points: Real[np.ndarray, "poses *joints values"], layout: Layout, options: ReadOptions) -> list[str]:
    """A note if flat poses are in fractions of an image whose size is not given, and so are squeezed; else none."""
    if layout.dimensions == 3 or options.image_size or not are_fractions(points):
        return []
    return ["in fractions of the image (give --image_size=WIDTHxHEIGHT to restore the proportions)"]


def _advice(rows: Real[np.ndarray, "rows columns"], given: Layout | None, options: ReadOptions) -> str:
    """The simplest flags with which the rows fit the given layout, or else a built-in one."""
    usual: list[dict[str, int]] = [{}, {"bodies": 2}]
    more_values = [{"values_per_joint": count} for count in range(3, 10)]
    searches = [([given], usual + more_values)] if given else []
    for layouts, changes in [*searches, (list(builtin_layouts().values()), usual)]:
        for change, leading in itertools.product(changes, _leading_counts(rows)):
            stated = dataclasses.replace(options, **change)  # type: ignore[arg-type]
            sizes = {
                layout: size for layout in layouts if (size := _values_if_fitting(rows[:, leading:], layout, stated))
            }
            if not sizes:
                continue
            flags = [f"--{name}={value}" for name, value in change.items()]
            flags += [f"--leading_columns={(options.leading_columns or 0) + leading}"] * bool(leading)
            if list(sizes) == [given]:
                return f"give {' '.join(flags)}"
            points = rows[:_SAMPLE, leading:].reshape(len(rows[:_SAMPLE]), -1, next(iter(sizes.values())))
            return f"give {advise_layouts(list(sizes), points, options, flags)}, or a layout file"
    return "no built-in layout fits, so name the columns, as in left_wrist_x, or give --layout a JSON file"


def _values_if_fitting(rows: Real[np.ndarray, "rows columns"], layout: Layout, options: ReadOptions) -> int:
    """How many values a joint has if the rows are whole frames of the layout, and else 0."""
    _, values = row_form(rows.shape[1], for_width(layout, rows.shape[1], options), options) or ("", 0)
    return values if values and not rows.size % (options.bodies * len(layout.joints) * values) else 0


def _leading_counts(rows: Real[np.ndarray, "rows columns"]) -> list[int]:
    """How many columns may precede the joints, the likeliest first: whole numbers surely do, and rising ones may."""
    first = rows[:_SAMPLE, :_MOST_LEADING].astype(float)
    is_whole, rises = (first == np.rint(first)).all(0), (np.diff(first, axis=0) > 0).all(0) & (len(first) > 2)
    sure, possible = int(is_whole.cumprod().sum()), int((is_whole | rises).cumprod().sum())
    return [*range(sure, possible + 1), *reversed(range(sure))]
