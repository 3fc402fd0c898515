"""Which weeks a run has to compute."""

from collections.abc import Iterator
from datetime import timedelta

import polars as pl
from sqlalchemy import Connection

from db.frames import read_frame
from etl.loading import PLATFORM

WEEK = timedelta(days=7)
PARTY_WEEKS_AT_ONCE = 50_000  # bounds the memory of a run

# Windows and averages reach forward, so a country is redone from its first touched or provisional week on.
# It starts a week earlier, because posts just after a gap change the estimate of what that gap hides.
STALE = """
SELECT country, greatest(min(week), date '0001-01-08') - 7 AS since FROM (
    SELECT country, week FROM core.touched JOIN core.parties USING (party_id)
    UNION ALL SELECT country, week FROM results.estimates WHERE provisional
    UNION ALL SELECT country, week FROM results.country_weeks WHERE provisional
) t GROUP BY country
"""
EVERYTHING = "SELECT country, date '0001-01-01' AS since FROM core.countries"

OBSERVED = """
SELECT country, party_id, date_trunc('week', min(lower(span)))::date AS first,
       date_trunc('week', max(upper(span)) - interval '1 microsecond')::date AS last
FROM core.counted_pages, LATERAL (SELECT covered * tstzmultirange(valid)) s (span)
WHERE platform = %(platform)s AND NOT isempty(span) GROUP BY country, party_id
"""


def plan(conn: Connection, *, full: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The countries to redo with the week to start from, and their parties' weeks.

    A party has a row from its first coverage until its country's last, so that a lost page shows as a gap.
    """
    stale = read_frame(
        conn,
        f"""SELECT country, least(since, (SELECT max(week) + 7 FROM results.country_weeks r
                                          WHERE r.country = s.country)) AS since
            FROM ({EVERYTHING if full else STALE}) s""",
        {"country": pl.String, "since": pl.Date},
    )
    observed = read_frame(
        conn,
        OBSERVED,
        {"country": pl.String, "party_id": pl.Int32, "first": pl.Date, "last": pl.Date},
        platform=PLATFORM,
    ).with_columns(pl.col("last").max().over("country"))
    # If coverage has shrunk or is new, the stored weeks do not simply continue.
    bounds = observed.group_by("country").agg(pl.col("last").first())
    stale = stale.join(bounds, on="country", how="left").select(
        "country", since=pl.min_horizontal("since", (pl.col("last") + WEEK).fill_null(pl.date(1, 1, 1)))
    )
    weeks = (
        observed.join(stale, on="country")
        .select("country", "party_id", week=pl.date_ranges(pl.max_horizontal("first", "since"), "last", "7d"))
        .explode("week")
        .drop_nulls("week")
    )
    return stale, weeks.select("country", "party_id", end=pl.col("week") + WEEK)


def in_groups(windows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Whole countries, a few at a time."""
    sizes = windows.group_by("country").len().sort("country")
    groups = sizes.select("country", group=pl.col("len").cum_sum() // PARTY_WEEKS_AT_ONCE)
    for group in groups.partition_by("group"):
        yield windows.join(group, on="country", how="semi")
