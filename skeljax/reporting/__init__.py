"""Pictures and the HTML report."""

from skeljax.reporting.page import write_page, write_report
from skeljax.reporting.poses import write_animation
from skeljax.reporting.timeline import write_timeline

__all__ = ["write_animation", "write_page", "write_report", "write_timeline"]
