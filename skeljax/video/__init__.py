"""From pictures to skeletons and back: decoding, pose estimation, cameras and annotated videos."""

from importlib.util import find_spec

from skeljax.errors import SkeljaxError

LAYOUT = "mediapipe_image"
REVISION = 2  # of the estimator: raise it with any change to the poses, so that cached ones are made again


def require_extra() -> None:
    """Says what to install if the libraries that this package's modules import are missing."""
    if not (find_spec("av") and find_spec("ai_edge_litert")):
        raise SkeljaxError('videos need the extra `video`: pip install "skeljax[video]"')
