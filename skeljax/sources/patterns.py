"""What a pattern says of paths, and which paths a list of names leaves out."""

import re
from pathlib import Path

from skeljax.errors import SkeljaxError, naming, readable
from skeljax.names import STATED_FIELDS, folded, split_name, without_zeros
from skeljax.skeleton import ClipInfo

_KINDS = {"": "[^/]", "d": r"\d", "w": r"[^\W_]"}


class Pattern:
    """A pattern for the end of a path, such as `{label}/s{subject}_{take}.csv`. The suffix may be left out.

    `{field}` is any text without a slash, `{field:d}` is digits, `{field:w}` is letters and digits, `*` is ignored.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        parts = re.split(r"\{(\w+)(?::([dw]))?\}", text.replace("\\", "/").removeprefix("./"))
        self._fields = [field.lower() for field in parts[1::3]]
        if re.search("[{}]", "".join(parts[::3])) or not set(self._fields) & set(STATED_FIELDS):
            raise SkeljaxError(f"--names={text} must have fields in braces, among {', '.join(STATED_FIELDS)}")
        self._depth = text.replace("\\", "/").removeprefix("./").count("/") + 1
        self._regexes = [self._compile(parts, "+?"), self._compile(parts, "+")]

    def match(self, path: str) -> ClipInfo | None:
        """What the pattern says of a path, or None if it does not fit. A path that fits in two ways is refused.

        >>> info = Pattern("{label}/s{subject}_{take}").match("data/wave/s07_2.csv")
        >>> info.label, info.subject
        ('wave', '7')
        """
        tail = "/".join(path.split("/")[-self._depth :])
        for candidate in reversed(_without_suffixes(tail)):
            shortest, longest = (regex.fullmatch(candidate) for regex in self._regexes)
            if shortest and longest:
                one, other = self._info(shortest), self._info(longest)
                if any(
                    getattr(one, field) != getattr(other, field) for field in STATED_FIELDS if field in self._fields
                ):
                    raise SkeljaxError(
                        f"{path}: --names fits both as {shortest.groups()} and as {longest.groups()}; "
                        "write {subject:d} for a field of digits, or {subject:w} for one of letters and digits"
                    )
                return one
        return None

    def match_if_plain(self, path: str) -> ClipInfo | None:
        """`match` for a file that need not follow the pattern: None where that would refuse."""
        try:
            return self.match(path)
        except SkeljaxError:
            return None

    def _info(self, match: re.Match[str]) -> ClipInfo:
        values = dict(zip(self._fields, map(without_zeros, match.groups()), strict=True))
        if "view" in values and "performance" not in values:
            start, end = match.span(self._fields.index("view") + 1)
            values["performance"] = match.string[:start] + match.string[end:]
        if "split" in values:
            with naming(match.string):
                values["split"] = split_name(values["split"])
        return ClipInfo(**{field: value for field, value in values.items() if field in STATED_FIELDS})

    @staticmethod
    def _compile(parts: list[str], repeat: str) -> re.Pattern[str]:
        literals = [re.escape(literal).replace(r"\*", "[^/]*" + repeat[1:]) for literal in parts[::3]]
        groups = [f"({_KINDS[kind or '']}{repeat})" for kind in parts[2::3]]
        return re.compile("".join(map("".join, zip(literals, [*groups, ""], strict=True))), re.IGNORECASE)


class Exclusions:
    """The clips that a text file names, one a line, with or without folders and suffix. Other lines do no harm."""

    def __init__(self, path: str | None) -> None:
        with naming(f"--exclude={path}"), readable("UTF-8 text file"):
            lines = Path(path).read_text("utf-8-sig").splitlines() if path else []
        self.names = {folded(line).strip(' \t",;').replace("\\", "/").removeprefix("./") for line in lines} - {""}
        self._endings = {ending for name in self.names for ending in _endings(name)}

    def __contains__(self, name: str) -> bool:
        """Whether the name is the end of a line, or a line is the end of the name."""
        name = folded(name)
        return bool(name and self.names) and (name in self._endings or not self.names.isdisjoint(_endings(name)))


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    tails = ["/".join(parts[start:]) for start in range(len(parts))]
    return tails if "#" in parts[-1] else [ending for tail in tails for ending in _without_suffixes(tail)]


def _without_suffixes(path: str) -> list[str]:
    """The path, then without any `.gz`, then without its suffix."""
    inflated = re.sub(r"\.gz$", "", path, flags=re.IGNORECASE)
    return list(dict.fromkeys([path, inflated, re.sub(r"\.[^./]*$", "", inflated)]))
