"""When two names are the same, how they sort, and how a count is worded."""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from skeljax.errors import SkeljaxError

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
STATED_FIELDS = ("label", "subject", "view", "setup", "split", "fold", "performance")  # by a manifest or a pattern


def split_name(text: str) -> str:
    """`train`, `validation` or `test` for any usual spelling of them. The empty string stays, and others are refused.

    >>> split_name("Val")
    'validation'
    """
    if text and text.lower() not in SPLITS:
        raise SkeljaxError(f"the split is {text!r:.30}; use train, validation or test")
    return SPLITS.get(text.lower(), "")


def folded(text: str) -> str:
    """A key that is equal for texts that differ only in letter case or in how Unicode composes them.

    >>> folded("Cafe\N{COMBINING ACUTE ACCENT}") == folded("CAFÉ")
    True
    """
    return unicodedata.normalize("NFKC", text).casefold()


def without_zeros(text: str) -> str:
    """A whole number without its leading zeros. Any other text stays as it is.

    >>> without_zeros("007"), without_zeros("0"), without_zeros("s07")
    ('7', '0', 's07')
    """
    return (text.lstrip("0") or "0") if text.isdecimal() else text


@functools.lru_cache(maxsize=2**16)
def name_key(name: str) -> str:
    """A key that is equal for two spellings of one label, subject, view, setup or fold.

    Letter case, Unicode's composition, extra spaces, zeros in front of a number, and the `.0` that a spreadsheet puts
    after one make no difference.

    >>> [name_key(name) for name in ("Sit  Down ", "01", "S007", "2.0", "1.05")]
    ['sit down', '1', 's7', '2', '1.05']
    """
    text = re.sub(r"^(\d+)\.0$", r"\1", " ".join(folded(name).split()))
    return re.sub(r"(?<!\d)(?<!\d[.,])0+(?=\d)", "", text)


def respell(names: Iterable[str], known: Iterable[str]) -> list[str]:
    """Each of `names` as `known` spells it. One that is not among them stays as it is.

    >>> respell(["Wave", "01", "kick"], known=["wave", "1"])
    ['wave', '1', 'kick']
    """
    exact = dict.fromkeys(known)
    spellings = {name_key(name): name for name in reversed(exact)}
    return [name if name in exact else spellings.get(name_key(name), name) for name in names]


def usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """For each name that is more often spelled in another way, that spelling. Of equally common ones the first wins.

    >>> usual_spellings(["Anna", "anna", "anna", "1", "01", "ben"])
    {'Anna': 'anna', '01': '1'}
    """
    usual: dict[str, str] = {}
    pairs = [(name, usual.setdefault(name_key(name), name)) for name, _ in Counter(names).most_common()]
    return {name: spelling for name, spelling in pairs if spelling != name}


def natural(text: str) -> tuple[list[str], str]:
    """A key that sorts numbers in names by their value.

    >>> sorted(["s10", "S2"], key=natural)
    ['S2', 's10']
    """
    return [part.zfill(24) if part.isdecimal() else part for part in re.split(r"(\d+)", text.casefold())], text


def amount(count: int, noun: str, plural: str = "") -> str:
    """A count with its noun, whose plural is by default made with an s.

    >>> amount(1, "clip"), amount(1200, "clip"), amount(2, "class", "classes")
    ('1 clip', '1,200 clips', '2 classes')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
