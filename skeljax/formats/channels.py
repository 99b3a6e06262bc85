"""Whether a joint's values are what the layout takes them for: depth or confidence, fractions or lengths."""

from collections.abc import Iterable

import numpy as np
from jaxtyping import Float, Real, Shaped

from skeljax.errors import SkeljaxError
from skeljax.formats.options import ReadOptions
from skeljax.skeleton import Layout, builtin_layouts

_ENOUGH_FRAMES = 16
_MOST_CONFIDENCE = 1.5  # a heat map's peak can be a little over 1
_LEAST_PIXELS = 20  # across a body


def check_channels(
    values: Real[np.ndarray, "frames slots joints channels"], layout: Layout, options: ReadOptions
) -> None:
    """Refuses x, y, confidence where the layout has x, y, z, and the other way round."""
    if values.shape[-1] != 3 or not values.size or layout.channels not in ("xyz", "xyzc", "xyc"):
        return
    some = some_frames(values)
    if layout.channels == "xyc":
        if _is_depth(some):
            raise SkeljaxError(_contradiction(layout, "a depth, not a confidence", "xyz"))
    elif _is_confidence(some, layout, options):
        raise SkeljaxError(_contradiction(layout, "a confidence, not a depth", "xyc"))


def image_scale(
    layout: Layout, options: ReadOptions, values: Real[np.ndarray, "frames *bodies joints channels"] | None = None
) -> Float[np.ndarray, "*axes"]:
    """The factors from fractions of the image to pixels for x, y and z, or a lone 1 for what are no fractions.

    MediaPipe gives depth on the scale of the width. Where the layout leaves open whether its values are fractions,
    `values` tell, and without them the image's size is taken to say so.

    >>> options = ReadOptions(image_size="640x480")
    >>> [image_scale(builtin_layouts()[name], options).tolist() for name in ("mediapipe_image", "kinect_v2")]
    [[640.0, 480.0, 640.0], 1.0]
    """
    if options.image_size is None:
        if layout.fractions:
            raise SkeljaxError("the joints are in fractions of the image; give its size, as in --image_size=1280x720")
    elif layout.fractions or (not _is_in_space(layout) and (values is None or _are_fractions(values, layout))):
        width, height = map(int, options.image_size.split("x"))
        return np.array([width, height, width], np.float32)
    return np.ones((), np.float32)


def some_frames(values: Shaped[np.ndarray, "frames *shape"]) -> Shaped[np.ndarray, "some *shape"]:
    """A few evenly spaced frames, which are enough to tell what kind of numbers a file holds."""
    return values[:: len(values) // _ENOUGH_FRAMES + 1]


def layout_flags(layouts: Iterable[Layout]) -> str:
    """The flags that choose each of the layouts, as words of advice.

    >>> layout_flags(builtin_layouts()[name] for name in ("coco", "human36m"))
    '--layout=coco or --layout=human36m'
    """
    return " or ".join(f"--layout={layout.name}" for layout in layouts)


def _is_in_space(layout: Layout) -> bool:
    """The built-in bodies in 3D are in lengths. A hand, a flat body and a user's own layout may be in any unit."""
    return layout.dimensions == 3 and "left_hip" in layout.joints and layout.name in builtin_layouts()


def _given(values: Real[np.ndarray, "*shape channels"]) -> Float[np.ndarray, "points channels"]:
    points = values.reshape(-1, values.shape[-1]).astype(float)
    return points[(np.abs(points[:, 0]) < 1e15) & (points[:, 0] != 0) & (points[:, 0] != -1)]


def _are_fractions(values: Real[np.ndarray, "frames *bodies joints channels"], layout: Layout) -> bool:
    points = _given(some_frames(values))
    points = points if len(points) else _given(values)
    xy = points[:, [layout.channels.index("x"), layout.channels.index("y")]]
    inside = np.abs(xy) < 2 if layout.dimensions == 2 else np.abs(xy - 0.5) < 0.75
    return bool(np.count_nonzero(inside) >= 0.9 * inside.size)


def _is_confidence(values: Real[np.ndarray, "frames slots joints 3"], layout: Layout, options: ReadOptions) -> bool:
    third = values[..., 2]
    if not 0 < np.fmax.reduce(third, None) <= _MOST_CONFIDENCE or abs(layout.scale[0]) != abs(layout.scale[2]):
        return False
    points = _given(values)
    if not len(points) or points[:, 2].min() < 0:
        return False
    xy = points[:, :2]
    if np.ptp(xy, axis=0).max() > _LEAST_PIXELS:
        return True
    # In fractions of the image there is less to go by: everything is from 0 to 1, and most joints are sure.
    mostly_sure = len(values) > 7 and np.median(points[:, 2]) > 0.7 and points[:, 2].max() <= 1
    is_flat = xy.min() >= 0 and xy.max() <= 1 and (mostly_sure or options.image_size is not None)
    return bool(is_flat and _is_in_space(layout) and not layout.fractions)


def _is_depth(values: Real[np.ndarray, "frames slots joints 3"]) -> bool:
    if not np.fmin.reduce(values, None) < 0:  # pixels and confidences are not negative
        return False
    points = _given(values)
    third = points[:, 2]
    is_far = (third > _MOST_CONFIDENCE) & (third % 1 != 0) & (points[:, :2].min(1) < 0)  # whole numbers are levels
    return bool(np.count_nonzero(((third < -0.01) & (third != -1)) | is_far) > 0.2 * len(points))


def _contradiction(layout: Layout, meaning: str, channels: str) -> str:
    fitting = layout_flags(
        known
        for known in builtin_layouts().values()
        if len(known.joints) == len(layout.joints) and known.channels == channels
    )
    remedy = f'a layout file with "channels": "{channels}"'
    return (
        f"a joint's third value is {meaning} as layout {layout.name} expects; "
        f"give {f'{fitting} if its joints are in that order, or else ' if fitting else ''}{remedy}"
    )
