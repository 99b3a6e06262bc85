"""Pictures and the HTML report. This is the only package that imports matplotlib."""

from skeljax.reporting.page import write_report
from skeljax.reporting.poses import write_animation
from skeljax.reporting.timeline import write_timeline

__all__ = ["write_animation", "write_report", "write_timeline"]
