"""The colours that the pictures and the page share."""

from PIL import ImageColor

INK, MUTED, RULE, BLUE, ORANGE, WHITE = "#1f2933", "#66727f", "#e3e7eb", "#2b6cb0", "#d9661f", "#ffffff"
PALE, RED = "#c3cad2", "#c21836"  # what decides nothing, and what decides most
SIDE_COLOURS = {"left": BLUE, "right": ORANGE, "centre": INK}
HUES = ("#4c78b0", "#e0904f", "#5ba36f", "#c8595c", "#8676b5", "#8f735d", "#dc97c3", "#3f4c5a", "#d2bd62", "#6bb8cc")


def tint(colour: str, strength: float, ground: str = WHITE) -> str:
    """The colour laid over another, with a strength from 0 to 1.

    >>> tint("#000000", 0.2)
    '#cccccc'
    """
    pairs = zip(ImageColor.getrgb(colour), ImageColor.getrgb(ground), strict=True)
    return "#" + "".join(f"{round(strength * over + (1 - strength) * under):02x}" for over, under in pairs)
