"""Storing each week's support."""

import polars as pl
from sqlalchemy import Connection

from db.connection import run
from db.frames import write_frame
from etl.estimate.support.estimating import Support

DECIMALS = 3


def publish_support(conn: Connection, support: Support, run_id: int) -> None:
    """Replace all weeks of these countries. A period ends on the Monday after its week."""
    countries = support.periods["country"].unique().to_list()
    run(conn, "DELETE FROM results.support WHERE country = ANY(%(countries)s::text[])", countries=countries)
    # The last bits of a sum depend on its order, and must not decide which way a half is rounded.
    figures = pl.col("share", "low", "high").round(DECIMALS + 5).round(DECIMALS)
    parties = support.parties.with_columns(figures).group_by("country", "end")
    arrays = parties.agg(party_ids="party_id", shares="share", lows="low", highs="high")
    rows = support.periods.join(arrays, on=["country", "end"], maintain_order="left").select(
        *("country", "party_ids", "shares", "lows", "highs", "polls", "last_poll", "last_ballot"),
        week=pl.col("end") - pl.duration(days=7),
        unplaced=pl.col("unplaced").round(DECIMALS),
        run_id=run_id,
    )
    write_frame(conn, "results.support", rows)
