"""Reading the ETL's inputs from `core`."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl
from sqlalchemy import Connection

from db.frames import TIME, read_frame
from db.vocabulary import ENGAGEMENT
from etl.features import Observations

PLATFORM = "facebook"
GAP_MARGIN = timedelta(days=2)  # an overflow gap, and the hours that its rate is taken from

# Each party's counted pages, with the stretch of time that its windows need.
PAGES = """
SELECT page_id, party_id, covered, valid, tstzrange(since, until) AS needed
FROM core.counted_pages
JOIN unnest(%(parties)s::integer[], %(since)s::timestamptz[], %(until)s::timestamptz[]) w (party_id, since, until)
    USING (party_id)
WHERE platform = %(platform)s
"""

POSTS = f"""
SELECT party_id, published_at, source, settled, read_age_hours, {", ".join(ENGAGEMENT)},
       deleted_at IS NOT NULL AS deleted, kind IS NOT DISTINCT FROM 'video' AS is_video
FROM (SELECT *, valid * needed AS wanted FROM ({PAGES}) p OFFSET 0) page JOIN core.posts p
  ON p.page_id = page.page_id AND published_at >= lower(wanted) AND published_at < upper(wanted)
"""

# A party is covered when all its pages are. A page counts as one of them from its first coverage on.
SPANS = f"""
WITH page AS (
    SELECT page_id, party_id, covered, tstzmultirange(valid * needed * tstzrange(lower(covered), NULL)) AS expected,
           (SELECT coalesce(range_agg(tstzrange(starts_at, ends_at)), '{{}}') FROM core.gaps g
            WHERE g.page_id = p.page_id AND reason = 'overflow' AND ends_at > lower(needed)) AS overflow
    FROM ({PAGES}) p WHERE NOT isempty(covered)
), party AS (
    SELECT party_id, range_agg(expected) - range_agg(expected - covered) AS covered,
           range_agg(expected) - range_agg(expected - covered - overflow) AS watched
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

_LAST = """(SELECT {0} FROM core.page_readings r JOIN core.batches b USING (batch_id)
            WHERE r.page_id = page.page_id AND read_at < w.end AND {0} IS NOT NULL AND matches AND retired IS NULL
            ORDER BY read_at DESC, batch_id DESC LIMIT 1)"""
AUDIENCE = f"""
SELECT party_id, w.end, sum({_LAST.format("followers")}) AS followers, sum({_LAST.format("page_likes")}) AS page_likes
FROM ({PAGES}) page, generate_series(upper(needed) - %(margin)s, lower(needed), interval '-7 days') w ("end")
WHERE valid @> w.end - interval '1 second' AND EXISTS (SELECT FROM core.page_readings r WHERE r.page_id = page.page_id)
GROUP BY party_id, w.end
"""


def load_observations(conn: Connection, windows: pl.DataFrame, days: int, now: datetime) -> Observations:
    """All that windows of up to `days` need. Each party's ends must be whole weeks apart."""
    end = pl.col("end").cast(TIME)
    needed = windows.group_by("party_id").agg(
        since=end.min() - timedelta(days=days) - GAP_MARGIN, until=end.max() + GAP_MARGIN
    )
    scope = {
        "platform": PLATFORM,
        "parties": needed["party_id"].to_list(),
        "since": needed["since"].to_list(),
        "until": needed["until"].to_list(),
    }
    posts = read_frame(
        conn,
        POSTS,
        {"party_id": pl.Int32, "published_at": TIME, "source": pl.String, "read_age_hours": pl.Float64}
        | dict.fromkeys(["settled", "deleted", "is_video"], pl.Boolean)
        | dict.fromkeys(ENGAGEMENT, pl.Int64),
        **scope,
    )
    spans = read_frame(
        conn, SPANS, {"party_id": pl.Int32, "starts_at": TIME, "ends_at": TIME, "kind": pl.String}, **scope
    )
    audience = read_frame(
        conn,
        f'SELECT party_id, "end"::date AS last, followers, page_likes FROM ({AUDIENCE}) a',
        {"party_id": pl.Int32, "last": pl.Date, "followers": pl.Int64, "page_likes": pl.Int64},
        margin=GAP_MARGIN,
        **scope,
    )
    posts = posts.with_columns(pl.when("settled").then(count) for count in ENGAGEMENT)
    return Observations(posts, spans, audience.rename({"last": "end"}), now)


@dataclass(frozen=True)
class Reference:
    parties: pl.DataFrame
    positions: pl.DataFrame
    votes: pl.DataFrame
    representations: pl.DataFrame

    def place(self, rows: pl.DataFrame, on: str) -> pl.DataFrame:
        """Add each party's `left_right` on the date in the column `on`."""
        placed = rows.sort(on).join_asof(
            self.positions, left_on=on, right_on="valid_from", by="party_id", check_sortedness=False
        )
        return placed.drop("valid_from")


def load_reference(conn: Connection, position_set: str) -> Reference:
    party = {"party_id": pl.Int32}
    return Reference(
        parties=read_frame(
            conn,
            """SELECT *, party_id IN (SELECT party_id FROM core.counted_pages WHERE platform = %(platform)s) AS has_page
               FROM core.parties""",
            party
            | {"country": pl.String, "short_name": pl.String, "parlgov_id": pl.Int32, "has_page": pl.Boolean}
            | {"active_from": pl.Date, "active_until": pl.Date},
            platform=PLATFORM,
        ),
        positions=read_frame(
            conn,
            "SELECT * FROM core.set_positions WHERE position_set = %(name)s",
            party | {"valid_from": pl.Date, "left_right": pl.Float64},
            name=position_set,
        ).sort("valid_from"),
        votes=read_frame(
            conn,
            "SELECT * FROM core.elections JOIN core.votes USING (election_id) ORDER BY election_id, party_id",
            {"country": pl.String, "date": pl.Date, "type": pl.String, "source": pl.String}
            | party
            | {"vote_share": pl.Float64},
        ),
        representations=read_frame(
            conn, "SELECT * FROM core.representations", party | {"represents": pl.Int32, "weight": pl.Float64}
        ),
    )
