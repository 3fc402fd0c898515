"""The one writer of observations. Each function works inside its caller's transaction."""

from collections.abc import Iterable, Sequence
from datetime import datetime

import polars as pl
from sqlalchemy import Connection

from db.connection import run
from db.frames import TIME, Schema, read_frame, stage, write_frame
from db.records import Batch, Interval, PageReading, Post
from db.settling import choose_counts
from db.touching import touch_pages
from db.vocabulary import COUNTS, REACTION_TYPES

CONTENT = ("kind", "text", "url", "link", "shared_post_id")
READING: Schema = {
    "post_id": pl.String,
    "page_id": pl.Int32,
    "published_at": TIME,
    "read_at": TIME,
    "rounded": pl.String,
    **dict.fromkeys(COUNTS, pl.Int64),
}
POST_FRAME: Schema = {**READING, **dict.fromkeys(CONTENT, pl.String)}
RETIRE_CHUNK = 100_000


def open_batch(conn: Connection, batch: Batch) -> int:
    values = batch.model_dump()
    placeholders = ", ".join(f"%({name})s" for name in values)
    statement = f"INSERT INTO core.batches ({', '.join(values)}) VALUES ({placeholders}) RETURNING batch_id"
    return int(run(conn, statement, **values).scalar_one())


def post_frame(posts: Iterable[Post], page_id: int, read_at: datetime) -> pl.DataFrame:
    rows = [
        post.model_dump()
        | {REACTION_TYPES[name]: count for name, count in (post.reactions_by_type or {}).items()}
        | {"page_id": page_id, "read_at": read_at}
        | {"rounded": "{" + ",".join(post.rounded) + "}" if post.rounded else None}
        for post in posts
    ]
    return pl.DataFrame({name: [row.get(name) for row in rows] for name in POST_FRAME}, schema=POST_FRAME)


def store_posts(conn: Connection, batch_id: int, batch: Batch, posts: pl.DataFrame) -> int:
    """Append a reading of each post, unless the batch already has one. Returns how many posts are new."""
    if posts.is_empty():
        return 0
    lock_pages(conn, posts["page_id"].unique().to_list())
    earlier = _live_readings(conn, batch.platform, posts["post_id"])
    posts = (
        posts.unique("post_id", keep="first", maintain_order=True)
        .join(earlier.filter(batch_id=batch_id), on="post_id", how="anti")
        .with_columns(platform=pl.lit(batch.platform), batch_id=pl.lit(batch_id, pl.Int64))
    )
    write_frame(conn, "core.readings", posts.select("platform", "batch_id", *READING))

    earlier = earlier.join(posts, on="post_id", how="semi")
    readings = pl.concat([earlier, posts.with_columns(source=pl.lit(batch.source)).select(earlier.columns)])
    rows = posts.select("platform", "post_id", "page_id", *CONTENT).join(
        choose_counts(readings), on="post_id", maintain_order="left"
    )
    new = rows.join(earlier, on="post_id", how="anti")
    write_frame(conn, "core.posts", new.sort("page_id", "published_at"))  # as they will be read
    known = rows.join(earlier, on="post_id", how="semi")
    # A fetch that is read again from its evidence may have been overtaken since.
    overtaken = earlier.filter(pl.col("read_at") > batch.started_at)
    fetched_at = None if batch.route == "file" else batch.started_at
    _update_posts(conn, known.join(overtaken, on="post_id", how="anti"), fetched_at)
    _update_posts(conn, known.join(overtaken, on="post_id", how="semi"), None)
    _touch(conn, readings)
    return new.height


def store_page_reading(conn: Connection, batch_id: int, batch: Batch, reading: PageReading, *, matches: bool) -> None:
    run(
        conn,
        """INSERT INTO core.page_readings VALUES (
               %(batch_id)s, %(page_id)s, %(read_at)s, %(matches)s, %(name)s, %(handle)s, %(account_ids)s,
               %(followers)s, %(followers_exact)s, %(page_likes)s, %(page_likes_exact)s, %(talking_about)s)""",
        **reading.model_dump(mode="json"),
        batch_id=batch_id,
        page_id=batch.page_id,
        read_at=batch.started_at,
        matches=matches,
    )
    if matches and batch.page_id is not None:
        touch_pages(conn, [(batch.page_id, batch.started_at)])


def store_interval(conn: Connection, batch_id: int, interval: Interval) -> None:
    if interval.start >= interval.end:
        return
    lock_pages(conn, [interval.page_id])
    # Only time that was not covered before changes any result, and with it the gap that it borders on.
    changed_from = run(
        conn,
        """SELECT coalesce(upper(covered * tstzmultirange(tstzrange(NULL, lower(added)))), lower(added))
           FROM core.pages, LATERAL (SELECT tstzmultirange(tstzrange(%(start)s, %(end)s)) - covered) a (added)
           WHERE page_id = %(page_id)s AND NOT isempty(added)""",
        **interval.model_dump(),
    ).scalar()
    run(
        conn,
        """INSERT INTO core.intervals VALUES (%(batch_id)s, %(page_id)s, tstzrange(%(start)s, %(end)s), %(basis)s)
           ON CONFLICT (batch_id, page_id) DO UPDATE SET during = range_merge(intervals.during, excluded.during);
           UPDATE core.pages SET covered = covered + tstzmultirange(tstzrange(%(start)s, %(end)s))
           WHERE page_id = %(page_id)s""",
        **interval.model_dump(),
        batch_id=batch_id,
    )
    if changed_from:
        touch_pages(conn, [(interval.page_id, changed_from)])


def store_sighting(conn: Connection, batch_id: int, page_id: int, entry: Post, ordinal: int) -> None:
    run(
        conn,
        """INSERT INTO core.sightings VALUES (%(page)s, %(time)s, %(ordinal)s, %(batch)s, %(link)s)
           ON CONFLICT DO NOTHING""",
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
    """Take a batch out of the results. Its rows stay; posts that only it vouched for go."""
    brought = run(
        conn,
        """SELECT page_id, min(since) FROM (
               SELECT page_id, published_at FROM core.readings WHERE batch_id = %(id)s
               UNION ALL SELECT page_id, read_at FROM core.page_readings WHERE batch_id = %(id)s
               UNION ALL SELECT page_id, coalesce(
                   upper(covered * tstzmultirange(tstzrange(NULL, lower(during)))), lower(during))
               FROM core.intervals JOIN core.pages USING (page_id) WHERE batch_id = %(id)s
           ) b (page_id, since) GROUP BY page_id""",
        id=batch_id,
    ).all()
    page_ids = [page_id for page_id, _ in brought]
    lock_pages(conn, page_ids)
    platform = run(
        conn,
        "UPDATE core.batches SET retired = %(reason)s WHERE batch_id = %(id)s RETURNING platform",
        reason=reason,
        id=batch_id,
    ).scalar_one()
    run(
        conn,
        """UPDATE core.pages p SET covered = (
               SELECT coalesce(range_agg(during), '{}') FROM core.intervals i JOIN core.batches b USING (batch_id)
               WHERE i.page_id = p.page_id AND b.retired IS NULL)
           WHERE page_id IN (SELECT page_id FROM core.intervals WHERE batch_id = %(id)s)""",
        id=batch_id,
    )
    post_ids = read_frame(
        conn, "SELECT * FROM core.readings WHERE batch_id = %(id)s", {"post_id": pl.String}, id=batch_id
    )
    for chunk in post_ids.iter_slices(RETIRE_CHUNK):
        remaining = _live_readings(conn, platform, chunk["post_id"])
        run(
            conn,
            "DELETE FROM core.posts WHERE platform = %(platform)s AND post_id = ANY(%(ids)s)",
            platform=platform,
            ids=chunk.join(remaining, on="post_id", how="anti")["post_id"].to_list(),
        )
        _update_posts(conn, choose_counts(remaining).with_columns(platform=pl.lit(platform)), None)
        _touch(conn, remaining)
    touch_pages(conn, [(page_id, since) for page_id, since in brought])


def lock_pages(conn: Connection, page_ids: Sequence[int]) -> None:
    """Writers of one page take turns, since each chooses counts from the readings that it can see."""
    run(
        conn,
        "SELECT FROM core.pages WHERE page_id = ANY(%(ids)s) ORDER BY page_id FOR NO KEY UPDATE",
        ids=list(page_ids),
    )


def _live_readings(conn: Connection, platform: str, post_ids: pl.Series) -> pl.DataFrame:
    return read_frame(
        conn,
        # OFFSET 0 forces one index probe for each id. During a first import the statistics still say that
        # the table is empty, and a planner left to itself takes minutes.
        """SELECT r.* FROM string_to_table(%(ids)s, ' ') id, LATERAL (
               SELECT *, (SELECT source FROM core.batches b WHERE b.batch_id = r.batch_id AND retired IS NULL) AS source
               FROM core.readings r WHERE post_id = id AND platform = %(platform)s OFFSET 0
           ) r WHERE source IS NOT NULL""",
        {**READING, "batch_id": pl.Int64, "source": pl.String},
        platform=platform,
        ids=post_ids.unique().str.join(" ").item(),
    )


def _update_posts(conn: Connection, rows: pl.DataFrame, fetched_at: datetime | None) -> None:
    """What we fetched replaces a post's content, and proves that it existed then. A file only fills blanks."""
    if rows.is_empty():
        return
    changes = ["deleted_at = CASE WHEN deleted_at > %(fetched_at)s THEN deleted_at END"] if fetched_at else []
    for name in rows.drop("platform", "post_id", "page_id", strict=False).columns:
        value = f"s.{name}"
        if name in CONTENT:
            value = f"coalesce(s.{name}, p.{name})" if fetched_at else f"coalesce(p.{name}, s.{name})"
        changes.append(f"{name} = {value}")
    stage(conn, "core.posts", rows)
    run(
        conn,
        f"""UPDATE core.posts p SET {", ".join(changes)} FROM staged s
            WHERE (p.post_id, p.platform) = (s.post_id, s.platform)""",
        fetched_at=fetched_at,
    )


def _touch(conn: Connection, readings: pl.DataFrame) -> None:
    touch_pages(conn, readings.group_by("page_id").agg(pl.col("published_at").min()).rows())
