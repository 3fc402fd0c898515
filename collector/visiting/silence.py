"""How long a feed may show nothing new before we suspect that it is frozen."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import pairwise

SHORTEST_SILENCE = timedelta(days=3)
LONGEST_SILENCE = timedelta(days=60)
POSTS_FOR_A_PACE = 21
FEWEST_PAUSES = 4


def pauses_between(post_times: Iterable[datetime]) -> list[timedelta]:
    return [later - earlier for earlier, later in pairwise(sorted(set(post_times)))]


def plausible_silence(all_pauses: Sequence[timedelta]) -> timedelta:
    """Three times the pause that four in five of the page's latest pauses stay within.

    A page that posts at random, at a steady rate, is silent for longer after at most a few posts in a hundred.
    """
    pauses = sorted(all_pauses[-(POSTS_FOR_A_PACE - 1) :])
    if len(pauses) < FEWEST_PAUSES:
        return SHORTEST_SILENCE
    long_pause = pauses[int(0.8 * (len(pauses) - 1))]
    return min(LONGEST_SILENCE, max(SHORTEST_SILENCE, 3 * long_pause))
