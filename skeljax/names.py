"""When two names are the same, and how they sort."""

import re
import unicodedata

from skeljax.errors import SkeljaxError

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
STATED_FIELDS = ("label", "subject", "view", "setup", "split", "fold", "performance")  # by a manifest or a pattern


def split_name(text: str) -> str:
    if text and text.lower() not in SPLITS:
        raise SkeljaxError(f"the split is {text!r:.30}; use train, validation or test")
    return SPLITS.get(text.lower(), "")


def folded(text: str) -> str:
    """Equal for texts that differ only in letter case or in how Unicode composes them."""
    return unicodedata.normalize("NFKC", text).casefold()


def without_zeros(text: str) -> str:
    return (text.lstrip("0") or "0") if text.isdecimal() else text


def natural(text: str) -> tuple[list[str], str]:
    """A key that sorts `s2` before `s10`."""
    return [part.zfill(24) if part.isdecimal() else part for part in re.split(r"(\d+)", text.casefold())], text
