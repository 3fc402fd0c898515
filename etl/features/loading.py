"""Reading what was observed, for the ETL's windows."""

from datetime import datetime, timedelta

import polars as pl
from sqlalchemy import Connection

from db.frames import TIME, Schema, read_frame
from db.party_cover import EXPECTED, while_all_pages
from db.touching import GAP_REACH
from db.vocabulary import ENGAGEMENT, MODELLED
from etl.features.observations import AUDIENCE, CARRIED, POSTS, SKIPPED, SPANS, Observations

# Each party's counted pages, with each stretch of time that its windows need.
NEEDED_PAGES = """
SELECT page_id, party_id, covered, valid, tstzrange(since, until) AS needed
FROM core.counted_pages
JOIN unnest(%(parties)s::integer[], %(since)s::timestamptz[], %(until)s::timestamptz[]) w (party_id, since, until)
    USING (party_id)
WHERE platform = %(platform)s
"""

# OFFSET 0 keeps to the index. The planner cannot see how short a range is, and would read every post for one night.
POSTS_QUERY = f"""
SELECT party_id, published_at, source, settled, sample, read_age_hours, {", ".join(ENGAGEMENT)},
       deleted_at IS NOT NULL AS deleted, kind IS NOT DISTINCT FROM 'video' OR views IS NOT NULL AS is_video
FROM (SELECT *, valid * needed AS wanted FROM ({NEEDED_PAGES}) p OFFSET 0) page, LATERAL (
    SELECT * FROM core.posts
    WHERE page_id = page.page_id AND published_at >= lower(wanted) AND published_at < upper(wanted) OFFSET 0
) p
"""

SPANS_QUERY = f"""
WITH page AS (
    SELECT page_id, party_id, covered, needed * {EXPECTED} AS expected,
           (SELECT coalesce(range_agg(tstzrange(starts_at, ends_at)), '{{}}') FROM core.gaps g
            WHERE g.page_id = page.page_id AND reason = 'overflow' AND ends_at > lower(needed)) AS overflow
    FROM ({NEEDED_PAGES}) page WHERE NOT isempty(covered)
), party AS (
    SELECT party_id, {while_all_pages("covered")} AS covered, {while_all_pages("covered + overflow")} AS watched
    FROM page GROUP BY party_id
)
SELECT party_id, lower(span) AS starts_at, upper(span) AS ends_at, kind
FROM party, LATERAL (VALUES ('covered', covered), ('overflow', watched - covered)) k (kind, spans), unnest(spans) span
UNION ALL
SELECT party_id, published_at, published_at + interval '1 second', 'sighting' FROM (
    SELECT party_id, published_at, row_number() OVER (PARTITION BY page_id, published_at) - (
        SELECT count(*) FROM core.posts p WHERE (p.page_id, p.published_at) = (s.page_id, s.published_at)) AS unknown
    FROM core.open_sightings s JOIN page USING (page_id) WHERE expected @> published_at
) s WHERE unknown > 0
"""

_LAST_READING = """(
    SELECT {0} FROM core.page_readings r JOIN core.batches b USING (batch_id)
    WHERE r.page_id = page.page_id AND read_at < w.end AND {0} IS NOT NULL AND matches AND retired IS NULL
    ORDER BY read_at DESC, batch_id DESC LIMIT 1
)"""
VISITED_PAGES = """
SELECT party_id FROM core.pages p WHERE EXISTS (SELECT FROM core.page_readings r WHERE r.page_id = p.page_id)
"""
AUDIENCE_QUERY = f"""
SELECT party_id, w.end, sum({_LAST_READING.format("followers")}) AS followers,
       sum({_LAST_READING.format("page_likes")}) AS page_likes
FROM unnest(%(parties)s::integer[], %(ends)s::date[]) w (party_id, "end") JOIN core.counted_pages page USING (party_id)
WHERE platform = %(platform)s AND valid @> w.end::timestamptz - interval '1 second'
GROUP BY party_id, w.end
"""

STORED_WEEKS = f"""
SELECT party_id, min(week) AS day, max(week) + 7 AS until, {", ".join(f"sum({name}) AS {name}" for name in CARRIED)}
FROM unnest(%(countries)s::text[], %(since)s::date[], %(until)s::date[]) s (country, since, until), LATERAL (
    SELECT * FROM results.party_weeks WHERE country = s.country AND week >= s.since AND week < s.until OFFSET 0
) w WHERE platform = %(platform)s GROUP BY party_id
"""


def load_observations(
    conn: Connection,
    windows: pl.DataFrame,
    days: int,
    now: datetime,
    platform: str = MODELLED,
    skipped: pl.DataFrame | None = None,
) -> Observations:
    """All that windows of up to `days` need, but for the weeks whose sums are in `skipped`."""
    if skipped is None:
        skipped = pl.DataFrame(schema=SKIPPED)
    end = pl.col("end")
    whole = windows.group_by("party_id").agg(since=end.min() - timedelta(days=days), until=end.max())
    with_holes = whole.join(skipped.select("party_id", opens="day", closes="until"), on="party_id")
    needed = pl.concat(
        [
            whole.join(skipped, on="party_id", how="anti"),
            with_holes.select("party_id", "since", until="opens"),
            with_holes.select("party_id", since="closes", until="until"),
        ]
    )
    posts, spans = load_posts_and_spans(conn, needed, platform)
    return Observations(posts, spans, load_audience(conn, windows, platform), now, skipped)


def load_posts_and_spans(conn: Connection, needed: pl.DataFrame, platform: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`needed` has a `party_id` and the dates `since` and `until`. A gap is filled from the days around it."""

    def read(query: str, schema: Schema, margin: pl.Expr) -> pl.DataFrame:
        since = pl.col("since").cast(TIME) - margin
        until = pl.col("until").cast(TIME) + margin
        ranges = needed.select(since.cast(pl.String), until.cast(pl.String), parties="party_id")
        return read_frame(conn, query, schema, platform=platform, **ranges.to_dict(as_series=False))

    spans = read(SPANS_QUERY, SPANS, pl.lit(GAP_REACH))
    has_gap = pl.col("party_id").is_in(spans.filter(kind="overflow")["party_id"].implode())
    posts = read(POSTS_QUERY, POSTS, pl.when(has_gap).then(GAP_REACH).otherwise(timedelta(0)))
    return posts.with_columns(pl.when("settled").then(count) for count in ENGAGEMENT), spans


def load_audience(conn: Connection, windows: pl.DataFrame, platform: str) -> pl.DataFrame:
    visited = read_frame(conn, VISITED_PAGES, {"party_id": pl.Int32})
    asked = windows.join(visited, on="party_id", how="semi")
    parties = asked["party_id"].to_list()
    ends = asked["end"].cast(pl.String).to_list()
    return read_frame(conn, AUDIENCE_QUERY, AUDIENCE, platform=platform, parties=parties, ends=ends)


def load_stored_weeks(conn: Connection, windows: pl.DataFrame, days: int) -> pl.DataFrame:
    """The sums of the published weeks that lie in every one of a country's windows."""
    end = pl.col("end")
    first_whole_week = (end.max() - timedelta(days=days - 6)).dt.truncate("1w")
    bounds = windows.group_by("country").agg(since=first_whole_week, until=end.min().dt.truncate("1w"))
    bounds = bounds.filter(pl.col("until") - pl.col("since") > 2 * GAP_REACH)
    columns = bounds.rename({"country": "countries"}).to_dict(as_series=False)
    return read_frame(conn, STORED_WEEKS, SKIPPED, platform=MODELLED, **columns)
