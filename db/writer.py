"""The one writer of observations. Each function works inside its caller's transaction."""

from collections.abc import Iterable
from datetime import datetime

import polars as pl
from sqlalchemy import Connection

from db.connection import run
from db.contents import CONTENT, SEARCHABLE, add_contents, mark_present, restore_contents
from db.covering import add_intervals, lock_pages, rebuild_cover
from db.frames import Schema, one_ahead, write_frame
from db.ownership import settle_disputes
from db.readings import READING, choose_again, keep_live, stored_readings, update_counts
from db.records import Batch, Interval, PageReading, Post
from db.settling import choose_counts
from db.touching import touch_pages
from db.vocabulary import REACTION_TYPES

POST_FRAME: Schema = {**READING, **dict.fromkeys(CONTENT, pl.String)}
POSTS_A_COPY = 2_500  # the words of the next ones are worked out while these are stored

PAGES_OF_BATCH = """
SELECT page_id FROM core.readings WHERE batch_id = %(id)s
UNION SELECT page_id FROM core.intervals WHERE batch_id = %(id)s
"""
# The posts of a batch that a live batch has too, and whether that one names another page.
SHARED_POSTS = """
SELECT post_id, bool_or(other.page_id <> own.page_id) AS is_disputed
FROM core.readings own JOIN core.readings other USING (post_id, platform)
     JOIN core.batches b ON b.batch_id = other.batch_id
WHERE own.batch_id = %(id)s AND other.batch_id <> %(id)s AND b.retired IS NULL GROUP BY post_id
"""
DELETE_POSTS = """
WITH gone AS (
    DELETE FROM core.posts p USING core.readings own
    WHERE own.batch_id = %(id)s AND (p.post_id, p.platform) = (own.post_id, own.platform)
      AND own.post_id <> ALL(%(kept)s::text[])
    RETURNING p.page_id, p.published_at
)
SELECT page_id, min(published_at) FROM gone GROUP BY page_id
"""
DELETE_VERSIONS = """
DELETE FROM core.versions v
WHERE NOT EXISTS (SELECT FROM core.posts p WHERE (p.post_id, p.platform) = (v.post_id, v.platform))
"""


def open_batch(conn: Connection, batch: Batch) -> int:
    values = batch.model_dump()
    placeholders = ", ".join(f"%({name})s" for name in values)
    statement = f"INSERT INTO core.batches ({', '.join(values)}) VALUES ({placeholders}) RETURNING batch_id"
    if batch.page_id is not None:
        # Even a visit that brings nothing tells an outage from a gap between two visits.
        touch_pages(conn, [(batch.page_id, batch.started_at)])
    return int(run(conn, statement, **values).scalar_one())


def post_frame(posts: Iterable[Post], page_id: int, read_at: datetime) -> pl.DataFrame:
    rows = []
    for post in posts:
        by_type = {REACTION_TYPES[name]: count for name, count in (post.reactions_by_type or {}).items()}
        rounded = "{" + ",".join(post.rounded) + "}" if post.rounded else None
        rows.append(post.model_dump() | by_type | {"page_id": page_id, "read_at": read_at, "rounded": rounded})
    return pl.from_dicts(rows, schema=POST_FRAME)


def store_posts(conn: Connection, batch_id: int, batch: Batch, posts: pl.DataFrame) -> int:
    """Append a reading of each post, unless the batch already has one. Returns how many posts are new."""
    if posts.is_empty():
        return 0
    lock_pages(conn, posts["page_id"].unique().to_list())
    posts = posts.unique("post_id", keep="first", maintain_order=True)
    stored = stored_readings(conn, batch.platform, posts["post_id"].to_list())
    in_this_batch = stored.filter(batch_id=batch_id)
    _, posts = _split(posts, in_this_batch)
    _, stored = _split(stored, in_this_batch)
    if posts.is_empty():
        return 0
    added = posts[list(READING)].with_columns(batch_id=pl.lit(batch_id, pl.Int64))
    write_frame(conn, "core.readings", added.with_columns(platform=pl.lit(batch.platform)))

    readings = keep_live(conn, stored.vstack(added.cast(stored.schema)))
    earlier = readings.filter(readings["batch_id"] != batch_id)
    known, new = _split(posts, earlier)
    known_counts, new_counts = _split(choose_counts(readings), earlier)
    if not new.is_empty():
        _insert_posts(conn, batch.platform, new, new_counts)
    if not known.is_empty():
        update_counts(conn, batch.platform, known_counts)
        _update_known(conn, batch_id, batch, known, earlier)
    return new.height


def _split(rows: pl.DataFrame, others: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows whose posts are among the `others`, and the rest."""
    if others.is_empty():
        return rows.clear(), rows
    is_among = rows["post_id"].is_in(others["post_id"].implode())
    return rows.filter(is_among), rows.filter(~is_among)


def _insert_posts(conn: Connection, platform: str, posts: pl.DataFrame, counts: pl.DataFrame) -> None:
    rows = posts[["post_id", "page_id", *CONTENT]].join(counts, on="post_id")
    rows = rows.sort("page_id", "published_at")  # the order in which they will be read
    parts = (part.with_columns(platform=pl.lit(platform), **SEARCHABLE) for part in rows.iter_slices(POSTS_A_COPY))
    # A new thread has to compile the patterns for words again, which costs more than storing a whole fetch.
    for part in one_ahead(parts) if rows.height > POSTS_A_COPY else parts:
        write_frame(conn, "core.posts", part)
    touch_pages(conn, rows.group_by("page_id").agg(pl.col("published_at").min()).rows())


def _update_known(conn: Connection, batch_id: int, batch: Batch, posts: pl.DataFrame, earlier: pl.DataFrame) -> None:
    if batch.route == "file":
        add_contents(conn, batch.platform, batch_id, posts, replace=False)
    else:
        # A fetch that is read again from its evidence may have been overtaken since.
        later_fetches = earlier.filter(~pl.col("from_file"), pl.col("read_at") > batch.started_at)
        overtaken, newest = _split(posts, later_fetches)
        add_contents(conn, batch.platform, batch_id, newest, replace=True)
        add_contents(conn, batch.platform, batch_id, overtaken, replace=False)
        mark_present(conn, batch.platform, posts["post_id"].to_list(), batch.started_at)
    post_and_page = ["post_id", "page_id"]
    on_other_pages = earlier[post_and_page].join(posts[post_and_page], on=post_and_page, how="anti")
    settle_disputes(conn, batch.platform, on_other_pages["post_id"].unique().to_list())


def store_page_reading(conn: Connection, batch_id: int, batch: Batch, reading: PageReading, *, matches: bool) -> None:
    run(
        conn,
        """INSERT INTO core.page_readings (
               batch_id, page_id, read_at, matches, name, handle, account_ids,
               followers, followers_exact, page_likes, page_likes_exact, talking_about
           ) VALUES (
               %(batch_id)s, %(page_id)s, %(read_at)s, %(matches)s, %(name)s, %(handle)s, %(account_ids)s,
               %(followers)s, %(followers_exact)s, %(page_likes)s, %(page_likes_exact)s, %(talking_about)s)""",
        **reading.model_dump(mode="json"),
        batch_id=batch_id,
        page_id=batch.page_id,
        read_at=batch.started_at,
        matches=matches,
    )


def store_interval(conn: Connection, batch_id: int, interval: Interval) -> None:
    """A batch may have several for one page."""
    lock_pages(conn, [interval.page_id])
    add_intervals(conn, batch_id, [interval])


def store_sighting(conn: Connection, batch_id: int, page_id: int, entry: Post, ordinal: int) -> None:
    run(
        conn,
        """INSERT INTO core.sightings (page_id, published_at, ordinal, batch_id, link)
           VALUES (%(page)s, %(time)s, %(ordinal)s, %(batch)s, %(link)s) ON CONFLICT DO NOTHING""",
        page=page_id,
        time=entry.published_at,
        ordinal=ordinal,
        batch=batch_id,
        link=entry.url,
    )
    touch_pages(conn, [(page_id, entry.published_at)])


def resolve_sighting(conn: Connection, batch: Batch, post: Post) -> None:
    resolved = run(
        conn,
        """UPDATE core.sightings SET post_id = %(post)s
           WHERE page_id = %(page)s AND post_id IS NULL AND link = %(link)s RETURNING page_id, published_at""",
        post=post.post_id,
        page=batch.page_id,
        link=batch.target,
    )
    touch_pages(conn, resolved.all())


def mark_deleted(conn: Connection, batch: Batch) -> None:
    """The post still counts as published, and keeps the readings that it has."""
    deleted = run(
        conn,
        """UPDATE core.posts SET deleted_at = %(now)s
           WHERE (post_id, platform) = (%(post)s, %(platform)s) AND deleted_at IS NULL
           RETURNING page_id, published_at""",
        now=batch.started_at,
        post=batch.target,
        platform=batch.platform,
    )
    touch_pages(conn, deleted.all())


def retire_batch(conn: Connection, batch_id: int, reason: str) -> None:
    """Take a batch out of the results. Its readings stay stored; posts that only it vouched for go."""
    page_ids = run(conn, PAGES_OF_BATCH, id=batch_id).scalars().all()
    lock_pages(conn, page_ids)
    batch = run(
        conn,
        "UPDATE core.batches SET retired = %(reason)s WHERE batch_id = %(id)s RETURNING platform, page_id, started_at",
        reason=reason,
        id=batch_id,
    ).one()
    if batch.page_id is not None:
        touch_pages(conn, [(batch.page_id, batch.started_at)])

    shared = run(conn, SHARED_POSTS, id=batch_id).all()
    kept = [post.post_id for post in shared]
    gone = run(conn, DELETE_POSTS, id=batch_id, kept=kept).all()
    if gone:
        touch_pages(conn, gone)
        run(conn, DELETE_VERSIONS)
    choose_again(conn, batch.platform, kept)
    restore_contents(conn, batch.platform, kept)
    settle_disputes(conn, batch.platform, [post.post_id for post in shared if post.is_disputed])
    rebuild_cover(conn, page_ids)
