"""The parties' estimated support beside what they won."""

import polars as pl

from etl.estimate.support.estimating import PERIOD, Support, with_interval
from etl.estimate.support.lists import to_members
from etl.reference import Reference


def party_errors(support: Support, reference: Reference) -> pl.DataFrame:
    """For each period that ends on the day of a national election, and each list on that ballot:
    country, end, known_by, party_id, predicted, variance, low, high and actual. A list that we had not seen is at 0.
    """
    votes = reference.votes.filter(type="parliament").select("country", "party_id", end="date", actual="vote_share")
    lists = support.periods.select(PERIOD).join(votes, on=["country", "end"]).with_columns(list_id="party_id")
    members = to_members(lists, reference, "end").join(support.parties, on=[*PERIOD, "party_id"], how="left")
    totals = members.group_by(*PERIOD, "list_id", "actual").agg(pl.col("share", "variance").sum())
    errors = with_interval(totals).rename({"list_id": "party_id", "share": "predicted"})
    return errors.select(*PERIOD, "party_id", "predicted", "variance", "low", "high", "actual").sort(
        *PERIOD, "party_id"
    )
