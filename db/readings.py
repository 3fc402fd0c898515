"""Loading the readings that still count, and bringing posts into line with them."""

from collections.abc import Sequence
from datetime import datetime

import polars as pl
from sqlalchemy import Connection

from db.connection import run
from db.frames import TIME, Schema, read_frame
from db.settling import CHOSEN, choose_counts
from db.touching import touch_pages
from db.vocabulary import COUNTS

READING: Schema = {
    "post_id": pl.String,
    "page_id": pl.Int32,
    "published_at": TIME,
    "read_at": TIME,
    "rounded": pl.String,
    **dict.fromkeys(COUNTS, pl.Int64),
}
STORED_READING: Schema = {**READING, "batch_id": pl.Int64}
ORIGIN: Schema = {
    "batch_id": pl.Int64,
    "source": pl.String,
    "from_file": pl.Boolean,
    "sample": pl.Boolean,
    "read_by": TIME,  # the counts were read no later than this
}
LIVE_READING: Schema = {**STORED_READING, **ORIGIN}
POSTS_AT_ONCE = 100_000

# OFFSET 0 forces one index probe for each id. During a first import the statistics still say that
# the table is empty, and a planner left to itself takes minutes.
READINGS_OF_POSTS = """
SELECT r.* FROM string_to_table(%(ids)s, ' ') id, LATERAL (
    SELECT * FROM core.readings WHERE post_id = id AND platform = %(platform)s OFFSET 0
) r
"""
# Importing the same file again later does not make its counts any newer.
BATCHES = """
SELECT batch_id, source, route = 'file' AS from_file, sample,
       least(started_at, (SELECT min(started_at) FROM core.batches same WHERE same.file_digest = b.file_digest))
           AS read_by,
       retired IS NULL AS is_live
FROM core.batches b WHERE batch_id = ANY(%(ids)s::bigint[])
"""
BATCH: Schema = {**ORIGIN, "is_live": pl.Boolean}

_COLUMNS = ", ".join(CHOSEN[1:])
_OLD = ", ".join(f"p.{name}" for name in CHOSEN[1:])
_NEW = ", ".join(f"s.{name}" for name in CHOSEN[1:])
# The rows come as JSON, because making a temporary table costs several times as much as a fetch's whole update.
UPDATE_COUNTS = f"""
WITH changed AS (
    UPDATE core.posts p SET ({_COLUMNS}) = ({_NEW})
    FROM json_populate_recordset(NULL::core.posts, %(rows)s) s, LATERAL (
        SELECT post_id, platform, published_at FROM core.posts
        WHERE (post_id, platform) = (s.post_id, %(platform)s) OFFSET 0
    ) before
    WHERE (p.post_id, p.platform) = (before.post_id, before.platform) AND ({_OLD}) IS DISTINCT FROM ({_NEW})
    RETURNING p.page_id, least(before.published_at, s.published_at) AS since
)
SELECT page_id, min(since) FROM changed GROUP BY page_id
"""


def stored_readings(conn: Connection, platform: str, post_ids: Sequence[str]) -> pl.DataFrame:
    return read_frame(conn, READINGS_OF_POSTS, STORED_READING, platform=platform, ids=" ".join(post_ids))


def keep_live(conn: Connection, readings: pl.DataFrame) -> pl.DataFrame:
    """Those that have not been undone or superseded, with the columns LIVE_READING."""
    batch_ids = readings["batch_id"].unique().to_list()
    batches = pl.DataFrame([tuple(row) for row in run(conn, BATCHES, ids=batch_ids)], BATCH, orient="row")
    readings = readings.join(batches, on="batch_id", maintain_order="left")
    if batches.height > 1:
        # An edited copy of a file has the same counts, which are no newer for it, even if the first was undone.
        read_by = pl.coalesce(pl.when("is_live").then("read_at"), "read_by")
        readings = readings.with_columns(read_by=read_by.min().over("post_id", "reactions", "comments", "shares"))
    return readings.filter("is_live").drop("is_live")


def first_imported_at(conn: Connection, batch_id: int) -> datetime:
    read_by: datetime = run(conn, BATCHES, ids=[batch_id]).one().read_by
    return read_by


def choose_again(conn: Connection, platform: str, post_ids: Sequence[str]) -> None:
    """Choose the counts of posts whose readings have changed."""
    for start in range(0, len(post_ids), POSTS_AT_ONCE):
        readings = keep_live(conn, stored_readings(conn, platform, post_ids[start : start + POSTS_AT_ONCE]))
        update_counts(conn, platform, choose_counts(readings))


def update_counts(conn: Connection, platform: str, chosen: pl.DataFrame) -> None:
    """Only posts that change are written and marked for the ETL, at their old time and their new one."""
    if chosen.is_empty():
        return
    changes = run(conn, UPDATE_COUNTS, rows=chosen.write_json(), platform=platform)
    touch_pages(conn, changes.all())
