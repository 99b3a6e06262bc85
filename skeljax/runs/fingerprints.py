"""Short texts that differ where two requests for a run do."""

import json
from collections.abc import Sequence
from typing import Any

from skeljax.files import digest
from skeljax.names import name_key


def of_values(values: Any) -> str:
    """The fingerprint of anything that JSON can hold.

    >>> of_values({"a": 1, "b": (2, 3)}) == of_values({"b": [2, 3], "a": 1})
    True
    """
    return digest(json.dumps(values, sort_keys=True).encode())


def of_listing(clips: Sequence[tuple[str, str, str]]) -> str:
    """The fingerprint of clips given as (name, label, subject), in any order, and as any table would keep them."""
    rows = sorted([name_key(text).encode(errors="replace").decode() for text in clip] for clip in clips)
    return f"{len(clips):,} clips, {of_values(rows)}"
