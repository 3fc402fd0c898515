"""Comparing the names of parties and pages."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher

# Words that half of all parties carry, in the start that their languages share.
GENERIC = ("part", "stran", "union", "movement", "official", "politi")


def fold(name: str) -> str:
    """Lower case, without accents or punctuation."""
    letters = (c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W_]+", "".join(letters)))


def resembles(found: str, names: Iterable[str]) -> bool:
    """Whether a page's name could be that of a party known by any of `names`."""
    found = fold(found)
    for name in (fold(part) for whole in names for part in re.split(r"\||/| \u2013 ", whole)):
        shared = set(found.split()) & set(name.split())
        if name in shared or any(len(word) >= 4 and not word.startswith(GENERIC) for word in shared):
            return True
        if SequenceMatcher(None, found, name).ratio() >= 0.75:
            return True
    return False
