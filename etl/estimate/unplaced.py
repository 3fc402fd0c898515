"""Votes and support whose party has no position. They cannot enter an index, so they make it less certain."""

import polars as pl

from db.frames import Schema
from etl.ballots import PERIOD, per_period
from etl.indices import POSITION
from etl.reference import Reference

UNPLACED: Schema = {"unplaced": pl.Float64, "unplaced_parties": pl.String}

# A party without a position could stand anywhere, so it has the standard deviation of a uniform draw from 0 to 10.
UNKNOWN_POSITION_SD = 10 / 12**0.5
USUAL_OTHERS = 15  # percent. Up to this much goes to parties too small to be listed, whose positions cancel out.
LEAST_PLACED = 50  # percent
LEAST_NAMED = 0.5  # percent
WORTH_A_NOTE = 10  # percent


def unplaced_shares(shares: pl.DataFrame, reference: Reference) -> pl.DataFrame:
    """For each period of parties' `share` and position: the sums `placed` and `unplaced`, with the latter's names."""
    share = pl.col("share")
    is_placed = POSITION.is_not_null()
    sums = per_period(
        shares,
        placed=(share * is_placed).sum(),
        unplaced=(share * ~is_placed).sum(),
        unplaced_squares=(share**2 * ~is_placed).sum(),
    )
    named = shares.filter(~is_placed, share >= LEAST_NAMED).select(*PERIOD, "party_id", "share")
    named = named.join(reference.parties.select("party_id", "short_name"), on="party_id").sort(-share, "short_name")
    names = named.group_by(PERIOD).agg(unplaced_parties=pl.col("short_name").str.join(", "))
    return sums.join(names, on=PERIOD, how="left")


def added_variance() -> pl.Expr:
    """What the columns of `unplaced_shares` add to the variance of either index."""
    unlisted = (100 - USUAL_OTHERS - pl.col("placed") - pl.col("unplaced")).clip(lower_bound=0)
    return (pl.col("unplaced_squares") + unlisted**2) / 100**2 * UNKNOWN_POSITION_SD**2


def doubt() -> pl.Expr:
    """Why there can be no estimate, or NULL."""
    reason = pl.lit(f"parties with a position have under {LEAST_PLACED}% of the vote")
    names = pl.format("give one to {}", "unplaced_parties")
    return pl.when(pl.col("placed") < LEAST_PLACED).then(
        pl.concat_str(reason, names, separator="; ", ignore_nulls=True)
    )


def note() -> pl.Expr:
    """Why the interval is wider than usual, or NULL."""
    percent = pl.col("unplaced").round().cast(pl.Int32)
    text = pl.format("{}% of the vote has no position ({}), which widens the interval", percent, "unplaced_parties")
    return pl.when(pl.col("unplaced") >= WORTH_A_NOTE).then(text)
