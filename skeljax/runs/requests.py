"""How two requests for a run differ. A request is the content of run.json."""

import json
from typing import Any

# These flags name files, which may have moved. What the files say is in the fingerprints.
_PATH_FLAGS = ("init_from", "split", "exclude", "layout", "pose_model")


def differences(first: dict[str, Any], second: dict[str, Any]) -> list[tuple[str, str, str]]:
    """The flags that differ, or else the first fingerprint that does, since the later ones follow from it.

    Returns:
        For each difference, what it is of, and its value in each request.

    >>> differences(*({"settings": {"epochs": n}, "fingerprints": {"recipe": str(n)}} for n in (3, None)))
    [('--epochs', '3', 'not given')]
    """
    first, second = json.loads(json.dumps([first, second]))  # tuples become lists
    flags = []
    for name, one in first["settings"].items():
        other = second["settings"].get(name, one)
        if one != other and not (name in _PATH_FLAGS and one and other):
            flags.append((f"--{name}", shown(one), shown(other)))
    marks = [(f"the {name}", mark, second["fingerprints"].get(name)) for name, mark in first["fingerprints"].items()]
    return flags or [(name, one, other) for name, one, other in marks if one != other][:1]


def shown(value: Any) -> str:
    """A flag's value as it is typed.

    >>> shown([32, 48]), shown(None)
    ('32,48', 'not given')
    """
    if value in (None, []):
        return "not given"
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)
