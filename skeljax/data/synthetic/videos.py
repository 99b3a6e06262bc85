"""Films synthetic motion as a drawn figure, which the pose estimator takes for a person."""

from pathlib import Path

import numpy as np
from jaxtyping import Float

from skeljax.data.synthetic.body import LAYOUT, X, Y, rotation
from skeljax.data.synthetic.studio import FPS
from skeljax.video import require_extra

_STEP = 2  # every other frame is filmed
_CAMERA_DISTANCE, _CAMERA_TILT = 4.5, 12.0  # metres from the person, and degrees down


def write_video(path: str | Path, joints: Float[np.ndarray, "frames bodies 25 3"], *, turn: float = 0.0) -> None:
    """Writes a synthetic MP4 video of the first body, at 15 frames a second. It needs the extra `video`.

    Args:
        path: The file to write. Its folder is made if need be.
        joints: (frames, bodies, 25, 3), as `perform` and `long_recording` give them.
        turn: The degrees by which the person is turned to the side.
    """
    require_extra()
    from skeljax.data.synthetic.figure import SIZE, draw_figure
    from skeljax.video.drawing import writing_film

    poses = _before_camera(joints[::_STEP, 0], turn)
    with writing_film(Path(path), LAYOUT, SIZE, FPS / _STEP) as film:
        for frame, pose in enumerate(poses):
            film.add(frame * _STEP / FPS, draw_figure(pose), {}, {})


def _before_camera(poses: Float[np.ndarray, "frames 25 3"], turn: float) -> Float[np.ndarray, "frames 25 3"]:
    """The whole movement in the middle of the view of a camera that looks a little down."""
    middle = (poses.min((0, 1)) + poses.max((0, 1))) / 2
    return (poses - middle) @ rotation(Y, turn) @ rotation(X, _CAMERA_TILT) + (0, 0, _CAMERA_DISTANCE)
