"""Years of simulated posts and followers, stored directly: the stand-in would take days to serve them."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np
import polars as pl
from sqlalchemy import Connection

from collector.simulator.texts import make_links, make_texts
from collector.simulator.world import GROWTH_HOURS, REACTION_MIX, SimulatedPage
from db import writer
from db.connection import run
from db.frames import TIME
from db.records import Batch, Interval
from db.simulation import admit
from db.vocabulary import COUNTS, MODELLED, REACTION_TYPES, SETTLING_AGE

WEEK = timedelta(days=7)
READ_EARLY = timedelta(days=35)  # the last posts also get an early reading, as the collector's do
PAGES_AT_ONCE = 40


def load_history(conn: Connection, pages: Sequence[tuple[int, SimulatedPage]], start: datetime, end: datetime) -> int:
    """`pages` pairs our page_id with its simulated twin. Returns the number of posts."""
    admit(conn, simulated=True)
    batch = Batch(platform=MODELLED, source="simulated", route="file", started_at=end, target="simulated history")
    settled = writer.open_batch(conn, batch)
    early = writer.open_batch(conn, batch)
    added = 0
    for at in range(0, len(pages), PAGES_AT_ONCE):
        posts = pl.concat(_make_posts(page_id, page, start, end) for page_id, page in pages[at : at + PAGES_AT_ONCE])
        added += writer.store_posts(conn, settled, batch, _read(posts, pl.lit(SETTLING_AGE / timedelta(hours=1))))
        recent = posts.filter(pl.col("published_at") > end - READ_EARLY)
        writer.store_posts(conn, early, batch, _read(recent, pl.col("early_hours")))
    for page_id, _ in pages:
        writer.store_interval(conn, settled, Interval(page_id=page_id, start=start, end=end, basis="stated"))
    _store_followers(conn, pages, start, end)
    run(conn, "ANALYZE")
    return added


def _make_posts(page_id: int, page: SimulatedPage, start: datetime, end: datetime) -> pl.DataFrame:
    """A page's pace and appeal both wander from week to week."""
    rng = np.random.default_rng(page_id)
    weeks = (end - start) // WEEK + 1
    pace = _wander(rng, weeks, 0.03)
    appeal = _wander(rng, weeks, 0.07)
    week = np.repeat(np.arange(weeks), rng.poisson(rng.uniform(5, 16) * pace))
    seconds = start.timestamp() + (week + rng.random(len(week))) * WEEK.total_seconds()
    posts = pl.DataFrame(
        {
            "published_at": seconds.astype(np.int64) * 10**6,
            "appeal": rng.lognormal(0, 0.8, len(week)) * appeal[week] * (page.followers / 200 + 5),
            "mood": rng.lognormal(0, 0.3, len(week)) * pace[week].clip(0.5, 1.5),
            "early_hours": rng.uniform(0.2, 6.5, len(week)) ** 2,
            "kind": rng.choice(["photo", "video", "link", "status"], len(week)),
        }
    )
    return posts.with_columns(
        pl.col("published_at").cast(TIME),
        post_id=(pl.int_range(pl.len()) + page_id * 10**7 + 7 * 10**14).cast(pl.String),
        page_id=page_id,
        text=make_texts(rng, week),
        link=pl.when(kind="link").then(make_links(rng, len(week))),
    ).filter(pl.col("published_at") < end)


def _wander(rng: np.random.Generator, weeks: int, step: float) -> np.ndarray:
    """A factor for each week, which ends near 1."""
    return np.exp(np.cumsum(rng.normal(0, step, weeks)))[::-1]


def _read(posts: pl.DataFrame, hours: pl.Expr) -> pl.DataFrame:
    reactions = (pl.col("appeal") * (1 - (-hours / GROWTH_HOURS).exp())).round()
    types = {
        REACTION_TYPES[name]: (reactions * share * pl.col("mood").clip(0, 3)).floor()
        for name, share in REACTION_MIX.items()
    }
    frame = posts.with_columns(
        **types,
        likes=reactions - pl.sum_horizontal(types.values()),
        reactions=reactions,
        comments=reactions / 5,
        shares=reactions / 9,
        views=pl.when(kind="video").then(reactions * 12),
        read_at=pl.col("published_at") + pl.duration(seconds=(hours * 3600).cast(pl.Int64)),
    )
    blanks = {name: None for name in (*writer.POST_FRAME, *COUNTS) if name not in frame.columns}
    return frame.with_columns(**blanks).select(list(writer.POST_FRAME)).cast(pl.Schema(writer.POST_FRAME))


def _store_followers(
    conn: Connection, pages: Sequence[tuple[int, SimulatedPage]], start: datetime, end: datetime
) -> None:
    """A reading every four weeks, growing to what the stand-in shows."""
    run(
        conn,
        """WITH visit AS (
               INSERT INTO core.batches (platform, source, route, started_at, page_id, outcome)
               SELECT %(platform)s, 'simulated', 'history', at, page_id, 'ok'
               FROM unnest(%(ids)s) page_id, generate_series(%(start)s, %(end)s, interval '28 days') at RETURNING *
           )
           INSERT INTO core.page_readings (batch_id, page_id, read_at, matches, account_ids, followers, followers_exact)
           SELECT batch_id, page_id, started_at, true, '{}',
                  followers * 0.9998 ^ (%(end)s::date - started_at::date), true
           FROM visit JOIN unnest(%(ids)s, %(followers)s) p (page_id, followers) USING (page_id)""",
        platform=MODELLED,
        ids=[page_id for page_id, _ in pages],
        followers=[page.followers for _, page in pages],
        start=start,
        end=end,
    )
