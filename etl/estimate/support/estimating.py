"""Each party's support on any day, from the polls and ballots known by then."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import polars as pl

from etl.estimate.support.filtering import run_filter
from etl.estimate.support.lists import list_changes
from etl.estimate.support.model import size_factor
from etl.estimate.support.outlook import carry_forward
from etl.estimate.support.parameters import FITTED, MOST_WIDENED_VARIANCE, WIDENING, Parameters
from etl.estimate.support.readings import Floats, Integers, Readings, by_country
from etl.estimate.support.sequence import in_sequence
from etl.reference import Reference

RECENT_DAYS = 180
NINETY_PERCENT = NormalDist().inv_cdf(0.95)
LEAST_SHARE = 0.05  # percent; a party below it gets no row

# `end` is the day that the estimate is for. It uses what was published before `known_by`, both at 00:00 UTC.
PERIOD_SCHEMA = {"country": pl.String, "end": pl.Date, "known_by": pl.Date}
PERIOD = list(PERIOD_SCHEMA)
PARTY_SCHEMA = PERIOD_SCHEMA | {
    "party_id": pl.Int32,
    "placed_as": pl.Int32,  # its joint list while it runs under one, as the ballots' indices have it; else itself
    "share": pl.Float64,  # percent
    "low": pl.Float64,
    "high": pl.Float64,
    "variance": pl.Float64,  # the filter's own, before WIDENING
    "noise_variance": pl.Float64,  # of what the polls would say: without their common miss
}
GROUNDS_SCHEMA = PERIOD_SCHEMA | {
    "polls": pl.Int32,  # published in the last RECENT_DAYS
    "last_poll": pl.Date,  # the latest end of fieldwork
    "last_ballot": pl.Date,
    "unplaced": pl.Float64,  # percent
    "unplaced_names": pl.String,
}


@dataclass(frozen=True)
class Support:
    parties: pl.DataFrame  # PARTY_SCHEMA. A joint list is split among its members.
    periods: pl.DataFrame  # GROUNDS_SCHEMA, with a row for every period


def with_known_by(periods: pl.DataFrame) -> pl.DataFrame:
    known_by = "known_by" if "known_by" in periods.columns else "end"
    return periods.select("country", "end", known_by=known_by).unique().sort(PERIOD)


def with_interval(shares: pl.DataFrame) -> pl.DataFrame:
    """Add `low` and `high`, from share, variance and known_by."""
    widening = pl.lit(WIDENING[min(WIDENING)])
    for since, factor in WIDENING.items():
        widening = pl.when(pl.col("known_by") >= since).then(factor).otherwise(widening)
    most = pl.Series(MOST_WIDENED_VARIANCE * size_factor(shares["share"].to_numpy()))
    added = (widening**2 - 1) * pl.min_horizontal("variance", pl.lit(most))
    margin = NINETY_PERCENT * (pl.col("variance") + added).sqrt()
    share = pl.col("share")
    return shares.with_columns(low=(share - margin).clip(0, 100), high=(share + margin).clip(0, 100))


def estimate_support(
    polls: pl.DataFrame, reference: Reference, periods: pl.DataFrame, parameters: Parameters = FITTED
) -> Support:
    """`polls` has POLL_SCHEMA. `periods` has country, end and perhaps known_by, which is otherwise the end."""
    periods = with_known_by(periods).with_row_index("period")
    shares = [pl.DataFrame(schema=_SHARES)]
    counts = [pl.DataFrame(schema=_COUNTS)]
    sequence = in_sequence(polls, reference, periods["country"].unique())
    for country, readings in by_country(sequence).items():
        own = periods.filter(country=country)
        known_by = own["known_by"].cast(pl.Int64).to_numpy()
        known = np.searchsorted(readings.day, known_by)  # how many readings each period has
        counts.append(_count_readings(readings, known_by, known).with_columns(own["period"]).select(list(_COUNTS)))
        if known.any():
            shares.append(_shares(readings, own.filter(known > 0), known[known > 0] - 1, parameters))
    rows = pl.concat(shares).filter(pl.col("share") >= LEAST_SHARE)
    unplaced = rows.drop_nulls("unplaced").sort("period", "unplaced")
    names = pl.col("unplaced").str.join(", ")
    unplaced = unplaced.group_by("period").agg(unplaced=pl.col("share").sum(), unplaced_names=names)
    grounds = periods.join(pl.concat(counts), on="period", how="left", maintain_order="left")
    grounds = grounds.join(unplaced, on="period", how="left", maintain_order="left")
    grounds = grounds.with_columns(pl.col("polls", "unplaced").fill_null(0))
    placed = rows.drop_nulls("party_id").sort("period", "party_id")
    parties = with_interval(placed.hstack(periods[placed["period"]].select(PERIOD)))
    parties = _with_lists(parties, list_changes(sequence, reference))
    return Support(parties.select(list(PARTY_SCHEMA)), grounds.select(list(GROUNDS_SCHEMA)))


def _with_lists(parties: pl.DataFrame, changes: pl.DataFrame) -> pl.DataFrame:
    members = parties.join(changes, on="party_id", how="semi").select("period", "party_id", "known_by")
    lists = members.sort("known_by").join_asof(
        changes, left_on="known_by", right_on="day", by="party_id", allow_exact_matches=False, check_sortedness=False
    )
    parties = parties.join(lists, on=["period", "party_id"], how="left", maintain_order="left")
    return parties.with_columns(pl.col("placed_as").fill_null(pl.col("party_id")))


_SHARES = {"period": pl.UInt32, "party_id": pl.Int32, "unplaced": pl.String} | dict.fromkeys(
    ["share", "variance", "noise_variance"], pl.Float64
)
_COUNTS = {"period": pl.UInt32, "polls": pl.Int32, "last_poll": pl.Date, "last_ballot": pl.Date}


def _shares(readings: Readings, periods: pl.DataFrame, last: Integers, parameters: Parameters) -> pl.DataFrame:
    """`last` is each period's last reading."""
    ends = periods["end"].cast(pl.Int64).to_numpy()
    outlook = carry_forward(readings, run_filter(readings, parameters), last, ends, parameters)
    share = outlook.support.clip(min=0)
    total = np.bincount(outlook.period, share)
    return readings.parties[outlook.party].select(
        periods["period"].gather(outlook.period),
        "party_id",
        "unplaced",
        share=pl.Series(share * 100 / total.clip(min=100)[outlook.period]),
        variance=pl.Series(outlook.variance),
        noise_variance=pl.Series(np.minimum(outlook.variance, outlook.polled_variance)),
    )


def _count_readings(readings: Readings, known_by: Integers, known: Integers) -> pl.DataFrame:
    def latest(days: Floats) -> pl.Series:
        so_far = np.fmax.accumulate(np.concatenate([[np.nan], days]))
        return pl.Series(so_far[known], nan_to_null=True).cast(pl.Int32).cast(pl.Date)

    poll_days = readings.day[~readings.is_ballot]
    polls = np.searchsorted(poll_days, known_by) - np.searchsorted(poll_days, known_by - RECENT_DAYS)
    return pl.DataFrame(
        {
            "polls": pl.Series(polls, dtype=pl.Int32),
            "last_poll": latest(np.where(readings.is_ballot, np.nan, readings.fieldwork_end)),
            "last_ballot": latest(np.where(readings.is_ballot, readings.day, np.nan)),
        }
    )
