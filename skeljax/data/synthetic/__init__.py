"""Synthetic motion for the demo, tests and benchmarks. It is far too easy to support any accuracy claim."""

from skeljax.data.synthetic.actions import ACTIONS
from skeljax.data.synthetic.files import write_dataset, write_skeleton
from skeljax.data.synthetic.studio import long_recording, perform
from skeljax.data.synthetic.videos import write_video

__all__ = ["ACTIONS", "long_recording", "perform", "write_dataset", "write_skeleton", "write_video"]
