"""The most that one file may hold. Each limit is checked before the memory is spent."""

from skeljax.errors import SkeljaxError

MAX_FRAMES = 1_000_000  # nine hours at 30 frames a second
MAX_BODIES = 64  # in one frame
MAX_POSITIONS = 50_000_000  # frames x bodies x joints
MAX_ROWS = 10_000_000  # of a text file
MAX_BYTES = 512 * 2**20  # inflated
MAX_PICKLE_BYTES = 4 * 2**30  # a pickle holds a whole data set


def check_shape(frames: float, bodies: int = 1, joints: int = 1) -> None:
    if frames > MAX_FRAMES:
        raise SkeljaxError(f"{frames:,.0f} frames are over the limit of {MAX_FRAMES:,}; split the recording")
    if bodies > MAX_BODIES:
        raise SkeljaxError(f"{bodies:,} bodies in a frame are over the limit of {MAX_BODIES}")
    if (positions := frames * bodies * joints) > MAX_POSITIONS:
        raise SkeljaxError(f"{positions:,.0f} joint positions are over the limit of {MAX_POSITIONS:,}; split the file")


def check_size(size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise SkeljaxError(f"{size / 2**20:,.0f} MiB are over the limit of {limit // 2**20:,} MiB; split the file")
