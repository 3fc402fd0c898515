"""Comparing the names of parties and pages."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache

# Words that half of all parties carry, in the start that their languages share.
GENERIC = ("part", "stran", "union", "movement", "official", "politi")
ARTICLES = ("the", "die", "de", "la", "le", "les", "il", "el", "of")
NEAR_MISS = 0.82  # about one wrong letter in six


@lru_cache(maxsize=20_000)  # an import folds every party's names several times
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


def nearness(wanted: str, known: str) -> float:
    """How alike two folded names are, from 0 to 1.

    Swapped letters, a part of the name, and the name with a word like "party" all reach NEAR_MISS.
    """
    wanted_words = set(wanted.split())
    known_words = set(known.split())
    shared = wanted_words & known_words
    if shared and _is_numbering(wanted_words - shared) and _is_numbering(known_words - shared):
        return 0.0  # as in "List A" and "List B"
    fillers = {word for word in shared if _is_filler({word})}
    letters = ["".join(word for word in name.split() if word not in fillers) for name in (wanted, known)]
    ratio = SequenceMatcher(None, letters[0], letters[1]).ratio()
    is_swapped = len(wanted) >= 3 and sorted(wanted) == sorted(known)
    is_part = len(wanted) >= 4 and f" {wanted} " in f" {known} " and not _is_filler(wanted_words)
    is_padded = known_words < wanted_words and _is_filler(wanted_words - shared) and not _is_filler(known_words)
    return max(ratio, NEAR_MISS) if is_swapped or is_part or is_padded else ratio


def _is_numbering(words: set[str]) -> bool:
    return bool(words) and all(len(word) == 1 or word.isdigit() for word in words)


def _is_filler(words: set[str]) -> bool:
    return all(word in ARTICLES or word.startswith(GENERIC) for word in words)
