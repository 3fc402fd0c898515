"""What the ballots say: each election's true values, and how well a set of parties represents the last one."""

import polars as pl

from etl.indices import INDICES, POSITION
from etl.reference import Reference

VOTE = pl.col("vote_share")
PERIOD = ["country", "end"]
PARTY_PERIOD = ["end", "party_id"]  # a party has one country, and keys without text are twice as fast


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
    own = present.select(PARTY_PERIOD)
    # A joint list is represented as far as its members are.
    stood_for = own.join(_members(reference), on="party_id").select("end", party_id="represents", part="part")
    represented = pl.concat([own.with_columns(part=1.0), stood_for]).group_by(PARTY_PERIOD).sum()
    ballot = last_ballots(reference, periods).join(represented, on=PARTY_PERIOD, how="left")
    represented_vote = VOTE * pl.col("part").clip(upper_bound=1)
    index = INDICES[target]
    shifts = per_period(
        ballot,
        ballot_date=pl.col("date").first(),
        vote_covered=represented_vote.sum(),
        shift=(index(represented_vote) - index(VOTE)).abs(),
    )
    followed = periods.join(reference.parties.filter("has_page"), on="country")
    unrepresented = ballot.filter(pl.col("part").is_null())
    expected = pl.concat(rows.select("country", *PARTY_PERIOD) for rows in (followed, unrepresented))
    absent = expected.unique(PARTY_PERIOD).join(own, on=PARTY_PERIOD, how="anti")
    missing = names_per_period(counting(reference, absent), reference, "parties_missing")
    frame = periods.select(PERIOD)
    for part in (per_period(present, parties=pl.len()), shifts, missing):
        frame = frame.join(part, on=PERIOD, how="left")
    return frame.with_columns(pl.col("parties").fill_null(0))


def per_period(rows: pl.DataFrame, **aggregates: pl.Expr) -> pl.DataFrame:
    """A lazy query computes the sums that an index repeats only once, which makes it five times as fast."""
    return rows.lazy().group_by(PERIOD).agg(**aggregates).collect()


def names_per_period(rows: pl.DataFrame, reference: Reference, column: str) -> pl.DataFrame:
    names = reference.parties.select("party_id", "short_name").sort("short_name")
    named = names.join(rows.select(*PERIOD, "party_id"), on="party_id", maintain_order="left")
    return named.group_by(PERIOD).agg(pl.col("short_name").str.join(", ").alias(column))


def own_shares(reference: Reference, present: pl.DataFrame, shares: pl.DataFrame) -> pl.Series:
    """Each present party's `share`, with its part of any joint list's. It is 0 for a party that `shares` lacks."""
    present = present.select(PARTY_PERIOD)
    shares = shares.select(*PARTY_PERIOD, "share")
    of_members = shares.join(
        _members(reference).rename({"party_id": "member"}), left_on="party_id", right_on="represents"
    )
    of_absent_lists = of_members.join(present, on=PARTY_PERIOD, how="anti")
    parts = of_absent_lists.select("end", party_id="member", share=pl.col("share") * pl.col("part"))
    of_present = pl.concat([shares, parts]).filter(pl.col("party_id").is_in(present["party_id"].unique().implode()))
    totals = of_present.group_by(PARTY_PERIOD).sum()
    return present.join(totals, on=PARTY_PERIOD, how="left", maintain_order="left")["share"].fill_null(0)


def last_votes(reference: Reference, periods: pl.DataFrame, kind: str | None = None) -> pl.DataFrame:
    """The votes, as `share`, of the latest ballot strictly before each end, or of the latest of one type."""
    votes = _votes_of(reference, kind).select("country", "date", "party_id", "vote_share", share=VOTE)
    return last_ballot_dates(reference, periods, kind).join(votes, on=["country", "date"], maintain_order="left")


def last_ballots(reference: Reference, periods: pl.DataFrame, kind: str | None = None) -> pl.DataFrame:
    """`last_votes`, with the parties' positions at each end."""
    return reference.place(last_votes(reference, periods, kind), "end")


def last_ballot_dates(reference: Reference, periods: pl.DataFrame, kind: str | None = None) -> pl.DataFrame:
    dates = _votes_of(reference, kind).select("country", "date").unique().sort("date")
    ends = periods.select(PERIOD).unique().sort("end")
    return ends.join_asof(
        dates, left_on="end", right_on="date", by="country", allow_exact_matches=False, check_sortedness=False
    )


def _votes_of(reference: Reference, kind: str | None) -> pl.DataFrame:
    if kind:
        return reference.votes.filter(type=kind)
    # On a double election day, the national ballot counts.
    is_national = pl.col("type") == "parliament"
    return reference.votes.filter(is_national | ~is_national.any().over("country", "date"))


def _members(reference: Reference) -> pl.DataFrame:
    part = pl.col("weight") / pl.col("weight").sum().over("represents")
    return reference.representations.select("party_id", "represents", part=part)
