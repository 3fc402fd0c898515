"""What the ballots say: each election's true values, and how well a set of parties represents the last one."""

import polars as pl

from etl.indices import INDICES, POSITION
from etl.reference import Reference

VOTE = pl.col("vote_share")
PERIOD = ["country", "end"]


def election_values(reference: Reference) -> pl.DataFrame:
    return (
        reference.place(reference.votes, "date")
        .group_by("country", "date", "type", "source")
        .agg(
            **{target: index(VOTE) for target, index in INDICES.items()},
            vote_covered=VOTE.filter(POSITION.is_not_null()).sum(),
        )
    )


def counting(reference: Reference, rows: pl.DataFrame) -> pl.DataFrame:
    """The rows of parties that are active at `end` and have a position, which is added."""
    end = pl.col("end")
    is_active = (pl.col("active_from") < end).fill_null(True) & (pl.col("active_until") >= end).fill_null(True)
    dated = rows.join(reference.parties.select("party_id", "active_from", "active_until"), on="party_id")
    active = dated.filter(is_active).drop("active_from", "active_until")
    return reference.place(active, "end").drop_nulls("left_right").sort("end", "party_id")


def representation(reference: Reference, periods: pl.DataFrame, present: pl.DataFrame, target: str) -> pl.DataFrame:
    """For each country and end: who is missing, what the rest won, and the `shift` of the ballot's index."""
    present = present.select(*PERIOD, "party_id")
    # A joint list is represented as far as its members are.
    stood_for = present.join(_members(reference), on="party_id").select(*PERIOD, party_id="represents", part="part")
    represented = pl.concat([present.with_columns(part=1.0), stood_for]).group_by(*PERIOD, "party_id").sum()
    ballot = last_ballots(reference, periods).join(represented, on=[*PERIOD, "party_id"], how="left")
    left = VOTE * pl.col("part").clip(upper_bound=1)
    shifts = (
        ballot.sort("end", "party_id")
        .group_by(PERIOD)
        .agg(
            ballot_date=pl.col("date").first(),
            vote_covered=left.sum(),
            shift=(INDICES[target](left) - INDICES[target](VOTE)).abs(),
        )
    )
    followed = periods.join(reference.parties.filter("has_page"), on="country").select(*PERIOD, "party_id")
    voted_for = ballot.filter(pl.col("part").is_null()).select(*PERIOD, "party_id")
    missing = (
        counting(reference, pl.concat([followed, voted_for]).unique().join(present, on=present.columns, how="anti"))
        .join(reference.parties.select("party_id", "short_name"), on="party_id")
        .sort("short_name")
        .group_by(PERIOD)
        .agg(parties_missing="short_name")
        .with_columns(pl.col("parties_missing").list.join(", "))
    )
    frame = periods.select(PERIOD)
    for part in (present.group_by(PERIOD).agg(parties=pl.len()), shifts, missing):
        frame = frame.join(part, on=PERIOD, how="left")
    return frame.with_columns(pl.col("parties").fill_null(0))


def with_votes(reference: Reference, present: pl.DataFrame) -> pl.DataFrame:
    """Add each party's `vote` in the latest ballot, with its part of a joint list's. A newcomer's is 0."""
    key = [*PERIOD, "party_id"]
    ballot = last_ballots(reference, present.select(PERIOD).unique()).select(*key, "vote_share")
    lists = ballot.join(present, on=key, how="anti").rename({"party_id": "represents"})
    shared = lists.join(_members(reference), on="represents").select(*key, VOTE * pl.col("part"))
    votes = pl.concat([ballot, shared]).group_by(key).agg(vote=VOTE.sum())
    return present.join(votes, on=key, how="left", maintain_order="left").with_columns(pl.col("vote").fill_null(0))


def _members(reference: Reference) -> pl.DataFrame:
    return reference.representations.with_columns(part=pl.col("weight") / pl.col("weight").sum().over("represents"))


def last_ballots(reference: Reference, periods: pl.DataFrame) -> pl.DataFrame:
    """The latest ballot strictly before each end. On a double election day, the national one."""
    votes = reference.votes.filter(pl.col("type") == pl.col("type").max().over("country", "date"))
    dates = votes.select("country", "date").unique().sort("date")
    latest = (
        periods.select(PERIOD)
        .sort("end")
        .join_asof(
            dates, left_on="end", right_on="date", by="country", allow_exact_matches=False, check_sortedness=False
        )
    )
    return reference.place(latest.join(votes, on=["country", "date"]), "end")
