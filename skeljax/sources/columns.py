"""What the columns of a manifest are named, and which other names were probably meant as one of them."""

import difflib
import re
from collections.abc import Sequence

from skeljax.errors import SkeljaxError
from skeljax.names import STATED_FIELDS

SPAN_COLUMNS = ("start", "end", "start_seconds", "end_seconds")
COLUMNS = ("path", *STATED_FIELDS, *SPAN_COLUMNS)

# Words that people use for a column. They leave its unit or its meaning open, so they are refused and not read.
_OTHER_WORDS = {
    "subject": "subj person participant performer actor signer user patient athlete player volunteer animal pid",
    "view": "camera cam viewpoint",
    "split": "set subset partition phase train test istrain istest traintest",
    "fold": "kfold cvfold cv",
    "start": "begin beginning first from onset tstart starttime startframe",
    "end": "stop last to offset finish until tend endtime endframe",
}
_SUFFIXES = {"id", "ids", "no", "nr", "num", "number", "name", "idx", "index", "code"}
_UNITS = {"frame", "frames", "row", "time", "timestamp", "t", "ts", "s", "sec", "secs", "second", "seconds", "ms", "at"}
_SECONDS = {"s", "sec", "secs", "second", "seconds"}
_HOLDS = {"start": "frames from 0", "end": "frames from 0, the end excluded"}


def known_columns(header: Sequence[str]) -> dict[str, int]:
    """The place of each of `COLUMNS` that a manifest has.

    A column that looks like one that is absent is refused, since ignoring it would lose spans or mix up people.

    >>> known_columns(["path", "label", "subject_id", "start frame", "end (s)", "notes"])
    {'path': 0, 'label': 1, 'subject': 2, 'start': 3, 'end_seconds': 4}
    """
    places: dict[str, int] = {}
    for place, name in enumerate(header):
        column = _plainly(_words(name))
        if not column or (name != column and column in header):  # `label_id` beside `label` is only a remark
            continue
        if places.setdefault(column, place) != place:
            raise SkeljaxError(f"two columns are named {column}: {header[places[column]]!r:.40} and {name!r:.40}")
    if "label" not in places:
        raise SkeljaxError(f"a manifest needs a column named label; this one has {', '.join(map(repr, header)):.200}")
    for name in header:
        meant = _looks_like(_words(name), has_start=not places.keys().isdisjoint(("start", "start_seconds")))
        if meant and not places.keys() & {meant, f"{meant}_seconds"}:
            choice = f"{meant} (in {_HOLDS[meant]}) or {meant}_seconds" if meant in _HOLDS else meant
            raise SkeljaxError(
                f"the column {name!r:.40} looks like {meant}; name it {choice}, or put note_ before its name "
                "to have it ignored"
            )
    return places


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{3})(id|frame|seconds)$", r"_\1", name))


def _plainly(words: list[str]) -> str:
    """The column that these words can only mean, or nothing."""
    for bound in {"start", "end"}.intersection(words):
        rest = set(words) - {bound, "in"}
        if rest - _SUFFIXES <= {"frame", "frames"}:
            return bound
        if rest - {"time"} and rest - {"time"} <= _SECONDS:
            return f"{bound}_seconds"
    if words and words[0].removesuffix("s") in COLUMNS and set(words[1:]) <= _SUFFIXES:
        return words[0].removesuffix("s")
    return ""


def _looks_like(words: list[str], has_start: bool) -> str:
    """The column that these words may be meant for, or nothing."""
    stem = "".join(word for word in words if word not in _SUFFIXES | _UNITS)
    if stem.startswith(("note", "folder")) or words in (["first", "name"], ["last", "name"]):
        return ""
    if stem in ("duration", "length"):  # without a start it only describes the file
        return "end" if has_start else ""
    meanings = {word: column for column, others in _OTHER_WORDS.items() for word in others.split()}
    if stem in meanings:
        return meanings[stem]
    if bounds := [bound for bound in ("start", "end") if bound in words]:
        return bounds[0]
    misspelt = difflib.get_close_matches(stem, [*STATED_FIELDS, "start", "end"], 1, cutoff=0.8)
    return misspelt[0] if misspelt and misspelt[0][0] == stem[0] else ""
