"""What a skeleton is: layouts of joints, and clips of them in motion."""

from skeljax.skeleton.clip import Clip, ClipInfo
from skeljax.skeleton.layout import Layout, builtin_layouts, load_layout

__all__ = ["Clip", "ClipInfo", "Layout", "builtin_layouts", "load_layout"]
