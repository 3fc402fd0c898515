"""Each page's usual engagement, for each kind of post and each week: the median of the weeks before."""

from datetime import timedelta
from typing import NamedTuple

import polars as pl
from sqlalchemy import Connection

from db.connection import run
from db.frames import TIME, read_frame, write_frame
from db.search.conditions import week_of
from db.search.performance import ENGAGEMENT, KIND, KNOWN_COUNTS, LEAST_EARLIER_POSTS, USUAL_WEEKS

PAGES_AT_ONCE = 250  # bounds the memory
COMPARABLE = ["page_id", "kind", "known_counts"]
KEY = ["page_id", "week", "kind", "known_counts"]
MEMORY = timedelta(weeks=USUAL_WEEKS)
ALL_PAGES = "SELECT page_id, date '1900-01-01' AS since FROM core.pages"
TOUCHED_PAGES = """
SELECT page_id, greatest(min(week), '1900-01-01') AS since
FROM core.touched JOIN core.pages USING (party_id) GROUP BY page_id
"""
STALE = "unnest(%(page_id)s::integer[], %(since)s::date[]) stale (page_id, since)"
POSTS = f"""
SELECT page_id, x.* FROM {STALE}, LATERAL (
    SELECT {KIND} AS kind, {KNOWN_COUNTS} AS known_counts, {week_of("published_at")} AS week,
           CASE WHEN settled AND NOT sample THEN {ENGAGEMENT} END AS engagement
    FROM core.posts x WHERE x.page_id = stale.page_id AND published_at >= since - %(memory)s
    OFFSET 0  -- keeps to the index
) x WHERE known_counts > 0
"""
POST_COLUMNS = {
    "page_id": pl.Int32,
    "kind": pl.String,
    "known_counts": pl.Int32,
    "week": TIME,
    "engagement": pl.Float64,
}


class Renewed(NamedTuple):
    pages: pl.DataFrame  # each with the week `since` which it was computed
    rows: pl.DataFrame


def compute_usual_engagement(conn: Connection, *, full: bool) -> list[Renewed]:
    pages = read_frame(conn, ALL_PAGES if full else TOUCHED_PAGES, {"page_id": pl.Int32, "since": pl.Date})
    renewed = []
    for some in pages.iter_slices(PAGES_AT_ONCE):
        posts = read_frame(conn, POSTS, POST_COLUMNS, memory=MEMORY, **some.to_dict(as_series=False))
        renewed.append(Renewed(some, usual_engagement(posts, some)))
    return renewed


def publish_usual_engagement(conn: Connection, renewed: list[Renewed]) -> None:
    for pages, rows in renewed:
        run(
            conn,
            f"""DELETE FROM results.usual_engagement usual USING {STALE}
                WHERE usual.page_id = stale.page_id AND usual.week >= stale.since""",
            **pages.to_dict(as_series=False),
        )
        write_frame(conn, "results.usual_engagement", rows)


def usual_engagement(posts: pl.DataFrame, pages: pl.DataFrame) -> pl.DataFrame:
    """For each week from a page's `since` on in which it has such a post, and enough earlier ones."""
    median = pl.col("engagement").rolling_median_by("week", MEMORY, closed="left", min_samples=LEAST_EARLIER_POSTS)
    rated = posts.with_columns(usual=median.over(COMPARABLE)).lazy()
    weeks = rated.select(*KEY, "usual").drop_nulls().unique(KEY)
    stale = weeks.join(pages.lazy(), on="page_id").filter(pl.col("week").dt.date() >= pl.col("since")).drop("since")
    # Where most posts get nothing, one reaction would be infinitely many times the usual.
    return stale.with_columns(pl.col("usual").clip(lower_bound=1)).sort(KEY).collect()
