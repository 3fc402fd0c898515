"""A post's text, kind and links, when several batches give them.

What we fetched replaces them, and a file only fills blanks. So that an import can be undone, `core.versions` keeps
what each batch said from the first disagreement that involves a file. Batch 0 there stands for all earlier ones.
"""

from collections.abc import Sequence
from datetime import datetime

import polars as pl
from sqlalchemy import Connection

from db.connection import run
from db.frames import TIME, Schema, read_frame, stage
from db.search.words import searchable_columns
from db.touching import touch_pages

CONTENT = ("kind", "text", "url", "link", "shared_post_id")
SEARCHABLE = searchable_columns()
_COLUMNS = ", ".join(CONTENT)
_STORED = ", ".join(f"p.{name}" for name in CONTENT)
_GIVEN = ", ".join(f"s.{name}" for name in CONTENT)
_SAME_POST = "(p.post_id, p.platform) = (s.post_id, %(platform)s)"

# Most re-reads repeat what is stored. Leaving those out saves working out their words and staging them.
WORTH_STAGING = f"""
SELECT s.post_id FROM json_populate_recordset(NULL::core.posts, %(rows)s) s, LATERAL (
    SELECT FROM core.posts p
    WHERE {_SAME_POST} AND (
        ({_STORED}) IS DISTINCT FROM ({_GIVEN})
        OR EXISTS (SELECT FROM core.versions v WHERE (v.post_id, v.platform) = (p.post_id, p.platform)))
    OFFSET 0
) differing
"""
KEEP_VERSIONS = f"""
INSERT INTO core.versions (platform, post_id, batch_id, {_COLUMNS})
SELECT p.platform, p.post_id, version.*
FROM staged s JOIN core.posts p ON {_SAME_POST},
     LATERAL (VALUES (0, {_STORED}), (%(batch_id)s, {_GIVEN})) version
WHERE EXISTS (SELECT FROM core.versions v WHERE (v.post_id, v.platform) = (p.post_id, p.platform))
   OR ({_STORED}) IS DISTINCT FROM ({_GIVEN}) AND EXISTS (
       SELECT FROM core.readings r JOIN core.batches b USING (batch_id)
       WHERE (r.post_id, r.platform) = (p.post_id, p.platform) AND route = 'file' AND retired IS NULL)
ON CONFLICT DO NOTHING
"""
LIVE_VERSIONS = f"""
SELECT post_id, r.batch_id, CASE WHEN route <> 'file' THEN started_at END AS fetched_at, version.*
FROM core.readings r JOIN core.batches b USING (batch_id), LATERAL (
    SELECT {_COLUMNS} FROM core.versions v
    WHERE (v.post_id, v.platform) = (r.post_id, r.platform) AND v.batch_id IN (0, r.batch_id)
    ORDER BY v.batch_id DESC LIMIT 1
) version
WHERE post_id = ANY(%(ids)s::text[]) AND r.platform = %(platform)s AND retired IS NULL
"""
VERSION: Schema = {"post_id": pl.String, "batch_id": pl.Int64, "fetched_at": TIME, **dict.fromkeys(CONTENT, pl.String)}


def add_contents(conn: Connection, platform: str, batch_id: int, posts: pl.DataFrame, *, replace: bool) -> None:
    """Take in what a batch says of posts that were known before."""
    if posts.is_empty():
        return
    contents = posts.select(pl.col("post_id", *CONTENT).str.replace_all("\0", "", literal=True))  # JSON refuses a NUL
    post_ids = run(conn, WORTH_STAGING, rows=contents.write_json(), platform=platform).scalars().all()
    if not post_ids:
        return
    columns = _stage(conn, posts.filter(pl.col("post_id").is_in(post_ids)))
    run(conn, KEEP_VERSIONS, platform=platform, batch_id=batch_id)
    _update(conn, platform, columns, "coalesce(s.{0}, p.{0})" if replace else "coalesce(p.{0}, s.{0})")


def restore_contents(conn: Connection, platform: str, post_ids: Sequence[str]) -> None:
    """Leave these posts with only what their live batches say."""
    versions = read_frame(conn, LIVE_VERSIONS, VERSION, platform=platform, ids=list(post_ids))
    if versions.is_empty():
        return
    newest_fetch_first = versions.sort("fetched_at", "batch_id", descending=[True, False], nulls_last=True)
    merged = newest_fetch_first.group_by("post_id").agg(pl.col(CONTENT).first(ignore_nulls=True))
    _update(conn, platform, _stage(conn, merged), "s.{0}")


def mark_present(conn: Connection, platform: str, post_ids: Sequence[str], fetched_at: datetime) -> None:
    """A post that we could fetch had not been deleted by then."""
    revived = run(
        conn,
        """UPDATE core.posts SET deleted_at = NULL
           WHERE post_id = ANY(%(ids)s::text[]) AND platform = %(platform)s AND deleted_at <= %(fetched_at)s
           RETURNING page_id, published_at""",
        ids=list(post_ids),
        platform=platform,
        fetched_at=fetched_at,
    )
    touch_pages(conn, revived.all())


def _stage(conn: Connection, posts: pl.DataFrame) -> list[str]:
    rows = posts.select("post_id", *CONTENT, **SEARCHABLE)
    stage(conn, "core.posts", rows)
    return rows.drop("post_id").columns


def _update(conn: Connection, platform: str, columns: Sequence[str], rule: str) -> None:
    """`rule` gives a column's new value from the stored post `p` and the staged one `s`."""
    values = ", ".join(rule.format(name) for name in columns)
    new_content = ", ".join(rule.format(name) for name in CONTENT)
    changes = run(
        conn,
        f"""WITH changed AS (
                UPDATE core.posts p SET ({", ".join(columns)}) = ({values}) FROM staged s
                WHERE {_SAME_POST} AND ({_STORED}) IS DISTINCT FROM ({new_content})
                RETURNING p.page_id, p.published_at
            )
            SELECT page_id, min(published_at) FROM changed GROUP BY page_id""",
        platform=platform,
    )
    touch_pages(conn, changes.all())
