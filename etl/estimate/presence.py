"""Which parties have usable Facebook data, and when too many lack it: a lost page must not look like a shift."""

from collections.abc import Sequence

import polars as pl

from etl.ballots import PERIOD, counting, last_votes, own_shares, representation
from etl.features.windows import HALF, weight_of
from etl.reference import Reference

LEAST_VOTE = 65  # percent; the lowest coverage in the paper


def present_parties(features: pl.DataFrame, wanted: Sequence[str], reference: Reference) -> pl.DataFrame:
    """The parties that count, with their `vote` in the latest ballot and their `best_vote` in the latest of each type.

    A party that posted nothing is there, with no weight. One whose counts we lack is missing.
    """
    is_known = [weight_of(name).is_not_null() | (pl.col("posts") == 0) for name in wanted]
    present = counting(reference, features.filter(pl.col("coverage") >= HALF, *is_known))
    if present.is_empty():
        return present.with_columns(vote=0.0, best_vote=0.0)
    periods = present.select(PERIOD).unique()

    def votes(kind: str | None) -> pl.Series:
        return own_shares(reference, present, last_votes(reference, periods, kind))

    return present.with_columns(vote=votes(None), best_vote=pl.max_horizontal(votes("parliament"), votes("ep")))


def assess(
    periods: pl.DataFrame, present: pl.DataFrame, reference: Reference, target: str, error: float
) -> pl.DataFrame:
    """Each period's representation and, if its Facebook data cannot be used, the `doubt`."""
    parties = present.group_by(PERIOD).agg(pl.col("coverage").min(), posting=(pl.col("posts") > 0).sum())
    doubts = {
        "no party with a position has enough of the window covered": pl.col("parties") == 0,
        f"the parties with data won under {LEAST_VOTE}% of the latest vote": pl.col("vote_covered") < LEAST_VOTE,
        "leaving the missing parties out moves the latest ballot by more than the model's error": (
            pl.col("shift") > error
        ),
        "parties are missing, and no earlier ballot shows how much they matter": (
            pl.col("ballot_date").is_null() & pl.col("parties_missing").is_not_null()
        ),
        "fewer than two parties posted": pl.col("posting") < 2,
    }
    frame = representation(reference, periods, present, target).join(parties, on=PERIOD, how="left")
    return frame.with_columns(doubt=pl.coalesce(pl.when(is_so).then(pl.lit(doubt)) for doubt, is_so in doubts.items()))
