"""From pictures to skeletons and back: decoding, pose estimation, cameras and annotated videos."""

from skeljax.extras import require_modules

LAYOUT = "mediapipe_image"
REVISION = 2  # of the estimator: raise it with any change to the poses, so that cached ones are made again


def require_extra() -> None:
    """Says what to install if the libraries that this package's modules import are missing."""
    require_modules("av", "ai_edge_litert", extra="video", purpose="working with videos")
